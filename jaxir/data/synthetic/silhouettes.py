"""Drawn targets of any size: spots, and bodies with wings or rotors."""

import cv2
import numpy as np
from numpy.random import Generator

from jaxir.data.synthetic.scenes import spot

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
