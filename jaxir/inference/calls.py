"""Any number of items through a program of one size, which so compiles once."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np


def in_calls(count: int, size: int, begin: Callable[[np.ndarray], Any]) -> Iterator[Any]:
    """(indices, results) for `size` items at a time, with the next call always under way.

    The last call is filled up with repeats of the last item.
    """
    running = None
    for start in range(0, count, size):
        indices = np.arange(start, start + size).clip(max=count - 1)
        done, running = running, (indices, begin(indices))
        if done:
            yield jax.tree.map(np.asarray, done)
    if running:
        yield jax.tree.map(np.asarray, running)
