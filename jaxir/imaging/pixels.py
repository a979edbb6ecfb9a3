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
_RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)


def as_image(array: ArrayLike) -> np.ndarray:
    """A checked array, as (height, width) or (height, width, RGB), at its own depth."""
    image = np.asarray(array)
    if image.ndim == 3 and image.shape[2] in (1, 2, 3, 4):
        image = image[..., :3] if image.shape[2] > 2 else image[..., 0]
    elif image.ndim != 2 or image.dtype.kind not in "buif":
        raise JaxirError(
            "an image is an array of numbers shaped (height, width) or (height, width, 1 to 4); "
            f"this one is {image.dtype} shaped {image.shape}"
        )
    if not 0 < image.shape[0] * image.shape[1] <= MAX_PIXELS:
        raise JaxirError(f"an image needs 1 to {MAX_PIXELS:,} pixels; this one is {image.shape}")
    return image * np.uint8(255) if image.dtype == bool else image


def sample(image: Any) -> Any:
    """Evenly spread pixels: statistics of them cost the same for any image size."""
    stride = max(1, int((image.shape[0] * image.shape[1] / _SAMPLE_SIZE) ** 0.5))
    return image[::stride, ::stride]


def to_grey(image: np.ndarray) -> np.ndarray:
    """float32 in the image's own units, with NaNs and dead pixels filled from their neighbours."""
    grey = image.astype(np.float32, order="C")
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
    values = sample(image)
    values = values[np.isfinite(values)]
    if not values.size:
        return 0.0, 255.0
    low, high = map(float, np.percentile(values, LEVEL_PERCENTILES))
    return low, high if high > low else low + 255.0


def rescale(values: np.ndarray, levels: tuple[float, float]) -> np.ndarray:
    """`levels` become 0 and 255. There is headroom, since a small target lies beyond them."""
    values = values.astype(np.float32)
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
