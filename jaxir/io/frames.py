"""Recordings of any kind, as streams of frames: video, frame folders, TIFF pages, .npy stacks."""

import hashlib
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np

from jaxir.errors import JaxirError, listing
from jaxir.imaging.pixels import as_image
from jaxir.io import tiff, video
from jaxir.io.ahead import ahead
from jaxir.io.files import digest, file_digest, list_files, subfolders
from jaxir.io.frame_order import check_frames_first, in_time_order
from jaxir.io.images import CAMERA_SUFFIXES, IMAGE_SUFFIXES, check_readable, read_array, read_image
from jaxir.io.video import DEFAULT_RATE, Timed

FRAME_FOLDERS = ("img", "img1", "infrared", "ir", "color")
MEDIA_SUFFIXES = IMAGE_SUFFIXES | video.VIDEO_SUFFIXES | CAMERA_SUFFIXES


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
    _decode: Callable[[], Iterator[Timed]]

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
        self, start: int = 0, end: int | None = None, any_size: bool = False
    ) -> Generator[tuple[Frame, np.ndarray], None, None]:
        """The same with their pixels, which another thread makes ready meanwhile."""

        def load() -> Iterator[tuple[Frame, np.ndarray]]:
            size = None
            for frame in self.frames(start, end):
                image = frame.load()
                if (size := size or image.shape[:2]) != image.shape[:2] and not any_size:
                    source = self.files[frame.number] if self.files[1:] else self.name
                    raise JaxirError(
                        f"{source}: frame {frame.number} is {image.shape[1]}x{image.shape[0]}, "
                        f"after frames of {size[1]}x{size[0]}; a recording has one size"
                    )
                yield frame, image

        return ahead(load())

    def part(self, start: int, end: int) -> "Recording":
        """These frames as a recording of their own."""

        def decode() -> Iterator[Timed]:
            return ((None, frame.load) for frame in self.frames(start, end))

        files = self.files[start:end] if self.files[1:] else self.files
        return Recording(self.name, files, self.rate, lambda: end - start, decode)

    @cached_property
    def digest(self) -> str:
        """Of the files' bytes or, where there are none, of the pixels."""
        if self.files:
            return digest(*map(file_digest, self.files))
        return digest(*(hashlib.sha256(f.load().tobytes()).hexdigest() for f in self.frames()))


def indexed(
    name: str, files: Sequence[Path], count: int, load: Callable[[int], np.ndarray]
) -> Recording:
    """A recording whose frames can be read in any order."""

    def decode() -> Iterator[Timed]:
        return ((None, partial(load, number)) for number in range(count))

    return Recording(name, files, DEFAULT_RATE, lambda: count, decode)


def is_still(path: Path) -> bool:
    """Whether a file is one image."""
    if not path.is_file():
        return False
    suffix = path.suffix.lower()
    if suffix in tiff.TIFF_SUFFIXES:
        return tiff.is_one_page(path)
    if suffix == ".npy":
        shape = read_array(path).shape
        return len(shape) < 3 or (len(shape) == 3 and shape[2] <= 4)
    return suffix in IMAGE_SUFFIXES


def open_recording(path: Path) -> Recording:
    check_readable(path)
    if path.is_dir():
        return _open_folder(path)
    if not path.is_file():
        return _open_pipe(path)
    if is_still(path):
        return indexed(path.stem, [path], 1, lambda _: read_image(path))
    if path.suffix.lower() == ".npy":
        check_frames_first(stack := read_array(path), path)
        # Mapped afresh each time, or the pages already read would stay in memory.
        return indexed(path.stem, [path], len(stack), lambda n: as_image(read_array(path)[n], path))
    return _open_tiff(path) if path.suffix.lower() in tiff.TIFF_SUFFIXES else _open_video(path)


def find_recordings(root: Path, in_time: bool = True) -> list[Recording]:
    """Every video, stack and folder of frames under `root`. No other file is opened.

    Unless `in_time`, a folder may hold any pictures.
    """
    if not root.is_dir():
        return [open_recording(root)]
    files = list_files(root, MEDIA_SUFFIXES)
    moving = [path for path in files if not is_still(path)]
    found = [open_recording(path) for path in moving]
    if not moving and files:
        found.append(_open_folder(root) if in_time else _of_images(root.resolve().name, files))
    for folder in subfolders(root):
        found += find_recordings(folder, in_time)
    return found


def _open_folder(folder: Path) -> Recording:
    absolute = folder.resolve()
    name = absolute.parent.name if absolute.name in FRAME_FOLDERS else absolute.name
    inner = next((folder / sub for sub in FRAME_FOLDERS if (folder / sub).is_dir()), folder)
    files = list_files(inner, MEDIA_SUFFIXES)
    images = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]
    videos = [path for path in files if path.suffix.lower() not in IMAGE_SUFFIXES]
    if not files:
        raise JaxirError(f"{folder} holds no images or video; give the folder that has the frames")
    if len(images) > 1:
        if others := [path for path in videos if open_recording(path).count() != len(images)]:
            raise JaxirError(
                f"{inner} holds {len(images)} images and also {others[0].name}, which is of "
                "another length; name the video itself, or keep the frames in their own folder"
            )
        return _of_images(name, in_time_order(images))
    # One still beside a video is its thumbnail.
    whole = videos + [path for path in images if not (videos and is_still(path))]
    if len(whole) > 1:
        names = listing(path.name for path in whole)
        raise JaxirError(f"{folder} must hold frames or one video; it has {names}")
    return replace(open_recording(whole[0]), name=name)


def _of_images(name: str, images: list[Path]) -> Recording:
    return indexed(name, images, len(images), lambda number: read_image(images[number]))


def _open_tiff(path: Path) -> Recording:
    def decode() -> Iterator[Timed]:
        return ((None, partial(as_image, page, path)) for page in tiff.read_pages(path))

    rate = tiff.stated_rate(path) or DEFAULT_RATE
    return Recording(path.stem, [path], rate, cache(partial(tiff.count_pages, path)), decode)


def _open_video(path: Path) -> Recording:
    with closing(video.read_video(path)) as opened:
        rate = next(opened)
    count = cache(partial(video.count_frames, path))
    return Recording(
        path.stem, [path], rate, count, lambda: islice(video.read_video(path), 1, None)
    )


def _open_pipe(path: Path) -> Recording:
    """What is read from a pipe is gone, so the frames come from the opening that gave the rate."""

    def refuse() -> NoReturn:
        raise JaxirError(f"{path} is a pipe, which can be read only once; save it as a file")

    # On another thread, since FFmpeg would swallow a Ctrl-C that came while it waits.
    unread = [ahead(video.read_video(path))]
    rate = next(unread[0])
    return Recording(path.stem, [path], rate, refuse, lambda: unread.pop() if unread else refuse())
