"""The feature network that both domains share."""

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxir.numerics.convolution import convolve, convolve_cells
from jaxir.numerics.own_code import run_own
from jaxir.numerics.precision import Precision
from jaxir.ucdt.config import FeatureConfig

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
    blind_to_level: bool = False
    """Starts with kernels that sum to 0, which track far better than others do untrained."""

    @nn.compact
    def __call__(self, x: Array, cell: int = 1) -> list[Array]:
        """One output for each place in a cell of this side."""

        def draw(key: Array, shape: tuple[int, ...]) -> Array:
            he = nn.initializers.variance_scaling(2 * self.gain**2, "fan_in", "normal")(key, shape)
            return he - he.mean(axis=(0, 1)) if self.blind_to_level else he

        kernel = self.param("kernel", draw, (3, 3, x.shape[-1], self.features))
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        if cell == 1:
            return [convolve(x, kernel, self.precision) + bias]
        return [y + bias for y in convolve_cells(x, kernel, cell, self.precision)]


class FeatureNetwork(nn.Module):
    config: FeatureConfig
    precision: Precision = "float32"

    @nn.compact
    def __call__(
        self, x: Float[Array, "batch height width inputs"]
    ) -> Float[Array, "batch rows columns channels"]:
        chex.assert_rank(x, 4)
        config = self.config
        if config.module:
            cells = (length // config.stride for length in x.shape[1:3])
            return run_own(config.module, "own", x, (len(x), *cells, None))
        gain, contrast = config.initial_gain, config.inputs == "contrast"
        first = _Convolution(config.hidden, self.precision, gain, contrast, name="first")
        corner, *others = map(nn.relu, first(x, config.stride))
        x = sum(others, corner) / config.stride**2
        (x,) = _Convolution(config.channels, self.precision, name="second")(x)
        if config.norm == "length":
            return x * jax.lax.rsqrt(1 + (x * x).sum(axis=-1, keepdims=True))
        return local_response_norm(x)
