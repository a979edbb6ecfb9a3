"""Tracking as pure functions over an explicit state.

`init` and `update` take whole frames, and work under `jit`, `scan` and `vmap`. They only cut
windows for `begin` and `advance`, which `Tracker` calls on windows that it cuts itself.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.scipy.ndimage import map_coordinates
from jaxtyping import Array, Bool, Float, Num

from jaxir.imaging.windows import window_grid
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
from jaxir.ucdt.model import extract, label_sigma, ridge, windowed_planes

Frame = Num[Array, "height width *rgb"]
"""Grey or RGB, with levels from 0 to 255."""


class Pose(NamedTuple):
    center: Float[Array, "2"]
    size: Float[Array, "2"]
    first_size: Float[Array, "2"]


class TrackState(NamedTuple):
    pose: Pose
    filter: Filter
    last_seen: Float[Array, "size size channels"]
    """The window at `pose`. It is learned on the next frame, side by side with the search."""


class Estimate(NamedTuple):
    box: Float[Array, "4"]
    score: Float[Array, ""]
    """The response's peak: near 1 for an unchanged target."""
    lost: Bool[Array, ""]


def pose_of(box: Float[Array, "4"]) -> Pose:
    return Pose(box[:2] + box[2:] / 2, box[2:], box[2:])


def scales(config: UcdtConfig) -> tuple[float, ...]:
    """No change comes first, so that it wins a tie."""
    return 1.0, 1 / config.tracking.scale_step, config.tracking.scale_step


def _spectrum(config: UcdtConfig, params: Tree, window: Array) -> Spectrum:
    return to_spectrum(windowed_planes(extract(config, params, window[None]))[0])


def _fit(config: UcdtConfig, params: Tree, window: Float[Array, "size size channels"]) -> Filter:
    """The filter for a target in the middle of the window."""
    spectrum = _spectrum(config, params, window)
    label = gaussian_label(window.shape[:2], label_sigma(config.window))
    return solve_filter(spectrum, label, config.tracking.ridge or ridge(params, config.domains[-1]))


def begin(
    config: UcdtConfig, params: Tree, pose: Pose, window: Float[Array, "size size channels"]
) -> TrackState:
    return TrackState(pose, _fit(config, params, window), window)


def advance(
    config: UcdtConfig,
    params: Tree,
    state: TrackState,
    windows: Float[Array, "scales size size channels"],
    frame_size: Float[Array, "2"],
) -> tuple[Pose, Filter, Estimate]:
    """Learns the last frame's window, then finds the target in this frame's."""
    tracking, (center, size, first_size) = config.tracking, state.pose
    seen = _fit(config, params, state.last_seen)
    known = jax.tree.map(lambda a, b: a + tracking.update_rate * (b - a), state.filter, seen)
    # Not vmapped: a CPU convolves on one core, but runs separate windows side by side.
    responses = jnp.stack(
        [respond(known, _spectrum(config, params, window), window.shape[:2]) for window in windows]
    )
    peaks = responses.max(axis=(1, 2))
    best = jnp.argmax(peaks * jnp.array([1, tracking.scale_penalty, tracking.scale_penalty]))

    size = size * jnp.array(scales(config))[best]
    shift = peak_shift(responses[best]) * size * config.window.context / config.window.size
    size = jnp.clip(size, tracking.min_scale * first_size, tracking.max_scale * first_size)
    # Wholly outside the frame, a window holds only repeated edge pixels and never comes back.
    center = jnp.clip(center + shift, -size / 2, frame_size + size / 2)
    box = jnp.concatenate([center - size / 2, size])
    estimate = Estimate(box, peaks[best], peaks[best] < tracking.lost_below)
    return Pose(center, size, first_size), known, estimate


def _cut(config: UcdtConfig, frame: Frame, pose: Pose, scale: float = 1.0) -> Array:
    extent, size = pose.size * scale * config.window.context, config.window.size
    origin, step = window_grid(pose.center, extent, size)
    x, y = origin[:, None] + step[:, None] * jnp.arange(size)
    sample = partial(map_coordinates, coordinates=[y[:, None], x], order=1, mode="nearest")
    return jax.vmap(sample, -1, -1)(jnp.atleast_3d(frame).astype(jnp.float32))


def init(config: UcdtConfig, params: Tree, frame: Frame, box: Float[Array, "4"]) -> TrackState:
    pose = pose_of(jnp.asarray(box, jnp.float32))
    return begin(config, params, pose, _cut(config, frame, pose))


def update(
    config: UcdtConfig, params: Tree, state: TrackState, frame: Frame
) -> tuple[TrackState, Estimate]:
    windows = jnp.stack([_cut(config, frame, state.pose, scale) for scale in scales(config)])
    frame_size = jnp.array([frame.shape[1], frame.shape[0]], jnp.float32)
    pose, known, estimate = advance(config, params, state, windows, frame_size)
    return TrackState(pose, known, _cut(config, frame, pose)), estimate
