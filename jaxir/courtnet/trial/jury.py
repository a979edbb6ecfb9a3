"""The jury of a trial. It alone sees what lies around a proposal."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from einops import rearrange
from jaxtyping import Array, Float

from jaxir.courtnet.layers import Linear, Mlp, neighbourhoods
from jaxir.courtnet.trial.config import RegionConfig
from jaxir.numerics.precision import Precision

_CLOSEST = 20
_MASK_FEATURES = 32


class _Pyramid(nn.Module):
    """Convolutions that each halve the plane, then all that is left as one vector."""

    channels: tuple[int, ...]
    features: int
    precision: Precision

    @nn.compact
    def __call__(self, x: Float[Array, "regions side side inputs"]) -> Float[Array, "regions n"]:
        for index, channels in enumerate(self.channels):
            x = rearrange(x, "b (r y) (c x) n -> b r c (y x n)", y=2, x=2)
            if index == 0:
                x = neighbourhoods(x, 3)
            x = nn.relu(Linear(channels, self.precision, name=f"halve_{index}")(x))
            if index:
                around = neighbourhoods(jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0))), 3)
                x += nn.relu(Linear(channels, self.precision, name=f"conv_{index}")(around))
        return Linear(self.features, self.precision, name="dense")(x.reshape(len(x), -1))


class RegionJury(nn.Module):
    config: RegionConfig
    precision: Precision = "float32"

    def setup(self) -> None:
        channels, features = self.config.jury_channels, self.config.jury_features
        self.near = _Pyramid(channels, features, self.precision)
        self.far = _Pyramid(channels, features, self.precision)
        self.norm = nn.LayerNorm()
        # The names in quotes are the tensors' names in weight files.
        self.objectness_head = Mlp(features, 1, self.precision, name="guilt")
        self.mask_embedding = Linear(_MASK_FEATURES, self.precision, name="claim")
        self.confidence = Mlp(_MASK_FEATURES, 1, self.precision)

    def embed(
        self,
        close_up: Float[Array, "regions side side planes"],
        surroundings: Float[Array, "regions cells cells 2"],
        standing: Float[Array, "regions 3"],
    ) -> Float[Array, "regions features"]:
        """Features of each region, which no mask can sway."""
        rim = (close_up.shape[1] - _CLOSEST) // 2
        near = self.near(close_up[:, rim : rim + _CLOSEST, rim : rim + _CLOSEST])
        far = self.far(jnp.pad(surroundings, ((0, 0), (2, 2), (2, 2), (0, 0)), "edge"))
        return jnp.concatenate(
            [self.norm(jnp.concatenate([near, far], axis=-1)), 2 * standing], axis=-1
        )

    def objectness(self, features: Float[Array, "regions features"]) -> Float[Array, " regions"]:
        """Log odds that the proposal is a target."""
        return self.objectness_head(features)[:, 0]

    def weigh(
        self,
        features: Float[Array, "regions features"],
        masks: Float[Array, "masks regions size size"],
    ) -> Float[Array, "masks regions"]:
        """Log odds of C(Y): that this mask is the better account of the region."""
        each = jax.nn.relu(self.mask_embedding(masks.reshape(*masks.shape[:2], -1)))
        whose = jnp.broadcast_to(jnp.eye(len(masks))[:, None], (*masks.shape[:2], len(masks)))
        shared = jnp.broadcast_to(features, (len(masks), *features.shape))
        return self.confidence(jnp.concatenate([each, whose, shared], axis=-1))[..., 0]
