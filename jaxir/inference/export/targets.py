"""`Detection.from_probability`, with a fixed number of rows."""

import jax
import jax.numpy as jnp
from jaxtyping import Array

from jaxir.inference.export.filters import Plane, shifts
from jaxir.inference.following import MAX_TARGETS
from jaxir.metrics.detection import THRESHOLD


def targets_in(probability: Plane) -> dict[str, Array]:
    """Rows from `count` on are zeros. Past `MAX_TARGETS`, only `count` and the maps are whole."""
    mask, pixels = probability > THRESHOLD, probability.size
    numbers = jnp.arange(pixels).reshape(mask.shape)

    def spread(state: tuple[Array, Array]) -> tuple[Array, Array]:
        least = jnp.where(mask, shifts(state[0], 3).min(axis=0), pixels)
        return least, (least != state[0]).any()

    # Each blob ends up with the number of its first pixel.
    start = (jnp.where(mask, numbers, pixels), mask.any())
    firsts, _ = jax.lax.while_loop(lambda state: state[1], spread, start)
    ranks = jnp.cumsum((firsts == numbers).ravel())
    rows = jnp.where(mask.ravel(), ranks[firsts.ravel()] - 1, MAX_TARGETS)

    places = jnp.stack(jnp.divmod(numbers.ravel(), mask.shape[1])[::-1], axis=1)
    low, high = (
        jax.ops.segment_min(places, rows, MAX_TARGETS),
        jax.ops.segment_max(places, rows, MAX_TARGETS),
    )
    areas = jax.ops.segment_sum(jnp.ones((pixels, 1)), rows, MAX_TARGETS)
    centers = jax.ops.segment_sum(places + 0.5, rows, MAX_TARGETS) / areas
    scores = jax.ops.segment_max(probability.ravel(), rows, MAX_TARGETS).clip(0)
    order = jnp.argsort(-scores, stable=True)
    return {
        "probability": probability,
        "mask": mask,
        "count": ranks[-1],
        "boxes": jnp.where(areas > 0, jnp.hstack([low, high - low + 1]), 0)[order],
        "centers": jnp.where(areas > 0, centers, 0)[order],
        "scores": scores[order],
    }
