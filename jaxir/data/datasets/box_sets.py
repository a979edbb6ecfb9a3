"""Data sets that are labelled with boxes alone. A box is trained on as a filled mask."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from jaxir.data.datasets.footage import Footage, Still, open_footage, stills
from jaxir.data.synthetic import Scene
from jaxir.errors import JaxirError
from jaxir.imaging.blobs import filled_boxes
from jaxir.io.box_labels import LABEL_SUFFIXES, read_labels
from jaxir.io.files import by_name, list_files
from jaxir.io.images import IMAGE_SUFFIXES, read_image

FRAMES_PER_VIDEO = 24
IMAGE_FOLDERS, LABEL_FOLDERS = ("images", "jpegimages"), ("labels", "annotations")


@dataclass(frozen=True)
class LabelPair:
    name: str
    image: Path
    labels: Path | None
    """YOLO writes no file for an image with no target."""

    @property
    def files(self) -> Sequence[Path]:
        return [self.image, *filter(None, [self.labels])]

    def load(self) -> Scene:
        image = read_image(self.image)
        boxes = read_labels(self.labels, image.shape) if self.labels else np.zeros((0, 4))
        return Scene(image, filled_boxes(boxes, image.shape))


def label_pairs(images: Path, labels: Path) -> list[LabelPair]:
    named = by_name(list_files(images, IMAGE_SUFFIXES), lambda path: path.stem)
    files = [path for path in list_files(labels, LABEL_SUFFIXES) if path.stem in named]
    if not (found := by_name(files, lambda path: path.stem)):
        raise JaxirError(f"{labels} holds no .txt or .xml file named as an image in {images}")
    return [LabelPair(name, path, found.get(name)) for name, path in named.items()]


class Reel:
    """A recording's chosen frames, decoded when the first is asked for."""

    def __init__(self, footage: Footage) -> None:
        self.footage = footage

    @cached_property
    def frames(self) -> list[Still]:
        return stills([self.footage], FRAMES_PER_VIDEO)


@dataclass(frozen=True)
class FramePair:
    name: str
    reel: Reel
    index: int

    @property
    def files(self) -> Sequence[Path]:
        return [] if self.index else self.reel.footage.recording().files

    def load(self) -> Scene:
        _, image, boxes = self.reel.frames[self.index % len(self.reel.frames)]
        return Scene(image, filled_boxes(boxes, image.shape))


def frame_pairs(root: Path) -> list[FramePair]:
    reels = map(Reel, open_footage(root))
    return [
        FramePair(f"{reel.footage.name}_{index}", reel, index)
        for reel in reels
        for index in range(FRAMES_PER_VIDEO)
    ]
