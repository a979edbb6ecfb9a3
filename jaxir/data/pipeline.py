"""The grain pipeline. Batch number n depends on the seed and n alone, so any step can resume."""

from collections.abc import Callable, Iterator
from typing import Any

import grain
import numpy as np

Sampler = Callable[[int, np.random.Generator], Any]
"""(item index, generator) -> one example: an array, or a tuple of arrays."""


def batches(sampler: Sampler, items: int, size: int, seed: int, start: int = 0) -> Iterator[Any]:
    """Endless batches from number `start` on, reshuffled each epoch and made ahead of the step."""
    dataset = grain.MapDataset.range(items).seed(seed).shuffle().repeat()
    dataset = dataset.random_map(sampler).batch(size)[start:]
    # More threads would only take turns with the step for the GIL and the cores.
    options = grain.ReadOptions(num_threads=1, prefetch_buffer_size=4)
    return iter(dataset.to_iter_dataset(options))
