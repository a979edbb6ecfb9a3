"""Where a trial's training scenes come from: labelled sets, and footage with no masks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from jaxir.data.datasets.footage import Still
from jaxir.data.datasets.inspection import Loadable
from jaxir.data.staging import Cutout, Stage, StagingConfig, cutouts, restage
from jaxir.data.synthetic import Scene, clutter_scene
from jaxir.imaging.blobs import filled_boxes, find_blobs
from jaxir.imaging.pixels import to_float, to_grey

Draw = Callable[[Generator], Stage]
_MOST_CUTOUT_SCENES = 700
_LARGEST_BLOB_BOX = 48 * 32


@dataclass(frozen=True)
class Source:
    draw: Draw
    share: float
    staging: StagingConfig


def _polarised(image: np.ndarray, black_hot: bool) -> np.ndarray:
    if not black_hot:
        return image
    values = to_float(image)
    return np.invert(image) if image.dtype.kind in "ui" and np.isfinite(values).all() else -values


def labelled(pairs: Sequence[Loadable], black_hot: bool = False) -> Draw:
    def draw(random: Generator) -> Stage:
        image, mask, void, *_ = pairs[int(random.integers(len(pairs)))].load()
        return Stage(
            _polarised(image, black_hot), mask, np.zeros_like(mask) if void is None else void
        )

    return draw


def stock_of(pairs: Sequence[Loadable], black_hot: bool = False) -> list[Cutout]:
    scenes = (pair.load() for pair in pairs[:_MOST_CUTOUT_SCENES])
    return [c for s in scenes for c in cutouts(Scene(_polarised(s.image, black_hot), s.mask))]


def generated(random: Generator) -> Stage:
    image = clutter_scene(random)
    return Stage(image, *np.zeros((2, *image.shape), bool))


def from_stills(frames: Sequence[Still]) -> Draw:
    """The warm blob in a box is a target, and a box with no clear one is left unknown."""

    def draw(random: Generator) -> Stage:
        _, image, boxes = frames[int(random.integers(len(frames)))]
        mask, unknown = np.zeros((2, *image.shape[:2]), bool)
        for box in boxes:
            boxed = filled_boxes([box], image.shape)
            if (blob := warm_blob(image, boxed)) is None:
                unknown |= boxed
            else:
                mask |= blob
        # Each colour is another scene.
        return Stage(image if image.ndim == 2 else image[..., random.integers(3)], mask, unknown)

    return draw


def warm_blob(image: np.ndarray, boxed: np.ndarray) -> np.ndarray | None:
    """The mask of what is in a box, if it is one small blob that stands clear of all around it."""
    ring = (cv2.dilate(boxed.view(np.uint8), np.ones((9, 9), np.uint8)) > 0) & ~boxed
    if not (ring.any() and 0 < boxed.sum() <= _LARGEST_BLOB_BOX):
        return None
    grey = to_grey(image)
    excess = grey - np.median(grey[ring])
    peak = excess[boxed].max()
    blob = boxed & (excess > 0.3 * peak)
    return blob if peak > 6 * grey[ring].std() and len(find_blobs(blob)) == 1 else None


def draw_stage(sources: Sequence[Source], stock: Sequence[Cutout], random: Generator) -> Stage:
    shares = np.array([source.share for source in sources])
    source = sources[random.choice(len(sources), p=shares / shares.sum())]
    return restage(source.draw(random), source.staging, stock, random)
