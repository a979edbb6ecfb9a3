"""Recordings of any kind, as streams of frames: video, frame folders, TIFF pages, .npy stacks."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from jaxir.errors import JaxirError
from jaxir.imaging.pixels import as_image
from jaxir.io import video
from jaxir.io.ahead import ahead
from jaxir.io.files import list_files, list_folder
from jaxir.io.images import (
    CAMERA_SUFFIXES,
    DECODE_FLAGS,
    IMAGE_SUFFIXES,
    TIFF_SUFFIXES,
    check_readable,
    from_opencv,
    read_array,
    read_image,
)

FRAME_FOLDERS = ("img", "img1", "infrared", "ir", "color")
MEDIA_SUFFIXES = IMAGE_SUFFIXES | video.VIDEO_SUFFIXES | CAMERA_SUFFIXES
_TIFF_PAGES_AT_ONCE = 16

_Lazy = tuple[float | None, Callable[[], np.ndarray]]


class Frame(NamedTuple):
    number: int
    """Counting from 0."""
    time: float
    """Seconds since the first frame; at 30 frames/s if the recording does not say."""
    load: Callable[[], np.ndarray]


@dataclass(frozen=True, eq=False)
class Recording:
    name: str
    files: Sequence[Path]
    rate: Fraction
    count: Callable[[], int]
    _decode: Callable[[], Iterator[_Lazy]]

    def frames(self, start: int = 0, end: int | None = None) -> Iterator[Frame]:
        """Frames from `start` up to, and not including, `end`."""
        if start < 0 or (end is not None and end <= start):
            raise JaxirError(f"frames {start} to {end} are no range: need 0 <= start < end")
        number = -1
        for number, (time, load) in enumerate(islice(self._decode(), end)):
            if number >= start:
                yield Frame(number, float(number / self.rate) if time is None else time, load)
        if number < start:
            raise JaxirError(f"{self.name} has {number + 1} frames, so none numbered {start}")

    def decoded(
        self, start: int = 0, end: int | None = None
    ) -> Generator[tuple[Frame, np.ndarray], None, None]:
        """The same with their pixels, which another thread makes ready meanwhile."""
        return ahead((frame, frame.load()) for frame in self.frames(start, end))


def indexed(
    name: str, files: Sequence[Path], count: int, load: Callable[[int], np.ndarray]
) -> Recording:
    """A recording whose frames can be read in any order."""

    def decode() -> Iterator[_Lazy]:
        return ((None, partial(load, number)) for number in range(count))

    return Recording(name, files, video.DEFAULT_RATE, lambda: count, decode)


def is_still(path: Path) -> bool:
    """Whether a file is one image."""
    suffix = path.suffix.lower()
    if suffix in TIFF_SUFFIXES:
        return cv2.imcount(str(path)) <= 1
    if suffix == ".npy":
        shape = read_array(path).shape
        return len(shape) < 3 or (len(shape) == 3 and shape[2] <= 4)
    return suffix in IMAGE_SUFFIXES


def open_recording(path: Path) -> Recording:
    check_readable(path)
    if path.is_dir():
        return _open_folder(path)
    if is_still(path):
        return indexed(path.stem, [path], 1, lambda _: read_image(path))
    if path.suffix.lower() == ".npy":
        # Mapped afresh each time, or the pages already read would stay in memory.
        count = len(read_array(path))
        return indexed(path.stem, [path], count, lambda n: as_image(read_array(path)[n]))
    if path.suffix.lower() in TIFF_SUFFIXES:
        return _open_tiff(path)
    count_frames, decode = partial(video.count_frames, path), partial(video.decode, path)
    return Recording(path.stem, [path], video.frame_rate(path), count_frames, decode)


def find_recordings(root: Path) -> list[Recording]:
    """Every video, stack and folder of frames under `root`. No other file is opened."""
    if not root.is_dir():
        return [open_recording(root)]
    files = list_files(root, MEDIA_SUFFIXES)
    moving = [path for path in files if not is_still(path)]
    found = [open_recording(path) for path in moving]
    if not moving and files:
        found.append(_open_folder(root))
    for folder in filter(Path.is_dir, list_folder(root)):
        found += find_recordings(folder)
    return found


def _open_folder(folder: Path) -> Recording:
    absolute = folder.resolve()
    name = absolute.parent.name if absolute.name in FRAME_FOLDERS else absolute.name
    inner = next((folder / sub for sub in FRAME_FOLDERS if (folder / sub).is_dir()), folder)
    files = list_files(inner, MEDIA_SUFFIXES)
    images = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]
    if len(images) > 1:
        return indexed(name, images, len(images), lambda number: read_image(images[number]))
    whole = [path for path in files if path not in images] or images  # not a video's thumbnail
    if not whole:
        raise JaxirError(f"{folder} holds no images or video; give the folder that has the frames")
    if len(whole) != 1:
        raise JaxirError(f"{folder} must hold frames or one video; it has {len(whole)} videos")
    return replace(open_recording(whole[0]), name=name)


def _open_tiff(path: Path) -> Recording:
    @lru_cache(1)
    def pages(first: int) -> Sequence[np.ndarray]:
        return cv2.imreadmulti(str(path), first, _TIFF_PAGES_AT_ONCE, flags=DECODE_FLAGS)[1]

    def load(number: int) -> np.ndarray:
        offset = number % _TIFF_PAGES_AT_ONCE
        if offset >= len(read := pages(number - offset)):
            raise JaxirError(f"{path} is damaged at page {number}")
        return from_opencv(read[offset])

    return indexed(path.stem, [path], cv2.imcount(str(path)), load)
