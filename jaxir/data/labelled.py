"""An image, and a video, with what is known of their targets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from jaxir.errors import JaxirError
from jaxir.imaging.blobs import filled_boxes, filled_polygon
from jaxir.io.box_labels import Label
from jaxir.io.frames import Recording
from jaxir.io.masks import Mask, fit_to_image
from jaxir.metrics.annotations import Annotations
from jaxir.metrics.tracking import has_area


@dataclass(frozen=True, eq=False)
class LabelledImage:
    """It unpacks as its image and its mask."""

    image: np.ndarray
    mask: np.ndarray
    void: np.ndarray | None = None
    white: str = ""
    """Both as in `Mask`."""
    classes: frozenset[str] = frozenset()
    """That the labels name. All of them are targets."""
    enlargement: float = 1
    """Its pixels to one of the sensor's, where that is known."""

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.image, self.mask))

    @property
    def void_pixels(self) -> np.ndarray:
        return np.zeros_like(self.mask) if self.void is None else self.void

    @classmethod
    def from_mask(cls, image: np.ndarray, mask: Mask, source: object) -> Self:
        void = None if mask.void is None else fit_to_image(mask.void, image.shape, str(source))
        return cls(image, fit_to_image(mask.targets, image.shape, str(source)), void, mask.white)

    @classmethod
    def from_labels(cls, image: np.ndarray, labels: list[Label], source: object) -> Self:
        mask = np.zeros(image.shape[:2], bool)
        for label in labels:
            mask |= _filled(label, image.shape[:2], source)
        return cls(image, mask, classes=frozenset(label.kind for label in labels))


@dataclass(frozen=True, eq=False)
class LabelledVideo:
    name: str
    truth: Annotations
    recording: Callable[[], Recording]
    """Scoring saved results needs no frames, so they are looked for only when this is called."""
    attributes: frozenset[str] = frozenset()

    @classmethod
    def of_one_target(
        cls, name: str, boxes: np.ndarray, open_frames: Callable[[], Recording],
        attributes: frozenset[str] = frozenset(),
    ) -> Self:  # fmt: skip
        """`boxes` has a row for each frame, without area where the target is absent."""

        def recording() -> Recording:
            if (frames := (opened := open_frames()).count()) != len(boxes):
                raise JaxirError(
                    f"{name} has {frames} frames, but its box file has {len(boxes)} rows"
                )
            return opened

        numbers = np.arange(len(boxes))
        truth = Annotations(numbers, np.ones_like(numbers), boxes, ignored=~has_area(boxes))
        return cls(name, truth, recording, attributes)

    @property
    def boxes(self) -> np.ndarray:
        return self.truth.boxes


def _filled(label: Label, shape: tuple[int, ...], source: object) -> np.ndarray:
    (height, width), box, runs = shape, label.box, label.runs
    if runs is not None:
        if runs.sum() != height * width or (runs < 0).any():
            raise JaxirError(f"{source} has a mask that does not fit its {width}x{height} image")
        return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(width, height).T
    if not ((box[2:] > 0) & (box[:2] < (width, height)) & (box[:2] + box[2:] > 0)).all():
        raise JaxirError(f"{source} has a box with no area in its {width}x{height} image")
    if label.polygons:
        return np.any([filled_polygon(corners, shape) for corners in label.polygons], axis=0)
    if (box[:2] < 1).all() and (box[2:] < 1).all():
        raise JaxirError(f"{source} gives a box in fractions of the image; write it in pixels")
    return filled_boxes([box], shape)
