"""Drawn targets of any size: spots, and bodies with wings or rotors."""

import cv2
import numpy as np
from numpy.random import Generator

from jaxir.data.synthetic.scenes import clouds, spot
from jaxir.imaging.blobs import filled_polygon

_CANVAS = 96
_EDGE = 0.15


def silhouette(random: Generator, longer_side: float) -> np.ndarray:
    """What a target adds to its background, with a peak of 1. The array is its tight box."""
    shape, middle, kind = (_CANVAS, _CANVAS), np.full(2, _CANVAS / 2), random.random()
    angle = random.uniform(0, np.pi)
    glow = spot(shape, middle, np.array([14, random.uniform(7, 14)]), angle)
    if kind < 0.3:
        glow = 1 / (1 + np.exp((0.3 - glow) * random.uniform(10, 40)))
    elif kind < 0.6:
        for _ in range(random.integers(1, 4)):
            spread = np.array([random.uniform(8, 18), random.uniform(3, 6)])
            limb = spot(
                shape, middle + random.uniform(-10, 10, 2), spread, random.uniform(0, np.pi)
            )
            glow = np.maximum(glow**2, random.uniform(0.5, 1) * limb)
    left, top, width, height = cv2.boundingRect((glow > _EDGE * glow.max()).view(np.uint8))
    glow = (glow[top : top + height, left : left + width] - _EDGE / 2 * glow.max()).clip(0)
    size = np.maximum(np.round(np.array([width, height]) * longer_side / max(width, height)), 3)
    glow = cv2.resize(glow.astype(np.float32), size.astype(int), interpolation=cv2.INTER_AREA)
    return glow / glow.max()


def body(random: Generator, longer_side: float) -> tuple[np.ndarray, np.ndarray]:
    """A large target's glow, with a peak of 1, and its mask: a blur, a disc, a block or a craft."""
    side, kind = round(1.8 * longer_side) + 6, random.random()
    along, across = np.array([1, random.choice([1, random.uniform(0.3, 1)])]) * longer_side / 2
    angle, shape = (
        random.choice([0, random.uniform(0, np.pi), random.uniform(0, np.pi)]),
        (side, side),
    )
    middle = np.full(2, side / 2)

    def part(
        along: float, across: float, angle: float, shift: np.ndarray | float = 0
    ) -> np.ndarray:
        """Above 1 / 3 inside an ellipse."""
        return spot(shape, middle + shift, np.array([along, across]) / 1.48, angle)

    if kind < 0.2:
        glow = part(along, across, angle)
        return glow.astype(np.float32), glow > 1 / 3
    mask = part(along, across if kind < 0.4 else max(across / 3, 2), angle) > 1 / 3
    if kind > 0.85:
        corners = cv2.boxPoints((middle, (1.7 * along, 1.7 * across), np.degrees(angle)))
        mask = filled_polygon(corners, shape)
    for _ in range(random.integers(1, 4) if 0.4 < kind <= 0.85 else 0):
        shift = random.uniform(-0.7, 0.7) * along * np.array([np.cos(angle), np.sin(angle)])
        wing = along * random.uniform(0.3, 0.9), max(along * random.uniform(0.08, 0.25), 1.5)
        mask |= part(*wing, angle + np.pi / 2 + random.normal(0, 0.4), shift) > 1 / 3
    texture = clouds(random, shape, max(2, side // 40))
    glow = mask * (1 + random.choice([0, 0.1, 0.25]) * texture).clip(0.5)
    for y, x in random.choice(np.argwhere(mask), random.choice([0, 0, 1, 2])):
        glow += (
            random.uniform(0.3, 1.2)
            * mask
            * spot(shape, np.array([x, y]), np.full(2, random.uniform(1.5, 2 + along / 6)))
        )
    glow = cv2.GaussianBlur(glow.astype(np.float32), (0, 0), random.uniform(0.3, 1 + along / 25))
    return glow / glow.max(), mask
