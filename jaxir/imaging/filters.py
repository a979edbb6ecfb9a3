"""The few image operations that NumPy and JAX cannot share.

Each is OpenCV's for a NumPy array, and its namesake in `jax_filters` for a JAX one. All else in
`imaging` is written once, on top of these.
"""

from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)


def _or_in_jax(on_host: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(on_host)
    def either(array: Any, *arguments: Any, **named: Any) -> Any:
        if isinstance(array, np.ndarray):
            return on_host(array, *arguments, **named)
        # Late, so that scoring never loads JAX.
        in_jax = getattr(import_module("jaxir.imaging.jax_filters"), on_host.__name__)
        return in_jax(array, *arguments, **named)

    return either


@_or_in_jax
def changed_if(array: np.ndarray, needed: Any, change: Callable[[Any], Any]) -> np.ndarray:
    """Skips a change that would do nothing."""
    return change(array) if needed else array


@_or_in_jax
def luma(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


@_or_in_jax
def median_filter(plane: np.ndarray, side: int) -> np.ndarray:
    return cv2.medianBlur(plane, side)


@_or_in_jax
def max_filter(plane: np.ndarray, side: int) -> np.ndarray:
    return cv2.dilate(plane, np.ones((side, side), np.uint8))


@_or_in_jax
def max_of_neighbours(plane: np.ndarray) -> np.ndarray:
    return cv2.dilate(plane, _RING)


@_or_in_jax
def max_pool(plane: np.ndarray, side: int) -> np.ndarray:
    return cv2.dilate(plane, np.ones((side, side), np.uint8), anchor=(0, 0))[::side, ::side]


@_or_in_jax
def local_mean(plane: np.ndarray, side: int) -> np.ndarray:
    return cv2.blur(plane, (side, side), borderType=cv2.BORDER_REFLECT)


@_or_in_jax
def resize(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """To (height, width), averaging when it shrinks so that no small target is skipped."""
    shrinks = shape[0] * shape[1] < image.shape[0] * image.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return cv2.resize(image, (shape[1], shape[0]), interpolation=method)


@_or_in_jax
def tiles(plane: np.ndarray, side: int, stride: int) -> np.ndarray:
    """(rows, columns, side, side). They share the plane's memory."""
    return sliding_window_view(plane, (side, side))[::stride, ::stride]


@_or_in_jax
def paste_max(plane: np.ndarray, squares: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The plane, raised to each square around its x, y. A NumPy plane is changed in place."""
    for square, (left, top) in zip(squares, places - squares.shape[-1] // 2, strict=True):
        y, x = max(top, 0), max(left, 0)
        under = plane[y : top + len(square), x : left + len(square)]
        np.maximum(under, square[y - top :, x - left :][: len(under), : under.shape[1]], out=under)
    return plane


@_or_in_jax
def warp(image: np.ndarray, origin: Any, step: Any, size: int) -> np.ndarray:
    """A square of bilinear samples, from index x, y in steps of x, y. Edge pixels are repeated."""
    matrix = np.array([[step[0], 0, origin[0]], [0, step[1], origin[1]]], np.float64)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, (size, size), None, flags, cv2.BORDER_REPLICATE)


@_or_in_jax
def fill_along_lines(plane: np.ndarray) -> np.ndarray:
    """Each NaN takes the nearest number in its row or column: left, right, above, then below."""
    gaps = np.isnan(plane)
    rows, columns = np.divmod(np.flatnonzero(gaps), gaps.shape[1])
    by_column = np.argsort(columns, kind="stable")
    steps = np.empty((4, len(rows)), np.intp)
    steps[:2] = _steps_out(rows, columns, gaps.shape[1])
    steps[2:, by_column] = _steps_out(columns[by_column], rows[by_column], gaps.shape[0])
    way = np.where(steps, abs(steps), gaps.size).argmin(axis=0)
    step, filled = np.take_along_axis(steps, way[None], 0)[0], plane.copy()
    filled[rows, columns] = plane[rows + step * (way > 1), columns + step * (way < 2)]
    return filled


def _steps_out(lines: np.ndarray, places: np.ndarray, length: int) -> np.ndarray:
    """Back and forth from each gap, in order, to the end of its run; 0 if that is the border."""
    starts = np.r_[True, (np.diff(lines) != 0) | (np.diff(places) != 1)]
    run = starts.cumsum() - 1
    before, after = places[starts][run] - 1, places[np.r_[starts[1:], True]][run] + 1
    return np.stack([(before - places) * (before >= 0), (after - places) * (after < length)])
