"""Seeded video of several targets whose paths cross, over any background, with a moving camera."""

import cv2
import numpy as np
from numpy.random import Generator

from jaxir.data.datasets.footage import Footage, footage_of
from jaxir.data.silhouettes import silhouette
from jaxir.data.synthetic import background
from jaxir.imaging.pixels import resize, to_grey
from jaxir.io.frames import indexed
from jaxir.metrics.annotations import Annotations

_CAMERA_REACH = 30
_NOISE = 1.5


def crossing_scene(
    seed: int,
    targets: int,
    frames: int = 200,
    shape: tuple[int, int] = (512, 640),
    scenery: np.ndarray | None = None,
    sides: tuple[float, float] = (3, 50),
) -> Footage:
    """Each target but the first meets an earlier one. `scenery` is 8-bit, and is scaled to fit."""
    random = np.random.default_rng([seed, targets])
    wide = (shape[0] + 2 * _CAMERA_REACH, shape[1] + 2 * _CAMERA_REACH)
    # A real frame fills the whole range, and would leave a warm target no room.
    world = (
        background(random, wide) if scenery is None else 20 + 0.6 * resize(to_grey(scenery), wide)
    )
    pace, phase = random.uniform(0.01, 0.04, 2), random.uniform(0, 2 * np.pi, 2)
    camera = (_CAMERA_REACH - 1) * np.sin(np.arange(frames)[:, None] * pace + phase)
    extent = np.array(shape[::-1])
    centers = _paths(random, targets, frames, extent) - camera[:, None]
    glows = [
        random.uniform(45, 110) * silhouette(random, float(np.exp(random.uniform(*np.log(sides)))))
        for _ in range(targets)
    ]
    sizes = np.array([glow.shape[::-1] for glow in glows]).reshape(-1, 2)

    def draw(number: int) -> np.ndarray:
        middle = (np.array(wide[::-1]) - 1) / 2 + camera[number]
        image = cv2.getRectSubPix(world, shape[::-1], tuple(middle))
        warmth = np.zeros_like(image)
        for glow, corner in zip(glows, centers[number] - sizes / 2, strict=True):
            _shine(warmth, glow, corner)
        noise = np.random.default_rng([seed, number]).standard_normal(shape, np.float32)
        return (image + warmth + _NOISE * noise).round().clip(0, 255).astype(np.uint8)

    numbers, ids = np.nonzero(((centers >= 0) & (centers <= extent)).all(axis=-1))
    boxes = np.hstack([centers[numbers, ids] - sizes[ids] / 2, sizes[ids]])
    recording = indexed(f"crossing_{seed}", [], frames, draw)
    return footage_of(recording, Annotations(numbers, ids + 1, boxes))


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
