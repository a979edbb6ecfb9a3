"""Eqs. 5 to 8, each for one image."""

import chex
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

_EPSILON = 1e-6


def soft_rates(
    mask: Float[Array, "height width"], truth: Float[Array, "height width"]
) -> tuple[Float[Array, ""], Float[Array, ""]]:
    """Pr and Re of section 3.4.

    With no target, recall is 1, which costs nothing, and precision is 1 / (1 + false pixels).
    """
    chex.assert_equal_shape([mask, truth])
    hits, area = jnp.sum(mask * truth), jnp.sum(truth)
    slack = jnp.where(area > 0, _EPSILON, 1.0)
    return (hits + slack) / (jnp.sum(mask) + slack), (hits + slack) / (area + slack)


def overlap(
    mask: Float[Array, "height width"], truth: Float[Array, "height width"]
) -> Float[Array, ""]:
    """A soft F1."""
    return 2 * jnp.sum(mask * truth) / (jnp.sum(mask) + jnp.sum(truth) + _EPSILON)


def adaptive_balance_loss(
    precision: Float[Array, ""], recall: Float[Array, ""], *, gamma: int
) -> Float[Array, ""]:
    """Eq. 5: the worse rate dominates. With gamma 0 it is Eq. 12."""
    rates = jnp.stack([precision, recall])
    return -jnp.sum((1 - rates) ** gamma * jnp.log(rates))


def persuasion_loss(log_odds: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """-log C(Y) of Eqs. 6 and 7: small when the jury takes the mask for the truth."""
    return -jax.nn.log_sigmoid(log_odds)


def jury_loss(log_odds: Float[Array, "*shape"], is_truth: Array) -> Float[Array, "*shape"]:
    """Eq. 8."""
    return persuasion_loss(jnp.where(is_truth, log_odds, -log_odds))
