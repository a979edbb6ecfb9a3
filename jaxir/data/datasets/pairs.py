"""An image and its labels, not yet read. A box is trained on as a filled mask."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from jaxir.data.datasets.provided import ProvidedPair
from jaxir.data.datasets.videos import Still, stills
from jaxir.data.labelled import LabelledImage, LabelledVideo
from jaxir.data.synthetic import synthetic_scene
from jaxir.errors import JaxirError
from jaxir.imaging.blobs import filled_boxes
from jaxir.io.box_labels import LABEL_SUFFIXES, check_made_for, read_labels
from jaxir.io.coco import CocoImage
from jaxir.io.frames import Recording
from jaxir.io.images import read_image
from jaxir.io.masks import read_mask

FRAMES_PER_VIDEO = 24


@dataclass(frozen=True)
class FilePair:
    name: str
    image: Path
    labels: Path | None
    """A mask, YOLO text, VOC XML, or the COCO file that `entry` is from."""
    needs_labels: bool = True
    """YOLO writes no file for an image with no target."""
    entry: CocoImage | None = field(default=None, compare=False)

    @property
    def files(self) -> Sequence[Path]:
        return [self.image, *filter(None, [self.labels])]

    def load(self) -> LabelledImage:
        if self.labels is None and self.needs_labels:
            raise JaxirError(f"{self.image} has no mask")
        image, source = read_image(self.image), self.labels
        if source is None:
            return LabelledImage.from_labels(image, [], source)
        if self.entry:
            named = f"{source} ({self.entry.file_name})"
            check_made_for(self.entry.size, image.shape, named)
            return LabelledImage.from_labels(image, self.entry.labels, named)
        if source.suffix.lower() in LABEL_SUFFIXES:
            return LabelledImage.from_labels(image, read_labels(source, image.shape), source)
        return LabelledImage.from_mask(image, read_mask(source), source)


@dataclass(frozen=True)
class SyntheticPair:
    name: str
    files: Sequence[Path] = ()

    def load(self) -> LabelledImage:
        return synthetic_scene(zlib.crc32(self.name.encode()))


class SampledVideo:
    """A recording's chosen frames, decoded when the first is asked for."""

    def __init__(self, source: LabelledVideo) -> None:
        self.source, truth = source, source.truth.targets
        self.classes = frozenset([] if truth.classes is None else truth.classes.tolist())

    @cached_property
    def recording(self) -> Recording:
        return self.source.recording()

    @cached_property
    def frames(self) -> list[Still]:
        return stills([self.source], FRAMES_PER_VIDEO)


@dataclass(frozen=True)
class FramePair:
    name: str
    video: SampledVideo
    index: int

    @property
    def files(self) -> Sequence[Path]:
        return [] if self.index else self.video.recording.files

    def load(self) -> LabelledImage:
        image, boxes = self.video.frames[self.index % len(self.video.frames)]
        return LabelledImage(image, filled_boxes(boxes, image.shape), classes=self.video.classes)


Pair = FilePair | SyntheticPair | FramePair | ProvidedPair


def frame_pairs(videos: list[LabelledVideo]) -> list[Pair]:
    return [
        FramePair(f"{video.source.name}_{index}", video, index)
        for video in map(SampledVideo, videos)
        for index in range(FRAMES_PER_VIDEO)
    ]


def scene_name(pair: Pair) -> str:
    """Frames of one video are nearly the same image, so they go by its name and stay together."""
    return pair.video.source.name if isinstance(pair, FramePair) else pair.name
