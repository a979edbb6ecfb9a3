"""The prosecution and the defendant: one transformer, with or without the paper's additions."""

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
from einops import rearrange
from jaxtyping import Array, Float, Int

from jaxir.courtnet.attention import CoarseAttention, FineAttention
from jaxir.courtnet.config import CourtNetConfig, NetworkConfig
from jaxir.courtnet.layers import Linear, Mlp, gelu, neighbourhoods
from jaxir.numerics.own_code import run_own
from jaxir.numerics.precision import Precision

# Targets are rare, so a new network starts by predicting almost none.
_INITIAL_LOGIT = -5.0
_GAIN_SCALE = 2.0


def to_patches(
    images: Float[Array, "batch height width *planes"], patch: int
) -> Float[Array, "batch rows columns pixels"]:
    return rearrange(images, "b (r y) (c x) ... -> b r c (y x ...)", y=patch, x=patch)


def select(
    tokens: Float[Array, "batch patches width"], places: Int[Array, "batch kept"]
) -> Float[Array, "batch kept width"]:
    return jnp.take_along_axis(tokens, places[..., None], axis=1)


def place(
    tokens: Float[Array, "batch kept width"],
    places: Int[Array, "batch kept"],
    among: Float[Array, "batch patches width"],
) -> Float[Array, "batch patches width"]:
    return jax.vmap(lambda full, at, new: full.at[at].set(new))(among, places, tokens)


class Block(nn.Module):
    """A ViT block or, with `dense_connection`, the dense block of Eq. 2."""

    config: NetworkConfig
    patches: int
    precision: Precision = "float32"

    @nn.compact
    def __call__(
        self, x: Float[Array, "batch tokens width"], visible: Int[Array, "batch kept"] | None = None
    ) -> Float[Array, "batch tokens new_width"]:
        config, width = self.config, x.shape[-1]
        attended = x + self._coarse(nn.LayerNorm(name="coarse_norm")(x))

        features = config.growth if config.dense_connection else width
        mlp = Mlp(config.mlp_ratio * width, features, self.precision, name="mlp")
        y = mlp(nn.LayerNorm(name="mlp_norm")(attended))
        if not config.dense_connection:
            y += attended

        if config.fine_attention:
            y += self._fine(nn.LayerNorm(name="fine_norm")(y), visible)
            mlp = Mlp(config.mlp_ratio * features, features, self.precision, name="fine_mlp")
            y += mlp(nn.LayerNorm(name="fine_mlp_norm")(y))
        return jnp.concatenate([x, y], axis=-1) if config.dense_connection else y

    def _coarse(self, tokens: Array) -> Array:
        if own := self.config.coarse_module:
            return run_own(own, "coarse", tokens, tokens.shape)
        return CoarseAttention(self.config.heads, self.precision, name="coarse")(tokens)

    def _fine(self, tokens: Array, visible: Array | None) -> Array:
        def fine(patches: Array) -> Array:
            if own := self.config.fine_module:
                return run_own(own, "fine", patches, patches.shape)
            return FineAttention(self.config.fine_heads, self.precision, name="fine")(patches)

        class_token, patches = jnp.split(tokens, [int(self.config.class_token)], axis=1)
        if visible is None:
            patches = fine(patches)
        else:
            # Its projections span every patch, so the ones that MAE hides go in as zeros.
            zeros = jnp.zeros((len(tokens), self.patches, tokens.shape[-1]))
            patches = select(fine(place(patches, visible, zeros)), visible)
        return jnp.concatenate([class_token, patches], axis=1)


class Encoder(nn.Module):
    """Views to one feature vector per patch; with `visible`, for those patches alone."""

    court: CourtNetConfig
    config: NetworkConfig
    precision: Precision = "float32"

    @nn.compact
    def __call__(
        self,
        views: Float[Array, "batch side side *planes"],
        visible: Int[Array, "batch kept"] | None = None,
    ) -> Float[Array, "batch patches features"]:
        view, patch, config = self.court.view, self.court.patch, self.config
        chex.assert_shape(views, (None, view.padded_size, view.padded_size, ...))
        patches, extra = self.court.grid**2, int(config.class_token)

        pixels = neighbourhoods(to_patches(views, patch), 1 + 2 * view.margin // patch)
        pixels = jnp.tile(rearrange(pixels, "b r c p -> b (r c) p"), view.channels)
        small = nn.initializers.normal(0.02)
        positions = self.param("positions", small, (1, extra + patches, config.width))
        x = Linear(config.width, self.precision, name="embed")(pixels) + positions[:, extra:]
        if visible is not None:
            x = select(x, visible)
        if config.class_token:
            token = self.param("class_token", small, (1, 1, config.width)) + positions[:, :1]
            x = jnp.concatenate([jnp.repeat(token, len(x), axis=0), x], axis=1)

        for index in range(config.depth):
            x = Block(config, patches, self.precision, name=f"block_{index}")(x, visible)
        return nn.LayerNorm(name="norm")(x[:, extra:])


class Segmenter(nn.Module):
    """An encoder and its de-embedding: one logit for each pixel inside the view's margin."""

    court: CourtNetConfig
    config: NetworkConfig
    precision: Precision = "float32"

    @nn.compact
    def __call__(
        self, views: Float[Array, "batch side side *planes"]
    ) -> Float[Array, "batch size size"]:
        planes, size = views.reshape(*views.shape[:3], -1), self.court.view.size
        if own := self.config.module:
            return run_own(own, "own", planes, (len(views), size, size))
        x = Encoder(self.court, self.config, self.precision, name="encoder")(views)
        if self.config.head_hidden:
            x = gelu(Linear(self.config.head_hidden, self.precision, name="head_hidden")(x))
        return self.de_embed(x, planes)

    def de_embed(self, x: Float[Array, "batch patches width"], planes: Array) -> Array:
        patch, inner = self.court.patch, self.court.view.inner
        logits = Linear(patch**2, self.precision, _INITIAL_LOGIT, name="head")(x)
        if self.config.pixel_gain:
            first = planes[:, inner, inner, 0]
            gain = Linear(1, self.precision, 1.0, name="gain")(x)
            logits += _GAIN_SCALE * gain * to_patches(first, patch).reshape(logits.shape)
        return rearrange(logits, "b (r c) (y x) -> b (r y) (c x)", r=self.court.grid, y=patch)
