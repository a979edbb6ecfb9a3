"""Running a tracker over labelled sequences."""

import json
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jaxir.data.datasets.sequences import Sequence
from jaxir.errors import JaxirError
from jaxir.io.box_files import write_boxes
from jaxir.io.files import write_text
from jaxir.io.results import speed_file
from jaxir.metrics.tracking import has_area

if TYPE_CHECKING:
    from jaxir.inference.tracker import Tracker


class Run(NamedTuple):
    boxes: np.ndarray
    seconds: np.ndarray
    """For each frame that was tracked, decoding included."""


def run_sequence(tracker: "Tracker", sequence: Sequence, most_frames: int | None = None) -> Run:
    """From the first frame that has a true box."""
    truth = sequence.truth[:most_frames]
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
    sequences: list[Sequence],
    folder: Path,
    progress: Callable[[list[Sequence]], Iterable[Sequence]] = iter,
) -> None:
    """Saves each sequence's boxes as it ends, and skips those that this tracker has saved."""
    keys = {s.name: f"{len(s.truth)} frames from {s.truth[0].tolist()}" for s in sequences}
    record, current = folder / "tracker.json", json.dumps({"tracker": identity, "sequences": keys})
    if (
        folder.is_dir()
        and any(folder.glob("*.txt"))
        and not (record.exists() and record.read_text() == current)
    ):
        raise JaxirError(
            f"{folder} holds results of other weights, settings or sequences; "
            "choose another --out, or delete that folder"
        )
    remaining = [s for s in sequences if not (folder / f"{s.name}.txt").exists()]
    for sequence in remaining:
        sequence.recording()  # a fault in the last should not wait for all the others
    write_text(record, current)
    for sequence in progress(remaining):
        run = run_sequence(tracker, sequence)
        write_text(speed_file(folder, sequence.name), "".join(f"{s:.6f}\n" for s in run.seconds))
        write_boxes(folder / f"{sequence.name}.txt", run.boxes)
