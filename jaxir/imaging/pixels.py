"""Any image array, as clean grey levels."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from jaxir.errors import JaxirError

MAX_PIXELS = 2**28
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
LEVEL_PERCENTILES = np.array([0.1, 99.9])
_SAMPLE_SIZE = 16_384
_STUCK_AT = np.array([0, 2**12 - 1, 2**14 - 1, 2**16 - 1], np.float32)
# What rasters put where they have no data; near the limits of float32, anything does.
_FILL_VALUES = -np.array([999, 999.9, 9999, 9999.9, 32767, 32768, 99999, 999999, 2**31], np.float32)
_HUGE = np.float32(1e20)
_RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)


def check_size(width: int, height: int, source: object = "this image") -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise JaxirError(
            f"{source} is {width}x{height}, and an image needs 1 to {MAX_PIXELS:,} pixels"
        )


def as_image(array: ArrayLike, source: object = "this image") -> np.ndarray:
    """A checked array, as (height, width) or (height, width, RGB), at its own depth."""
    if isinstance(array, np.ma.MaskedArray) and array.mask.any():
        array = np.ma.filled(array.astype(np.result_type(array, np.float32)), np.nan)
    image = np.asarray(array)
    if image.ndim == 3 and image.shape[2] in (1, 2, 3, 4):
        image = image[..., :3] if image.shape[2] > 2 else image[..., 0]
    if image.shape[2:] not in ((), (3,)) or image.ndim < 2 or image.dtype.kind not in "buif":
        raise JaxirError(
            f"{source} is {image.dtype} shaped {image.shape}, and an image is an array of numbers "
            "shaped (height, width) or (height, width, 1 to 4)"
        )
    check_size(image.shape[1], image.shape[0], source)
    return image * np.uint8(255) if image.dtype == bool else image


def has_data(values: Any) -> Any:
    """False for NaN, infinity and fill values, in float32 of NumPy or JAX."""
    return (abs(values) < _HUGE) & ~values.__array_namespace__().isin(values, _FILL_VALUES)


def to_float(image: np.ndarray) -> np.ndarray:
    """A float32 copy, with NaN in every pixel that holds no data."""
    with np.errstate(over="ignore"):
        values = image.astype(np.float32, order="C")
    if image.dtype.kind != "u" and not _FILL_VALUES.max() < values.min() <= values.max() < _HUGE:
        values[~has_data(values)] = np.nan
    return values


def sample(image: Any) -> Any:
    """Evenly spread pixels: statistics of them cost the same for any image size."""
    stride = max(1, int((image.shape[0] * image.shape[1] / _SAMPLE_SIZE) ** 0.5))
    return image[::stride, ::stride]


def to_grey(image: np.ndarray) -> np.ndarray:
    """float32 in the image's own units, with gaps and dead pixels filled from their neighbours."""
    grey = to_float(image)
    if grey.ndim == 3:
        grey = cv2.cvtColor(grey, cv2.COLOR_RGB2GRAY)
    if image.dtype == np.uint8:
        return grey
    return _mend_dead_pixels(_fill_gaps(grey))


def _fill_gaps(grey: np.ndarray) -> np.ndarray:
    gaps = ~np.isfinite(grey)
    if not gaps.any():
        return grey
    if gaps.all():
        return np.zeros_like(grey)
    # A constant would turn each gap into a bright or dark spot.
    _, nearest = cv2.distanceTransformWithLabels(
        gaps.view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return grey[~gaps][nearest - 1]


def is_dead(grey: Any, excess: Any, excess_around: Any, span: Any) -> Any:
    """A dead or hot pixel is far outside the scene's range, and its neighbours show no sign of it.

    Optics spread even a point target over its neighbours, so that is left alone. Stuck pixels also
    come in clumps and columns, at a converter's lowest or highest count.
    """
    stuck = grey.__array_namespace__().isin(grey, _STUCK_AT)
    return (excess > span) & ((excess_around < 0.1 * excess) | stuck)


def _mend_dead_pixels(grey: np.ndarray) -> np.ndarray:
    median = cv2.medianBlur(grey, 3)
    span = float(median.max() - median.min())
    excess = cv2.absdiff(grey, median)
    if excess.max() > span:
        np.copyto(grey, median, where=is_dead(grey, excess, cv2.dilate(excess, _RING), span))
    return grey


def byte_levels(image: np.ndarray) -> tuple[float, float]:
    """The values that stand for 0 and 255. A few dead pixels or NaNs do not move them."""
    if image.dtype == np.uint8:
        return 0.0, 255.0
    values = to_float(sample(image))
    values = values[np.isfinite(values)]
    if not values.size:
        return 0.0, 255.0
    low, high = map(float, np.percentile(values, LEVEL_PERCENTILES))
    return low, high if high > low else low + 255.0


def rescale(values: np.ndarray, levels: tuple[float, float]) -> np.ndarray:
    """`levels` become 0 and 255. There is headroom, since a small target lies beyond them."""
    values = to_float(values)
    if levels == (0.0, 255.0) and np.isfinite(values).all():
        return values
    low, high = levels
    return np.nan_to_num((values - low) * (255 / (high - low)), nan=127.5).clip(-255, 510)


def resize(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """To (height, width), averaging when it shrinks so that no small target is skipped."""
    shrinks = shape[0] * shape[1] < image.shape[0] * image.shape[1]
    method = cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
    return cv2.resize(image, (shape[1], shape[0]), interpolation=method)


def resize_mask(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return resize(mask.astype(np.float32), shape) >= 0.5


def turn(squares: np.ndarray, way: int, axis: int = 0) -> np.ndarray:
    """One of the 8 mirror images and quarter turns, in the plane of `axis` and the next."""
    down, across = (slice(None, None, -1 if way & bit else 1) for bit in (1, 2))
    mirrored = squares[(*[slice(None)] * axis, down, across)]
    return mirrored.swapaxes(axis, axis + 1) if way & 4 else mirrored
