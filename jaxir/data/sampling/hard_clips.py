"""Clips for a closed cycle: each frame is cut at its own place, and seen by its own camera."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

ROOM = 1.5
"""A stored clip's side over a window's, which leaves room to move."""
_MOST_SHIFT = 0.2


class HardClip(NamedTuple):
    windows: np.ndarray
    """(4, size, size, 1): the clip's three frames, and its first once more."""
    span: np.ndarray
    """The width and height of what is to be followed, from the first window's middle."""
    shift: np.ndarray
    """Where that is in the last window. Both are shares of a window's side."""


def harden(clip: np.ndarray, size: int, hardness: float, random: Generator) -> HardClip:
    """`hardness` scales the turns, stretches, blur, shading and noise between frames."""
    grey = clip.mean(axis=-1, dtype=np.float32)[:: random.choice([1, -1])]
    grey = (grey - grey.mean()) * float(random.choice([1, -1]) / (grey[0].std() + 1e-3))
    shifts = random.uniform(-_MOST_SHIFT, _MOST_SHIFT, (4, 2)) * [[0], [1], [1], [1]]
    windows = np.stack(
        [
            _disturbed(_moved(grey[frame], size, shift, hardness, random), hardness, random)
            for frame, shift in zip((0, 1, 2, 0), shifts, strict=True)
        ]
    )
    span = np.exp(
        random.uniform(*np.log([0.2, 0.4])) + random.uniform(-0.3, 0.3) * np.array([1, -1])
    )
    return HardClip(windows[..., None], span.astype(np.float32), shifts[3].astype(np.float32))


def _moved(
    frame: np.ndarray, size: int, shift: np.ndarray, hardness: float, random: Generator
) -> np.ndarray:
    angle, stretch = random.normal(0, 0.08 * hardness), np.exp(random.normal(0, 0.06 * hardness, 2))
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) * stretch
    matrix = np.c_[turn, (len(frame) - 1) / 2 - turn @ ((size - 1) / 2 + shift * size)]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(frame, matrix, (size, size), None, flags, cv2.BORDER_REFLECT)


def _disturbed(window: np.ndarray, hardness: float, random: Generator) -> np.ndarray:
    def shading(deviation: float) -> np.ndarray:
        return cv2.resize(deviation * hardness * random.standard_normal((3, 3), "f4"), window.shape)

    if random.random() < 0.3 * hardness:
        window = cv2.GaussianBlur(window, (0, 0), random.uniform(0.5, 1.5))
    noise = random.uniform(0, 0.12 * hardness) * random.standard_normal(window.shape, "f4")
    return (window - window.mean()) * (1 + shading(0.2)) + shading(0.3) + noise
