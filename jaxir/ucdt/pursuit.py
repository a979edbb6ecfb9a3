"""Tracking from one window a frame, as pure functions of one target's state."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxir.numerics.objective import Tree
from jaxir.ucdt.config import UcdtConfig
from jaxir.ucdt.course import Course, extent_of
from jaxir.ucdt.dcf import Filter, fine_peak_shift, gaussian_label, respond
from jaxir.ucdt.focused import (
    Energy,
    Planes,
    centered_planes,
    energy_of,
    focus,
    search_spectrum,
    solve_focused,
)
from jaxir.ucdt.growth import log_growth, shifted
from jaxir.ucdt.model import extract, tracking_ridge

Window = Float[Array, "size size channels"]
_LEAST_SPAN = 4
_FIRST_PEAK, _PEAK_RATE = 0.8, 0.05
_VELOCITY_RATE, _COASTING = 0.45, 0.9


class Memory(NamedTuple):
    """Running averages of what the target looks like."""

    template: Planes
    first: Planes
    context: Energy
    usual_peak: Float[Array, ""]
    frames: Float[Array, ""]
    lean: Float[Array, "2"]
    """The shift that the first filter finds in its own window. Left in, it adds up to drift."""


class Pursuit(NamedTuple):
    course: Course
    memory: Memory


def _planes(config: UcdtConfig, params: Tree, window: Window) -> Planes:
    return centered_planes(extract(config, params, window[None])[0])


def _span(config: UcdtConfig, course: Course) -> Float[Array, "2"]:
    """The cells that count as the target."""
    cells = config.cells * course.size / extent_of(config, course)
    return jnp.maximum(config.pursuing.focus * cells, _LEAST_SPAN)


def _likeness(config: UcdtConfig, memory: Memory) -> Planes:
    return memory.template + config.pursuing.anchor * (memory.first - memory.template)


def _fit(config: UcdtConfig, params: Tree, state: Pursuit) -> Filter:
    span, ridge = _span(config, state.course), tracking_ridge(config, params)
    return solve_focused(config, _likeness(config, state.memory), span, state.memory.context, ridge)


def begin(config: UcdtConfig, params: Tree, course: Course, window: Window) -> Pursuit:
    planes, one = _planes(config, params, window), jnp.ones(())
    search = search_spectrum(planes)
    memory = Memory(planes, planes, energy_of(search), _FIRST_PEAK * one, one, jnp.zeros(2))
    response = respond(_fit(config, params, Pursuit(course, memory)), search, planes.shape[1:])
    lean, _ = fine_peak_shift(response, gaussian_label(response.shape, 1))
    return Pursuit(course, memory._replace(lean=lean))


def advance(
    config: UcdtConfig,
    params: Tree,
    state: Pursuit,
    place: Float[Array, "2"],
    window: Window,
    frame_size: Float[Array, "2"],
) -> Pursuit:
    """From the window at `place`. A target that is not found is not learned from."""
    (course, memory), tuning, tracking = state, config.pursuing, config.tracking
    shape, planes = (config.cells, config.cells), _planes(config, params, window)
    search = search_spectrum(planes)
    nearness = gaussian_label(shape, tuning.prior_width * config.cells)
    response = respond(_fit(config, params, state), search, shape)
    shift, peak = fine_peak_shift(response, 1 + tuning.prior * (nearness - 1))
    shift -= memory.lean
    score = (peak / memory.usual_peak).clip(0, 1)
    found = score >= jnp.where(course.missed > 0, tuning.found_above, tracking.lost_below)

    seen = shifted(planes, shift)
    growth = log_growth(seen, _likeness(config, memory), focus(config.cells, _span(config, course)))
    # A target of a few pixels swells and shrinks with the optics' blur, more than with its size.
    trust = 1 / (1 + (tuning.blurred_below**2 / course.size.prod()) ** 2)
    size = course.size * jnp.exp(tuning.scale_rate * trust * growth)
    size = size.clip(tracking.min_scale * course.first_size, tracking.max_scale * course.first_size)
    center = place + shift * extent_of(config, course) / config.cells
    # Wholly outside the frame, a window holds only repeated edge pixels and never comes back.
    center = center.clip(-size / 2, frame_size + size / 2)
    step = jnp.where(course.missed > 0, course.velocity, center - course.center)
    velocity = course.velocity + _VELOCITY_RATE * (step - course.velocity)
    followed = Course.of(center, size, course.first_size, velocity, 0 * score, score)
    drifted = (course.center + course.velocity).clip(0, frame_size)
    coasting = Course.of(
        drifted,
        course.size,
        course.first_size,
        _COASTING * course.velocity,
        course.missed + 1,
        score,
    )

    rate = found * jnp.maximum(tracking.update_rate, 0.5 / (memory.frames + 1))
    learned = Memory(
        memory.template + rate * (seen - memory.template),
        memory.first,
        memory.context + rate * (energy_of(search) - memory.context),
        memory.usual_peak + found * _PEAK_RATE * (peak - memory.usual_peak),
        memory.frames + found,
        memory.lean,
    )
    return Pursuit(Course(jnp.where(found, followed.values, coasting.values)), learned)


def recover(
    config: UcdtConfig,
    params: Tree,
    state: Pursuit,
    places: Float[Array, "scouts 2"],
    windows: Float[Array, "scouts size size channels"],
) -> Course:
    """Takes a lost target up again at the best match, which must be better if it is far."""
    course, tuning, fitted = state.course, config.pursuing, _fit(config, params, state)

    def look(window: Window) -> tuple[Array, Array]:
        search = search_spectrum(_planes(config, params, window))
        return fine_peak_shift(respond(fitted, search, (config.cells, config.cells)), 1.0)

    shifts, peaks = jax.vmap(look)(windows)
    extent = extent_of(config, course)
    centers, scores = places + shifts * extent / config.cells, peaks / state.memory.usual_peak
    away = jnp.tanh(jnp.linalg.norm((centers - course.center) / extent, axis=-1))
    margins = scores - tuning.found_above - tuning.far_doubt * away
    best = margins.argmax()
    score = scores[best].clip(0, 1)
    regained = Course.of(
        centers[best], course.size, course.first_size, 0 * course.velocity, 0 * score, score
    )
    return Course(jnp.where(margins[best] >= 0, regained.values, course.values))
