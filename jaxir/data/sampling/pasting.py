"""Targets that are added to a training scene: cut from the data or drawn, alone or in groups."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from pydantic import Field, NonNegativeFloat, PositiveFloat

from jaxir.data.labelled import LabelledImage
from jaxir.data.synthetic import spot
from jaxir.data.synthetic.silhouettes import body, silhouette
from jaxir.imaging.blobs import find_blobs
from jaxir.imaging.palettes import to_levels
from jaxir.imaging.pixels import to_grey
from jaxir.imaging.regions import squares
from jaxir.settings import Settings

_GROUP, _GAP = (2, 70), (2, 26)
_TRIES, _MOST_ZOOM = 3, 3
_SATURATED_SHARE = 0.3
# Fainter large targets teach that a cloud is one.
_FAINTEST_LARGE = 10
_Length = Annotated[float, Field(ge=5, le=256)]


class PastingConfig(Settings):
    pasted: NonNegativeFloat = 0.0
    """The mean number of targets that are added to a scene."""
    pasted_strength: tuple[PositiveFloat, PositiveFloat] = (5.0, 40.0)
    """Their peak, over the root mean square contrast around them."""
    drawn_share: float = Field(default=0.0, ge=0, le=1)
    """Of the added targets, those that are drawn and not cut from the data."""
    drawn_side: tuple[PositiveFloat, PositiveFloat] | None = None
    """If set, drawn targets are spots and bodies of this many pixels, each marked by its box."""
    large_share: float = Field(default=0.0, ge=0, le=1)
    large_side: tuple[_Length, _Length] = (18, 112)
    """Of the added targets, those that are bodies with a shape, and their lengths in pixels."""
    group_share: float = Field(default=0.0, ge=0, le=1)
    """Of the others, those that come as a formation or a swarm."""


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


def between(limits: tuple[float, float], random: Generator) -> float:
    """As likely in each octave."""
    return float(np.exp(random.uniform(*sorted(np.log(limits)))))


def loosened(mask: np.ndarray) -> np.ndarray:
    """People draw a box a little clear of its target."""
    return cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)


def without_targets(scene: LabelledImage) -> np.ndarray:
    """Its grey levels, with what is labelled or void filled from around it."""
    near = cv2.dilate((scene.mask | scene.void_pixels).view(np.uint8), np.ones((7, 7), np.uint8))
    ground, clear = to_levels(scene.image), 1 - near.astype(np.float32)
    around = cv2.blur(ground * clear, (15, 15)) + 1e-3 * ground.mean()
    return np.where(near, around / (cv2.blur(clear, (15, 15)) + 1e-3), ground)


def paste_targets(
    scene: LabelledImage,
    config: PastingConfig,
    stock: Sequence[Cutout],
    grey_step: float,
    random: Generator,
) -> None:
    """In place, on a float32 image. On a flat one, they stand out from `grey_step`."""

    def small() -> Cutout:
        if random.random() < config.drawn_share or not stock:
            return _drawn(config, random)
        return _turned(stock[int(random.integers(len(stock)))], random)

    if not (count := random.poisson(config.pasted)):
        return
    clean = without_targets(scene)
    for _ in range(count):
        large = random.random() < config.large_share
        cutout = _large(config, stock, random) if large else small()
        strength, mixed, spread = between(config.pasted_strength, random), False, 1.0
        places = random.integers(clean.shape, size=(1, 2))
        if large:
            places = _calmest(scene, len(cutout.mask) // 4, random)
            strength = max(strength, _FAINTEST_LARGE)
        if not large and random.random() < config.group_share:
            pitch = max(cv2.boundingRect(cutout.mask.view(np.uint8))[2:]) + between(_GAP, random)
            if scene.mask.any() and random.random() < 0.5:
                places = random.choice(np.argwhere(scene.mask))[None]
            places = places + (pitch * _formation(random)).round().astype(int)
            mixed, spread = random.random() < 0.3, random.uniform(1, 1.5)
        for place in places:
            one = small() if mixed else cutout
            _paste(
                scene,
                clean,
                one,
                place,
                strength * between((1 / spread, spread), random),
                grey_step,
            )


def _calmest(scene: LabelledImage, reach: int, random: Generator) -> np.ndarray:
    """Of a few places. Most are too busy for a large target, or are taken."""
    rim = np.minimum(reach, np.array(scene.mask.shape) // 3)
    places = random.integers(rim, scene.mask.shape - rim, size=(_TRIES, 2))
    under = [np.s_[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach] for y, x in places]
    return places[
        [
            min(
                range(_TRIES),
                key=lambda n: (scene.mask[under[n]].any(), scene.image[under[n]].std()),
            )
        ]
    ]


def _formation(random: Generator) -> np.ndarray:
    """Places about the origin, with neighbours about 1 apart: a grid, a line, a V or a cloud."""
    count, kind = round(between(_GROUP, random)), random.random()
    number = np.arange(count)
    if kind < 0.45:
        places = np.stack(np.divmod(number, int(np.ceil(count**0.5))), axis=1)
    elif kind < 0.65:
        places = np.stack([number, abs(number - count // 2) * random.choice([0, 0.7])], axis=1)
    else:
        places = random.uniform(0, 1.4 * count**0.5, (count, 2))
    places = places - places[count // 2] + random.normal(0, random.choice([0, 0.1]), (count, 2))
    angle = random.choice([0, np.pi / 2, random.uniform(0, np.pi), random.uniform(0, np.pi)])
    return places @ np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _drawn(config: PastingConfig, random: Generator) -> Cutout:
    if config.drawn_side:
        glow = silhouette(random, between(config.drawn_side, random))
        rims = [(2, max(glow.shape) - length + 2) for length in glow.shape]
        blurred = cv2.GaussianBlur(np.pad(glow, rims), (0, 0), random.uniform(0.1, 0.6))
        return Cutout(blurred / blurred.max(), loosened(np.pad(np.ones_like(glow, bool), rims)))
    spread = between((0.45, 3), random) * random.uniform(0.75, 1.35, 2)
    glow = spot((25, 25), random.uniform(12, 13, 2), spread, random.uniform(0, np.pi))
    # A hot target saturates the sensor, which gives it a flat top.
    overexposure = random.uniform(1, 3) if random.random() < _SATURATED_SHARE else 1
    glow = (overexposure * glow / glow.max()).clip(max=1).astype(np.float32)
    return Cutout(glow, glow > 0.3)


def _large(config: PastingConfig, stock: Sequence[Cutout], random: Generator) -> Cutout:
    side = random.uniform(min(config.large_side), max(config.large_side))
    if stock and random.random() < 0.3:
        glow, mask = _turned(
            max((stock[i] for i in random.integers(len(stock), size=8)), key=lambda c: len(c.mask)),
            random,
        )
        size = (round(len(mask) * side / (len(mask) - 12)),) * 2
        glow, covered = (cv2.resize(a.astype(np.float32), size) for a in (glow, mask))
        if len(mask) - 12 > max(6, side / _MOST_ZOOM):  # more would blur it into a cloud
            return Cutout(glow, covered >= 0.5)
    return Cutout(*body(random, side))


def _turned(cutout: Cutout, random: Generator) -> Cutout:
    turns, mirror = int(random.integers(4)), random.choice([-1, 1])
    return Cutout(*(np.ascontiguousarray(np.rot90(a, turns)[::mirror]) for a in cutout))


def _paste(
    scene: LabelledImage,
    clean: np.ndarray,
    cutout: Cutout,
    place: np.ndarray,
    strength: float,
    grey_step: float,
) -> None:
    """Its middle goes to row and column `place`. The border may cut the rest."""
    if (place < 0).any() or (place >= clean.shape).any():
        return
    corner, side = place - len(cutout.mask) // 2, len(cutout.mask)
    under, around = (
        tuple(slice(max(at - rim, 0), at + side + rim) for at in corner) for rim in (0, 12)
    )
    shown = tuple(
        slice(max(-at, 0), length - at) for at, length in zip(corner, clean.shape, strict=True)
    )
    glow, mask = cutout.glow[shown], np.ascontiguousarray(cutout.mask[shown])
    taken = (scene.mask[under] | scene.void_pixels[under]) & loosened(mask)
    if taken.any() or not mask.any():
        return
    # A large target must stand out from larger shapes.
    ripple = clean[around] - cv2.blur(clean[around], (max(9, side // 6),) * 2)
    span = float(np.ptp(clean[::4, ::4]))
    clutter = max(float(ripple.std()), float(ripple.max()) / 4, span / 200, grey_step)
    # No camera shows a target far brighter than all else in a busy scene.
    if 0 < (peak := strength * clutter) < max(1.2 * span, 200):
        scene.image[under] += peak * glow
        scene.mask[under] |= mask
