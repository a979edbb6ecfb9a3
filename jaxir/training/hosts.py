"""Several hosts that train one run. The first one alone writes the log and the weights."""

import jax
import numpy as np
from jax.experimental import multihost_utils
from pydantic import NonNegativeInt, PositiveInt

from jaxir.errors import JaxirError
from jaxir.numerics.objective import Tree
from jaxir.settings import Settings


class HostsConfig(Settings):
    """On a TPU pod, and under Slurm or Open MPI, JAX finds whichever of these is null."""

    coordinator: str | None = None
    """The first host's address and a free port, as host:port."""
    count: PositiveInt | None = None
    index: NonNegativeInt | None = None


def join_hosts(config: HostsConfig | None) -> None:
    if config is None or jax.distributed.is_initialized():
        return
    try:
        jax.distributed.initialize(
            config.coordinator,
            config.count,
            config.index,
            coordinator_bind_address=config.coordinator,
        )
    except (ValueError, RuntimeError) as error:
        raise JaxirError(
            f"the hosts could not be joined: {error} Check train.hosts.coordinator, count and index"
        ) from error


def is_first_host() -> bool:
    return jax.process_index() == 0


def first_hosts(value: float) -> float:
    """Hosts may round differently, and must still decide alike."""
    if jax.process_count() == 1:
        return value
    return float(multihost_utils.broadcast_one_to_all(np.float32(value)))


def from_all_hosts(rows: Tree) -> Tree:
    """Every host's rows, host by host. They may each have another number of them."""
    if jax.process_count() == 1:
        return rows
    counts = multihost_utils.process_allgather(np.int32(len(jax.tree.leaves(rows)[0]))).ravel()
    filled = np.arange(counts.max()) < counts[:, None]

    def gather(own: np.ndarray) -> np.ndarray:
        padded = np.pad(own, [(0, counts.max() - len(own))] + [(0, 0)] * (own.ndim - 1))
        return multihost_utils.process_allgather(padded)[filled]

    return jax.tree.map(gather, rows)
