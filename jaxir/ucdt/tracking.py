"""Tracking on whole frames, as pure functions that work under `jit`, `scan` and `vmap`."""

from functools import partial

import jax
import jax.numpy as jnp
from jax.custom_batching import sequential_vmap
from jaxtyping import Array, Float, Num

from jaxir.imaging.filters import luma
from jaxir.imaging.windows import cut_window, size_of
from jaxir.numerics.objective import Tree
from jaxir.ucdt.config import UcdtConfig
from jaxir.ucdt.motion import Estimate, Motion
from jaxir.ucdt.preset import Preset, Redetecting, TrackState, Window
from jaxir.ucdt.pursuit.config import PursuitConfig
from jaxir.ucdt.pursuit.step import Pursuit
from jaxir.ucdt.three_scales import ThreeScales

Frame = Num[Array, "height width *rgb"]
"""Grey or RGB, with levels from 0 to 255."""


def preset_of(config: UcdtConfig) -> Preset:
    return Pursuit(config) if isinstance(config, PursuitConfig) else ThreeScales(config)


def init(config: UcdtConfig, params: Tree, frame: Frame, box: Float[Array, "4"]) -> TrackState:
    preset, motion = preset_of(config), Motion.starting(jnp.asarray(box, jnp.float32))
    window = _cut(preset, jnp.asarray(frame, jnp.float32), motion.center, preset.extent(motion))
    return TrackState(
        motion, preset.begin(params, motion, window), window if preset.learns_late else None
    )


def update(
    config: UcdtConfig, params: Tree, state: TrackState, frame: Frame
) -> tuple[TrackState, Estimate]:
    preset, frame = preset_of(config), jnp.asarray(frame, jnp.float32)
    centers, extents = preset.search_places(state.motion)
    windows = jax.vmap(partial(_cut, preset, frame))(centers, extents)
    state = TrackState(*preset.advance(params, state, centers, windows, size_of(frame)))
    if isinstance(preset, Redetecting):
        # A plain `vmap` would turn the `cond` into a select, and search for every target.
        motion = sequential_vmap(partial(_redetect_if_lost, preset))(params, state, frame)
        state = state._replace(motion=motion)
    if preset.learns_late:
        window = _cut(preset, frame, state.motion.center, preset.extent(state.motion))
        state = state._replace(last_window=window)
    return state, state.motion.estimate


def _redetect_if_lost(preset: Redetecting, params: Tree, state: TrackState, frame: Frame) -> Motion:
    def search() -> Motion:
        centers, extents = preset.redetection_places(state.motion, size_of(frame))
        windows = jax.vmap(partial(_cut, preset, frame))(centers, extents)
        return preset.redetect(params, state, centers, windows)

    return jax.lax.cond(state.motion.lost, search, lambda: state.motion)


def _cut(preset: Preset, frame: Frame, center: Array, extent: Array) -> Window:
    size, samples = preset.config.window.size, preset.config.window.samples
    window = jnp.atleast_3d(cut_window(frame, center, extent, size, samples))
    return luma(window)[..., None] if preset.grey and window.shape[-1] == 3 else window
