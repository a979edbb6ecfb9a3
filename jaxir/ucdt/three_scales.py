"""The paper's tracking step, which searches three scales, as pure functions of windows."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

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
    label = gaussian_label((config.cells, config.cells), label_sigma(config))
    return solve_filter(spectrum, label, tracking_ridge(config, params))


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
    shape = (config.cells, config.cells)
    responses = jnp.stack([respond(known, _spectrum(config, params, w), shape) for w in windows])
    peaks = responses.max(axis=(1, 2))
    best = jnp.argmax(peaks * jnp.array([1, tracking.scale_penalty, tracking.scale_penalty]))

    size = size * jnp.array(scales(config))[best]
    shift = peak_shift(responses[best]) * size * config.window.context / config.cells
    size = jnp.clip(size, tracking.min_scale * first_size, tracking.max_scale * first_size)
    # Wholly outside the frame, a window holds only repeated edge pixels and never comes back.
    center = jnp.clip(center + shift, -size / 2, frame_size + size / 2)
    box = jnp.concatenate([center - size / 2, size])
    estimate = Estimate(box, peaks[best], peaks[best] < tracking.lost_below)
    return Pose(center, size, first_size), known, estimate
