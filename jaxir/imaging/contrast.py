"""An image in units of its own clutter, so that gain, offset and bit depth cancel out."""

import operator
from typing import Any, NamedTuple

import numpy as np

from jaxir.imaging.filters import local_mean, max_pool, median_filter, resize
from jaxir.imaging.palettes import to_levels
from jaxir.imaging.pixels import sample

POOL = 4
"""Pixels to one cell of `Planes.coarse`."""
_FLOOR_CELLS = 5
_LEAST_SHRUNK_UNIT, _LEAST_DETAIL = 0.7, 1e-3


class Planes(NamedTuple):
    """What a trial sees of an image."""

    grey: Any
    contrast: Any
    coarse: Any
    """For each cell: its mean grey and its highest contrast."""
    extremes: Any
    """The whole image's range of grey, and its highest contrast."""
    detail: Any
    """Of a shrunk image, how sharp each pixel was at full size. Otherwise a single 0."""

    @property
    def is_shrunk(self) -> bool:
        return bool(self.detail.size > 1)


def _centered_grey(image: Any) -> tuple[Any, Any]:
    """Grey without its offset, so that float32 sums lose nothing; and the levels that it had."""
    grey = to_levels(image)
    levels = grey.__array_namespace__().sort(sample(grey).ravel())
    grey -= levels[len(levels) // 2]
    return grey, levels


def _clutter_unit(contrast: Any, levels: Any, counted: bool) -> Any:
    """The typical contrast. `levels` are sorted; `counted` ones are whole."""
    xp = contrast.__array_namespace__()
    # On a smooth or noiseless scene the median is near 0, and one grey level would look huge.
    peak, steps = xp.maximum(contrast.max(), -contrast.min()), xp.diff(levels)
    grey_step = xp.minimum(steps.min(where=steps > 0, initial=np.inf), peak / 50)
    one_count = 1.0 if counted else 1e-6 * abs(levels).max() + 1e-30
    clutter = xp.median(abs(sample(contrast)))
    return xp.asarray([clutter, grey_step, one_count, peak / 50_000], np.float32).max()


def local_contrast(image: Any, window: int) -> Any:
    """Each pixel minus the mean around it."""
    contrast, levels = _centered_grey(image)
    contrast -= local_mean(contrast, window)
    contrast /= _clutter_unit(contrast, levels, image.dtype.kind in "ui")
    return contrast


def to_planes(image: Any, black_hot: bool = False) -> Planes:
    grey, levels = _centered_grey(image)
    if black_hot:
        grey *= -1
    planes = _planes_of(grey)
    return _in_units(planes, _clutter_unit(planes.contrast, levels, image.dtype.kind in "ui"))


def shrink(planes: Planes) -> Planes:
    """The same scene with a pixel for each cell, in which a large target is a small one."""
    xp, means = planes.grey.__array_namespace__(), planes.coarse[..., 0]
    fine = local_mean(planes.grey, 3)
    fine -= planes.grey
    detail = max_pool(whole_cells(abs(fine)), POOL)
    shrunk = _planes_of(means.copy(), floor_step=2)._replace(detail=detail.clip(_LEAST_DETAIL))
    # Averaging takes the noise away, but not the steps between grey levels.
    clutter = xp.median(abs(sample(shrunk.contrast)))
    return _in_units(shrunk, xp.maximum(clutter, np.float32(_LEAST_SHRUNK_UNIT)))


def _planes_of(grey: Any, floor_step: int = 1) -> Planes:
    xp, (height, width) = grey.__array_namespace__(), grey.shape
    whole = whole_cells(grey)
    means = resize(whole, (len(whole) // POOL, whole.shape[1] // POOL))
    # A median, unlike a mean, does not spread a hot building over the sky beside it.
    floor = median_filter(means[::floor_step, ::floor_step], _FLOOR_CELLS)
    contrast = whole - resize(floor, whole.shape)
    coarse = xp.stack([means, max_pool(contrast, POOL)], axis=-1)
    extremes = xp.stack([xp.ptp(means), coarse[..., 1].max()])
    return Planes(grey, contrast[:height, :width], coarse, extremes, xp.zeros((1, 1), np.float32))


def whole_cells(plane: Any) -> Any:
    rims = [(0, -length % POOL) for length in plane.shape]
    return plane.__array_namespace__().pad(plane, rims, "edge") if np.any(rims) else plane


def _in_units(planes: Planes, unit: Any) -> Planes:
    """In place, for a NumPy image's memory."""
    return Planes(*(operator.imul(plane, 1 / unit) for plane in planes))
