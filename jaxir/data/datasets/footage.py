"""Labelled video with any number of targets."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxir.data.datasets.sequences import Sequence, open_sequences
from jaxir.errors import JaxirError
from jaxir.io.files import subfolders
from jaxir.io.frames import Recording, find_recordings, open_recording
from jaxir.io.track_files import read_true_tracks
from jaxir.metrics.annotations import Annotations
from jaxir.metrics.tracking import has_area

_TRUTH_FILES = ("gt/gt.txt", "gt.txt", "boxes.csv")


@dataclass(frozen=True)
class Footage:
    name: str
    truth: Annotations
    recording: Callable[[], Recording]


class Still(NamedTuple):
    name: str
    image: np.ndarray
    boxes: np.ndarray


def open_footage(root: Path) -> list[Footage]:
    """MOTChallenge folders, folders with a `boxes.csv`, or single-target sequences."""
    folders = [root, *subfolders(root)] if root.is_dir() else []
    found = {
        folder: Footage(
            folder.resolve().name,
            read_true_tracks(folder / name, folder.resolve().name),
            partial(open_recording, folder),
        )
        for folder in folders
        for name in _TRUTH_FILES[::-1]
        if (folder / name).is_file()
    }
    if root in found:
        return [found[root]]
    return list(found.values()) or list(map(_of_sequence, open_sequences(root)))


def _of_sequence(sequence: Sequence) -> Footage:
    frames = np.flatnonzero(has_area(sequence.truth))
    truth = Annotations(frames, np.ones_like(frames), sequence.truth[frames])
    return Footage(sequence.name, truth, sequence.recording)


def unlabelled_footage(root: Path) -> list[Footage]:
    if not (recordings := find_recordings(root, in_time=False)):
        raise JaxirError(f"{root} holds no images or video")
    nothing = Annotations(np.zeros(0, int), None, np.zeros((0, 4)))
    return [footage_of(recording, nothing) for recording in recordings]


def footage_of(recording: Recording, truth: Annotations) -> Footage:
    return Footage(recording.name, truth, lambda: recording)


def stills(footage: list[Footage], each: int) -> list[Still]:
    """So many evenly spread frames of each recording."""

    def read(item: Footage) -> list[Still]:
        recording, truth = item.recording(), item.truth.targets
        if (last := truth.frames.max(initial=0)) >= (count := recording.count()):
            raise JaxirError(f"{item.name} has {count} frames, but a box in frame {last + 1}")
        wanted = set(np.linspace(0, count - 1, each).round().astype(int).tolist())
        return [
            Still(f"{item.name}_{f.number:06d}", f.load(), truth.boxes[truth.frames == f.number])
            for f in recording.frames()
            if f.number in wanted
        ]

    with ThreadPoolExecutor(4) as pool:
        return [still for part in pool.map(read, footage) for still in part]
