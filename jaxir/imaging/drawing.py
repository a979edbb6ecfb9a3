"""Pictures for people."""

import cv2
import numpy as np

from jaxir.imaging.pixels import byte_levels, rescale

FOUND, LOST = (0, 230, 90), (255, 70, 70)


def to_display(image: np.ndarray) -> np.ndarray:
    """A new 8-bit RGB array."""
    if image.dtype != np.uint8:
        image = rescale(image, byte_levels(image)).clip(0, 255).round().astype(np.uint8)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.ndim == 2 else image.copy()


def draw_boxes(
    image: np.ndarray, boxes: np.ndarray, color: tuple[int, int, int] = FOUND, gap: int = 0
) -> np.ndarray:
    """`gap` keeps the line clear of a target that is only a few pixels wide."""
    picture = to_display(image)
    thickness = max(1, round(max(image.shape[:2]) / 800))
    for x, y, w, h in np.asarray(boxes, float).reshape(-1, 4):
        corner, opposite = (
            (round(x - gap), round(y - gap)),
            (round(x + w + gap - 1), round(y + h + gap - 1)),
        )
        cv2.rectangle(picture, corner, opposite, color, thickness)
    return picture
