"""TIFF images and stacks, read from front to back."""

import json
import math
import re
import struct
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tifffile import PHOTOMETRIC, TiffFile

from jaxir.errors import JaxirError
from jaxir.imaging.pixels import check_size, turn

TIFF_SUFFIXES = frozenset({".tif", ".tiff"})
_WAYS = {2: 2, 3: 3, 4: 1, 5: 4, 6: 5, 7: 7, 8: 6}
"""The Orientation tag's values, for `turn`."""
_READABLE = (
    PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE,
)  # fmt: skip


@contextmanager
def _naming_faults(path: Path, pages_read: Callable[[], int]) -> Iterator[None]:
    try:
        yield
    except (JaxirError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:  # tifffile and each codec raise their own kinds
        if done := pages_read():
            raise JaxirError(
                f"{path} is damaged or cut short after {done} page(s); copy it again"
            ) from error
        raise JaxirError(f"{path} is damaged or not a TIFF; copy or export it again") from error


def read_pages(path: Path, raw: bool = False) -> Generator[np.ndarray, None, None]:
    """Every full-size page. Unless `raw`, GDAL's no-data value becomes NaN."""
    done = 0
    with _naming_faults(path, lambda: done), TiffFile(path) as tiff:
        for page, read in _pages(tiff, path):
            yield _as_shown(page, read(), raw)
            done += 1


def count_pages(path: Path, most: int | None = None) -> int:
    done = 0
    with _naming_faults(path, lambda: done), TiffFile(path) as tiff:
        for _ in _pages(tiff, path):
            if (done := done + 1) == most:
                break
    return done


def is_one_page(path: Path) -> bool:
    """A stack that is cut inside its first pages is no single image."""
    try:
        return count_pages(path, 2) == 1
    except JaxirError:
        return False


def stated_rate(path: Path) -> Fraction | None:
    """Only ImageJ has a place for it."""
    with _naming_faults(path, lambda: 0), TiffFile(path) as tiff:
        stated = tiff.imagej_metadata or {}
        unit = {"ms": 1e-3, "msec": 1e-3, "min": 60}.get(stated.get("tunit", ""), 1)
        seconds = float(stated.get("finterval", 0)) * unit
        rate = 1 / seconds if seconds else float(stated.get("fps", 0))
        return Fraction(rate).limit_denominator(1001) if rate > 0.001 else None


def _pages(tiff: Any, path: Path) -> Iterator[tuple[Any, Callable[[], np.ndarray]]]:
    """Each picture's tags, and a function for its samples."""
    first, stated = tiff.pages.first, _stated_pages(tiff, path)
    if stated > 1 and first.is_final and not tiff.pages.is_multipage:
        # ImageJ gives a long stack one directory, and lays the pictures end to end.
        _check_page(first, path)
        for number in range(stated):
            start = first.dataoffsets[0] + number * first.nbytes
            if start + first.nbytes > tiff.filehandle.size:
                raise EOFError
            yield first, partial(_read_samples, tiff, first, start)
        return
    seen, pictures = set(), 0
    for page in tiff.pages:
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
        if page.offset in seen or max(ends) > tiff.filehandle.size:
            raise EOFError
        seen.add(page.offset)
        if not (page.is_reduced or page.is_mask):
            _check_page(page, path)
            pictures += 1
            yield page, page.asarray
    # tifffile ends at a broken link as it does at the last page.
    layout = tiff.tiff
    tiff.filehandle.seek(page.offset)
    (tags,) = struct.unpack(layout.tagnoformat, tiff.filehandle.read(layout.tagnosize))
    tiff.filehandle.seek(tags * layout.tagsize, 1)
    if tiff.filehandle.read(layout.offsetsize) != bytes(layout.offsetsize) or not pictures:
        raise EOFError


def _stated_pages(tiff: Any, path: Path) -> int:
    """From the description that ImageJ, OME or tifffile wrote; 1 if there is none."""
    first, axes = tiff.pages.first, []
    if tiff.is_imagej:
        stated = tiff.imagej_metadata
        axes = [stated.get(axis, 1) for axis in ("frames", "slices", "channels")]
        axes = axes if max(axes) > 1 else [stated.get("images", 1)]
    elif tiff.is_ome:
        sizes = dict(re.findall(r'Size([TZC])="(\d+)"', first.description))
        axes = [int(sizes.get(axis, 1)) for axis in "TZ"]
        axes.append(int(sizes.get("C", 1)) // first.samplesperpixel)
    elif tiff.is_shaped and first.shaped_description.startswith("{"):
        shape = [length for length in json.loads(first.shaped_description)["shape"] if length > 1]
        axes = shape[: len(shape) - sum(length > 1 for length in first.shape)]
    elif tiff.is_stk:
        axes = [tiff.stk_metadata["NumberPlanes"]]
    if len(axes := [length for length in axes if length > 1]) > 1:
        raise JaxirError(
            f"{path} is a hyperstack of {' x '.join(map(str, axes))} pages, which mixes time with "
            "channels or slices; save one of them as its own stack"
        )
    return math.prod(axes)


def _check_page(page: Any, path: Path) -> None:
    check_size(page.imagewidth, page.imagelength, path)
    if (bands := page.samplesperpixel * page.imagedepth) > 4:
        raise JaxirError(f"{path} has {bands} bands a pixel; save one band, or one page for each")
    is_jpeg = page.photometric == PHOTOMETRIC.YCBCR and "JPEG" in page.compression.name
    if page.photometric not in _READABLE and not is_jpeg:
        raise JaxirError(f"{path} holds {page.photometric.name} colour; save it as grey or RGB")


def _read_samples(tiff: Any, page: Any, start: int) -> np.ndarray:
    tiff.filehandle.seek(start)
    return tiff.filehandle.read_array(tiff.byteorder + page.dtype.char, page.size).reshape(
        page.shape
    )


def _as_shown(page: Any, samples: np.ndarray, raw: bool) -> np.ndarray:
    """(height, width), or with the channels last."""
    pixels = np.moveaxis(samples, 0, -1) if page.axes.startswith("S") else samples
    if page.photometric == PHOTOMETRIC.PALETTE and pixels.dtype.itemsize == 1:
        colors = page.colormap.T
        pixels = (colors >> 8 if colors.max() > 255 else colors).astype(np.uint8)[pixels.view("u1")]
    elif page.photometric == PHOTOMETRIC.MINISWHITE and pixels.dtype.kind in "bu":
        pixels = pixels ^ np.array(2**page.bitspersample - 1).astype(pixels.dtype)
    if not raw and (text := page.tags.valueof("GDAL_NODATA")):
        value = float(text.replace(",", "."))
        with np.errstate(over="ignore"):
            gaps = samples == value
        if gaps.any():
            gaps = np.moveaxis(gaps, 0, -1) if page.axes.startswith("S") else gaps
            # One channel at 0 is an ordinary colour.
            gaps = gaps[..., :3].all(axis=-1) if gaps.ndim == 3 else gaps
            pixels = pixels.astype(np.result_type(pixels, np.float32))
            pixels[gaps] = np.nan
    return turn(pixels, _WAYS.get(page.tags.valueof("Orientation"), 0))
