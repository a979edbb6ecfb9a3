"""A tracker's boxes, going in and coming out."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from jaxir.errors import JaxirError
from jaxir.metrics.tracking import has_area, is_fractional

MAX_TARGETS = 1024


@dataclass(frozen=True)
class TrackResult:
    """For one target: a box, a float and a bool. For several: arrays, with a row for each."""

    box: np.ndarray
    """x, y, w, h. While a target is lost, where it is expected."""
    score: Any
    """How well the target matches: 1 on the first frame, and lower as it changes or is hidden."""
    lost: Any

    @classmethod
    def of(cls, boxes: Any, scores: Any, lost: Any, several: bool) -> Self:
        if several:
            return cls(boxes.astype(float), scores.astype(float), lost)
        return cls(boxes[0].astype(float), float(scores[0]), bool(lost[0]))

    @classmethod
    def given(cls, boxes: np.ndarray) -> Self:
        rows = np.atleast_2d(boxes)
        return cls.of(rows, np.ones(len(rows)), np.zeros(len(rows), bool), boxes.ndim == 2)


def check_boxes(boxes: ArrayLike, frame: np.ndarray) -> np.ndarray:
    """One box, or a row for each of several."""
    try:
        values = np.asarray(boxes, np.float64)
        values = values if values.shape[1:] == (4,) and len(values) else values.reshape(4)
    except (TypeError, ValueError) as error:
        raise JaxirError("a box is four numbers: x,y,w,h") from error
    if values.size > 4 * MAX_TARGETS:
        raise JaxirError(f"{len(values)} boxes were given; at most {MAX_TARGETS} can be followed")
    height, width = frame.shape[:2]
    for box in np.atleast_2d(values):
        shown = ",".join(f"{value:g}" for value in box)
        if not has_area(box):
            raise JaxirError(f"the box {shown} has no area; it is x,y,w,h, with w and h above 0")
        if is_fractional(box):
            raise JaxirError(
                f"the box {shown} looks like fractions of the frame; give x,y,w,h in pixels, "
                f"by multiplying x and w by {width}, and y and h by {height}"
            )
        if (box[:2] >= (width, height)).any() or (box[:2] + box[2:] <= 0).any():
            raise JaxirError(f"the box {shown} is wholly outside the {width}x{height} frame")
        if (box[2:] > (10 * width, 10 * height)).any():
            raise JaxirError(f"the box {shown} is over ten times the {width}x{height} frame")
    return values
