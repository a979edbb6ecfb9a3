"""Data parallelism: every device holds the whole state and a share of each batch."""

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from jaxir.errors import JaxirError
from jaxir.numerics.objective import Tree
from jaxir.numerics.parallel import AXIS


def check_batch_size(batch_size: int, accumulate: int, domains: int = 1) -> None:
    devices = jax.device_count()
    if batch_size % (unit := devices * accumulate * domains):
        raise JaxirError(
            f"train.batch_size={batch_size} must be a multiple of {unit}: {devices} device(s) "
            f"times train.accumulate={accumulate}"
            + (f" times {domains} domains" if domains > 1 else "")
        )


class DataParallel:
    def __init__(self, accumulate: int = 1) -> None:
        self._accumulate = accumulate
        in_order = sorted(jax.devices(), key=lambda device: device.process_index)
        self.mesh = Mesh(np.array(in_order), (AXIS,), (AxisType.Auto,))

    def replicate(self, state: Tree) -> Tree:
        return jax.device_put(state, NamedSharding(self.mesh, PartitionSpec()))

    def shard(self, batch: Tree) -> Tree:
        """From this host's share, arrays shaped (accumulate, examples, ...) over all hosts."""
        sharding = NamedSharding(self.mesh, PartitionSpec(None, AXIS))

        def spread(x: np.ndarray) -> jax.Array:
            # Parts take turns, so each holds the same examples however many hosts there are.
            parts = x.reshape(-1, self._accumulate, *x.shape[1:]).swapaxes(0, 1)
            return jax.make_array_from_process_local_data(sharding, parts)

        return jax.tree.map(spread, batch)


def local_copy(tree: Tree) -> Tree:
    """Replicated arrays as arrays on one of this host's devices."""
    return jax.tree.map(lambda x: x.addressable_data(0), tree)
