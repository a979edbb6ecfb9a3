"""Seeded video from a drifting camera. Frames are drawn on demand, so length costs no memory."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from jaxir.data.labelled import LabelledVideo
from jaxir.data.synthetic.scenes import background, clouds, spot, through_sensor
from jaxir.data.synthetic.silhouettes import silhouette
from jaxir.imaging.boxes import box_around
from jaxir.imaging.filters import resize
from jaxir.imaging.pixels import to_grey
from jaxir.io.frames import Recording, indexed
from jaxir.metrics.annotations import Annotations

_NOISE = 1.5


def render(
    name: str, seed: int, world: np.ndarray, camera: np.ndarray, shape: tuple[int, int],
    warmth: Callable[[int], np.ndarray], stripes: bool,
) -> Recording:  # fmt: skip
    """`camera` is each frame's x, y from the world's middle. `warmth` is what its targets add."""
    world, middle = world.astype(np.float32), (np.array(world.shape[1::-1]) - 1) / 2

    def draw(number: int) -> np.ndarray:
        scene = cv2.getRectSubPix(world, shape[::-1], tuple(middle + camera[number])) + warmth(
            number
        )
        return through_sensor(np.random.default_rng([seed, number]), scene, _NOISE, stripes)

    return indexed(f"{name}_{seed}", [], len(camera), draw)


def moving_scene(
    seed: int, frames: int = 40, shape: tuple[int, int] = (128, 160), color: bool = False
) -> LabelledVideo:
    """One target, in colour or thermal."""
    random, reach = np.random.default_rng([seed, color]), 12
    wide = (shape[0] + 2 * reach, shape[1] + 2 * reach)
    world, brightness = background(random, wide), random.uniform(70, 130, 1)
    if color:
        tints = np.stack([clouds(random, wide, finest=2) for _ in range(3)], axis=-1)
        world, brightness = (
            world[..., None] + 25 * tints,
            brightness * random.permutation([1.0, 0.3, -0.6]),
        )

    def wander(pace: float) -> np.ndarray:
        return _swing(random, frames, random.uniform(0.5, 1, 2) * pace)

    camera, extent = (reach - 1) * wander(0.06), np.array(shape[::-1])
    centers = extent * (0.5 + 0.3 * wander(7 / extent.max()))
    size = random.uniform(12, 22, 2)
    parts = random.uniform(-0.25, 0.25, (2, 2)) * size

    def warmth(number: int) -> np.ndarray:
        limbs = sum(spot(shape, centers[number] + part, size / 10) for part in parts)
        body = spot(shape, centers[number], size / 4) + 0.4 * limbs
        return (body[..., None] if color else body) * brightness

    recording = render("scene", seed, world, camera, shape, warmth, stripes=True)
    boxes = box_around(centers, np.broadcast_to(size, centers.shape))
    return LabelledVideo.of_one_target(recording.name, boxes, lambda: recording)


def crossing_scene(
    seed: int,
    targets: int,
    frames: int = 200,
    shape: tuple[int, int] = (512, 640),
    scenery: np.ndarray | None = None,
    sides: tuple[float, float] = (3, 50),
) -> LabelledVideo:
    """Each target but the first meets an earlier one. `scenery` is 8-bit, and is scaled to fit."""
    random, reach = np.random.default_rng([seed, targets]), 30
    wide, extent = (shape[0] + 2 * reach, shape[1] + 2 * reach), np.array(shape[::-1])
    # A real frame fills the whole range, and would leave a warm target no room.
    world = (
        background(random, wide) if scenery is None else 20 + 0.6 * resize(to_grey(scenery), wide)
    )
    camera = (reach - 1) * _swing(random, frames, random.uniform(0.01, 0.04, 2))
    centers = _paths(random, targets, frames, extent) - camera[:, None]
    glows = [
        random.uniform(45, 110) * silhouette(random, float(np.exp(random.uniform(*np.log(sides)))))
        for _ in range(targets)
    ]
    sizes = np.array([glow.shape[::-1] for glow in glows]).reshape(-1, 2)

    def warmth(number: int) -> np.ndarray:
        plane = np.zeros(shape, np.float32)
        for glow, corner in zip(glows, centers[number] - sizes / 2, strict=True):
            _shine(plane, glow, corner)
        return plane

    numbers, ids = np.nonzero(((centers >= 0) & (centers <= extent)).all(axis=-1))
    truth = Annotations(numbers, ids + 1, box_around(centers[numbers, ids], sizes[ids]))
    recording = render("crossing", seed, world, camera, shape, warmth, stripes=False)
    return LabelledVideo(recording.name, truth, lambda: recording)


def _swing(random: Generator, frames: int, paces: np.ndarray) -> np.ndarray:
    return np.sin(np.arange(frames)[:, None] * paces + random.uniform(0, 2 * np.pi, 2))


def _paths(random: Generator, targets: int, frames: int, extent: np.ndarray) -> np.ndarray:
    """(frames, targets, 2): gentle curves, at 0.7 to 3 px a frame."""
    paths, time = np.zeros((frames, targets, 2)), np.arange(frames)
    for target in range(targets):
        heading = random.uniform(0, 2 * np.pi) + random.uniform(-0.006, 0.006) * time
        steps = random.uniform(0.7, 3) * np.stack([np.cos(heading), np.sin(heading)], axis=1)
        path, meeting = steps.cumsum(axis=0), int(random.uniform(0.2, 0.8) * frames)
        place = random.uniform(0.3, 0.7, 2) * extent
        if target:
            place = paths[meeting, random.integers(target)] + random.uniform(-4, 4, 2)
        paths[:, target] = path - path[meeting] + place
    return paths


def _shine(warmth: np.ndarray, glow: np.ndarray, corner: np.ndarray) -> None:
    low = np.floor(corner).clip(0).astype(int)
    high = (np.floor(corner) + glow.shape[::-1] + 1).clip(0).astype(int)
    if (under := warmth[low[1] : high[1], low[0] : high[0]]).size:
        moved = cv2.warpAffine(glow, np.c_[np.eye(2), corner - low], under.shape[::-1])
        np.maximum(under, moved, out=under)
