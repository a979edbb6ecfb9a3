"""Either preset for any number of targets, with the windows cut on the host.

Only they go to the device, so a frame's size costs nothing and compiles nothing.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import jax
import numpy as np

from jaxir.imaging.pixels import byte_levels
from jaxir.imaging.windows import cut_windows, size_of
from jaxir.numerics.cpu import over_targets
from jaxir.numerics.objective import Tree
from jaxir.ucdt.motion import Motion
from jaxir.ucdt.preset import Preset, Redetecting, TrackState

Cut = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Centres and extents to windows."""


def cutter(preset: Preset, frame: np.ndarray) -> Cut:
    window, levels = preset.config.window, None if preset.grey else byte_levels(frame)
    return partial(cut_windows, frame, size=window.size, samples=window.samples, levels=levels)


class HostTracker:
    """A state has one row for each target. Its motion stays on the host."""

    def __init__(self, preset: Preset, params: Tree) -> None:
        self.preset, self.params = preset, params
        self._begin, self._advance, self._redetect = _programs(preset)

    def begin(self, frame: np.ndarray, boxes: np.ndarray) -> TrackState:
        motion = Motion.starting(boxes.astype(np.float32))
        windows = cutter(self.preset, frame)(motion.center, self.preset.extent(motion))
        memory = self._begin(self.params, motion, windows)
        return TrackState(motion, memory, windows if self.preset.learns_late else None)

    def advance(self, state: TrackState, frame: np.ndarray) -> TrackState:
        preset, cut, frame_size = self.preset, cutter(self.preset, frame), size_of(frame)
        centers, extents = preset.search_places(state.motion)
        motion, memory = self._advance(
            self.params, state, centers, cut(centers, extents), frame_size
        )
        state = TrackState(motion := Motion(np.array(motion.values)), memory)
        if isinstance(preset, Redetecting):
            for row in motion.lost.nonzero()[0]:
                centers, extents = preset.redetection_places(Motion(motion.values[row]), frame_size)
                found = self._redetect(self.params, state, row, centers, cut(centers, extents))
                motion.values[row] = found.values
        if preset.learns_late:
            return state._replace(last_window=cut(motion.center, preset.extent(motion)))
        return state


@cache
def _programs(preset: Any) -> list[Callable[..., Any]]:
    """A preset is bound once: as a static argument it would be hashed on every frame."""

    def begin(params: Tree, motion: Motion, windows: jax.Array) -> Tree:
        return jax.vmap(partial(preset.begin, params))(motion, windows)

    def advance(
        params: Tree, state: TrackState, centers: Any, windows: Any, frame_size: Any
    ) -> Tree:
        one = partial(preset.advance, params, frame_size=frame_size)
        return over_targets(one, state, centers, windows)

    def redetect(params: Tree, state: TrackState, row: int, *found: jax.Array) -> Motion:
        return preset.redetect(params, jax.tree.map(lambda x: x[row], state), *found)

    return [jax.jit(begin), jax.jit(advance), jax.jit(redetect)]
