"""An image in units of its own clutter, so that gain, offset and bit depth cancel out."""

import operator
from typing import Any, NamedTuple

import numpy as np

from jaxir.imaging.filters import local_mean, max_pool, median_filter, resize
from jaxir.imaging.pixels import sample, to_grey

POOL = 4
"""Pixels to one cell of `Planes.coarse`."""
_FLOOR_CELLS = 5


class Planes(NamedTuple):
    """What a trial sees of an image."""

    grey: Any
    contrast: Any
    coarse: Any
    """For each cell: its mean grey and its highest contrast."""
    extremes: Any
    """The whole image's range of grey, and its highest contrast."""


def _centered_grey(image: Any) -> tuple[Any, Any]:
    """Grey without its offset, so that float32 sums lose nothing; and the levels that it had."""
    grey = to_grey(image)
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
    xp, (height, width) = grey.__array_namespace__(), grey.shape
    rims = [(0, -height % POOL), (0, -width % POOL)]
    whole = xp.pad(grey, rims, "edge") if np.any(rims) else grey
    means = resize(whole, (len(whole) // POOL, whole.shape[1] // POOL))
    # A median, unlike a mean, does not spread a hot building over the sky beside it.
    contrast = whole - resize(median_filter(means, _FLOOR_CELLS), whole.shape)
    coarse = xp.stack([means, max_pool(contrast, POOL)], axis=-1)
    extremes = xp.stack([xp.ptp(means), coarse[..., 1].max()])
    planes = Planes(grey, contrast[:height, :width], coarse, extremes)
    gain = 1 / _clutter_unit(planes.contrast, levels, image.dtype.kind in "ui")
    return Planes(*(operator.imul(plane, gain) for plane in planes))
