"""The paper's tracking step, which searches three scales."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxir.numerics.objective import Tree
from jaxir.ucdt.config import UcdtConfig
from jaxir.ucdt.dcf import (
    Filter,
    Spectrum,
    gaussian_label,
    peak_shift,
    respond,
    solve_filter,
    to_spectrum,
)
from jaxir.ucdt.model import extract, label_sigma, tracking_ridge, windowed_planes
from jaxir.ucdt.motion import Motion
from jaxir.ucdt.preset import Places, Preset, TrackState, Window, Windows


class ThreeScales(Preset):
    """A frame's window is learned on the next one, side by side with the search."""

    config: UcdtConfig
    learns_late = True

    def extent(self, motion: Motion) -> Any:
        return motion.size * self.config.window.context

    def search_places(self, motion: Motion) -> Places:
        extents = self.extent(motion)[..., None, :] * self._scales[:, None]
        return motion.center[..., None, :] + 0 * extents, extents

    def begin(self, params: Tree, motion: Motion, window: Window) -> Filter:
        """The filter for a target in the middle of the window."""
        config = self.config
        label = gaussian_label((config.cells, config.cells), label_sigma(config))
        return solve_filter(self._spectrum(params, window), label, tracking_ridge(config, params))

    def advance(
        self, params: Tree, state: TrackState, centers: Array, windows: Windows, frame_size: Array
    ) -> tuple[Motion, Filter]:
        config, tracking, motion = self.config, self.config.tracking, state.motion
        seen = self.begin(params, motion, state.last_window)
        known = jax.tree.map(lambda a, b: a + tracking.update_rate * (b - a), state.memory, seen)
        # Separate windows run side by side, where a CPU would convolve a batch on one core.
        shape = (config.cells, config.cells)
        responses = jnp.stack([respond(known, self._spectrum(params, w), shape) for w in windows])
        peaks = responses.max(axis=(1, 2))
        best = jnp.argmax(peaks * jnp.array([1, tracking.scale_penalty, tracking.scale_penalty]))

        size = motion.size * jnp.asarray(self._scales)[best]
        shift = peak_shift(responses[best]) * size * config.window.context / config.cells
        center, size = motion.bounded(motion.center + shift, size, tracking, frame_size)
        lost = jnp.float32(peaks[best] < tracking.lost_below)
        return Motion.of(center, size, motion.first_size, 0 * size, lost, peaks[best]), known

    @property
    def _scales(self) -> np.ndarray:
        """No change comes first, so that it wins a tie."""
        step = self.config.tracking.scale_step
        return np.array([1, 1 / step, step], np.float32)

    def _spectrum(self, params: Tree, window: Window) -> Spectrum:
        return to_spectrum(windowed_planes(extract(self.config, params, window[None]))[0])
