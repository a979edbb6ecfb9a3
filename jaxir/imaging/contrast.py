"""Local contrast, in units of the image's own clutter."""

from typing import Any

import cv2
import numpy as np

from jaxir.imaging.pixels import sample, to_grey


def centered_grey(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Grey without its offset, so that float32 sums lose nothing; and the levels that it had."""
    grey = to_grey(image)
    levels = np.unique(sample(grey))
    grey -= levels[len(levels) // 2]
    return grey, levels


def clutter_unit(contrast: Any, levels: Any, counted: bool) -> Any:
    """The typical contrast, in NumPy or JAX. `levels` are sorted; `counted` ones are whole."""
    xp = contrast.__array_namespace__()
    # On a smooth or noiseless scene the median is near 0, and one grey level would look huge.
    peak, steps = xp.maximum(contrast.max(), -contrast.min()), xp.diff(levels)
    grey_step = xp.minimum(steps.min(where=steps > 0, initial=np.inf), peak / 50)
    one_count = 1.0 if counted else 1e-6 * abs(levels).max() + 1e-30
    clutter = xp.median(abs(sample(contrast)))
    return xp.asarray([clutter, grey_step, one_count, peak / 50_000], np.float32).max()


def local_mean(plane: np.ndarray, window: int) -> np.ndarray:
    return cv2.blur(plane, (window, window), borderType=cv2.BORDER_REFLECT)


def local_contrast(image: np.ndarray, window: int) -> np.ndarray:
    """Each pixel minus the mean around it. Gain, offset and bit depth cancel out."""
    contrast, levels = centered_grey(image)
    contrast -= local_mean(contrast, window)
    contrast /= clutter_unit(contrast, levels, image.dtype.kind in "ui")
    return contrast
