"""The tracks' templates, in a padded array on the device, so that one call serves them all."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxir.imaging.windows import size_of
from jaxir.inference.host_tracker import cutter
from jaxir.numerics.cpu import runs_on_cpu
from jaxir.numerics.objective import Tree
from jaxir.ucdt.motion import Motion
from jaxir.ucdt.preset import TrackState
from jaxir.ucdt.pursuit.step import Pursuit

_FEWEST_SLOTS = 16
# Jitted by itself, so that finding its shapes and compiling it trace it only once.
_begin_one = jax.jit(Pursuit.begin, static_argnums=0)


class Slots:
    """Each method takes a row for each of the `chosen` slots, and uses up `memory`."""

    def __init__(self, preset: Pursuit, params: Tree) -> None:
        self.preset, self.params = preset, params
        self._begin, self._follow = _programs(preset)

    def begin(self, memory: Tree, chosen: Sequence[int], frame: np.ndarray, motion: Motion) -> Tree:
        """`memory` is None at first, and doubles when the slots run out."""
        windows = cutter(self.preset, frame)(motion.center, self.preset.extent(motion))
        if memory is None:
            memory = _no_slots(self.preset, self.params, Motion(motion.values[0]), windows[0])
        needed = max(_FEWEST_SLOTS, len(memory.frames), 2 ** max(chosen).bit_length())
        if needed > len(memory.frames):
            grown = jax.tree.map(lambda x: _padded(np.asarray(x), needed), memory)
            memory = jax.device_put(grown)
        rows = jax.tree.map(partial(_padded, length=needed), (np.array(chosen), motion, windows))
        return self._begin(self.params, memory, len(chosen), rows)

    def follow(
        self,
        memory: Tree,
        chosen: Sequence[int],
        frame: np.ndarray,
        motion: Motion,
        gates: np.ndarray,
    ) -> tuple[Tree, Motion]:
        """A template learns only from a target that is found within its gate."""
        centers, extents = self.preset.search_places(motion)
        windows = cutter(self.preset, frame)(centers, extents)
        columns = (np.array(chosen), motion, windows, gates)
        rows = jax.tree.map(partial(_padded, length=len(memory.frames)), columns)
        memory, found = self._follow(self.params, memory, len(chosen), rows, size_of(frame))
        return memory, Motion(np.asarray(found)[: len(chosen)])


@jax.jit
def copied(memory: Tree) -> Tree:
    return jax.tree.map(jnp.copy, memory)


def _no_slots(preset: Pursuit, params: Tree, motion: Motion, window: np.ndarray) -> Tree:
    shapes = _begin_one.eval_shape(preset, params, motion, window)
    return jax.tree.map(lambda x: np.zeros((0, *x.shape), x.dtype), shapes)


def _padded(rows: np.ndarray, length: int) -> np.ndarray:
    padded = np.zeros((length, *rows.shape[1:]), rows.dtype)
    padded[: len(rows)] = rows
    return padded


def _with_rows(tree: Tree, rows: Any, values: Tree) -> Tree:
    return jax.tree.map(lambda x, new: x.at[rows].set(new, mode="drop"), tree, values)


def _over_slots(change: Callable[..., Any], memory: Tree, count: Any, rows: Tree) -> Any:
    """`change(memory, *row)` gives a slot's new memory and its motion. Padding changes nothing."""
    slots, *columns = rows
    if not runs_on_cpu():
        changed, motions = jax.vmap(change)(jax.tree.map(lambda x: x[slots], memory), *columns)
        slots = jnp.where(jnp.arange(len(slots)) < count, slots, len(slots))
        return _with_rows(memory, slots, changed), motions

    def one(row: Any, done: Any) -> Any:
        (memory, motions), slot = done, slots[row]
        given = jax.tree.map(lambda x: x[row], columns)
        changed, motion = change(jax.tree.map(lambda x: x[slot], memory), *given)
        return _with_rows(memory, slot, changed), motions.at[row].set(motion)

    # Here padding would cost as much as a target.
    return jax.lax.fori_loop(0, count, one, (memory, columns[0].values))


@cache
def _programs(preset: Pursuit) -> list[Callable[..., Any]]:
    def begin(params: Tree, memory: Tree, count: Any, rows: Tree) -> Any:
        def change(_: Tree, motion: Motion, window: Any) -> Any:
            return _begin_one(preset, params, motion, window), motion.values

        return _over_slots(change, memory, count, rows)[0]

    def follow(params: Tree, memory: Tree, count: Any, rows: Tree, frame_size: Any) -> Any:
        def change(known: Tree, motion: Motion, windows: Any, gate: Any) -> Any:
            state = TrackState(motion, known)
            found, learned = preset.advance(params, state, motion.center[None], windows, frame_size)
            near = (abs(found.center - motion.center) <= gate).all()
            return jax.tree.map(partial(jnp.where, near), learned, known), found.values

        return _over_slots(change, memory, count, rows)

    return [jax.jit(program, donate_argnums=1) for program in (begin, follow)]
