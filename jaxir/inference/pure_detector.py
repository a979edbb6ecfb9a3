"""Detection as one pure function with fixed shapes, for `jit`, `vmap`, sharding and export."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from jaxir.courtnet.config import CourtNetConfig
from jaxir.courtnet.detect import single_stage
from jaxir.courtnet.model import CourtNet
from jaxir.courtnet.trial.config import TrialConfig
from jaxir.courtnet.trial.detect import two_stage
from jaxir.courtnet.trial.model import Trial
from jaxir.errors import JaxirError
from jaxir.imaging.blobs import THRESHOLD, check_threshold, target_pixels
from jaxir.imaging.jax_filters import shifts
from jaxir.imaging.pixels import as_channels
from jaxir.numerics.cpu import in_groups, views_per_call
from jaxir.numerics.objective import Variables
from jaxir.numerics.parallel import partitioned_by_xla
from jaxir.numerics.precision import Precision

MAX_PROPOSALS = MAX_TARGETS = 1024


class Detections(NamedTuple):
    """`Detection`, with a fixed number of rows. Those from `count` on are zeros."""

    probability: Float[Array, "height width"]
    mask: Bool[Array, "height width"]
    boxes: Int[Array, "rows 4"]
    centers: Float[Array, "rows 2"]
    scores: Float[Array, " rows"]
    count: Int[Array, ""]  # type: ignore[assignment]
    overflow: Bool[Array, ""]
    """There were more proposals or targets than the caps, so some targets may be missing."""


def detect(
    config: CourtNetConfig,
    variables: Variables,
    image: ArrayLike,
    *,
    threshold: float = THRESHOLD,
    black_hot: bool = False,
    max_proposals: int = MAX_PROPOSALS,
    max_targets: int = MAX_TARGETS,
    precision: Precision = "float32",
) -> Detections:
    """The targets in one grey or RGB image. Only `variables` and `image` may be traced."""
    check_threshold(threshold)
    if min(max_proposals, max_targets) < 1:
        raise JaxirError("max_proposals and max_targets must be at least 1")

    def run(variables: Variables, pixels: Array) -> Detections:
        if isinstance(config, TrialConfig):
            model, cuts = Trial(config, precision), (threshold, max_proposals)
            probability, proposals = two_stage(model, variables, pixels, black_hot, *cuts)
        else:
            each = partial(segment, CourtNet(config, precision), variables)
            probability, proposals = (
                single_stage(config, each, pixels, black_hot).probability,
                jnp.int32(0),
            )
        found = _targets_in(probability, threshold, max_targets)
        return found._replace(overflow=found.overflow | (proposals > max_proposals))

    return partitioned_by_xla(run, variables, as_channels(jnp.asarray(image)))


def segment(model: CourtNet, variables: Variables, views: Array) -> Any:
    """Each view's masks, and the jury's confidence in them."""

    def some(views: Array) -> Any:
        return jax.tree.map(lambda x: x.swapaxes(0, 1), model.apply(variables, views))

    views = views.reshape(-1, *views.shape[-2:])
    return in_groups(some, views, views_per_call(model.config.view.size))


def _targets_in(
    probability: Float[Array, "height width"], threshold: float, most: int
) -> Detections:
    marked, pixels = target_pixels(probability, threshold), probability.size
    numbers = jnp.arange(pixels).reshape(marked.shape)

    def spread(state: tuple[Array, Array]) -> tuple[Array, Array]:
        least = jnp.where(marked, shifts(state[0], 3).min(axis=0), pixels)
        return least, (least != state[0]).any()

    # Each blob ends up with the number of its first pixel.
    start = (jnp.where(marked, numbers, pixels), marked.any())
    firsts = jax.lax.while_loop(lambda state: state[1], spread, start)[0].ravel()
    peaks = jax.ops.segment_max(probability.ravel(), firsts, pixels + 1)
    mask = marked.ravel() & (peaks[firsts] >= threshold)
    ranks = jnp.cumsum(mask & (firsts == numbers.ravel()))
    rows = jnp.where(mask, ranks[firsts] - 1, most)

    places = jnp.stack(jnp.divmod(numbers.ravel(), marked.shape[1])[::-1], axis=1)
    low, high = (f(places, rows, most) for f in (jax.ops.segment_min, jax.ops.segment_max))
    areas = jax.ops.segment_sum(jnp.ones((pixels, 1)), rows, most)
    centers = jax.ops.segment_sum(places + 0.5, rows, most) / areas
    scores = jax.ops.segment_max(probability.ravel(), rows, most).clip(0)
    order = jnp.argsort(-scores, stable=True)
    return Detections(
        probability,
        mask.reshape(marked.shape),
        jnp.where(areas > 0, jnp.hstack([low, high - low + 1]), 0)[order],
        jnp.where(areas > 0, centers, 0)[order],
        scores[order],
        ranks[-1],
        ranks[-1] > most,
    )
