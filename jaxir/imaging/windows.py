"""Square windows warped from a frame, for tracking and for cutting training clips."""

from typing import Any

import numpy as np

from jaxir.imaging.filters import resize, warp
from jaxir.imaging.pixels import rescale, to_grey


def size_of(frame: Any) -> Any:
    """Its width and height."""
    return np.array(frame.shape[1::-1], np.float32)


def cut_window(frame: Any, center: Any, extent: Any, size: int, samples: int = 1) -> Any:
    """In NumPy or JAX. Each pixel is the mean of so many samples each way."""
    return _averaged(_sampled(frame, center, extent, samples * size), size)


def cut_windows(
    frame: np.ndarray, centers: np.ndarray, extents: np.ndarray, size: int, samples: int = 1,
    levels: tuple[float, float] | None = None,
) -> np.ndarray:  # fmt: skip
    """(..., size, size, colours) float32 from a raw frame, of which only the parts under them are
    touched. `levels` become 0 and 255; without them, windows are grey in the frame's own units.
    """
    colors = frame.shape[2] if levels and frame.ndim == 3 else 1
    windows = np.empty((centers.size // 2, size, size, colors), np.float32)
    places = zip(centers.reshape(-1, 2).tolist(), extents.reshape(-1, 2).tolist(), strict=True)
    for window, (center, extent) in zip(windows, places, strict=True):
        corner, region = _region(frame, center, extent)
        middle, fine = [center[0] - corner[0], center[1] - corner[1]], samples * size
        # Whichever is smaller is converted: what lies under the window, or the window.
        if levels or frame.dtype != np.uint8 or extent[0] * extent[1] < fine**2:
            region = rescale(region, levels) if levels else to_grey(region)
            cut = cut_window(region, middle, extent, size, samples)
        else:
            cut = _averaged(to_grey(_sampled(region, middle, extent, fine)), size)
        window[:] = cut.reshape(window.shape)
    return windows.reshape(*centers.shape[:-1], size, size, colors)


def _sampled(frame: Any, center: Any, extent: Any, size: int) -> Any:
    step = [extent[axis] / size for axis in (0, 1)]
    origin = [center[axis] - extent[axis] / 2 + step[axis] / 2 - 0.5 for axis in (0, 1)]
    return warp(frame, origin, step, size)


def _averaged(window: Any, size: int) -> Any:
    return window if len(window) == size else resize(window, (size, size))


def _region(frame: np.ndarray, center: Any, extent: Any) -> tuple[list[int], np.ndarray]:
    """The x, y and the pixels of what a window can touch; never empty."""
    spans = []
    for middle, length, limit in zip(center, extent, frame.shape[1::-1], strict=True):
        low = int(min(max(middle - length / 2 - 2, 0), limit - 1))
        spans.append(slice(low, int(min(max(middle + length / 2 + 2, low + 1), limit))))
    return [span.start for span in spans], frame[spans[1], spans[0]]
