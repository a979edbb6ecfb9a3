"""Image files."""

from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from jaxir.errors import JaxirError
from jaxir.imaging.pixels import as_image, check_size
from jaxir.io.files import check_exists, write_file
from jaxir.io.tiff import TIFF_SUFFIXES, read_pages

JPEG_SUFFIXES = frozenset({".jpg", ".jpeg"})
IMAGE_SUFFIXES = TIFF_SUFFIXES | JPEG_SUFFIXES | {".png", ".bmp", ".pgm", ".ppm", ".webp", ".npy"}
CAMERA_SUFFIXES = frozenset({".seq", ".csq", ".ats", ".fff", ".sfmov", ".ravi", ".irb", ".is2"})


def check_readable(path: Path) -> None:
    check_exists(path)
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


def _swap_red_and_blue(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2:
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)


def _decode(path: Path, alpha: bool) -> np.ndarray:
    import imagesize  # late, since it loads an HTTP client that commands on box files never need

    with path.open("rb") as file:
        width, height = imagesize.get(file)
    if width > 0 and height > 0:
        check_size(width, height, path)
    flags = cv2.IMREAD_UNCHANGED if alpha else cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
    try:
        decoded = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    except cv2.error:
        decoded = None
    if decoded is None:
        raise JaxirError(f"{path} is damaged or not an image; copy or export it again")
    return _swap_red_and_blue(decoded)


def read_pixels(path: Path, raw: bool = False) -> np.ndarray:
    """One picture. A `raw` one keeps its alpha and its no-data value, as a mask must."""
    check_readable(path)
    suffix, several = path.suffix.lower(), path.is_dir()
    if suffix in TIFF_SUFFIXES and not several:
        with closing(read_pages(path, raw)) as pages:
            pixels, several = next(pages), next(pages, None) is not None
    elif not several:
        # With alpha, OpenCV would not turn a photograph upright.
        alpha = raw and suffix not in JPEG_SUFFIXES
        pixels = read_array(path) if suffix == ".npy" else _decode(path, alpha)
    if several:
        raise JaxirError(f"{path} holds several images; give one, or use `jaxir detect`")
    as_image(pixels, path)
    return pixels


def read_image(path: Path) -> np.ndarray:
    """Grey or RGB, at the file's own bit depth."""
    return as_image(read_pixels(path))


def write_png(path: Path, image: np.ndarray) -> None:
    write_file(path, encode_png(image))


def encode_png(image: np.ndarray) -> bytes:
    return cv2.imencode(".png", _swap_red_and_blue(as_image(image)))[1].tobytes()
