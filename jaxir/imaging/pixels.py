"""Any image array, as clean grey levels. From `as_channels` on, in NumPy or JAX."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from jaxir.errors import JaxirError
from jaxir.imaging.filters import (
    changed_if,
    fill_along_lines,
    luma,
    max_of_neighbours,
    median_filter,
    resize,
)

MAX_PIXELS = 2**28
_LEVEL_PERCENTILES = np.array([0.1, 99.9])
_SAMPLE_SIZE = 16_384
_STUCK_AT = np.array([0, 2**12 - 1, 2**14 - 1, 2**16 - 1], np.float32)
# What rasters put where they have no data; near the limits of float32, anything does.
_FILL_VALUES = -np.array([999, 999.9, 9999, 9999.9, 32767, 32768, 99999, 999999, 2**31], np.float32)
_HUGE = np.float32(1e20)


def check_size(width: int, height: int, source: object = "this image") -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise JaxirError(
            f"{source} is {width}x{height}, and an image needs 1 to {MAX_PIXELS:,} pixels"
        )


def as_image(array: ArrayLike, source: object = "this image") -> np.ndarray:
    """A checked array, as (height, width) or (height, width, RGB), at its own depth."""
    if isinstance(array, np.ma.MaskedArray) and array.mask.any():
        array = np.ma.filled(array.astype(np.result_type(array, np.float32)), np.nan)
    try:
        return as_channels(np.asarray(array), source)
    except TypeError as error:
        raise JaxirError(
            f"{source} has no values yet; under jit or vmap, use jaxir.blocks.detect or "
            "jaxir.ucdt.tracking"
        ) from error


def as_channels(image: Any, source: object = "this image") -> Any:
    if image.ndim == 3 and image.shape[2] in (1, 2, 3, 4):
        image = image[..., :3] if image.shape[2] > 2 else image[..., 0]
    if image.shape[2:] not in ((), (3,)) or image.ndim < 2 or image.dtype.kind not in "buif":
        raise JaxirError(
            f"{source} is {image.dtype} shaped {image.shape}, and an image is an array of numbers "
            "shaped (height, width) or (height, width, 1 to 4)"
        )
    check_size(image.shape[1], image.shape[0], source)
    return image * np.uint8(255) if image.dtype == bool else image


def to_float(image: Any) -> Any:
    """A float32 copy, with NaN in every pixel that holds no data."""
    xp = image.__array_namespace__()
    with np.errstate(over="ignore"):
        values = xp.array(image, np.float32, order="C" if xp is np else "K")
    if image.dtype.kind == "u":
        return values

    def blank(values: Any) -> Any:
        return xp.where((abs(values) < _HUGE) & ~xp.isin(values, _FILL_VALUES), values, np.nan)

    ordinary = (values.min() > _FILL_VALUES.max()) & (values.max() < _HUGE)
    return changed_if(values, ~ordinary, blank)


def sample(image: Any) -> Any:
    """Evenly spread pixels: statistics of them cost the same for any image size."""
    stride = max(1, int((image.shape[0] * image.shape[1] / _SAMPLE_SIZE) ** 0.5))
    return image[::stride, ::stride]


def to_grey(image: Any) -> Any:
    """float32 in the image's own units, with gaps and dead pixels filled from their neighbours."""
    grey = to_float(image)
    grey = luma(grey) if grey.ndim == 3 else grey
    if image.dtype == np.uint8:
        return grey
    if image.dtype.kind != "u":
        grey = changed_if(grey, (grey != grey).any(), _fill_gaps)
    return _mend_dead_pixels(grey)


def _fill_gaps(grey: Any) -> Any:
    """A constant would turn each gap into a bright or dark spot."""
    grey = fill_along_lines(grey)
    xp = grey.__array_namespace__()
    # Where a blank row meets a blank column, it takes a second turn.
    return changed_if(grey, xp.isnan(grey).any(), lambda g: xp.nan_to_num(fill_along_lines(g)))


def _mend_dead_pixels(grey: Any) -> Any:
    """A dead or hot pixel is far outside the scene's range, and its neighbours show no sign of it.

    Optics spread even a point target over its neighbours, so that is left alone. Stuck pixels also
    come in clumps and columns, at a converter's lowest or highest count.
    """
    xp, median = grey.__array_namespace__(), median_filter(grey, 3)
    excess, span = abs(grey - median), median.max() - median.min()

    def mend(grey: Any) -> Any:
        alone = max_of_neighbours(excess) < 0.1 * excess
        return xp.where((excess > span) & (alone | xp.isin(grey, _STUCK_AT)), median, grey)

    return changed_if(grey, excess.max() > span, mend)


def byte_levels(image: Any) -> tuple[Any, Any]:
    """The values that stand for 0 and 255. A few dead pixels or NaNs do not move them."""
    if image.dtype == np.uint8:
        return 0.0, 255.0
    xp, values = image.__array_namespace__(), to_float(sample(image))
    values = changed_if(values, xp.isnan(values).all(), xp.zeros_like)
    low, high = xp.nanpercentile(values, _LEVEL_PERCENTILES).astype(np.float32)
    return low, xp.where(high > low, high, low + 255)


def rescale(image: Any, levels: tuple[Any, Any]) -> Any:
    """`levels` become 0 and 255. There is headroom, since a small target lies beyond them."""
    (low, high), values = levels, to_float(image)
    if image.dtype == np.uint8:
        return values
    scaled = (values - low) * (255 / (high - low))
    return image.__array_namespace__().nan_to_num(scaled, nan=127.5).clip(-255, 510)


def resize_mask(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return resize(mask.astype(np.float32), shape) >= 0.5


def turn(squares: Any, way: int, axis: int = 0) -> Any:
    """One of the 8 mirror images and quarter turns, in the plane of `axis` and the next."""
    down, across = (slice(None, None, -1 if way & bit else 1) for bit in (1, 2))
    mirrored = squares[(*[slice(None)] * axis, down, across)]
    return mirrored.swapaxes(axis, axis + 1) if way & 4 else mirrored
