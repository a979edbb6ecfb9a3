"""What `imaging.pixels` does with OpenCV."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Num

from jaxir.imaging.pixels import LEVEL_PERCENTILES, LUMA, has_data, is_dead, sample

Plane = Float[Array, "height width"]


def shifts(plane: Plane, side: int, mode: str = "edge") -> Float[Array, "shifts height width"]:
    """Each pixel's side x side neighbours, row by row."""
    padded, (height, width) = jnp.pad(plane, side // 2, mode), plane.shape
    return jnp.stack([padded[y : y + height, x : x + width] for y, x in np.ndindex(side, side)])


def median_filter(plane: Plane, side: int) -> Plane:
    """By counting, since XLA sorts slowly."""
    around = shifts(plane, side)
    ranks = sum((other < around).astype(jnp.int32) for other in around)
    return jnp.where(ranks <= side**2 // 2, around, -jnp.inf).max(axis=0)


def max_filter(plane: Array, side: int) -> Array:
    return jax.lax.reduce_window(plane, -jnp.inf, jax.lax.max, (side, side), (1, 1), "SAME")


def separable(operation: Callable[[np.ndarray], np.ndarray], plane: Plane) -> Plane:
    """A blur or a resize of OpenCV's, as two matrices that are read off its answers to lines."""

    def answer(axis: int, index: int) -> np.ndarray:
        line = np.zeros(plane.shape, np.float32)
        np.moveaxis(line, axis, 0)[index] = 1
        return operation(line).take(0, 1 - axis)

    down, across = (
        np.stack([answer(axis, index) for index in range(length)])
        for axis, length in enumerate(plane.shape)
    )
    return jnp.einsum("hy,hw,wx->yx", down, plane, across)


def _to_float(image: Array) -> Array:
    values = image.astype(jnp.float32)
    return jnp.where(has_data(values), values, jnp.nan) if image.dtype.kind == "f" else values


def to_grey(image: Num[Array, "height width *rgb"]) -> Plane:
    grey = _to_float(image)
    grey = (grey * LUMA).sum(axis=-1) if grey.ndim == 3 else grey
    if image.dtype == jnp.uint8:
        return grey
    grey = _fill_gaps(grey) if image.dtype.kind == "f" else grey
    median = median_filter(grey, 3)
    excess = abs(grey - median)
    around = shifts(excess, 3, "constant").at[4].set(0).max(axis=0)
    return jnp.where(is_dead(grey, excess, around, jnp.ptp(median)), median, grey)


def _fill_gaps(grey: Plane) -> Plane:
    def spread(plane: Plane) -> Plane:
        for neighbour in shifts(plane, 3)[1::2]:
            plane = jnp.where(jnp.isfinite(plane), plane, neighbour)
        return plane

    start = jnp.where(jnp.isfinite(grey).any(), grey, 0)
    return jax.lax.while_loop(lambda plane: ~jnp.isfinite(plane).all(), spread, start)


def to_byte_levels(values: Array, image: Array) -> Array:
    """`rescale(values, byte_levels(image))`."""
    values = _to_float(values)
    if image.dtype == jnp.uint8:
        return values
    some = _to_float(sample(image))
    low, high = jnp.nan_to_num(jnp.nanpercentile(some, LEVEL_PERCENTILES))
    gain = jnp.where(high > low, 255 / (high - low), 1)
    return jnp.nan_to_num((values - low) * gain, nan=127.5).clip(-255, 510)
