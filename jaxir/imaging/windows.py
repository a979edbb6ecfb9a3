"""Square windows warped from a frame, for tracking and for cutting training clips."""

from typing import Any

import cv2
import numpy as np

from jaxir.imaging.pixels import rescale, to_grey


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
    corner, region = _region(frame, center, extents.max(axis=0))
    region = rescale(region, levels)
    windows = [_warp(region, center - corner, extent, size) for extent in extents]
    return np.stack(windows).reshape(len(extents), size, size, -1)


def cut_grey_windows(
    frame: np.ndarray, centers: np.ndarray, extents: np.ndarray, size: int, samples: int
) -> np.ndarray:
    """(centers, size, size, 1) float32 in the frame's own units, with dead pixels mended."""
    windows = np.empty((len(centers), size, size), np.float32)
    for window, center, extent in zip(windows, centers.tolist(), extents.tolist(), strict=True):
        corner, region = _region(frame, center, extent)
        middle = [center[0] - corner[0], center[1] - corner[1]]
        # Whichever is smaller is converted: what lies under the window, or the window.
        if frame.dtype != np.uint8 or extent[0] * extent[1] < (samples * size) ** 2:
            fine = _warp(to_grey(region), middle, extent, samples * size)
        else:
            fine = to_grey(_warp(region, middle, extent, samples * size))
        cv2.resize(fine, (size, size), window, interpolation=cv2.INTER_AREA)
    return windows[..., None]


def _region(frame: np.ndarray, center: Any, extent: Any) -> tuple[list[int], np.ndarray]:
    """The x, y and the pixels of what a window can touch; never empty."""
    spans = []
    for middle, length, limit in zip(center, extent, frame.shape[1::-1], strict=True):
        low = int(min(max(middle - length / 2 - 2, 0), limit - 1))
        spans.append(slice(low, int(min(max(middle + length / 2 + 2, low + 1), limit))))
    return [span.start for span in spans], frame[spans[1], spans[0]]


def _warp(region: np.ndarray, center: Any, extent: Any, size: int) -> np.ndarray:
    (left, across), (top, down) = (window_grid(center[i], extent[i], size) for i in (0, 1))
    matrix = np.array([[across, 0, left], [0, down, top]], np.float64)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(region, matrix, (size, size), None, flags, cv2.BORDER_REPLICATE)
