"""What a way of tracking must offer, for one target. The drivers cut the windows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from jaxtyping import Array, Float

from jaxir.numerics.objective import Tree
from jaxir.ucdt.motion import Motion

Window = Float[Array, "size size channels"]
Windows = Float[Array, "windows size size channels"]
Places = tuple[Any, Any]
"""Windows' centres and extents, each (..., windows, 2), in NumPy or JAX."""


class TrackState(NamedTuple):
    motion: Motion
    memory: Tree
    """What the target looks like."""
    last_window: Any = None
    """For a preset that `learns_late`: the window around the target in the frame before."""


@dataclass(frozen=True)
class Preset(ABC):
    config: Any
    grey: ClassVar[bool] = False
    """Windows are grey in any units, and not the frame's colours from 0 to 255."""
    learns_late: ClassVar[bool] = False

    @abstractmethod
    def extent(self, motion: Motion) -> Any:
        """The width and height of the window around a target."""

    @abstractmethod
    def search_places(self, motion: Motion) -> Places: ...

    @abstractmethod
    def begin(self, params: Tree, motion: Motion, window: Window) -> Tree:
        """The first memory."""

    @abstractmethod
    def advance(
        self, params: Tree, state: TrackState, centers: Array, windows: Windows, frame_size: Array
    ) -> tuple[Motion, Tree]:
        """The new motion and memory, from the windows at `search_places`."""


class Redetecting(Preset):
    """A preset that searches further for a target that is lost."""

    @abstractmethod
    def redetection_places(self, motion: Motion, frame_size: Any) -> Places: ...

    @abstractmethod
    def redetect(
        self, params: Tree, state: TrackState, centers: Array, windows: Windows
    ) -> Motion: ...
