"""Labelled video with any number of targets."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxir.data.datasets.sequences import open_sequences
from jaxir.data.labelled import LabelledVideo
from jaxir.errors import JaxirError
from jaxir.io.files import subfolders
from jaxir.io.frames import Recording, find_recordings, open_recording
from jaxir.io.track_files import read_true_tracks
from jaxir.metrics.annotations import Annotations

_TRUTH_FILES = ("gt/gt.txt", "gt.txt", "boxes.csv")


def open_videos(root: Path) -> list[LabelledVideo]:
    """MOTChallenge folders, folders with a `boxes.csv`, or single-target sequences."""
    folders = [root, *subfolders(root)] if root.is_dir() else []
    found = {
        folder: LabelledVideo(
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
    return list(found.values()) or open_sequences(root)


def unlabelled_videos(root: Path) -> list[LabelledVideo]:
    if not (recordings := find_recordings(root, in_time=False)):
        raise JaxirError(f"{root} holds no images or video")
    nothing = Annotations(np.zeros(0, int), None, np.zeros((0, 4)))
    return [LabelledVideo(r.name, nothing, partial(_same, r)) for r in recordings]


def _same(recording: Recording) -> Recording:
    return recording


class Still(NamedTuple):
    image: np.ndarray
    boxes: np.ndarray


def stills(videos: list[LabelledVideo], each: int) -> list[Still]:
    """So many evenly spread frames of each recording."""

    def read(item: LabelledVideo) -> list[Still]:
        recording, truth = item.recording(), item.truth.targets
        if (last := truth.frames.max(initial=0)) >= (count := recording.count()):
            raise JaxirError(f"{item.name} has {count} frames, but a box in frame {last + 1}")
        wanted = set(np.linspace(0, count - 1, each).round().astype(int).tolist())
        return [
            Still(f.load(), truth.boxes[truth.frames == f.number])
            for f in recording.frames()
            if f.number in wanted
        ]

    with ThreadPoolExecutor(4) as pool:
        return [still for part in pool.map(read, videos) for still in part]
