"""Coarse-grained attention between patches, and fine-grained attention inside them."""

import flax.linen as nn
import jax.numpy as jnp
from einops import rearrange
from jax import lax
from jaxtyping import Array, Float

from jaxir.courtnet.layers import Linear
from jaxir.numerics.precision import Precision, contract


class CoarseAttention(nn.Module):
    """Eq. 3: multi-head self-attention. Sows its maps as `intermediates/.../map`."""

    heads: int
    precision: Precision = "float32"

    @nn.compact
    def __call__(self, x: Float[Array, "batch tokens width"]) -> Float[Array, "batch tokens width"]:
        width = x.shape[-1]
        query, key, value = (
            rearrange(part, "b t (h d) -> b h t d", h=self.heads)
            for part in jnp.split(Linear(3 * width, self.precision, name="qkv")(x), 3, axis=-1)
        )
        query *= query.shape[-1] ** -0.5
        affinity = contract("bhqd,bhkd->bhqk", query, key, self.precision)
        weights = jnp.exp(affinity - lax.stop_gradient(affinity.max(-1, keepdims=True)))
        total = weights.sum(-1, keepdims=True)
        if not self.is_initializing():
            self.sow("intermediates", "map", weights / total)
        # Dividing after the product touches tokens x d numbers, not tokens x tokens.
        mixed = contract("bhqk,bhkd->bhqd", weights, value, self.precision) / total
        return Linear(width, self.precision, name="out")(rearrange(mixed, "b h t d -> b t (h d)"))


class FineAttention(nn.Module):
    """Eq. 4: channels attend to each other, and each head is a group of patches."""

    heads: int
    precision: Precision = "float32"

    @nn.compact
    def __call__(
        self, x: Float[Array, "batch patches channels"]
    ) -> Float[Array, "batch patches channels"]:
        return CoarseAttention(self.heads, self.precision, name="transposed")(x.mT).mT
