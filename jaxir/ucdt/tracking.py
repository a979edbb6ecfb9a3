"""Tracking on whole frames, as pure functions that work under `jit`, `scan` and `vmap`.

They only cut windows for `pursuit` or `three_scales`, which `Tracker` calls on its own cuts.
"""

from functools import partial

import jax
import jax.numpy as jnp
from einops import reduce
from jax.scipy.ndimage import map_coordinates
from jaxtyping import Array, Float, Num

from jaxir.imaging.pixels import LUMA
from jaxir.imaging.windows import window_grid
from jaxir.numerics.objective import Tree
from jaxir.ucdt import pursuit, three_scales
from jaxir.ucdt.config import UcdtConfig
from jaxir.ucdt.course import Course, expected_place, extent_of, scouting_places
from jaxir.ucdt.pursuit import Pursuit
from jaxir.ucdt.three_scales import Estimate, Pose, TrackState

Frame = Num[Array, "height width *rgb"]
"""Grey or RGB, with levels from 0 to 255."""


def _cut(config: UcdtConfig, frame: Frame, center: Array, extent: Array) -> Array:
    fine = config.window.samples
    origin, step = window_grid(center, extent, fine * config.window.size)
    x, y = origin[:, None] + step[:, None] * jnp.arange(fine * config.window.size)
    sample = partial(map_coordinates, coordinates=[y[:, None], x], order=1, mode="nearest")
    window = jax.vmap(sample, -1, -1)(jnp.atleast_3d(frame)).astype(jnp.float32)
    if config.pursuit and window.shape[-1] == 3:
        window = (window * LUMA).sum(axis=-1, keepdims=True)
    return reduce(window, "(h y) (w x) c -> h w c", "mean", y=fine, x=fine)


def _cut_pose(config: UcdtConfig, frame: Frame, pose: Pose, scale: float = 1.0) -> Array:
    return _cut(config, frame, pose.center, pose.size * scale * config.window.context)


def init(
    config: UcdtConfig, params: Tree, frame: Frame, box: Float[Array, "4"]
) -> Pursuit | TrackState:
    frame, box = jnp.asarray(frame, jnp.float32), jnp.asarray(box, jnp.float32)
    if config.pursuit:
        course = Course.starting(box)
        window = _cut(config, frame, course.center, extent_of(config, course))
        return pursuit.begin(config, params, course, window)
    pose = three_scales.pose_of(box)
    return three_scales.begin(config, params, pose, _cut_pose(config, frame, pose))


def update(
    config: UcdtConfig, params: Tree, state: Pursuit | TrackState, frame: Frame
) -> tuple[Pursuit | TrackState, Estimate]:
    frame = jnp.asarray(frame, jnp.float32)
    frame_size = jnp.array([frame.shape[1], frame.shape[0]], jnp.float32)
    if isinstance(state, Pursuit):
        course, memory = _pursue(config, params, state, frame, frame_size)
        return Pursuit(course, memory), Estimate(course.box, course.score, course.missed > 0)
    scales = three_scales.scales(config)
    windows = jnp.stack([_cut_pose(config, frame, state.pose, scale) for scale in scales])
    pose, known, estimate = three_scales.advance(config, params, state, windows, frame_size)
    return TrackState(pose, known, _cut_pose(config, frame, pose)), estimate


def _pursue(
    config: UcdtConfig, params: Tree, state: Pursuit, frame: Frame, frame_size: Array
) -> Pursuit:
    cut = partial(_cut, config, frame, extent=extent_of(config, state.course))
    place = expected_place(config, state.course)
    state = pursuit.advance(config, params, state, place, cut(place), frame_size)

    def search() -> Course:
        places = scouting_places(config, state.course, frame_size)
        return pursuit.recover(config, params, state, places, jax.vmap(cut)(places))

    return state._replace(
        course=jax.lax.cond(state.course.missed > 0, search, lambda: state.course)
    )
