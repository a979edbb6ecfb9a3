"""A training scene, as another camera might have seen it and with other targets in it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from pydantic import Field, PositiveFloat

from jaxir.data.labelled import LabelledImage
from jaxir.data.sampling.artefacts import (
    add_cloud,
    add_obstruction,
    add_stuck_pixels,
    compressed,
    other_sensor,
)
from jaxir.data.sampling.pasting import (
    Cutout,
    PastingConfig,
    between,
    loosened,
    paste_targets,
    without_targets,
)
from jaxir.imaging.blobs import filled_boxes, find_blobs
from jaxir.imaging.filters import resize
from jaxir.imaging.palettes import to_levels
from jaxir.imaging.pixels import resize_mask, turn

Draw = Callable[[Generator], LabelledImage]
_LARGEST_SIDE, _LARGEST_ENLARGED = 320, 448
_ENLARGEMENTS = [2, 2, 2.5, 3, 3, 4, 4, 4]
_INTERPOLATIONS = [cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_CUBIC]
_NEAR_BORDER, _LARGEST_CUT = 5, 20


class StagingConfig(PastingConfig):
    """Each `_share` is the share of scenes that it is done to."""

    zoom_share: float = Field(default=0.0, ge=0, le=1)
    zoom: tuple[PositiveFloat, PositiveFloat] = (0.75, 1.6)
    sensor_share: float = Field(default=0.0, ge=0, le=1)
    """Another tone curve, sharpness, noise and column stripes."""
    negative_share: float = Field(default=0.0, ge=0, le=1)
    """Hot becomes cold, which makes new clutter and leaves no target."""
    blend_share: float = Field(default=0.0, ge=0, le=1)
    """Another scene's background shows through, so that no scene can be learned by heart."""
    border_share: float = Field(default=0.0, ge=0, le=1)
    """Cut so that a target is at the border."""
    enlarged_share: float = Field(default=0.0, ge=0, le=1)
    """The finished picture is enlarged 2 to 4 times, as small sensors save theirs."""
    cloud_share: float = Field(default=0.0, ge=0, le=1)
    stuck_share: float = Field(default=0.0, ge=0, le=1)
    obstructed_share: float = Field(default=0.0, ge=0, le=1)
    """Bars, telemetry, text, or a saturated or very hot region."""
    jpeg_share: float = Field(default=0.0, ge=0, le=1)
    as_boxes: bool = False
    """Masks become their filled boxes, to train beside box labels."""


def augment_scene(
    draw: Draw, config: StagingConfig, stock: Sequence[Cutout], random: Generator
) -> LabelledImage:
    def happens(share: float) -> bool:
        return random.random() < share

    kind = (scene := draw(random)).image.dtype
    enlargement = random.choice(_ENLARGEMENTS) if happens(config.enlarged_share) else 1
    side = min(_LARGEST_SIDE, int(_LARGEST_ENLARGED / enlargement))
    scene = _window(replace(scene, image=to_levels(scene.image)), side, random)
    if happens(config.zoom_share) and enlargement == 1:
        zoomed = _zoomed(scene, between(config.zoom, random))
        # A target of a few pixels has no true mask at a smaller size.
        scene = zoomed if len(find_blobs(zoomed.mask)) == len(find_blobs(scene.mask)) else scene
    if happens(config.negative_share):
        void = scene.void_pixels | scene.mask
        scene = LabelledImage(scene.image.max() - scene.image, np.zeros_like(void), void)
    if happens(config.blend_share):
        scene = _blended(scene, draw(random), random)
    if config.as_boxes:
        boxes = filled_boxes(find_blobs(scene.mask).boxes, scene.mask.shape)
        scene = replace(scene, mask=loosened(boxes))
    paste_targets(scene, config, stock, float(kind.kind in "ui"), random)
    if happens(config.cloud_share) and enlargement == 1:
        add_cloud(scene, random)
    if happens(config.border_share) and scene.mask.any():
        scene = _cut_beside_target(scene, random)
    if happens(config.sensor_share):
        scene = replace(scene, image=other_sensor(scene.image, scene.mask, random))
    if happens(config.stuck_share) and enlargement == 1:
        add_stuck_pixels(scene, random)
    if enlargement > 1:
        scene = _zoomed(scene, enlargement, int(random.choice(_INTERPOLATIONS)))
    if happens(config.obstructed_share):
        add_obstruction(scene, random)
    image = _stored_as(scene.image, kind)
    if happens(config.jpeg_share) and image.dtype == np.uint8:
        image = compressed(image, random)
    return replace(scene, image=image, enlargement=enlargement)


