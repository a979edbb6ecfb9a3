"""A zero-padded 3x3 convolution whose gradient is quick on a CPU."""

from functools import partial

import jax
import jax.numpy as jnp
from einops import rearrange
from jax import lax
from jaxtyping import Array, Float

from jaxir.numerics.cpu import by_platform
from jaxir.numerics.precision import Precision, contract


def _convolve(x: Array, kernel: Array, precision: Precision, stride: int = 1) -> Array:
    exactness = lax.Precision.HIGHEST if precision == "float32" else lax.Precision.DEFAULT
    layout, padding = ("NHWC", "HWIO", "NHWC"), ((1, 1), (1, 1))
    return lax.conv_general_dilated(
        x, kernel, (stride, stride), padding, dimension_numbers=layout, precision=exactness
    )


def convolve_cells(
    x: Float[Array, "batch height width inputs"],
    kernel: Float[Array, "3 3 inputs outputs"],
    side: int,
    precision: Precision = "float32",
) -> list[Float[Array, "batch rows columns outputs"]]:
    """The outputs at each place in a cell. One wide, strided kernel takes half the time."""
    rims = [(before, side - 1 - before) for before in range(side)]
    moved = [jnp.pad(kernel, (down, across, (0, 0), (0, 0))) for down in rims for across in rims]
    return jnp.split(_convolve(x, jnp.concatenate(moved, axis=-1), precision, side), side**2, -1)


@partial(jax.custom_vjp, nondiff_argnums=(2,))
def convolve(
    x: Float[Array, "batch height width inputs"],
    kernel: Float[Array, "3 3 inputs outputs"],
    precision: Precision = "float32",
) -> Float[Array, "batch height width outputs"]:
    return _convolve(x, kernel, precision)


def _kernel_gradient(x: Array, cotangent: Array, precision: Precision) -> Array:
    """All nine taps in one product: three row shifts of x against three column shifts of dy."""
    _, height, width, _ = x.shape

    def one_image(pair: tuple[Array, Array]) -> Array:
        tall = jnp.pad(pair[0], ((1, 1), (0, 0), (0, 0)))
        wide = jnp.pad(pair[1], ((0, 0), (1, 1), (0, 0)))
        rows = jnp.stack([tall[i : i + height] for i in range(3)], axis=-2)
        columns = jnp.stack([wide[:, 2 - j : 2 - j + width] for j in range(3)], axis=-2)
        rows, columns = (a.reshape(height * width, -1) for a in (rows, columns))
        return contract("ni,no->io", rows, columns, precision)

    taps = lax.map(one_image, (x, cotangent)).sum(axis=0)  # one at a time stays in the cache
    return rearrange(taps, "(i c) (j o) -> i j c o", i=3, j=3)


def _forward(x: Array, kernel: Array, precision: Precision) -> tuple[Array, tuple[Array, Array]]:
    return _convolve(x, kernel, precision), (x, kernel)


def _backward(precision: Precision, inputs: tuple[Array, Array], dy: Array) -> tuple[Array, Array]:
    x, kernel = inputs
    native = jax.linear_transpose(lambda kernel: _convolve(x, kernel, precision), kernel)
    # On a CPU, XLA's own kernel gradient is slower, and inside a `scan` a hundred times slower.
    kernel_gradient = by_platform(
        dy, cpu=lambda dy: _kernel_gradient(x, dy, precision), others=lambda dy: native(dy)[0]
    )
    return _convolve(dy, kernel[::-1, ::-1].mT, precision), kernel_gradient


convolve.defvjp(_forward, _backward)
