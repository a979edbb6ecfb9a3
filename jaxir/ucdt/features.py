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


def _mix(matrix: np.ndarray, x: Array) -> Array:
    matrices = jnp.broadcast_to(matrix.astype(np.float32), (len(x), *matrix.shape))
    return jnp.matmul(matrices, x, precision="highest")


def local_response_norm(
    x: Float[Array, "batch channels pixels"],
) -> Float[Array, "batch channels pixels"]:
    """x / (1 + 2e-5 * the sum of squares over 5 neighbouring channels) ** 0.75."""
    channels = np.arange(x.shape[1])
    # As a product with a band matrix, the sum has a far cheaper gradient than as shifted slices.
    root = jax.lax.rsqrt(1 + 2e-5 * _mix(abs(channels[:, None] - channels) <= 2, x * x))
    return x * root * jnp.sqrt(root)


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
    """Answers with channels first, since the FFT that follows wants whole planes."""

    config: FeatureConfig
    precision: Precision = "float32"

    @nn.compact
    def __call__(
        self, x: Float[Array, "batch height width 3"]
    ) -> Float[Array, "batch channels height width"]:
        chex.assert_shape(x, (None, None, None, 3))
        config, (batch, height, width, _) = self.config, x.shape
        x = _Convolution(config.hidden, self.precision, config.initial_gain, name="first")(x)
        x = _Convolution(config.channels, self.precision, name="second")(nn.relu(x))
        # On a CPU, a product with the identity transposes faster than XLA's own loop.
        planes = _mix(np.eye(config.channels), x.reshape(batch, height * width, -1).mT)
        return local_response_norm(planes).reshape(batch, -1, height, width)
