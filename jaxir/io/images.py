"""Image and mask files."""

import logging
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from jaxir.errors import JaxirError
from jaxir.imaging.pixels import as_image, resize, resize_mask

TIFF_SUFFIXES = frozenset({".tif", ".tiff"})
IMAGE_SUFFIXES = TIFF_SUFFIXES | {".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".webp", ".npy"}
CAMERA_SUFFIXES = frozenset({".seq", ".csq", ".ats", ".fff", ".sfmov", ".ravi", ".irb", ".is2"})
DECODE_FLAGS = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR

# Its complaints name no file; ours do.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def check_readable(path: Path) -> None:
    if not path.exists():
        raise JaxirError(f"{path} does not exist")
    if path.suffix.lower() in CAMERA_SUFFIXES:
        raise JaxirError(
            f"{path} is in a camera maker's own format; export it as 16-bit TIFF, "
            "a .npy stack or FFV1 video"
        )


def read_array(path: Path) -> np.ndarray:
    """A .npy file, mapped and not loaded."""
    try:
        return np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise JaxirError(
            f"{path} is damaged, or is not a NumPy array of numbers; save it again"
        ) from error


def from_opencv(decoded: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(decoded, cv2.COLOR_BGR2RGB) if decoded.ndim == 3 else decoded


def _decode(path: Path) -> np.ndarray:
    try:
        decoded = cv2.imdecode(np.fromfile(path, np.uint8), DECODE_FLAGS)
    except cv2.error:
        decoded = None
    if decoded is None:
        raise JaxirError(f"{path} is damaged, too large, or not an image; copy or export it again")
    return from_opencv(decoded)


def read_image(path: Path) -> np.ndarray:
    """Grey or RGB, at the file's own bit depth."""
    check_readable(path)
    if path.is_dir() or (path.suffix.lower() in TIFF_SUFFIXES and cv2.imcount(str(path)) > 1):
        raise JaxirError(f"{path} holds several images; give one, or use `jaxir detect`")
    decoded = read_array(path) if path.suffix.lower() == ".npy" else _decode(path)
    try:
        return as_image(decoded)
    except JaxirError as error:
        raise JaxirError(f"{path}: {error}") from error


def write_png(path: Path, image: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_png(image))


def encode_png(image: np.ndarray) -> bytes:
    # Swapping red and blue is its own inverse.
    return cv2.imencode(".png", from_opencv(as_image(image)))[1].tobytes()


def _one_plane(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else np.maximum.reduce(list(np.moveaxis(image, -1, 0)))


def read_levels(path: Path) -> np.ndarray:
    """A mask or probability file as one plane, whatever colour it was drawn in."""
    return _one_plane(read_image(path))


def to_mask(image: np.ndarray) -> np.ndarray:
    """Cut at half its maximum, which suits 0/1, 0/255, colour and grey-edged masks alike."""
    levels = _one_plane(image)
    return levels > np.nanmax(levels) / 2


def read_mask(path: Path) -> np.ndarray:
    return to_mask(read_image(path))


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
