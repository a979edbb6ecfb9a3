"""Masks, however their targets are marked."""

import logging
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from jaxir.errors import JaxirError
from jaxir.imaging.filters import resize
from jaxir.imaging.pixels import as_image, resize_mask, sample
from jaxir.io.images import JPEG_SUFFIXES, read_pixels

_VOID_LEVELS, _VOC_VOID = (255, 65535), (224, 224, 192)
_LOW_NUMBERS, _MOST_TARGET, _JPEG_BLOCK = 32, 0.9, 8


class Mask(NamedTuple):
    targets: np.ndarray
    void: np.ndarray | None = None
    """Pixels that are labelled as neither target nor background."""
    white: str = ""
    """What the level 255 stands for, if it occurs: `target` or `void`."""


def read_mask(path: Path) -> Mask:
    mask = to_mask(read_pixels(path, raw=True), path, path.suffix.lower() in JPEG_SUFFIXES)
    if np.count_nonzero(mask.targets) > _MOST_TARGET * mask.targets.size:
        raise JaxirError(f"{path} is nearly all target; a mask's background is black, so invert it")
    return mask


def to_mask(pixels: np.ndarray, source: object, lossy: bool = False) -> Mask:
    levels, void = to_levels(pixels, source), None
    if pixels.ndim == 3 and pixels.shape[2] > 2 and levels.max() >= _VOC_VOID[0]:
        void = (pixels[..., :3] == _VOC_VOID).all(axis=-1)
    elif levels.dtype.kind in "if":
        void = ~(levels >= 0)
    if void is not None:
        levels, void = np.where(void, 0, levels), void if void.any() else None
    floor, top = levels.min(), levels.max()
    marked, white = levels > (floor if floor < top else 0), "target" if top in _VOID_LEVELS else ""
    faint = marked & (levels <= top / 2)
    if not faint.any():
        return Mask(marked, void, white)
    if not lossy and white and _is_void_marked(levels, marked & (levels < top)):
        return Mask(marked & (levels < top), levels == top, "void")
    if not lossy and _is_numbered(levels, marked, faint):
        return Mask(marked, void, white)
    if np.median(sample(levels)) > floor + top / 100:
        raise JaxirError(f"{source} is a picture, and not a mask, whose background is black")
    return Mask(levels > top / 2, void, white)


def to_levels(pixels: np.ndarray, source: object) -> np.ndarray:
    """One plane, whether it was drawn in grey, in any colour or in alpha."""
    color = as_image(pixels, source)
    levels = color if color.ndim == 2 else np.maximum.reduce(list(np.moveaxis(color, -1, 0)))
    if pixels.ndim == 2 or pixels.shape[2] not in (2, 4):
        return levels
    alpha = as_image(pixels[..., -1])
    if alpha.min() == alpha.max():
        return levels if alpha.any() or levels.min() < levels.max() else alpha
    if ((alpha > 0) & (levels == 0)).mean() <= 0.5:
        # Numbers, and void, still mean the same on a transparent background.
        shown = levels[alpha > 0]
        is_numbered = shown.min() > 0 and are_numbers(shown[shown < 255]) and color.ndim == 2
        return np.where(alpha > 0, levels, 0) if is_numbered else alpha
    if not levels[alpha > 0].any():
        raise JaxirError(f"{source} is black with transparent holes; draw its targets in white")
    return np.where(alpha > 0, levels, 0)


def are_numbers(values: np.ndarray) -> bool:
    """Whether these levels count objects or classes, and are not degrees of white."""
    distinct = np.unique(values)
    if not distinct.size or (distinct % 1).any():
        return False
    counted_up = distinct[-1] == len(distinct) and distinct[-1] not in (254, 255)
    return bool(distinct[-1] <= _LOW_NUMBERS or counted_up)


def _near(pixels: np.ndarray, reach: int = 1) -> np.ndarray:
    return cv2.dilate(pixels.view(np.uint8), None, iterations=reach).view(bool)


def _is_void_marked(levels: np.ndarray, low: np.ndarray) -> bool:
    """Resampling and JPEG also leave low levels, but as a rim on white or as specks near it."""
    if not are_numbers(levels[low]):
        return False
    white = levels == levels.max()
    enclosed = low & ~_near(levels == 0)
    solid = cv2.morphologyEx(low.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8)) > 0
    far = low & ~_near(white, _JPEG_BLOCK)
    return bool(enclosed.any() or (solid & ~_near(white)).any() or (far.any() and low.sum() > 2))


def _is_numbered(levels: np.ndarray, marked: np.ndarray, faint: np.ndarray) -> bool:
    """An object has one level throughout, while a grey edge rises towards something brighter."""
    if are_numbers(levels[marked]):
        return True
    plane, top = levels.astype(np.float32), levels.max()
    rising = plane < cv2.dilate(plane, np.ones((5, 5), np.uint8))
    flat = faint & ~rising
    if top in _VOID_LEVELS:  # JPEG leaves ripples on white, and specks on black
        if (rising & (plane > 0.97 * top)).any():
            return False
        flat &= plane > _LOW_NUMBERS / 4
    return not (plane % 1).any() and bool(flat.sum() > max(2, faint.sum() / 4))


def fit_to_image(mask: np.ndarray, shape: tuple[int, ...], path: Path | str) -> np.ndarray:
    """A mask or map from `path` at its image's `shape`, if it is that picture at another scale."""
    if mask.shape == shape[:2]:
        return mask
    sizes = f"{path} is {mask.shape[1]}x{mask.shape[0]} for a {shape[1]}x{shape[0]} image"
    if abs(mask.shape[1] * shape[0] / (mask.shape[0] * shape[1]) - 1) > 0.01:
        raise JaxirError(f"{sizes}, and their aspect ratios differ")
    _say_once(f"{sizes}; rescaled to fit")
    return resize_mask(mask, shape) if mask.dtype == bool else resize(mask, shape)


@cache
def _say_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)
