"""Video, read and written a frame at a time."""

import io
import logging
import os
import select
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np

from jaxir.errors import JaxirError
from jaxir.imaging.filters import resize
from jaxir.imaging.pixels import turn
from jaxir.io.ahead import wait_until

VIDEO_SUFFIXES = frozenset(
    f".{name}"
    for name in "mp4 m4v mov avi mkv webm mpg mpeg wmv ts mts m2ts flv".split()  # noqa: SIM905
)
DEFAULT_RATE = Fraction(30)
_SLACK_FRAMES = 3
_UNKNOWN_AVI_LENGTH = 2**30

Timed = tuple[float | None, Callable[[], np.ndarray]]
"""A frame's seconds since the first, and a function for its pixels, which cost extra."""


class _Pipe(io.FileIO):
    def __init__(self, path: Path) -> None:
        super().__init__(path, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))

    def read(self, size: int | None = -1) -> bytes:
        wait_until(lambda timeout: select.select([self], [], [], timeout)[0])
        return super().read(size)


@contextmanager
def _video_stream(path: Path) -> Iterator[Any]:
    try:
        # As a file object, a name with a colon in it cannot be taken for a network address.
        with (
            path.open("rb") if path.is_file() else _Pipe(path) as file,
            av.open(file, "r", metadata_errors="ignore") as container,
        ):
            if not container.streams.video:
                raise JaxirError(f"{path} holds no video")
            if container.format.name == "tiff_pipe":  # of which FFmpeg reads one page
                raise JaxirError(f"{path} holds a TIFF; save it as a file whose name ends in .tif")
            yield container.streams.video[0]
    except av.FFmpegError as error:
        advice = "copy it again" if path.is_file() else "a pipe needs MPEG-TS, Matroska or the like"
        raise JaxirError(f"{path} is damaged, cut short, or not a video; {advice}") from error


def _is(stream: Any, *formats: str) -> bool:
    return not set(formats).isdisjoint(stream.container.format.name.split(","))


def _rate(stream: Any) -> Fraction:
    # These count their clock's ticks, or fields, as frames.
    stated = None if _is(stream, "avi", "mpegts", "mpeg", "h264", "hevc") else stream.average_rate
    return stated or stream.guessed_rate or DEFAULT_RATE


def count_frames(path: Path, exactly: bool = True) -> int:
    """Headers often give no count, or a wrong one. Packets are counted where each is a frame."""
    with _video_stream(path) as stream:
        if not exactly or _is(stream, "mp4", "matroska"):
            packets = (p for p in stream.container.demux(stream) if p.size)
            known = [(p.pts or 0, p.is_keyframe, p.is_discard) for p in packets]
            if not exactly or (known and known[0][1] and known[0] == min(known)):
                return sum(not discarded for *_, discarded in known)
    with _video_stream(path) as stream:
        return sum(1 for _ in _stamped_frames(stream, path))


def read_video(path: Path) -> Generator[Any, None, None]:
    """The frame rate, and then each frame as a `Timed`. The file is opened once."""
    with _video_stream(path) as stream:
        yield (rate := _rate(stream))
        period, time, end, origin = float(1 / rate), None, None, None
        for stamp, frame in _stamped_frames(stream, path):
            if time is None:
                time, pixels = -period, partial(_pixels, frame.width, frame.height, _way(frame))
            if stamp is None:
                time += period
            else:
                # Where recordings were joined, the clock starts over.
                if origin is None or stamp - origin <= time:
                    origin = stamp - (time + period)
                time = stamp - origin
                end = stamp + max(float((frame.duration or 0) * stream.time_base), period)
            yield time, partial(pixels, frame)
        if end is not None and end + _SLACK_FRAMES * period < (promised := _promised(stream)):
            raise JaxirError(
                f"{path} is cut short: it ends at {end:.1f} s of {promised:.1f} s; copy it again, "
                "or keep what is there with `ffmpeg -i IN -c copy OUT`"
            )


