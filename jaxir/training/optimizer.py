"""Optimisers and their schedules."""

from typing import Literal

import jax
import optax
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from jaxir.numerics.objective import Tree
from jaxir.settings import Settings


class OptimizerConfig(Settings):
    name: Literal["adam", "muon", "sgd"] = "adam"
    """`muon` takes the matrices and leaves the other parameters to Adam, at the same rate."""
    learning_rate: PositiveFloat = 1e-3
    warmup_steps: NonNegativeInt = 0
    initial_rate: NonNegativeFloat = 0.0
    decay: Literal["none", "linear", "cosine", "exponential"] = "none"
    final_rate: PositiveFloat = 1e-5
    momentum: float = Field(default=0.9, ge=0, lt=1)
    weight_decay: NonNegativeFloat = 0.0
    """On kernels only. Decoupled for `adam` and `muon`; added to the gradient for `sgd`."""
    clip_norm: PositiveFloat | None = None


def make_schedule(config: OptimizerConfig, steps: int) -> optax.Schedule:
    peak, final = config.learning_rate, config.final_rate
    span = max(steps - config.warmup_steps - 1, 1)
    after_warmup = {
        "none": optax.constant_schedule(peak),
        "linear": optax.linear_schedule(peak, final, span),
        "cosine": optax.cosine_decay_schedule(peak, span, final / peak),
        "exponential": optax.exponential_decay(peak, span, final / peak),
    }[config.decay]
    if not config.warmup_steps:
        return after_warmup
    warmup = optax.linear_schedule(config.initial_rate, peak, config.warmup_steps)
    return optax.join_schedules([warmup, after_warmup], [config.warmup_steps])


def _is_kernel(params: Tree) -> Tree:
    return jax.tree.map_with_path(lambda path, _: path[-1].key == "kernel", params)


def make_optimizer(config: OptimizerConfig, steps: int) -> optax.GradientTransformation:
    rate, decay = make_schedule(config, steps), config.weight_decay
    if config.name == "adam":
        optimizer = optax.adamw(rate, config.momentum, weight_decay=decay, mask=_is_kernel)
    elif config.name == "muon":
        optimizer = optax.contrib.muon(
            rate, beta=config.momentum, weight_decay=decay, consistent_rms=0.2
        )
    else:
        optimizer = optax.chain(
            optax.add_decayed_weights(decay, _is_kernel), optax.sgd(rate, config.momentum)
        )
    if config.clip_norm is None:
        return optimizer
    return optax.chain(optax.clip_by_global_norm(config.clip_norm), optimizer)
