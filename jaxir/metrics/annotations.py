"""The boxes of any number of targets through a video."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np


class Annotations(NamedTuple):
    """One row for each box. Frames count from 0."""

    frames: np.ndarray
    ids: np.ndarray | None
    boxes: np.ndarray
    classes: np.ndarray | None = None
    ignored: np.ndarray | None = None
    """True where the file says that a row is no target."""
    unscored: np.ndarray | None = None
    """True for MOTChallenge's classes other than the one that it scores."""
    distractors: np.ndarray | None = None
    """True for those of them that a tracker may report without penalty."""

    def rows(self, chosen: np.ndarray) -> Self:
        return type(self)(*(None if column is None else column[chosen] for column in self))  # type: ignore[arg-type]

    @property
    def targets(self) -> Self:
        return self if self.ignored is None else self.rows(~self.ignored)

    def in_frames(self, numbers: np.ndarray) -> list[np.ndarray]:
        """The rows of each of these frames."""
        order = np.argsort(self.frames, kind="stable")
        starts, ends = (self.frames[order].searchsorted(numbers + after) for after in (0, 1))
        return [order[start:end] for start, end in zip(starts, ends, strict=True)]

    @classmethod
    def of(cls, frames: Iterable[tuple[np.ndarray, np.ndarray]]) -> Self:
        """From each frame's identities and boxes."""
        ids, boxes = zip(*frames, strict=True)
        numbers = np.repeat(np.arange(len(ids)), [len(row) for row in ids])
        return cls(numbers, np.concatenate(ids), np.concatenate(boxes))
