"""What every single-target tracker shares: checking a box, and following it through a source."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from jaxir.data.frames import open_recording
from jaxir.errors import JaxirError
from jaxir.inference.detection import ImageLike, to_image
from jaxir.metrics.tracking import has_area


@dataclass(frozen=True)
class TrackResult:
    box: np.ndarray
    """x, y, w, h."""
    score: float
    """The filter's peak response: 1 on the first frame, and lower as the target changes."""
    lost: bool

    @classmethod
    def given(cls, box: np.ndarray) -> Self:
        return cls(box, 1.0, False)


def check_box(box: ArrayLike, frame: np.ndarray) -> np.ndarray:
    try:
        values = np.asarray(box, np.float64).reshape(4)
    except (TypeError, ValueError) as error:
        raise JaxirError("a box is four numbers: x,y,w,h") from error
    shown, (height, width) = ",".join(f"{value:g}" for value in values), frame.shape[:2]
    if not has_area(values):
        raise JaxirError(f"the box {shown} has no area; it is x,y,w,h, with w and h above 0")
    if (values[:2] >= (width, height)).any() or (values[:2] + values[2:] <= 0).any():
        raise JaxirError(f"the box {shown} is wholly outside the {width}x{height} frame")
    if (values[2:] > (10 * width, 10 * height)).any():
        raise JaxirError(f"the box {shown} is over ten times the {width}x{height} frame")
    return values


class Follower(ABC):
    @abstractmethod
    def init(self, frame: ImageLike, box: ArrayLike) -> Any: ...

    @abstractmethod
    def update(self, state: Any, frame: ImageLike) -> tuple[Any, TrackResult]: ...

    def track(
        self,
        source: str | PathLike[str] | Iterable[ImageLike],
        box: ArrayLike,
        *,
        start: int = 0,
        end: int | None = None,
    ) -> Iterator[TrackResult]:
        """One result for each frame from `start` to before `end`; the first is `box` itself.

        `source` is a video, a folder of frames, a stack, or any iterable of frames.
        """
        frames: Iterator[ImageLike]
        if isinstance(source, str | PathLike):
            frames = (frame.load() for frame in open_recording(Path(source)).frames(start, end))
        else:
            frames = islice(source, start, end)
        if (first := next(frames, None)) is None:
            raise JaxirError("there are no frames to track")
        first = to_image(first)
        state = self.init(first, box)
        yield TrackResult.given(check_box(box, first))
        for frame in frames:
            state, result = self.update(state, frame)
            yield result
