"""Where a trial's training scenes come from: labelled sets, and video with no masks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from jaxir.data.datasets.inspection import Loadable
from jaxir.data.datasets.videos import Still
from jaxir.data.labelled import LabelledImage
from jaxir.data.sampling.pasting import Cutout, cutouts
from jaxir.data.sampling.staging import Draw, StagingConfig, augment_scene
from jaxir.data.synthetic.scenes import clutter_scene
from jaxir.imaging.blobs import filled_boxes, find_blobs
from jaxir.imaging.pixels import to_float, to_grey

_LARGEST_BLOB_BOX = 100 * 64


@dataclass(frozen=True)
class Source:
    draw: Draw
    share: float
    staging: StagingConfig


def _white_hot(scene: LabelledImage, black_hot: bool) -> LabelledImage:
    if not black_hot:
        return scene
    values = to_float(scene.image)
    whole = scene.image.dtype.kind in "ui" and np.isfinite(values).all()
    return replace(scene, image=np.invert(scene.image) if whole else -values)


def labelled(pairs: Sequence[Loadable], black_hot: bool = False) -> Draw:
    return lambda random: _white_hot(pairs[int(random.integers(len(pairs)))].load(), black_hot)


def stock_of(sources: Sequence[Source], count: int) -> list[Cutout]:
    """Targets to paste, from so many scenes."""
    random = np.random.default_rng(0)
    scenes = (_pick(sources, random).draw(random) for _ in range(count))
    return [cutout for scene in scenes for cutout in cutouts(scene)]


def generated(random: Generator) -> LabelledImage:
    image = clutter_scene(random)
    return LabelledImage(image, np.zeros(image.shape, bool))


def from_stills(frames: Sequence[Still]) -> Draw:
    """The warm blob in a box is a target, and a box with no clear one is left void."""

    def draw(random: Generator) -> LabelledImage:
        image, boxes = frames[int(random.integers(len(frames)))]
        mask, void = np.zeros((2, *image.shape[:2]), bool)
        for box in boxes:
            boxed = filled_boxes([box], image.shape)
            if (blob := warm_blob(image, boxed)) is None:
                void |= boxed
            else:
                mask |= blob
        # Each colour is another scene.
        return LabelledImage(
            image if image.ndim == 2 else image[..., random.integers(3)], mask, void
        )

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


def draw_scene(
    sources: Sequence[Source], stock: Sequence[Cutout], random: Generator
) -> LabelledImage:
    source = _pick(sources, random)
    return augment_scene(source.draw, source.staging, stock, random)


def _pick(sources: Sequence[Source], random: Generator) -> Source:
    shares = np.array([source.share for source in sources])
    return sources[random.choice(len(sources), p=shares / shares.sum())]
