"""The worst misses and false alarms, zoomed."""

from typing import NamedTuple

import cv2
import numpy as np

from jaxir.evaluation.report.page import Picture
from jaxir.imaging.blobs import Blobs
from jaxir.imaging.drawing import FOUND
from jaxir.imaging.pixels import to_grey
from jaxir.io.images import encode_png

NOTE = (
    "Largest first. Each is shown plain, with its contrast stretched, and then with the truth "
    "in green and the prediction in magenta."
)
_SHOWN, _SMALLEST_SIDE, _ZOOMED_SIDE = 8, 24, 192
_PREDICTED = (255, 60, 220)


class Case(NamedTuple):
    name: str
    image: np.ndarray | None
    probability: np.ndarray
    truth: Blobs
    predicted: Blobs


class Worst:
    """Keeps the largest blobs that it is offered, as small pictures."""

    def __init__(self) -> None:
        self._kept: list[tuple[int, Picture]] = []

    @property
    def pictures(self) -> list[Picture]:
        return [picture for _, picture in self._kept]

    def offer(self, case: Case, blobs: Blobs, rows: np.ndarray) -> None:
        for row in sorted(rows, key=lambda row: -blobs.areas[row])[:_SHOWN]:
            area = int(blobs.areas[row])
            if len(self._kept) < _SHOWN or area > self._kept[-1][0]:
                self._kept.append((area, _picture(case, blobs, row)))
                self._kept = sorted(self._kept, key=lambda kept: -kept[0])[:_SHOWN]


def _picture(case: Case, blobs: Blobs, row: int) -> Picture:
    x, y, width, height = blobs.boxes[row]
    side = max(_SMALLEST_SIDE, 2 * max(width, height))
    spans = zip((y + height // 2, x + width // 2), blobs.labels.shape, strict=True)
    top, left = (max(min(middle - side // 2, length - side), 0) for middle, length in spans)
    window = np.s_[top : top + side, left : left + side]

    def zoom(plane: np.ndarray) -> np.ndarray:
        factor = _ZOOMED_SIDE // side or _ZOOMED_SIDE / side
        size = [max(1, round(length * factor)) for length in plane.shape[::-1]]
        return cv2.resize(plane, size, interpolation=cv2.INTER_NEAREST)

    shown = case.probability[window] if case.image is None else to_grey(case.image[window])
    stretched = cv2.normalize(shown, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    plain = cv2.cvtColor(zoom(stretched), cv2.COLOR_GRAY2RGB)
    marked = plain.copy()
    for outlined, color, inset in ((case.truth, FOUND, 7), (case.predicted, _PREDICTED, 5)):
        inside = zoom((outlined.labels[window] > 0).view(np.uint8))
        marked[inside > cv2.erode(inside, np.ones((inset, inset), np.uint8))] = color
    peak = case.probability[blobs.labels == row + 1].max()
    caption = f"{case.name} at {x},{y}: {blobs.areas[row]} px, probability {peak:.2f}"
    gap = np.full((len(plain), 3, 3), 255, np.uint8)
    return Picture("image/png", encode_png(np.hstack([plain, gap, marked])), caption)
