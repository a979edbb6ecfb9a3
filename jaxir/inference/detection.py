"""What a detector finds in one image."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from jaxir.errors import JaxirError
from jaxir.imaging.blobs import THRESHOLD, check_threshold, find_targets
from jaxir.imaging.palettes import UNKNOWN, palette_of
from jaxir.imaging.pixels import as_image
from jaxir.io.ahead import ahead
from jaxir.io.frame_order import check_frames_first
from jaxir.io.frames import open_recording
from jaxir.io.images import read_image

ImageLike = str | PathLike[str] | ArrayLike
Source = str | PathLike[str] | Iterable[ImageLike]


def to_image(source: ImageLike) -> np.ndarray:
    return read_image(Path(source)) if isinstance(source, str | PathLike) else as_image(source)


def to_images(sources: Iterable[ImageLike]) -> Iterator[np.ndarray]:
    if isinstance(sources, str | PathLike):
        raise JaxirError("a batch is a list of paths or arrays; for one image, call the detector")
    if isinstance(sources, list | tuple):  # another iterable may fill one array again and again
        return ahead(map(to_image, sources))
    return (image.copy() for image in images_of(sources))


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
    def from_probability(cls, probability: np.ndarray, threshold: float = THRESHOLD) -> Self:
        mask, blobs, scores = find_targets(probability, threshold)
        order = np.argsort(-scores, kind="stable")
        return cls(probability, mask, blobs.boxes[order], blobs.centers[order], scores[order])

    def __len__(self) -> int:
        return len(self.scores)


@dataclass(frozen=True)
class Hearing:
    """How a verdict came about, by network name, at the image's own size."""

    masks: dict[str, np.ndarray]
    weights: dict[str, float]
    """In a trial, each region has its own; these are their means, weighted by score."""
    verdict: np.ndarray


class Finder(ABC):
    """Call it on a path or an array to get a `Detection`."""

    draws_loose_boxes = False
    """Its masks are filled boxes, with the margin that people leave around a target."""

    def __init__(self, threshold: float = THRESHOLD, black_hot: bool = False) -> None:
        check_threshold(threshold)
        self.threshold, self.black_hot = threshold, black_hot
        self._noted: set[object] = set()

    def read(self, image: ImageLike, source: object = None) -> np.ndarray:
        """The pixels. Unknown colours get a note: once for each file, or once for all arrays."""
        pixels = to_image(image)
        source = image if isinstance(image, str | PathLike) else source
        is_new = source not in self._noted if source else not self._noted
        if is_new and pixels.ndim == 3 and palette_of(pixels) == UNKNOWN:
            self._noted.add(source)
            logging.getLogger(__name__).warning(
                "%s is in colour but in no known palette, so its brightness stands for heat; "
                "if that is wrong, save it in grey", source or "an image",
            )  # fmt: skip
        return pixels

    @abstractmethod
    def probability(self, image: ImageLike) -> np.ndarray:
        """The map alone, without looking for targets in it."""

    def __call__(self, image: ImageLike) -> Detection:
        return Detection.from_probability(self.probability(image), self.threshold)

    def batch(self, images: Iterable[ImageLike]) -> list[Detection]:
        """One result for each, in order. They may differ in size."""
        return list(map(self, to_images(images)))
