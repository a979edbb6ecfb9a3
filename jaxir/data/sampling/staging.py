"""A training scene, as another camera might have seen it and with other targets in it."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from pydantic import Field, NonNegativeFloat, PositiveFloat

from jaxir.data.labelled import LabelledImage
from jaxir.data.synthetic import spot
from jaxir.data.synthetic.silhouettes import silhouette
from jaxir.imaging.blobs import filled_boxes, find_blobs
from jaxir.imaging.filters import resize
from jaxir.imaging.pixels import resize_mask, to_grey
from jaxir.imaging.regions import squares
from jaxir.settings import Settings

_LARGEST_SIDE = 320


class StagingConfig(Settings):
    """Each `_share` is the share of scenes that it is done to."""

    zoom_share: float = Field(default=0.0, ge=0, le=1)
    zoom: tuple[PositiveFloat, PositiveFloat] = (0.75, 1.6)
    sensor_share: float = Field(default=0.0, ge=0, le=1)
    """Another tone curve, sharpness, noise and column stripes."""
    negative_share: float = Field(default=0.0, ge=0, le=1)
    """Hot becomes cold, which makes new clutter and leaves no target."""
    pasted: NonNegativeFloat = 0.0
    """The mean number of targets that are added to a scene."""
    pasted_strength: tuple[PositiveFloat, PositiveFloat] = (5.0, 40.0)
    """Their peak, over the root mean square contrast around them."""
    drawn_share: float = Field(default=0.0, ge=0, le=1)
    """Of the added targets, those that are drawn and not cut from the data."""
    drawn_side: tuple[PositiveFloat, PositiveFloat] | None = None
    """If set, drawn targets are spots and bodies of this many pixels, each marked by its box."""
    as_boxes: bool = False
    """Masks become their filled boxes, to train beside box labels."""


class Cutout(NamedTuple):
    glow: np.ndarray
    """What a target adds to its background, with a peak of 1."""
    mask: np.ndarray


def cutouts(scene: LabelledImage) -> list[Cutout]:
    """The targets that stand clear enough of their background to be lifted off it."""
    grey, blobs, found = to_grey(scene.image), find_blobs(scene.mask), []
    for label, (center, box) in enumerate(zip(blobs.centers, blobs.boxes, strict=True), 1):
        place, side = center.astype(int)[None], int(box[2:].max()) + 12
        patch, mask = (squares(a, place, side)[0] for a in (grey, blobs.labels == label))
        near = cv2.dilate(mask.view(np.uint8), np.ones((5, 5), np.uint8))
        ring = patch[cv2.dilate(near, np.ones((5, 5), np.uint8)) > near]
        if (
            ring.size
            and mask.any()
            and (peak := patch[mask].max() - np.median(ring)) > 6 * ring.std()
        ):
            feather = cv2.GaussianBlur(near.astype(np.float32), (0, 0), 0.8)
            found.append(Cutout((patch - np.median(ring)) * feather / peak, mask))
    return found


def augment_scene(
    scene: LabelledImage, config: StagingConfig, stock: Sequence[Cutout], random: Generator
) -> LabelledImage:
    counted = scene.image.dtype.kind in "ui"
    image, mask, void = _window(scene, random)
    image = to_grey(image)
    if random.random() < config.zoom_share:
        shape = (np.array(image.shape) * _between(config.zoom, random)).round().astype(int).clip(1)
        # A target of a few pixels has no true mask at a smaller size.
        if len(find_blobs(zoomed := resize_mask(mask, shape))) == len(find_blobs(mask)):
            image, mask, void = resize(image, shape), zoomed, resize_mask(void, shape)
    if random.random() < config.negative_share:
        image, mask, void = image.max() - image, np.zeros_like(mask), void | mask
    if config.as_boxes:
        mask = _loosened(filled_boxes(find_blobs(mask).boxes, mask.shape))
    mask = mask.copy()
    for _ in range(random.poisson(config.pasted)):
        drawn = random.random() < config.drawn_share or not stock
        cutout = (
            _drawn(config, random)
            if drawn
            else _turned(stock[int(random.integers(len(stock)))], random)
        )
        _paste(
            LabelledImage(image, mask, void),
            cutout,
            _between(config.pasted_strength, random),
            random,
        )
    if random.random() < config.sensor_share:
        image = _other_sensor(image, mask, random)
    return LabelledImage(image.round().astype(np.int32) if counted else image, mask, void)


def _between(limits: tuple[float, float], random: Generator) -> float:
    return float(np.exp(random.uniform(*sorted(np.log(limits)))))


def _window(scene: LabelledImage, random: Generator) -> list[np.ndarray]:
    """A large image would cost as much as many small ones. The part that is kept has a target."""
    shape, targets = np.array(scene.mask.shape), np.flatnonzero(scene.mask)
    corner = random.integers((shape - _LARGEST_SIDE).clip(0) + 1)
    if len(targets):
        held = np.array(np.unravel_index(random.choice(targets), scene.mask.shape))
        corner = held - random.integers(_LARGEST_SIDE // 8, _LARGEST_SIDE * 7 // 8, size=2)
    top, left = np.minimum(corner, shape - _LARGEST_SIDE).clip(0)
    return [
        a[top : top + _LARGEST_SIDE, left : left + _LARGEST_SIDE]
        for a in (*scene, scene.void_pixels)
    ]


def _drawn(config: StagingConfig, random: Generator) -> Cutout:
    if config.drawn_side:
        glow = silhouette(random, _between(config.drawn_side, random))
        rims = [(2, max(glow.shape) - length + 2) for length in glow.shape]
        blurred = cv2.GaussianBlur(np.pad(glow, rims), (0, 0), random.uniform(0.1, 0.6))
        return Cutout(blurred / blurred.max(), _loosened(np.pad(np.ones_like(glow, bool), rims)))
    spread = _between((0.6, 3.0), random) * random.uniform(0.75, 1.35, 2)
    glow = spot((25, 25), random.uniform(12, 13, 2), spread, random.uniform(0, np.pi))
    return Cutout((glow / glow.max()).astype(np.float32), glow > 0.3 * glow.max())


def _loosened(mask: np.ndarray) -> np.ndarray:
    """People draw a box a little clear of its target."""
    return cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)


def _turned(cutout: Cutout, random: Generator) -> Cutout:
    turns, mirror = int(random.integers(4)), random.choice([-1, 1])
    return Cutout(*(np.rot90(a, turns)[::mirror] for a in cutout))


def _paste(scene: LabelledImage, cutout: Cutout, strength: float, random: Generator) -> None:
    side, room = len(cutout.mask), np.array(scene.mask.shape) - len(cutout.mask)
    if (room < 0).any():
        return
    top, left = random.integers(room + 1)
    under = np.s_[top : top + side, left : left + side]
    around = scene.image[max(top - 12, 0) : top + side + 12, max(left - 12, 0) : left + side + 12]
    clutter = float((around - cv2.blur(around, (9, 9))).std())
    span = float(np.ptp(scene.image))
    peak = strength * max(clutter, span / 100)
    # No camera shows a target far brighter than all else in a busy scene.
    if not (scene.mask[under].any() or scene.void_pixels[under].any()) and 0 < peak < max(
        1.2 * span, 200
    ):
        scene.image[under] += peak * cutout.glow
        scene.mask[under] |= cutout.mask


def _other_sensor(image: np.ndarray, mask: np.ndarray, random: Generator) -> np.ndarray:
    low, span = image.min(), float(np.ptp(image)) or 1.0
    image = low + span * ((image - low) / span * 0.9 + 0.1) ** _between((0.7, 1.4), random)
    image += random.uniform(-0.6, 0.6) * (image - cv2.GaussianBlur(image, (0, 0), 1.0))
    # Noise is kept below the faintest target, which would otherwise be lost and still labelled.
    blobs, excess = find_blobs(mask), image - cv2.blur(image, (15, 15))
    peaks = [excess[blobs.labels == label].max() for label in range(1, len(blobs) + 1)]
    noise = random.uniform(0, 1) ** 2 * max(min([span / 4, *peaks]), 0) / 10
    stripes = random.standard_normal((1, image.shape[1]), np.float32) * random.uniform(0, 1.5) ** 2
    return image + noise * (random.standard_normal(image.shape, np.float32) + stripes)
