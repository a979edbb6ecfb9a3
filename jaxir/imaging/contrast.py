"""Local contrast, in units of the image's own clutter."""

import cv2
import numpy as np

from jaxir.imaging.pixels import sample, to_grey


def centered_grey(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Grey without its offset, so that float32 sums lose nothing; and the levels that it had."""
    grey = to_grey(image)
    levels = np.unique(sample(grey))
    grey -= levels[len(levels) // 2]
    return grey, levels


def clutter_unit(contrast: np.ndarray, levels: np.ndarray, counted: bool) -> float:
    """The typical contrast. `counted` says that the levels are whole numbers."""
    # On a smooth or noiseless scene the median is near 0, and one grey level would look huge.
    peak = max(float(contrast.max()), -float(contrast.min()))
    grey_step = min(float(np.diff(levels).min(initial=np.inf)), peak / 50)
    one_count = 1.0 if counted else 1e-6 * float(np.abs(levels).max()) + 1e-30
    clutter = float(np.median(np.abs(sample(contrast))))
    return max(clutter, grey_step, one_count, peak / 5000)


def local_contrast(image: np.ndarray, window: int) -> np.ndarray:
    """Each pixel minus the mean around it. Gain, offset and bit depth cancel out."""
    contrast, levels = centered_grey(image)
    contrast -= cv2.blur(contrast, (window, window), borderType=cv2.BORDER_REFLECT)
    contrast /= clutter_unit(contrast, levels, image.dtype.kind in "ui")
    return contrast