def _part(scene: LabelledImage, where: tuple[slice, ...]) -> LabelledImage:
    image, mask, void = (plane[where].copy() for plane in (*scene, scene.void_pixels))
    return LabelledImage(image, mask, void)


def _window(scene: LabelledImage, side: int, random: Generator) -> LabelledImage:
    """A large image would cost as much as many small ones. The part that is kept has a target."""
    shape, targets = np.array(scene.mask.shape), np.flatnonzero(scene.mask)
    corner = random.integers((shape - side).clip(0) + 1)
    if len(targets):
        held = np.array(np.unravel_index(random.choice(targets), scene.mask.shape))
        corner = held - random.integers(side // 8, side * 7 // 8, size=2)
    return _part(
        scene, tuple(slice(at, at + side) for at in np.minimum(corner, shape - side).clip(0))
    )


def _blended(scene: LabelledImage, other: LabelledImage, random: Generator) -> LabelledImage:
    ground = turn(without_targets(other), int(random.integers(8)))
    rims = [
        (0, max(need - has, 0)) for need, has in zip(scene.mask.shape, ground.shape, strict=True)
    ]
    ground = np.pad(ground, rims, "symmetric")
    top, left = random.integers(np.subtract(ground.shape, scene.mask.shape) + 1)
    ground = ground[top:, left:][: len(scene.mask), : scene.mask.shape[1]]
    # It is kept too faint to hide a target.
    roughness = [float((x - cv2.blur(x, (9, 9))).std()) for x in (scene.image, ground)]
    weight = random.uniform(0.2, 1) * min(roughness[0] / (roughness[1] + 1e-9), 1)
    return replace(scene, image=(scene.image + weight * ground) / (1 + weight))


def _cut_beside_target(scene: LabelledImage, random: Generator) -> LabelledImage:
    """On the side that loses least, and now and then into a corner."""
    number = random.integers(len(blobs := find_blobs(scene.mask)))
    center, side = blobs.centers[number, ::-1].astype(int), int(blobs.boxes[number, 2:].max())
    # Half of a large target looks like any cloud or roof that runs out of the picture.
    clearance = side // 2 + 2 if side > _LARGEST_CUT else 0
    where = [slice(None)] * 2
    for axis in random.permutation(2)[: 1 + (random.random() < 0.2)]:
        at, gap = center[axis], clearance + random.integers(_NEAR_BORDER + 1)
        nearer_start = 2 * at < scene.mask.shape[axis]
        where[axis] = slice(max(at - gap, 0), None) if nearer_start else slice(at + gap + 1)
    return _part(scene, tuple(where))


def _zoomed(scene: LabelledImage, zoom: float, interpolation: int | None = None) -> LabelledImage:
    shape = (np.array(scene.mask.shape) * zoom).round().astype(int).clip(1)
    image = (
        resize(scene.image, shape)
        if interpolation is None
        else cv2.resize(scene.image, shape[::-1], interpolation=interpolation)
    )
    return LabelledImage(
        image, resize_mask(scene.mask, shape), resize_mask(scene.void_pixels, shape)
    )


def _stored_as(image: np.ndarray, kind: np.dtype) -> np.ndarray:
    """Whole counts stay whole. Bytes saturate, unless much would be lost."""
    if kind == np.uint8 and image.max() < 300:
        return image.round().clip(0, 255).astype(np.uint8)
    return image.round().astype(np.int32) if kind.kind in "ui" else image
