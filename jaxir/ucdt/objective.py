"""UCDT's training loss, over a batch of clips from each domain."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from einops import rearrange
from jaxtyping import Array, Float, PRNGKeyArray
from pydantic import Field, NonNegativeFloat

from jaxir.numerics.objective import Outcome, Tree, Variables
from jaxir.numerics.own_code import OwnFunction
from jaxir.numerics.parallel import on_each_device
from jaxir.numerics.precision import Precision
from jaxir.settings import Settings
from jaxir.ucdt.config import UcdtConfig
from jaxir.ucdt.losses import Cycle, alignment_loss, clip_weights, cycle_loss
from jaxir.ucdt.model import extract, label_sigma, ridge, windowed_planes

# Neighbouring pixels say nearly the same about a domain's statistics.
_ALIGNMENT_STRIDE = 4


class CycleLossConfig(Settings):
    drop: float = Field(default=0.1, ge=0, lt=1)
    weight_by_motion: bool = True
    alignment_weight: NonNegativeFloat = 1.0
    terms: dict[str, OwnFunction] = Field(default={})
    """Each takes a domain's (clips, frames, cells, cells, channels) features, and adds a loss."""


def paper_cycles(
    model: UcdtConfig, features_of: Callable[[Array], Array], ridge: Array,
    clips: Float[Array, "clips 3 size size colours"],
) -> tuple[Float[Array, "clips frames cells cells channels"], Cycle]:  # fmt: skip
    features = features_of(clips)
    planes = windowed_planes(features.reshape(-1, *features.shape[2:]))
    cycle = partial(cycle_loss, ridge=ridge, sigma=label_sigma(model))
    return features, jax.vmap(cycle)(planes.reshape(*clips.shape[:2], *planes.shape[1:]))


def ucdt_objective(
    model: UcdtConfig,
    config: CycleLossConfig,
    precision: Precision,
    variables: Variables,
    batch: dict[str, Tree],
    key: PRNGKeyArray,
    cycles_of: Callable[..., tuple[Array, Cycle]] = paper_cycles,
) -> Outcome:
    """The mean of the domains' cycle losses, each through its own DCF layer, plus alignment."""
    del key

    def track(domain: str, params: Tree, clips: Tree) -> tuple[Array, Cycle]:
        def features_of(windows: Array) -> Array:
            each = extract(model, params, windows.reshape(-1, *windows.shape[2:]), precision)
            return each.reshape(*windows.shape[:2], *each.shape[1:])

        return cycles_of(model, features_of, ridge(params, domain), clips)

    params, metrics, features = variables["params"], {}, []
    for domain in model.domains:
        seen, cycles = on_each_device(partial(track, domain), params, batch[domain])
        weights = clip_weights(cycles, config.drop, config.weight_by_motion)
        metrics[domain] = (weights * cycles.loss).sum()
        features.append(seen)
    sparse = (seen[:, 0, ::_ALIGNMENT_STRIDE, ::_ALIGNMENT_STRIDE] for seen in features)
    samples = [rearrange(x, "b h w c -> (b h w) c") for x in sparse]

    loss = jnp.stack(list(metrics.values())).mean()
    for name, term in config.terms.items():
        metrics[f"terms.{name}"] = jnp.stack([jnp.mean(term(seen)) for seen in features]).mean()
        loss += metrics[f"terms.{name}"]
    if model.cross_domain:
        metrics["alignment"] = alignment_loss(*samples)
        loss += config.alignment_weight * metrics["alignment"]
    metrics["feature_deviation"] = samples[-1].std(axis=0).mean()
    metrics["ridge"] = ridge(params, model.domains[-1])
    return Outcome(loss, metrics, {})
