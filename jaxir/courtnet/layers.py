"""The plain layers that the networks are made of."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxir.numerics.precision import Precision, contract


class Linear(nn.Module):
    """`nn.Dense`, but answering in float32: bfloat16 outputs are slow on a CPU."""

    features: int
    precision: Precision = "float32"
    initial_bias: float = 0.0

    @nn.compact
    def __call__(self, x: Float[Array, "*batch inputs"]) -> Float[Array, "*batch features"]:
        inputs = x.shape[-1]
        kernel = self.param("kernel", _glorot, (inputs, self.features))
        bias = self.param("bias", nn.initializers.constant(self.initial_bias), (self.features,))
        y = contract("ni,io->no", x.reshape(-1, inputs), kernel, self.precision) + bias
        return y.reshape(*x.shape[:-1], self.features)


_glorot = nn.initializers.glorot_uniform()


def gelu(x: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """Exact GELU. `jax.nn.gelu` goes through erfc, which takes XLA longer on a CPU."""
    return 0.5 * x * (1 + jax.lax.erf(x * 0.5**0.5))


class Mlp(nn.Module):
    hidden: int
    features: int
    precision: Precision = "float32"

    @nn.compact
    def __call__(self, x: Float[Array, "*batch inputs"]) -> Float[Array, "*batch features"]:
        x = gelu(Linear(self.hidden, self.precision, name="expand")(x))
        return Linear(self.features, self.precision, name="reduce")(x)


def neighbourhoods(
    x: Float[Array, "batch rows columns channels"], side: int
) -> Float[Array, "batch fewer_rows fewer_columns stacked"]:
    """Every side x side block, stacked as channels, so that a `Linear` on it is a convolution.

    On a CPU, XLA's own convolution has a gradient that is 10 times slower inside a `scan`,
    which gradient accumulation is.
    """
    rows, columns = x.shape[1] - side + 1, x.shape[2] - side + 1
    shifted = [x[:, i : i + rows, j : j + columns] for i in range(side) for j in range(side)]
    return jnp.concatenate(shifted, axis=-1)
