"""Local contrast, in units of the image's own clutter."""

import cv2
import numpy as np

from jaxir.imaging.pixels import sample, to_grey


def local_contrast(image: np.ndarray, window: int) -> np.ndarray:
    """Each pixel minus the mean around it. Gain, offset and bit depth cancel out."""
    contrast = to_grey(image)
    levels = np.unique(sample(contrast))
    contrast -= levels[len(levels) // 2]  # so that float32 sums lose nothing to a large offset
    contrast -= cv2.blur(contrast, (window, window), borderType=cv2.BORDER_REFLECT)

    # On a smooth or noiseless scene the median is near 0, and one grey level would look huge.
    peak = max(float(contrast.max()), -float(contrast.min()))
    grey_step = min(float(np.diff(levels).min(initial=np.inf)), peak / 50)
    one_count = 1.0 if image.dtype.kind in "ui" else 1e-6 * float(np.abs(levels).max()) + 1e-30
    clutter = float(np.median(np.abs(sample(contrast))))
    contrast /= max(clutter, grey_step, one_count, peak / 5000)
    return contrast