def _stamped_frames(stream: Any, path: Path) -> Iterator[tuple[float | None, av.VideoFrame]]:
    """Frames in the order that they are shown, with the seconds on the file's own clock."""
    # AVI stores only each packet's place, which goes to the frame that is next to be shown.
    is_avi, places, began, warned = _is(stream, "avi"), deque[int](), False, False
    for packet in stream.container.demux(stream):
        if packet.is_corrupt and began and not warned and _is(stream, "mpegts"):
            warned = True
            logging.getLogger(__name__).warning("%s has damaged or missing frames", path)
        if is_avi and packet.size and packet.dts is not None:
            places.append(packet.dts)
            if len(places) > _most_reordered(stream.codec_context) + 1:  # some gave no frame
                places.popleft()
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            if began or packet.is_keyframe or not packet.size:
                raise
            continue  # a capture may begin between two key frames
        for frame in frames:
            began, tick = True, (places.popleft() if places else None) if is_avi else frame.pts
            yield None if tick is None else float(tick * stream.time_base), frame


def _most_reordered(codec: Any) -> int:
    return codec.has_b_frames * (16 if codec.name in ("h264", "hevc") else 1)


def _promised(stream: Any) -> float:
    """The seconds that the header states, or 0 where a format only lets them be guessed."""
    if _is(stream, "avi"):
        return float(stream.frames * stream.time_base) if stream.frames < _UNKNOWN_AVI_LENGTH else 0
    if _is(stream, "mp4"):
        return float((stream.duration or 0) * stream.time_base)
    # With sound, Matroska's one duration may be the sound's.
    alone = _is(stream, "matroska") and len(stream.container.streams) == 1
    return (stream.container.duration or 0) / av.time_base if alone else 0


def _way(frame: av.VideoFrame) -> int:
    """How the display matrix mirrors and turns the picture, for `turn`."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 0
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return (d < 0) + 2 * (a < 0) if abs(a) >= abs(b) else 4 + (c < 0) + 2 * (b < 0)


def _pixels(width: int, height: int, way: int, frame: av.VideoFrame) -> np.ndarray:
    """At the first frame's size, so that all boxes are in one set of coordinates."""
    components = frame.format.components
    deep, grey = components[0].bits > 8, len(components) < 3 and not frame.format.has_palette
    layout = ("gray16le" if deep else "gray") if grey else ("rgb48le" if deep else "rgb24")
    return turn(frame.to_ndarray(format=layout, width=width, height=height), way)


class _Sink:
    """Keeps the first error back: FFmpeg would write on, and PyAV print a traceback each time."""

    def __init__(self, file: BinaryIO) -> None:
        self._error: OSError | None = None
        self.write, self.seek = partial(self._call, file.write), partial(self._call, file.seek)
        self.tell = file.tell

    def _call(self, method: Callable[..., int], *arguments: Any) -> int | None:
        try:
            return None if self._error else method(*arguments)
        except OSError as error:
            self._error = error
            return None

    def check(self) -> None:
        if self._error:
            raise self._error


@contextmanager
def video_writer(file: BinaryIO, rate: Fraction) -> Iterator[Callable[[np.ndarray], None]]:
    """A function that adds an RGB frame to an H.264 MP4. Interrupted, the file still plays."""
    sink = _Sink(file)
    with av.open(sink, "w", format="mp4") as container:
        options = {"preset": "veryfast", "crf": "20"}
        stream = container.add_stream("libx264", rate.limit_denominator(1001), options)
        stream.pix_fmt = "yuv420p"
        shape: list[int] = []

        def write(picture: np.ndarray) -> None:
            if not shape:
                shape.extend(picture.shape)
                stream.height, stream.width = (length + length % 2 for length in shape[:2])
            if list(picture.shape) != shape:
                picture = resize(picture, tuple(shape))
            even = np.pad(picture, [(0, shape[0] % 2), (0, shape[1] % 2), (0, 0)], "edge")
            container.mux(stream.encode(av.VideoFrame.from_ndarray(even, "rgb24")))
            sink.check()

        try:
            yield write
        finally:
            if shape:
                container.mux(stream.encode())
    sink.check()
