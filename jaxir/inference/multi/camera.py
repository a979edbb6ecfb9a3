"""How far the camera has turned between two frames."""

import cv2
import numpy as np

from jaxir.imaging.filters import resize
from jaxir.imaging.pixels import sample, to_grey

_SHAPE = (96, 128)
_TAPER = cv2.createHanningWindow(_SHAPE[::-1], cv2.CV_32F)


def thumbnail(frame: np.ndarray) -> np.ndarray:
    """Small enough that the sensor's own pattern, which never moves, is averaged away."""
    grey = to_grey(frame)
    small = resize(grey - np.median(sample(grey)), _SHAPE)
    return small * _TAPER


def scene_shift(before: np.ndarray, after: np.ndarray, frame_size: tuple[int, ...]) -> np.ndarray:
    """From two thumbnails: x, y in the frame's pixels."""
    shift, agreement = cv2.phaseCorrelate(before, after)
    return np.multiply(shift, frame_size) / _SHAPE[::-1] if agreement > 0.1 else np.zeros(2)
