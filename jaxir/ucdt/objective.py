"""UCDT's training loss, over a batch of clips from each domain."""

from functools import partial

import jax
import jax.numpy as jnp
from einops import rearrange
from jaxtyping import PRNGKeyArray
from pydantic import Field, NonNegativeFloat

from jaxir.numerics.objective import Outcome, Tree, Variables
from jaxir.numerics.precision import Precision
from jaxir.settings import Settings
from jaxir.ucdt.closed_cycle import closed_cycle_loss
from jaxir.ucdt.config import UcdtConfig
from jaxir.ucdt.focused import centered_planes
from jaxir.ucdt.losses import alignment_loss, clip_weights, cycle_loss
from jaxir.ucdt.model import extract, label_sigma, ridge, windowed_planes

# Neighbouring pixels say nearly the same about a domain's statistics.
_ALIGNMENT_STRIDE = 4


class CycleLossConfig(Settings):
    drop: float = Field(default=0.1, ge=0, lt=1)
    weight_by_motion: bool = True
    alignment_weight: NonNegativeFloat = 1.0


def ucdt_objective(
    model: UcdtConfig,
    config: CycleLossConfig,
    precision: Precision,
    variables: Variables,
    batch: dict[str, Tree],
    key: PRNGKeyArray,
) -> Outcome:
    """The mean of the domains' cycle losses, each through its own DCF layer, plus alignment.

    A domain's clips are (clips, 3, size, size, colours) or, for a pursuit, a `HardClip` of batches.
    """
    del key
    params, metrics, samples = variables["params"], {}, []
    for domain in model.domains:
        clips = batch[domain]
        windows = clips.windows if model.pursuit else clips
        frames = windows.shape[1]
        features = extract(model, params, windows.reshape(-1, *windows.shape[2:]), precision)
        planes = (jax.vmap(centered_planes) if model.pursuit else windowed_planes)(features)
        planes = rearrange(planes, "(b t) c h w -> b t c h w", t=frames)
        if model.pursuit:
            closed = partial(closed_cycle_loss, model, ridge(params, domain))
            cycles = jax.vmap(closed)(planes, clips.span, clips.shift)
        else:
            cycle = partial(cycle_loss, ridge=ridge(params, domain), sigma=label_sigma(model))
            cycles = jax.vmap(cycle)(planes)
        metrics[domain] = clip_weights(cycles, config.drop, config.weight_by_motion) @ cycles.loss
        sparse = features[::frames, ::_ALIGNMENT_STRIDE, ::_ALIGNMENT_STRIDE]
        samples.append(rearrange(sparse, "b h w c -> (b h w) c"))

    loss = jnp.stack(list(metrics.values())).mean()
    if model.cross_domain:
        metrics["alignment"] = alignment_loss(*samples)
        loss += config.alignment_weight * metrics["alignment"]
    metrics["feature_deviation"] = samples[-1].std(axis=0).mean()
    metrics["ridge"] = ridge(params, model.domains[-1])
    return Outcome(loss, metrics, {})
