"""`ucdt.pursuit` for any number of targets, with the windows cut on the host."""

from collections.abc import Callable
from functools import cache, partial
from operator import itemgetter
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxir.imaging.windows import cut_grey_windows
from jaxir.numerics.objective import Tree
from jaxir.ucdt import pursuit
from jaxir.ucdt.config import UcdtConfig
from jaxir.ucdt.course import Course, expected_place, extent_of, scouting_places
from jaxir.ucdt.pursuit import Pursuit
from jaxir.ucdt.three_scales import Estimate


@cache
def _programs(config: UcdtConfig) -> tuple[Callable[..., Any], ...]:
    """A config is bound once: as a static argument it would be hashed on every frame."""

    def recover(params: Tree, states: Pursuit, row: int, *found: jax.Array) -> Course:
        return pursuit.recover(config, params, jax.tree.map(lambda x: x[row], states), *found)

    each: Any = jax.vmap(partial(pursuit.advance, config), (None, 0, 0, 0, None))

    def advance(
        params: Tree, states: Pursuit, places: jax.Array, windows: jax.Array, frame_size: jax.Array
    ) -> Pursuit:
        targets, half = (states, places, windows), len(places) // 2
        if half < 2 or jax.default_backend() != "cpu":
            return each(params, *targets, frame_size)
        # A CPU runs each of these small operations on one core, but two chains side by side.
        halves = (jax.tree.map(itemgetter(rows), targets) for rows in np.s_[:half, half:])
        done = [each(params, *part, frame_size) for part in halves]
        return jax.tree.map(lambda *parts: jnp.concatenate(parts), *done)

    return (
        jax.jit(jax.vmap(partial(pursuit.begin, config), (None, 0, 0))),
        jax.jit(advance),
        jax.jit(recover),
    )


class Pursuer:
    """A state has one row for each target. Its course stays on the host."""

    def __init__(self, config: UcdtConfig, params: Tree) -> None:
        self.config, self.params = config, params
        self._begin, self._advance, self._recover = _programs(config)

    def begin(self, frame: np.ndarray, boxes: np.ndarray) -> Pursuit:
        course = Course.starting(boxes.astype(np.float32))
        windows = self._cut(frame, course.center, extent_of(self.config, course))
        return self._begin(self.params, course, windows)._replace(course=course)

    def look(self, state: Pursuit, frame: np.ndarray, places: np.ndarray) -> Pursuit:
        """One window for each target, at `places`."""
        places, frame_size = places.astype(np.float32), np.array(frame.shape[1::-1], np.float32)
        windows = self._cut(frame, places, extent_of(self.config, state.course))
        course, memory = self._advance(self.params, state, places, windows, frame_size)
        return Pursuit(Course(np.array(course.values)), memory)

    def advance(self, state: Pursuit, frame: np.ndarray) -> tuple[Pursuit, Estimate]:
        """The same where each is expected, and then a wider search for any that is lost."""
        config, state = (
            self.config,
            self.look(state, frame, expected_place(self.config, state.course)),
        )
        course = state.course
        for row in course.missed.nonzero()[0]:
            lost = Course(course.values[row])
            places = scouting_places(config, lost, np.array(frame.shape[1::-1], np.float32))
            windows = self._cut(
                frame, places, np.broadcast_to(extent_of(config, lost), places.shape)
            )
            course.values[row] = self._recover(self.params, state, row, places, windows).values
        return state, Estimate(course.box, course.score, course.missed > 0)

    def _cut(self, frame: np.ndarray, centers: np.ndarray, extents: np.ndarray) -> np.ndarray:
        window = self.config.window
        return cut_grey_windows(frame, centers, extents, window.size, window.samples)
