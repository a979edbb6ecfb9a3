"""`ucdt.three_scales` for any number of targets, with the windows cut on the host."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np

from jaxir.imaging.pixels import byte_levels
from jaxir.imaging.windows import cut_windows
from jaxir.numerics.objective import Tree
from jaxir.ucdt import three_scales
from jaxir.ucdt.config import UcdtConfig
from jaxir.ucdt.three_scales import Estimate, Pose, TrackState

_begin = jax.jit(three_scales.begin, static_argnums=0)
_advance = jax.jit(three_scales.advance, static_argnums=0)


class ScaleSearcher(NamedTuple):
    """Targets take turns: one already keeps a CPU busy."""

    config: UcdtConfig
    params: Tree

    def begin(self, frame: np.ndarray, boxes: np.ndarray) -> list[TrackState]:
        states = []
        for pose in map(three_scales.pose_of, boxes.astype(np.float32)):
            window = self._cut(frame, byte_levels(frame), pose)[0]
            state = _begin(self.config, self.params, pose, window)
            states.append(state._replace(pose=pose, last_seen=window))
        return states

    def advance(
        self, states: list[TrackState], frame: np.ndarray
    ) -> tuple[list[TrackState], Estimate]:
        levels, frame_size = byte_levels(frame), np.array(frame.shape[1::-1], np.float32)
        advanced, estimates = [], []
        for state in states:
            windows = self._cut(frame, levels, state.pose, three_scales.scales(self.config))
            pose, known, found = _advance(self.config, self.params, state, windows, frame_size)
            pose, found = jax.device_get((pose, found))
            advanced.append(TrackState(pose, known, self._cut(frame, levels, pose)[0]))
            estimates.append(found)
        return advanced, jax.tree.map(lambda *rows: np.stack(rows), *estimates)

    def _cut(
        self,
        frame: np.ndarray,
        levels: tuple[float, float],
        pose: Pose,
        scales: Sequence[float] = (1,),
    ) -> np.ndarray:
        window = self.config.window
        extents = np.outer(scales, pose.size) * window.context
        return cut_windows(frame, np.asarray(pose.center, float), extents, window.size, levels)
