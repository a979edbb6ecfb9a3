"""`jaxir track`."""

import re
from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import chain

import numpy as np

from jaxir.errors import JaxirError
from jaxir.evaluation.track_writer import Marks, output_paths, track_writer
from jaxir.inference.following import check_boxes
from jaxir.io.files import refuse_to_overwrite
from jaxir.io.frames import Frame, open_recording
from jaxir.storage.weights import DEFAULT_MULTI_DETECTOR, DEFAULT_TRACKER
from jaxir.terminal import notes, with_progress


def run(arguments: Namespace) -> None:
    recording, start, end = open_recording(arguments.source), arguments.start, arguments.end
    paths = output_paths(arguments.out, recording.name, not arguments.no_video)
    # A box file beside a video may be its labels.
    labels = [path.with_suffix(kind) for path in recording.files[:1] for kind in (".txt", ".csv")]
    refuse_to_overwrite(paths, [*recording.files, *labels])

    with closing(recording.decoded(start, end)) as decoded:
        first = next(decoded)
        waiting: deque[tuple[Frame, np.ndarray]] = deque()
        pixels = _noting(chain([first], decoded), waiting)
        marks = _follow(arguments, first[1], pixels) if arguments.box else _find(arguments, pixels)
        total = len(range(recording.count())[start:end]) if notes.is_terminal else None
        identities: set[int] = set()
        with track_writer(paths, recording.rate, len(arguments.box)) as write:
            for marked in with_progress(marks, "tracking", total):
                frame, image = waiting.popleft()
                write(frame, image, marked)
                identities.update(marked.ids.tolist())
    written = ", ".join(map(str, paths))
    print(f"tracked frames {start} to {frame.number}, with {len(identities)} target(s): {written}")


def _noting(
    decoded: Iterator[tuple[Frame, np.ndarray]], waiting: deque[tuple[Frame, np.ndarray]]
) -> Iterator[np.ndarray]:
    """A tracker may read ahead of its results, so the frames that it has taken wait in line."""
    for frame, image in decoded:
        waiting.append((frame, image))
        yield image


def _follow(
    arguments: Namespace, first: np.ndarray, images: Iterator[np.ndarray]
) -> Iterator[Marks]:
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


def _find(arguments: Namespace, images: Iterator[np.ndarray]) -> Iterator[Marks]:
    from jaxir.inference.multi_tracker import MultiTracker

    settings = {} if arguments.detect_every is None else {"detect_every": arguments.detect_every}
    detector, tracker = (
        arguments.weights or DEFAULT_MULTI_DETECTOR,
        arguments.tracker or DEFAULT_TRACKER,
    )
    finder = MultiTracker.load(detector, tracker, settings, black_hot=arguments.black_hot)
    print(f"detector: {detector}; tracker: {tracker}")
    return map(Marks.of, finder.track(images))
