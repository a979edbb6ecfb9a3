"""A target's motion state. All of it takes NumPy or JAX arrays, whose leading axes are targets."""

from typing import Any, NamedTuple, Self

from jaxir.imaging.boxes import box_around, center_of
from jaxir.ucdt.config import TrackingConfig


class Estimate(NamedTuple):
    box: Any
    score: Any
    """How well it matches: near 1 for an unchanged target."""
    lost: Any


class Motion(NamedTuple):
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
        return cls.of(center_of(box), size, size, 0 * size, zero, zero + 1)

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
    def lost(self) -> Any:
        return self.missed > 0

    @property
    def estimate(self) -> Estimate:
        return Estimate(box_around(self.center, self.size), self.score, self.lost)

    def bounded(
        self, center: Any, size: Any, config: TrackingConfig, frame_size: Any
    ) -> tuple[Any, Any]:
        """Wholly outside the frame, a window holds only edge pixels and never comes back."""
        size = size.clip(config.min_scale * self.first_size, config.max_scale * self.first_size)
        return center.clip(-size / 2, frame_size + size / 2), size
