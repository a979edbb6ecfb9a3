"""Eq. 4 for a cycle that ends on a shifted cut of its first frame, so standing still fails."""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxir.numerics.objective import Tree
from jaxir.ucdt.dcf import gaussian_label, peak_shift, respond
from jaxir.ucdt.losses import Cycle, pseudo_label
from jaxir.ucdt.model import label_sigma
from jaxir.ucdt.pursuit.config import PursuitConfig
from jaxir.ucdt.pursuit.masked_filter import (
    centered_planes,
    energy_of,
    search_spectrum,
    solve_masked,
)


def closed_cycle_loss(
    config: PursuitConfig,
    ridge: Float[Array, ""],
    planes: Float[Array, "4 channels cells cells"],
    span: Float[Array, "2"],
    shift: Float[Array, "2"],
) -> Cycle:
    """Tracks the middle `span` of frame 0 through frames 1 and 2, and home to the cut at `shift`.

    Both are shares of the window. One leap from frame 0 must also land where the two hops did.
    """
    shape, sigma = planes.shape[2:], label_sigma(config)
    searches = jax.vmap(search_spectrum)(planes)

    def hop(start: int, at: Array, to: int) -> Array:
        context = energy_of(searches[start])
        fitted = solve_masked(config, planes[start], span * config.cells, context, ridge, at)
        return respond(fitted, searches[to], shape)

    middle = jnp.zeros(2)
    forward = hop(1, peak_shift(hop(0, middle, 1)), 2)
    home = hop(2, peak_shift(forward), 3) - gaussian_label(shape, sigma, shift * config.cells)
    leap = hop(0, middle, 2) - pseudo_label(forward, sigma)
    # Every clip is made to move, so none is weighted by its motion.
    return Cycle(loss=jnp.sum(home**2) + jnp.sum(leap**2), motion=jnp.ones(()))


def closed_cycles(
    config: PursuitConfig, features_of: Callable[[Array], Array], ridge: Array, clips: Tree
) -> tuple[Array, Cycle]:
    """For `ucdt_objective`, on a batch of `HardClip`s."""
    features = features_of(clips.windows)
    planes = jax.vmap(jax.vmap(centered_planes))(features)
    return features, jax.vmap(partial(closed_cycle_loss, config, ridge))(
        planes, clips.span, clips.shift
    )
