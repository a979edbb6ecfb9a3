"""Where a pursued target is, and where to look for it. All of it takes NumPy or JAX arrays.

Leading axes are targets.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from jaxir.ucdt.config import UcdtConfig

SCOUTS = 8
"""Windows that are searched in each frame while a target is lost."""
# Multiples of these fill a square evenly, however many are taken.
_SCATTER = np.array([0.7548777, 0.5698403], np.float32)
_WIDENING = 0.12


class Course(NamedTuple):
    """One array and not six, since each one that crosses to the device costs a frame's tenth."""

    values: Any

    @classmethod
    def of(
        cls, center: Any, size: Any, first_size: Any, velocity: Any, missed: Any, score: Any
    ) -> Self:
        parts = [center, size, first_size, velocity, missed[..., None], score[..., None]]
        return cls(center.__array_namespace__().concat(parts, axis=-1))

    @classmethod
    def starting(cls, box: Any) -> Self:
        size, zero = box[..., 2:], 0 * box[..., 0]
        return cls.of(box[..., :2] + size / 2, size, size, 0 * size, zero, zero + 1)

    @property
    def center(self) -> Any:
        return self.values[..., 0:2]

    @property
    def size(self) -> Any:
        return self.values[..., 2:4]

    @property
    def first_size(self) -> Any:
        return self.values[..., 4:6]

    @property
    def velocity(self) -> Any:
        return self.values[..., 6:8]

    @property
    def missed(self) -> Any:
        """Frames since the target was last seen."""
        return self.values[..., 8]

    @property
    def score(self) -> Any:
        return self.values[..., 9]

    @property
    def box(self) -> Any:
        return self.values.__array_namespace__().concat(
            [self.center - self.size / 2, self.size], axis=-1
        )


def extent_of(config: UcdtConfig, course: Course) -> Any:
    """The window's width and height. It follows the box, so the target keeps its size in cells."""
    xp, first = course.values.__array_namespace__(), course.first_size
    side = xp.minimum(xp.sqrt(first[..., :1] * first[..., 1:]), 4 * first)
    extent = first + (config.window.context - 1) * side
    return xp.maximum(extent, config.pursuing.least_window) * course.size / first


def expected_place(config: UcdtConfig, course: Course) -> Any:
    return course.center + config.pursuing.lead * course.velocity


def scouting_places(config: UcdtConfig, course: Course, frame_size: Any) -> Any:
    """(SCOUTS, 2) new places each frame: half stay near, and half spread over the whole frame."""
    xp, extent = course.values.__array_namespace__(), extent_of(config, course)
    widest = np.where(np.arange(SCOUTS) % 2, np.inf, 1.5).astype(np.float32)[:, None]
    reach = extent * xp.minimum(0.6 + _WIDENING * course.missed, widest)
    low, high = xp.maximum(course.center - reach, 0), xp.minimum(course.center + reach, frame_size)
    numbers = SCOUTS * (course.missed % 1024) + np.arange(SCOUTS, dtype=np.float32)
    return low + (high - low) * (numbers[:, None] * _SCATTER % 1)
