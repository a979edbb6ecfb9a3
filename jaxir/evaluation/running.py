"""Running a tracker over labelled sequences."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jaxir.data.labelled import LabelledVideo
from jaxir.errors import JaxirError
from jaxir.io.box_files import format_boxes
from jaxir.io.files import digest
from jaxir.io.outputs import Outputs
from jaxir.io.results import Result, read_result, speed_file
from jaxir.metrics.tracking import has_area

if TYPE_CHECKING:
    from jaxir.inference.tracker import Tracker


class Run(NamedTuple):
    boxes: np.ndarray
    seconds: np.ndarray
    """For each frame that was tracked, decoding included."""


def run_sequence(
    tracker: "Tracker", sequence: LabelledVideo, most_frames: int | None = None
) -> Run:
    """From the first frame that has a true box."""
    truth = sequence.boxes[:most_frames]
    boxes, stamps = np.full(truth.shape, np.nan), [time.perf_counter()]
    for first in np.flatnonzero(has_area(truth))[:1]:
        frames = (image for _, image in sequence.recording().decoded(first, len(truth)))
        try:
            for number, result in enumerate(tracker.track(frames, truth[first]), first):
                boxes[number] = result.box
                stamps.append(time.perf_counter())
        except JaxirError as error:
            raise JaxirError(f"{sequence.name}: {error}") from error
        if len(stamps) - 1 != len(truth) - first:
            raise JaxirError(
                f"{sequence.name} ends after {first + len(stamps) - 1} of {len(truth)} frames"
            )
    return Run(boxes, np.diff(stamps))


def run_sequences(
    tracker: "Tracker",
    identity: str,
    sequences: list[LabelledVideo],
    folder: Path,
    progress: Callable[[list[LabelledVideo]], Iterable[LabelledVideo]] = iter,
) -> list[Result]:
    """Saves each sequence's boxes as it ends. They are reused for the same tracker and frames."""
    files = {}
    keys: dict[str, str] = {}
    for sequence in sequences:
        name, first = sequence.name, np.flatnonzero(has_area(sequence.boxes))[:1]
        files[name] = f"results/{speed_file(name)}", f"results/{name}.txt"
        start = first.tolist(), sequence.boxes[first].tolist()
        keys |= dict.fromkeys(files[name], digest(identity, sequence.recording().digest, start))
    with Outputs(folder, "results", keys, keys=keys) as out:
        out.clear()
        for sequence in progress([s for s in sequences if not out.kept.issuperset(files[s.name])]):
            run, (times, boxes) = run_sequence(tracker, sequence), files[sequence.name]
            out.write(times, "".join(f"{seconds:.6f}\n" for seconds in run.seconds))
            out.write(boxes, format_boxes(run.boxes))
    return [read_result(out.folder / boxes) for _, boxes in files.values()]
