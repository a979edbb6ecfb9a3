"""An image with what is known of its targets."""

from typing import NamedTuple, Self

import numpy as np

from jaxir.errors import JaxirError
from jaxir.imaging.blobs import filled_boxes, filled_polygon
from jaxir.io.box_labels import Label
from jaxir.io.masks import Mask, fit_to_image


class LabelledImage(NamedTuple):
    image: np.ndarray
    mask: np.ndarray
    void: np.ndarray | None = None
    white: str = ""
    """Both as in `Mask`."""
    classes: frozenset[str] = frozenset()
    """That the labels name. All of them are targets."""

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
