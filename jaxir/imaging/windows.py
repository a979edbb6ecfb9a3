"""Square windows warped from a frame, for tracking and for cutting training clips."""

from typing import Any

import cv2
import numpy as np

from jaxir.imaging.pixels import rescale


def window_grid(center: Any, extent: Any, size: int) -> tuple[Any, Any]:
    """The array index of a window's first sample and the step to the next, each as x, y."""
    step = extent / size
    return center - extent / 2 + step / 2 - 0.5, step


def cut_windows(
    frame: np.ndarray,
    center: np.ndarray,
    extents: np.ndarray,
    size: int,
    levels: tuple[float, float],
) -> np.ndarray:
    """(extents, size, size, 1 or 3) float32, with `levels` as 0 and 255 and edge pixels repeated.

    Only the part of the frame under the windows is touched, so its size does not matter.
    """
    reach, limit = extents.max(axis=0) / 2 + 2, np.array(frame.shape[1::-1])
    low = np.clip(center - reach, 0, limit - 1).astype(int)
    high = np.clip(center + reach, low + 1, limit).astype(int)
    region = rescale(frame[low[1] : high[1], low[0] : high[0]], levels)
    windows = np.empty((len(extents), size, size, *frame.shape[2:]), np.float32)
    for window, extent in zip(windows, extents, strict=True):
        origin, step = window_grid(center - low, extent, size)
        matrix = np.array([[step[0], 0, origin[0]], [0, step[1], origin[1]]], np.float64)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(region, matrix, (size, size), window, flags, cv2.BORDER_REPLICATE)
    return windows.reshape(len(extents), size, size, -1)
