"""A defendant with a convolutional path around its transformer, which alone blurs an outline."""

import flax.linen as nn
from einops import rearrange
from jaxtyping import Array, Float

from jaxir.courtnet.layers import Linear, Mlp, neighbourhoods
from jaxir.courtnet.transformer import Encoder, to_patches
from jaxir.courtnet.trial.config import TrialConfig
from jaxir.imaging.views import ViewConfig
from jaxir.numerics.convolution import convolve
from jaxir.numerics.precision import Precision

_INITIAL_LOGIT = -3.0


def _from_patches(x: Array, patch: int) -> Array:
    return rearrange(x, "b r c (y x n) -> b (r y) (c x) n", y=patch, x=patch)


class ConvolutionalDefendant(nn.Module):
    """A U-Net whose lowest level is the transformer."""

    court: TrialConfig
    precision: Precision = "float32"

    @nn.compact
    def __call__(
        self, planes: Float[Array, "regions side side planes"]
    ) -> tuple[Float[Array, "regions size size"], Float[Array, " regions"]]:
        """The logits of the outline that a proposal has if it is a target, and that it is one."""
        config, view = self.court.defendant, self.court.region_view
        width, grid = config.convolution_width, view.size // self.court.patch
        patch = self.court.patch // 2
        around = slice(view.margin - 1, view.margin + view.size + 1)
        # Cells of 2x2 pixels lose nothing, and suit a CPU's wide products.
        pixels = neighbourhoods(to_patches(planes[:, around, around], 2), 2)
        cells = nn.relu(self._linear("stem", width, pixels))
        cells = self._block("down", cells)

        halved = {"view": ViewConfig(size=view.size // 2, channels=1), "patch": patch}
        encoder = Encoder(
            self.court.model_copy(update=halved), config, self.precision, name="encoder"
        )
        tokens = encoder(cells).reshape(len(cells), grid, grid, -1)
        middle = tokens[:, grid // 2 - 1 : grid // 2 + 1, grid // 2 - 1 : grid // 2 + 1]
        classify = Mlp(config.width, 1, self.precision, name="objectness")
        objectness = classify(middle.reshape(len(cells), -1))

        cells += _from_patches(self._linear("spread", patch**2 * width, tokens), patch)
        cells = self._block("up", cells)
        logits = _from_patches(self._linear("head", 4, self._block("last", cells)), 2)
        return logits[..., 0] + _INITIAL_LOGIT, objectness[:, 0]

    def _linear(self, name: str, features: int, x: Array) -> Array:
        return Linear(features, self.precision, name=name)(x)

    def _block(self, name: str, x: Array) -> Array:
        return x + nn.relu(_Convolution(self.precision, name=name)(x))


class _Convolution(nn.Module):
    precision: Precision

    @nn.compact
    def __call__(self, x: Float[Array, "batch height width channels"]) -> Array:
        width = x.shape[-1]
        # A matrix, so that Muon takes it.
        kernel = self.param("kernel", nn.initializers.lecun_normal(), (9 * width, width))
        bias = self.param("bias", nn.initializers.zeros, (width,))
        return convolve(x, kernel.reshape(3, 3, width, width), self.precision) + bias
