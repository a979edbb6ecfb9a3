"""Pictures for people."""

import colorsys
from collections import deque

import cv2
import numpy as np

from jaxir.imaging.boxes import center_of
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
    for box in np.asarray(boxes, float).reshape(-1, 4):
        _outline(picture, box, color, gap)
    return picture


def _thickness(picture: np.ndarray) -> int:
    return max(1, round(max(picture.shape[:2]) / 800))


def _outline(picture: np.ndarray, box: np.ndarray, color: tuple[int, ...], gap: int) -> None:
    x, y, w, h = box
    corner, opposite = (
        (round(x - gap), round(y - gap)),
        (round(x + w + gap - 1), round(y + h + gap - 1)),
    )
    cv2.rectangle(picture, corner, opposite, color, _thickness(picture))


class Trails:
    """Draws each target with its identity and its path over the last `length` frames."""

    def __init__(self, length: int = 45) -> None:
        self._recent: deque[dict[int, np.ndarray]] = deque(maxlen=length)

    def draw(self, image: np.ndarray, ids: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        self._recent.append(dict(zip(ids.tolist(), center_of(boxes), strict=True)))
        picture = to_display(image)
        width = _thickness(picture)
        for identity, box in zip(ids.tolist(), boxes, strict=True):
            # Steps of the golden ratio keep neighbours' hues apart.
            color = tuple(round(255 * c) for c in colorsys.hsv_to_rgb(identity * 0.618 % 1, 0.7, 1))
            path = np.array([frame[identity] for frame in self._recent if identity in frame])
            points = ((path - 0.5) * 16).round().astype(np.int32)
            cv2.polylines(picture, [points], False, color, width, cv2.LINE_AA, shift=4)
            _outline(picture, box, color, gap=3)
            above = (round(box[0] - 3), round(box[1] - 7))
            font = cv2.FONT_HERSHEY_SIMPLEX
            cv2.putText(
                picture, str(identity), above, font, 0.45 * width, color, width, cv2.LINE_AA
            )
        return picture
