"""What a detector finds in one image."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from jaxir.imaging.blobs import find_blobs
from jaxir.imaging.pixels import as_image
from jaxir.io.frame_order import check_frames_first
from jaxir.io.frames import open_recording
from jaxir.io.images import read_image
from jaxir.metrics.detection import THRESHOLD

ImageLike = str | PathLike[str] | ArrayLike
Source = str | PathLike[str] | Iterable[ImageLike]


def to_image(source: ImageLike) -> np.ndarray:
    return read_image(Path(source)) if isinstance(source, str | PathLike) else as_image(source)


def images_of(source: Source, start: int = 0, end: int | None = None) -> Iterator[np.ndarray]:
    if isinstance(source, str | PathLike):
        return (image for _, image in open_recording(Path(source)).decoded(start, end))
    if isinstance(source, np.ndarray):
        check_frames_first(source, "the array")
    return map(to_image, islice(source, start, end))


@dataclass(frozen=True)
class Detection:
    """Maps are at the image's own size. Targets come one to a row, most certain first."""

    probability: np.ndarray
    mask: np.ndarray
    boxes: np.ndarray
    """x, y, w, h."""
    centers: np.ndarray
    """Centroids as x, y. The first pixel's centre is (0.5, 0.5)."""
    scores: np.ndarray
    """The highest probability in each target."""

    @classmethod
    def from_probability(cls, probability: np.ndarray) -> Self:
        mask = probability > THRESHOLD
        blobs = find_blobs(mask)
        scores = np.zeros(len(blobs), np.float32)
        np.maximum.at(scores, blobs.labels[mask] - 1, probability[mask])
        order = np.argsort(-scores, kind="stable")
        return cls(probability, mask, blobs.boxes[order], blobs.centers[order], scores[order])

    def __len__(self) -> int:
        return len(self.scores)


@dataclass(frozen=True)
class Hearing:
    """How a verdict came about, by network name, at the image's own size."""

    masks: dict[str, np.ndarray]
    weights: dict[str, float]
    """In a trial, each region has its own; these are their means, weighted by guilt."""
    verdict: np.ndarray


class Finder(ABC):
    """Call it on a path or an array to get a `Detection`."""

    @abstractmethod
    def probability(self, image: ImageLike) -> np.ndarray:
        """The map alone, without looking for targets in it."""

    def __call__(self, image: ImageLike) -> Detection:
        return Detection.from_probability(self.probability(image))
