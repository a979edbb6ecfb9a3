"""Files with several boxes a frame: MOTChallenge text, and tables with no identities."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from jaxir.errors import JaxirError
from jaxir.io.box_files import from_file_coordinates, read_rows, to_file_coordinates


class Sightings(NamedTuple):
    """One row for each box. Frames count from 0."""

    frames: np.ndarray
    ids: np.ndarray | None
    boxes: np.ndarray

    def in_frames(self, numbers: np.ndarray) -> Iterator[np.ndarray]:
        """The rows of each of these frames."""
        order = np.argsort(self.frames, kind="stable")
        starts, ends = (self.frames[order].searchsorted(numbers + after) for after in (0, 1))
        return (order[start:end] for start, end in zip(starts, ends, strict=True))

    @classmethod
    def of(cls, frames: Iterable[tuple[np.ndarray, np.ndarray]]) -> Self:
        """From each frame's identities and boxes."""
        ids, boxes = zip(*frames, strict=True)
        numbers = np.repeat(np.arange(len(ids)), [len(row) for row in ids])
        return cls(numbers, np.concatenate(ids), np.concatenate(boxes))


def read_sightings(path: Path, truth: bool = False) -> Sightings:
    """In a `truth` file, MOTChallenge's seventh column is 0 on rows that do not count."""
    rows = read_rows(path, 5, ("frame", "id"))
    if not len(rows):
        return Sightings(np.zeros(0, int), np.zeros(0, int), np.zeros((0, 4)))
    if rows.shape[1] < 5:
        raise JaxirError(f"{path} has {rows.shape[1]} values a row; write frame,id,x,y,w,h")
    if truth and rows.shape[1] > 6:
        rows = rows[rows[:, 6] != 0]
    named = rows.shape[1] > 5
    numbers, boxes = rows[:, : 1 + named], rows[:, 1 + named : 5 + named]
    if not np.isfinite(rows[:, : 5 + named]).all() or (numbers % 1).any() or (rows[:, 0] < 1).any():
        raise JaxirError(f"{path} must hold finite boxes, whole identities, and frames from 1")
    ids = numbers[:, 1].astype(int) if named and (numbers[:, 1] != -1).any() else None
    if ids is not None and len(np.unique(numbers, axis=0)) < len(numbers):
        raise JaxirError(f"{path} gives one identity two boxes in a frame")
    return Sightings(numbers[:, 0].astype(int) - 1, ids, from_file_coordinates(boxes))


def format_sightings(frame: int, ids: np.ndarray, boxes: np.ndarray, scores: np.ndarray) -> str:
    return "".join(
        f"{frame + 1},{identity},{x:.2f},{y:.2f},{w:.2f},{h:.2f},{score:.3f},-1,-1,-1\n"
        for identity, (x, y, w, h), score in zip(
            ids, to_file_coordinates(boxes), scores, strict=True
        )
    )
