"""The grain pipeline. Batch number n depends on the seed and n alone, so any step can resume."""

from collections.abc import Callable, Iterator
from typing import Any

import grain
import jax
import numpy as np

Sampler = Callable[[int, np.random.Generator], Any]
"""(item index, generator) -> one example: an array, or a tuple of arrays."""


def batches(sampler: Sampler, items: int, size: int, seed: int, start: int = 0) -> Iterator[Any]:
    """This host's share of endless batches from number `start` on, reshuffled each epoch."""
    examples = grain.MapDataset.range(items).seed(seed).shuffle().repeat().random_map(sampler)
    hosts, share = jax.process_count(), size // jax.process_count()
    shares = examples.batch(share)[jax.process_index() :: hosts]
    # More threads would only take turns with the step for the GIL and the cores.
    options = grain.ReadOptions(num_threads=1, prefetch_buffer_size=4)
    return iter(shares[start:].to_iter_dataset(options))
