"""`jaxir track`."""

import re
from argparse import Namespace
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain

import numpy as np

from jaxir.errors import JaxirError
from jaxir.evaluation.track_writer import Marks, track_files, track_writer
from jaxir.inference.track_result import check_boxes
from jaxir.io.frames import Frame, Recording, open_recording
from jaxir.io.outputs import Outputs
from jaxir.io.video import VIDEO_SUFFIXES, count_frames
from jaxir.storage.weights import DEFAULT_MULTI_DETECTOR, DEFAULT_TRACKER
from jaxir.terminal import notes, with_progress


def run(arguments: Namespace) -> None:
    recording, start, end = open_recording(arguments.source), arguments.start, arguments.end
    names = track_files(recording.name, not arguments.no_video)
    out = Outputs(arguments.out, f"track {recording.name}", names, recording.files)

    with out, closing(recording.decoded(start, end)) as decoded:
        first = next(decoded)
        waiting: deque[tuple[Frame, np.ndarray]] = deque()
        pixels = _noting(chain([first], decoded), waiting)
        marks = _follow(arguments, first[1], pixels) if arguments.box else _find(arguments, pixels)
        total = _total(recording, start, end) if notes.is_terminal else None
        identities: set[int] = set()
        with closing(marks), track_writer(out, names, recording.rate, len(arguments.box)) as write:
            for marked in with_progress(marks, "tracking", total):
                frame, image = waiting.popleft()
                write(frame, image, marked)
                identities.update(marked.ids.tolist())
    written = ", ".join(str(out.folder / name) for name in names)
    print(f"tracked frames {start} to {frame.number}, with {len(identities)} target(s): {written}")


def _total(recording: Recording, start: int, end: int | None) -> int | None:
    """For the progress bar. A pipe has no length, and a damaged file fails in its own time."""
    path = recording.files[0]
    is_video = path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()
    try:
        count = count_frames(path, exactly=False) if is_video else recording.count()
        return len(range(count)[start:end])
    except JaxirError:
        return None


def _noting(
    decoded: Iterator[tuple[Frame, np.ndarray]], waiting: deque[tuple[Frame, np.ndarray]]
) -> Iterator[np.ndarray]:
    """A tracker may read ahead of its results, so the frames that it has taken wait in line."""
    for frame, image in decoded:
        waiting.append((frame, image))
        yield image


def _follow(
    arguments: Namespace, first: np.ndarray, images: Iterator[np.ndarray]
) -> Generator[Marks, None, None]:
    if arguments.weights and arguments.tracker:
        raise JaxirError("with --box, --weights and --tracker both name the tracker; give one")
    if arguments.detect_every:
        raise JaxirError("--detect-every is for finding targets; leave it out, or leave out --box")
    boxes = [check_boxes(re.findall(r"[^\s,;()\[\]]+", text), first) for text in arguments.box]
    from jaxir.inference.tracker import Tracker

    tracker, ids = Tracker.load(arguments.weights or arguments.tracker), np.arange(len(boxes)) + 1
    return (
        Marks(ids, r.box, r.score, r.lost) for r in tracker.track(images, check_boxes(boxes, first))
    )


def _find(arguments: Namespace, images: Iterator[np.ndarray]) -> Generator[Marks, None, None]:
    from jaxir.inference.multi.tracker import MultiTracker

    settings = {} if arguments.detect_every is None else {"detect_every": arguments.detect_every}
    detector, tracker = (
        arguments.weights or DEFAULT_MULTI_DETECTOR,
        arguments.tracker or DEFAULT_TRACKER,
    )
    finder = MultiTracker.load(detector, tracker, settings, black_hot=arguments.black_hot)
    print(f"detector: {detector}; tracker: {tracker}")
    return (Marks.of(tracks) for tracks in finder.track(images))
