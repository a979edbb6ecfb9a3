"""Data parallelism: every device holds the whole state and a share of each batch."""

import jax
from jax.sharding import AxisType, NamedSharding, PartitionSpec

from jaxir.errors import JaxirError
from jaxir.numerics.objective import Tree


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
        self._mesh = jax.make_mesh((jax.device_count(),), ("data",), axis_types=(AxisType.Auto,))

    def replicate(self, state: Tree) -> Tree:
        return jax.device_put(state, NamedSharding(self._mesh, PartitionSpec()))

    def shard(self, batch: Tree) -> Tree:
        """Gives arrays shaped (accumulate, examples, ...), with the examples spread out."""
        parts = jax.tree.map(lambda x: x.reshape(self._accumulate, -1, *x.shape[1:]), batch)
        return jax.device_put(parts, NamedSharding(self._mesh, PartitionSpec(None, "data")))
