"""Masked-autoencoder pre-training (He et al., 2022) for the prosecution and the defendant."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from einops import rearrange, repeat
from jaxtyping import Array, Float, Int, PRNGKeyArray
from pydantic import Field

from jaxir.courtnet.config import CourtNetConfig, NetworkConfig
from jaxir.courtnet.layers import Linear
from jaxir.courtnet.model import compress
from jaxir.courtnet.transformer import Block, Encoder, place, to_patches
from jaxir.numerics.objective import Outcome, Variables
from jaxir.numerics.precision import Precision
from jaxir.settings import Settings


class MaeConfig(Settings):
    hidden_share: float = Field(default=0.75, gt=0, lt=1)
    decoder: NetworkConfig = NetworkConfig(width=512, depth=8, heads=16)


class _Autoencoder(nn.Module):
    court: CourtNetConfig
    network: NetworkConfig
    decoder: NetworkConfig
    precision: Precision

    @nn.compact
    def __call__(self, views: Array, visible: Array) -> Array:
        patches, width = self.court.grid**2, self.decoder.width
        x = Encoder(self.court, self.network, self.precision, name="encoder")(views, visible)
        x = Linear(width, self.precision, name="bridge")(x)
        small = nn.initializers.normal(0.02)
        blank = jnp.broadcast_to(self.param("blank", small, (width,)), (len(x), patches, width))
        x = place(x, visible, blank) + self.param("positions", small, (1, patches, width))
        for index in range(self.decoder.depth):
            x = Block(self.decoder, patches, self.precision, name=f"decoder_{index}")(x)
        return Linear(self.court.patch**2, self.precision, name="pixels")(nn.LayerNorm()(x))


class MaskedAutoencoders(nn.Module):
    """One per network. The encoders' parameters sit where `CourtNet` keeps them."""

    court: CourtNetConfig
    config: MaeConfig
    precision: Precision = "float32"

    @nn.compact
    def __call__(
        self, views: Float[Array, "batch side side"], visible: Int[Array, "batch kept"]
    ) -> dict[str, Float[Array, "batch patches pixels"]]:
        court, margin = self.court, self.court.view.margin
        # A patch is embedded with the pixels around it, which would give hidden neighbours away.
        shown = repeat(
            _shown(visible, court.grid**2), "b (r c) -> b (r y) (c x)",
            r=court.grid, y=court.patch, x=court.patch,
        )  # fmt: skip
        shown = jnp.pad(shown, ((0, 0), (margin, margin), (margin, margin)), constant_values=1)
        views = compress(views, court) * shown
        return {
            name: _Autoencoder(court, network, self.config.decoder, self.precision, name=name)(
                views, visible
            )
            for name, network in court.networks.items()
        }


def _shown(visible: Int[Array, "batch kept"], patches: int) -> Float[Array, "batch patches"]:
    return jax.nn.one_hot(visible, patches).sum(axis=1)


def initialize_mae(model: MaskedAutoencoders, key: PRNGKeyArray) -> Variables:
    side = model.court.view.padded_size
    return dict(model.init(key, jnp.zeros((1, side, side)), jnp.zeros((1, 1), jnp.int32)))


def mae_objective(
    model: MaskedAutoencoders,
    variables: Variables,
    views: Float[Array, "batch side side"],
    key: PRNGKeyArray,
) -> Outcome:
    """Mean squared error on the hidden patches, summed over the networks."""
    court, patches = model.court, model.court.grid**2
    kept = min(max(1, round(patches * (1 - model.config.hidden_share))), patches - 1)
    visible = jnp.argsort(jax.random.uniform(key, (len(views), patches)), axis=1)[:, :kept]
    hidden = 1 - _shown(visible, patches)

    inner = compress(views[:, court.view.inner, court.view.inner], court)
    pixels = rearrange(to_patches(inner, court.patch), "b r c p -> b (r c) p")
    guesses: Any = model.apply(variables, views, visible)
    errors = {
        name: jnp.sum(hidden * jnp.mean((guess - pixels) ** 2, axis=-1)) / hidden.sum()
        for name, guess in guesses.items()
    }
    return Outcome(jnp.stack(list(errors.values())).sum(), errors, {})
