"""The feature network that both domains share."""

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxir.numerics.precision import Precision
from jaxir.ucdt.config import FeatureConfig
from jaxir.ucdt.convolution import convolve

MEAN_COLOR = (123.0, 117.0, 104.0)


def center_colors(
    windows: Float[Array, "*batch height width grey_or_rgb"],
) -> Float[Array, "*batch height width 3"]:
    """Levels from 0 to 255, as the network takes them."""
    return windows.astype(jnp.float32) - jnp.array(MEAN_COLOR)


def local_response_norm(x: Float[Array, "*batch channels"]) -> Float[Array, "*batch channels"]:
    """x / (1 + 2e-5 * the sum of squares over 5 neighbouring channels) ** 0.75."""
    channels = np.arange(x.shape[-1])
    # As a product with a band matrix, the sum has a far cheaper gradient than as shifted slices.
    band = (abs(channels[:, None] - channels) <= 2).astype(np.float32)
    energy = jnp.matmul((x * x).reshape(-1, len(band)), band, precision="highest")
    return x * _damping(1 + 2e-5 * energy.reshape(x.shape))


@jax.custom_jvp
def _damping(x: Array) -> Array:
    """x ** -0.75, by square roots, which take a fraction of a power's time."""
    root = jax.lax.rsqrt(x)
    return root * jnp.sqrt(root)


_damping.defjvps(lambda tangent, answer, x: tangent * (-0.75 * answer / x))


class _Convolution(nn.Module):
    features: int
    precision: Precision
    gain: float = 1.0

    @nn.compact
    def __call__(self, x: Array) -> Array:
        he = nn.initializers.variance_scaling(2 * self.gain**2, "fan_in", "normal")
        kernel = self.param("kernel", he, (3, 3, x.shape[-1], self.features))
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        return convolve(x, kernel, self.precision) + bias


class FeatureNetwork(nn.Module):
    config: FeatureConfig
    precision: Precision = "float32"

    @nn.compact
    def __call__(
        self, x: Float[Array, "batch height width 3"]
    ) -> Float[Array, "batch height width channels"]:
        chex.assert_shape(x, (None, None, None, 3))
        config = self.config
        x = _Convolution(config.hidden, self.precision, config.initial_gain, name="first")(x)
        x = _Convolution(config.channels, self.precision, name="second")(nn.relu(x))
        return local_response_norm(x)
