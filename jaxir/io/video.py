"""Video files, read and written a frame at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np

from jaxir.errors import JaxirError
from jaxir.imaging.pixels import resize

VIDEO_SUFFIXES = frozenset(
    f".{name}"
    for name in "mp4 m4v mov avi mkv webm mpg mpeg wmv ts mts flv".split()  # noqa: SIM905
)
DEFAULT_RATE = Fraction(30)
_SLACK_FRAMES = 3


@contextmanager
def _video_stream(path: Path) -> Iterator[tuple[Any, Any]]:
    try:
        # As a file object, a name with a colon in it cannot be taken for a network address.
        with path.open("rb") as file, av.open(file, "r", metadata_errors="ignore") as container:
            if not container.streams.video:
                raise JaxirError(f"{path} holds no video")
            yield container, container.streams.video[0]
    except av.FFmpegError as error:
        raise JaxirError(f"{path} is damaged, cut short, or not a video; copy it again") from error


def frame_rate(path: Path) -> Fraction:
    with _video_stream(path) as (_, stream):
        return stream.average_rate or stream.guessed_rate or DEFAULT_RATE


def count_frames(path: Path) -> int:
    """Counts packets without decoding them; headers often give no count, or a wrong one."""
    with _video_stream(path) as (container, stream):
        return sum(1 for packet in container.demux(stream) if packet.size and not packet.is_discard)


def decode(path: Path) -> Iterator[tuple[float | None, Callable[[], np.ndarray]]]:
    """Each frame's seconds since the first, and a function for its pixels, which cost extra."""
    with _video_stream(path) as (container, stream):
        first, end = None, None
        for frame in container.decode(stream):
            first = frame.time if first is None else first
            if frame.time is not None:
                end = frame.time + float(frame.duration * stream.time_base)
            yield None if frame.time is None else frame.time - first, partial(_pixels, frame)
        slack = _SLACK_FRAMES / float(stream.average_rate or DEFAULT_RATE)
        if end is not None and end + slack < (promised := _promised_seconds(container, stream)):
            raise JaxirError(
                f"{path} is cut short: it ends at {end:.1f} s of {promised:.1f} s; copy it again, "
                "or keep what is there with `ffmpeg -i IN -c copy OUT`"
            )


def _promised_seconds(container: Any, stream: Any) -> float:
    """The length that the header states, or 0 where a format only lets it be guessed."""
    formats = container.format.name.split(",")
    if "avi" in formats or "mp4" in formats:
        return float(
            (stream.frames if "avi" in formats else stream.duration or 0) * stream.time_base
        )
    # With sound, Matroska's one duration may be the sound's.
    alone = "matroska" in formats and len(container.streams) == 1
    return (container.duration or 0) / av.time_base if alone else 0


def _pixels(frame: av.VideoFrame) -> np.ndarray:
    components = frame.format.components
    deep, grey = components[0].bits > 8, len(components) < 3 and not frame.format.has_palette
    layout = ("gray16le" if deep else "gray") if grey else ("rgb48le" if deep else "rgb24")
    return np.rot90(frame.to_ndarray(format=layout), round(frame.rotation / 90))


@contextmanager
def video_writer(path: Path, rate: Fraction) -> Iterator[Callable[[np.ndarray], None]]:
    """A function that adds an RGB frame to an H.264 file. Interrupted, the file still plays."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path.resolve()), "w") as container:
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

        try:
            yield write
        finally:
            if shape:
                container.mux(stream.encode())
