"""A de-embedding for box labels: a mask drawn pixel by pixel learns straight edges slowly."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxir.courtnet.layers import Linear
from jaxir.courtnet.transformer import Segmenter
from jaxir.numerics.precision import Precision

_USUAL_SIDE, _EDGE_SLOPE = 12.0, 1.5
# Far from the edge, the loss would otherwise be all about how far.
_DEEPEST = 7.0


class BoxHead(nn.Module):
    """The logits of one filled box. Each patch says where it is, and a weighted vote decides."""

    grid: int
    patch: int
    precision: Precision = "float32"

    @nn.compact
    def __call__(
        self, tokens: Float[Array, "batch patches width"]
    ) -> Float[Array, "batch size size"]:
        said = Linear(6, self.precision, name="votes")(tokens)
        places = np.indices((self.grid, self.grid)).reshape(2, -1).T + 0.5
        nearness = -np.linalg.norm(places - self.grid / 2, axis=1)
        votes = jax.nn.softmax(said[..., 0] + nearness, axis=1)
        ballots = jnp.concatenate([self.patch * (places + said[..., 1:3]), said[..., 3:]], axis=-1)
        center, log_size, presence = jnp.split((votes[..., None] * ballots).sum(axis=1), [2, 4], 1)
        pixels = np.arange(self.grid * self.patch) + 0.5
        inside = _USUAL_SIDE / 2 * jnp.exp(log_size / 2)[..., None] - abs(
            pixels - center[..., None]
        )
        down, across = (_DEEPEST * jnp.tanh(_EDGE_SLOPE / _DEEPEST * inside)).swapaxes(0, 1)
        return jnp.minimum(jnp.minimum(down[:, :, None], across[:, None]), 3 * presence[..., None])


class BoxSegmenter(Segmenter):
    def de_embed(self, x: Float[Array, "batch patches width"], planes: Array) -> Array:
        return BoxHead(self.court.grid, self.court.patch, self.precision, name="box")(x)
