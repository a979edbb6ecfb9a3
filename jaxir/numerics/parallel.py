"""Keeping each example's work on its own device."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax.sharding import PartitionSpec

from jaxir.numerics.objective import Tree

AXIS = "data"


def on_each_device(
    function: Callable[[Tree, Tree], tuple[Tree, Tree]], params: Tree, examples: Tree
) -> tuple[Tree, Tree]:
    """`function(params, examples)` on each device's share, giving two trees of per-example rows.

    The first stays spread out. The second must be small, and every device gets all of it.
    Left to itself, XLA would gather the whole batch on every device for each FFT.
    """
    devices = jax.sharding.get_abstract_mesh().shape.get(AXIS, 1)
    if devices == 1:
        return function(params, examples)

    def pooled(rows: jax.Array) -> jax.Array:
        places = jnp.zeros((devices, *rows.shape), rows.dtype)
        whole = jax.lax.psum(places.at[jax.lax.axis_index(AXIS)].set(rows), AXIS)
        return whole.reshape(-1, *rows.shape[1:])

    def share(params: Tree, examples: Tree) -> tuple[Tree, Tree]:
        large, small = function(params, examples)
        return large, jax.tree.map(pooled, small)

    whole, spread = PartitionSpec(), PartitionSpec(AXIS)
    return jax.shard_map(
        share, in_specs=(whole, spread), out_specs=(spread, whole), check_vma=False
    )(params, examples)


def partitioned_by_xla(
    function: Callable[[Tree, jax.Array], Tree], params: Tree, x: jax.Array
) -> Tree:
    """`function(params, x)`, also under a `vmap` along one of `jax.make_mesh`'s explicit axes.

    There, each reshape and gather would otherwise have to state its own sharding.
    """
    mesh = jax.typeof(x).sharding.mesh
    if not mesh.explicit_axes:
        return function(params, x)
    with jax.sharding.use_abstract_mesh(mesh):
        return jax.sharding.auto_axes(function, out_sharding=PartitionSpec())(params, x)
