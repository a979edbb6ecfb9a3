"""Seeded synthetic video, in colour or thermal: one target over a drifting background."""

from typing import NamedTuple

import cv2
import numpy as np

from jaxir.data.synthetic import background, clouds, spot, through_sensor
from jaxir.io.frames import Recording, indexed

_CAMERA_REACH = 12


class MovingScene(NamedTuple):
    recording: Recording
    boxes: np.ndarray


def moving_scene(
    seed: int, frames: int = 40, shape: tuple[int, int] = (128, 160), color: bool = False
) -> MovingScene:
    """Frames are drawn when they are asked for, so a long scene takes no more memory."""
    random = np.random.default_rng([seed, color])
    wide = (shape[0] + 2 * _CAMERA_REACH, shape[1] + 2 * _CAMERA_REACH)
    world = background(random, wide)[..., None]
    brightness = random.uniform(70, 130, 1)
    if color:
        world = world + 25 * np.stack([clouds(random, wide, finest=2) for _ in range(3)], axis=-1)
        brightness = brightness * random.permutation([1.0, 0.3, -0.6])

    def wander(pace: float) -> np.ndarray:
        speeds, phases = random.uniform(0.5, 1, 2) * pace, random.uniform(0, 2 * np.pi, 2)
        return np.sin(np.arange(frames)[:, None] * speeds + phases)

    extent = np.array(shape[::-1])
    camera = np.array(wide[::-1]) / 2 - 0.5 + (_CAMERA_REACH - 1) * wander(0.06)
    centers = extent * (0.5 + 0.3 * wander(7 / extent.max()))
    size = random.uniform(12, 22, 2)
    parts = random.uniform(-0.25, 0.25, (2, 2)) * size

    def draw(number: int) -> np.ndarray:
        view = cv2.getRectSubPix(world.astype(np.float32), shape[::-1], tuple(camera[number]))
        body = spot(shape, centers[number], size / 4)
        limbs = sum(spot(shape, centers[number] + part, size / 10) for part in parts)
        scene = np.atleast_3d(view) + (body + 0.4 * limbs)[..., None] * brightness
        image = through_sensor(np.random.default_rng([seed, number]), scene, noise=1.5)
        return image if color else image[..., 0]

    boxes = np.hstack([centers - size / 2, np.broadcast_to(size, centers.shape)])
    return MovingScene(indexed(f"scene_{seed}", [], frames, draw), boxes)
