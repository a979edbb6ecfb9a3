"""`filters`, for JAX arrays."""

from collections.abc import Callable
from functools import partial

import cv2
import jax
import jax.numpy as jnp
import numpy as np
from einops import reduce
from jax.scipy.ndimage import map_coordinates
from jaxtyping import Array, Bool, Float, Int

Plane = Float[Array, "height width"]
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def changed_if(array: Array, needed: Bool[Array, ""], change: Callable[[Array], Array]) -> Array:
    return jax.lax.cond(needed, change, lambda same: same, array)


def luma(rgb: Float[Array, "height width 3"]) -> Plane:
    return (rgb * _LUMA).sum(axis=-1)


def shifts(plane: Plane, side: int, mode: str = "edge") -> Float[Array, "shifts height width"]:
    """Each pixel's side x side neighbours, row by row."""
    padded, (height, width) = jnp.pad(plane, side // 2, mode), plane.shape
    return jnp.stack([padded[y : y + height, x : x + width] for y, x in np.ndindex(side, side)])


def median_filter(plane: Plane, side: int) -> Plane:
    """By counting, since XLA sorts slowly."""
    around = shifts(plane, side)
    ranks = sum((other < around).astype(jnp.int32) for other in around)
    return jnp.where(ranks <= side**2 // 2, around, -jnp.inf).max(axis=0)


def max_filter(plane: Plane, side: int) -> Plane:
    return jax.lax.reduce_window(plane, -jnp.inf, jax.lax.max, (side, side), (1, 1), "SAME")


def max_of_neighbours(plane: Plane) -> Plane:
    return shifts(plane, 3, "constant").at[4].set(0).max(axis=0)


def max_pool(plane: Plane, side: int) -> Plane:
    return reduce(plane, "(r y) (c x) -> r c", "max", y=side, x=side)


def local_mean(plane: Plane, side: int) -> Plane:
    summed = jnp.pad(plane, (side // 2, (side - 1) // 2), "symmetric")
    for window in ((side, 1), (1, side)):
        summed = jax.lax.reduce_window(summed, 0.0, jax.lax.add, window, (1, 1), "VALID")
    return summed / side**2


def resize(image: Array, shape: tuple[int, ...]) -> Array:
    (height, width), (rows, columns) = image.shape[:2], shape[:2]
    if not (height % rows or width % columns):
        return reduce(image, "(r y) (c x) ... -> r c ...", "mean", r=rows, c=columns)
    if rows * columns >= height * width:
        return jax.image.resize(image, (rows, columns), "linear", antialias=False)
    down, across = (
        _area_weights(height, rows, columns > width),
        _area_weights(width, columns, rows > height),
    )
    return jnp.einsum("hy,hw,wx->yx", down, image, across, precision="highest")


def _area_weights(length: int, new: int, other_grows: bool) -> np.ndarray:
    """Read off OpenCV, whose kernel for one axis depends on whether the other grows."""
    lines = np.eye(length, dtype=np.float32)[..., None]
    size = (1 + other_grows, new)
    return np.stack([cv2.resize(line, size, interpolation=cv2.INTER_AREA)[:, 0] for line in lines])


def tiles(plane: Plane, side: int, stride: int) -> Float[Array, "rows columns side side"]:
    y, x = (np.arange(0, n - side + 1, stride)[:, None] + np.arange(side) for n in plane.shape)
    return plane[y][..., x].swapaxes(1, 2)


def paste_max(
    plane: Plane, squares: Float[Array, "squares side side"], places: Int[Array, "squares 2"]
) -> Plane:
    reach = jnp.arange(squares.shape[-1]) - squares.shape[-1] // 2
    x, y = (places[:, axis, None] + reach for axis in (0, 1))
    return plane.at[y[:, :, None], x[:, None]].max(
        squares, mode="drop", wrap_negative_indices=False
    )


def warp(image: Array, origin: Array, step: Array, size: int) -> Array:
    x, y = (origin[axis] + step[axis] * jnp.arange(size) for axis in (0, 1))
    sample = partial(map_coordinates, coordinates=[y[:, None], x], order=1, mode="nearest")
    return sample(image) if image.ndim == 2 else jax.vmap(sample, -1, -1)(image)


def fill_along_lines(plane: Plane) -> Plane:
    filled, least, far = plane, jnp.full(plane.shape, sum(plane.shape)), sum(plane.shape)
    for axis, forth in ((1, False), (1, True), (0, False), (0, True)):
        places = jax.lax.broadcasted_iota(jnp.int32, plane.shape, axis)
        known = jnp.where(jnp.isnan(plane), 2 * far if forth else -far, places)
        nearest = (
            jax.lax.cummin(known, axis, reverse=True) if forth else jax.lax.cummax(known, axis)
        )
        distance, values = (
            abs(nearest - places),
            jnp.take_along_axis(plane, nearest, axis, mode="clip"),
        )
        filled, least = jnp.where(distance < least, values, filled), jnp.minimum(distance, least)
    return filled
