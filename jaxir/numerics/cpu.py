"""The one gate for all that is done differently because XLA's CPU backend is slow at it."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxir.numerics.objective import Tree

_PIXELS_IN_CACHE, _PIXELS_ON_ACCELERATOR = 2**13, 2**20


def runs_on_cpu() -> bool:
    """For choosing a program. An exported one keeps the choice, and is right on any platform."""
    return jax.default_backend() == "cpu"


def by_platform(*arrays: Array, cpu: Callable[..., Any], others: Callable[..., Any]) -> Any:
    """For choosing inside a program, when it is compiled."""
    return jax.lax.platform_dependent(*arrays, cpu=cpu, default=others)


def views_at_once(size: int) -> int:
    return max(1, (_PIXELS_IN_CACHE if runs_on_cpu() else _PIXELS_ON_ACCELERATOR) // size**2)


def views_per_call(size: int) -> int:
    """Enough to be worth a call's own cost."""
    return 2 * views_at_once(size)


def regions_per_call() -> int:
    return 4 if runs_on_cpu() else 64


def in_groups(function: Callable[[Tree], Tree], rows: Array, size: int) -> Tree:
    """`function(rows)`, so many rows at a time."""
    count, groups = len(rows), -(-len(rows) // size)
    if groups == 1:
        return function(rows)
    padded = jnp.pad(rows, [(0, groups * size - count)] + [(0, 0)] * (rows.ndim - 1))
    done = jax.lax.map(function, padded.reshape(groups, size, *rows.shape[1:]))
    return jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:])[:count], done)


def over_targets(function: Callable[..., Tree], *rows: Tree) -> Tree:
    """As `vmap`. A CPU is quicker at one target after another, in a chain for each of two cores."""
    half = len(jax.tree.leaves(rows)[0]) // 2
    if not (half and runs_on_cpu()):
        return jax.vmap(function)(*rows)
    parts = [slice(half), slice(half, None)] if half > 1 else [slice(None)]
    chains = [jax.tree.map(itemgetter(part), rows) for part in parts]
    done = [jax.lax.map(lambda row: function(*row), chain) for chain in chains]
    return jax.tree.map(lambda *parts: jnp.concatenate(parts), *done)


def channels_first(pixels: Float[Array, "batch n channels"]) -> Float[Array, "batch channels n"]:
    def by_product(pixels: Array) -> Array:
        batch, _, channels = pixels.shape
        identity = jnp.broadcast_to(jnp.eye(channels), (batch, channels, channels))
        return jnp.einsum("bdc,bnc->bdn", identity, pixels, precision="highest")

    return by_platform(pixels, cpu=by_product, others=jnp.matrix_transpose)
