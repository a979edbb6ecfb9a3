"""Tracking from one window a frame."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxir.numerics.objective import Tree
from jaxir.ucdt.dcf import Filter, fine_peak_shift, gaussian_label, respond
from jaxir.ucdt.model import extract, tracking_ridge
from jaxir.ucdt.motion import Motion
from jaxir.ucdt.preset import Places, Redetecting, TrackState, Window, Windows
from jaxir.ucdt.pursuit.config import PursuitConfig
from jaxir.ucdt.pursuit.masked_filter import (
    Energy,
    Planes,
    centered_planes,
    energy_of,
    search_spectrum,
    solve_masked,
    target_mask,
)
from jaxir.ucdt.pursuit.scale import log_scale_change, shifted

_LEAST_SPAN = 4
_FIRST_PEAK, _PEAK_RATE = 0.8, 0.05
_VELOCITY_RATE, _COASTING = 0.45, 0.9
_REDETECTION_WINDOWS, _WIDENING = 8, 0.12
# Multiples of these fill a square evenly, however many are taken.
_SCATTER = np.array([0.7548777, 0.5698403], np.float32)


class Memory(NamedTuple):
    """Running averages of what the target looks like."""

    template: Planes
    first: Planes
    context: Energy
    usual_peak: Float[Array, ""]
    frames: Float[Array, ""]
    bias: Float[Array, "2"]
    """The shift that the first filter finds in its own window. Left in, it adds up to drift."""


class Pursuit(Redetecting):
    config: PursuitConfig
    grey = True

    def extent(self, motion: Motion) -> Any:
        """It follows the box, so the target keeps its size in cells."""
        xp, first = motion.values.__array_namespace__(), motion.first_size
        side = xp.minimum(xp.sqrt(first[..., :1] * first[..., 1:]), 4 * first)
        extent = first + (self.config.window.context - 1) * side
        return xp.maximum(extent, self.config.pursuit.least_window) * motion.size / first

    def search_places(self, motion: Motion) -> Places:
        center = motion.center + self.config.pursuit.lead * motion.velocity
        return center[..., None, :], self.extent(motion)[..., None, :]

    def begin(self, params: Tree, motion: Motion, window: Window) -> Memory:
        planes, one = self._planes(params, window), jnp.ones(())
        search = search_spectrum(planes)
        memory = Memory(planes, planes, energy_of(search), _FIRST_PEAK * one, one, jnp.zeros(2))
        response = respond(self._fit(params, motion, memory), search, planes.shape[1:])
        return memory._replace(bias=fine_peak_shift(response, gaussian_label(response.shape, 1))[0])

    def advance(
        self, params: Tree, state: TrackState, centers: Array, windows: Windows, frame_size: Array
    ) -> tuple[Motion, Memory]:
        """A target that is not found is not learned from."""
        (motion, memory, _), config = state, self.config
        tuning, tracking, shape = config.pursuit, config.tracking, (config.cells, config.cells)
        planes = self._planes(params, windows[0])
        search = search_spectrum(planes)
        nearness = gaussian_label(shape, tuning.prior_width * config.cells)
        response = respond(self._fit(params, motion, memory), search, shape)
        shift, peak = fine_peak_shift(response, 1 + tuning.prior * (nearness - 1))
        shift -= memory.bias
        score = (peak / memory.usual_peak).clip(0, 1)
        found = score >= jnp.where(motion.lost, tuning.found_above, tracking.lost_below)

        seen, mask = shifted(planes, shift), target_mask(config.cells, self._span(motion))
        change = log_scale_change(seen, self._anchored(memory), mask)
        # A target of a few pixels swells and shrinks with the optics' blur more than with its size.
        trust = 1 / (1 + (tuning.blurred_below**2 / motion.size.prod()) ** 2)
        center, size = motion.bounded(
            centers[0] + shift * self.extent(motion) / config.cells,
            motion.size * jnp.exp(tuning.scale_rate * trust * change),
            tracking,
            frame_size,
        )
        step = jnp.where(motion.lost, motion.velocity, center - motion.center)
        velocity = motion.velocity + _VELOCITY_RATE * (step - motion.velocity)
        followed = Motion.of(center, size, motion.first_size, velocity, 0 * score, score)
        drifted, slowed = (
            (motion.center + motion.velocity).clip(0, frame_size),
            _COASTING * motion.velocity,
        )
        coasting = Motion.of(
            drifted, motion.size, motion.first_size, slowed, motion.missed + 1, score
        )

        rate = found * jnp.maximum(tracking.update_rate, 0.5 / (memory.frames + 1))
        return Motion(jnp.where(found, followed.values, coasting.values)), memory._replace(
            template=memory.template + rate * (seen - memory.template),
            context=memory.context + rate * (energy_of(search) - memory.context),
            usual_peak=memory.usual_peak + found * _PEAK_RATE * (peak - memory.usual_peak),
            frames=memory.frames + found,
        )

    def redetection_places(self, motion: Motion, frame_size: Any) -> Places:
        """New ones each frame: half stay near, and half spread over the whole frame."""
        xp, extent, count = (
            motion.values.__array_namespace__(),
            self.extent(motion),
            _REDETECTION_WINDOWS,
        )
        widest = np.where(np.arange(count) % 2, np.inf, 1.5).astype(np.float32)[:, None]
        reach = extent * xp.minimum(0.6 + _WIDENING * motion.missed, widest)
        low, high = (
            xp.maximum(motion.center - reach, 0),
            xp.minimum(motion.center + reach, frame_size),
        )
        numbers = count * (motion.missed % 1024) + np.arange(count, dtype=np.float32)
        return low + (high - low) * (numbers[:, None] * _SCATTER % 1), xp.broadcast_to(
            extent, low.shape
        )

    def redetect(self, params: Tree, state: TrackState, centers: Array, windows: Windows) -> Motion:
        """Takes a lost target up again at the best match, which must be better if it is far."""
        (motion, memory, _), tuning, cells = state, self.config.pursuit, self.config.cells
        fitted, extent = self._fit(params, motion, memory), self.extent(motion)

        def look(window: Window) -> tuple[Array, Array]:
            search = search_spectrum(self._planes(params, window))
            return fine_peak_shift(respond(fitted, search, (cells, cells)), 1.0)

        shifts, peaks = jax.vmap(look)(windows)
        centers, scores = centers + shifts * extent / cells, peaks / memory.usual_peak
        away = jnp.tanh(jnp.linalg.norm((centers - motion.center) / extent, axis=-1))
        margins = scores - tuning.found_above - tuning.far_doubt * away
        best = margins.argmax()
        score = scores[best].clip(0, 1)
        regained = Motion.of(
            centers[best], motion.size, motion.first_size, 0 * extent, 0 * score, score
        )
        return Motion(jnp.where(margins[best] >= 0, regained.values, motion.values))

    def _planes(self, params: Tree, window: Window) -> Planes:
        return centered_planes(extract(self.config, params, window[None])[0])

    def _span(self, motion: Motion) -> Float[Array, "2"]:
        """The cells that count as the target."""
        cells = self.config.cells * motion.size / self.extent(motion)
        return jnp.maximum(self.config.pursuit.focus * cells, _LEAST_SPAN)

    def _anchored(self, memory: Memory) -> Planes:
        return memory.template + self.config.pursuit.anchor * (memory.first - memory.template)

    def _fit(self, params: Tree, motion: Motion, memory: Memory) -> Filter:
        template, ridge = self._anchored(memory), tracking_ridge(self.config, params)
        return solve_masked(self.config, template, self._span(motion), memory.context, ridge)
