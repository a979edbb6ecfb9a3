"""Any number of rows through a program of one size, so that a new count compiles nothing."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import flax.linen as nn
import jax
import numpy as np

from jaxir.numerics.objective import Tree


@cache
def program(function: Callable[..., Tree], model: nn.Module, **bound: Any) -> Callable[..., Tree]:
    """A model is bound once: as a static argument it would be hashed in every call."""
    return jax.jit(partial(function, model, **bound))


def rows_of(tree: Tree, rows: np.ndarray) -> Any:
    return jax.tree.map(lambda part: part[rows], tree)


def in_calls(wanted: np.ndarray, size: int, call: Callable[[np.ndarray], Tree]) -> Any:
    """`call(rows)` for the rows that are `wanted`, `size` at a time. The others come out as 0."""
    chosen = np.flatnonzero(wanted) if wanted.any() else np.zeros(1, int)  # to learn the shapes
    groups = np.pad(chosen, (0, -len(chosen) % size), "edge").reshape(-1, size)
    results = None
    with ThreadPoolExecutor(2) as threads:  # XLA runs so small a program on one core
        each = threads.map if len(groups) > 1 else map
        for rows, done in zip(groups, each(lambda r: jax.device_get(call(r)), groups), strict=True):
            if results is None:
                results = jax.tree.map(
                    lambda x: np.zeros((len(wanted), *x.shape[1:]), x.dtype), done
                )
            for whole, part in zip(jax.tree.leaves(results), jax.tree.leaves(done), strict=True):
                whole[rows] = part if wanted[rows[0]] else 0
    return results
