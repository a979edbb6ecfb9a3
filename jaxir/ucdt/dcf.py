"""The discriminative correlation filter (Eqs. 1 to 3), for training and tracking alike.

Labels and responses wrap around: a peak at index (0, 0) means no movement.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Complex, Float, Int

Spectrum = Complex[Array, "channels height half_width"]
Plane = Complex[Array, "height half_width"]


class Filter(NamedTuple):
    """Eq. 2 in two factors, so that tracking can keep a running average of each."""

    template: Spectrum
    gain: Plane


def to_spectrum(features: Float[Array, "*batch channels height width"]) -> Spectrum:
    return jnp.fft.rfft2(features)


def correlate(search: Spectrum, template: Spectrum, shape: tuple[int, ...]) -> Plane:
    """The cross-spectrum, averaged over channels and divided by height x width."""
    # Unrolled, the sum fuses into one pass; XLA's complex reduction is slower on a CPU.
    total = jnp.asarray(sum(search * template.conj()))
    return total / (len(template) * shape[0] * shape[1])


def filter_gain(
    autocorrelation: Plane, label: Float[Array, "height width"], ridge: float | Float[Array, ""]
) -> Plane:
    return jnp.fft.rfft2(label) / (autocorrelation.real + ridge)


def response_of(
    gain: Plane, correlation: Plane, shape: tuple[int, ...]
) -> Float[Array, "height width"]:
    """A spectrum does not tell an odd width from an even one, hence `shape`."""
    return jnp.fft.irfft2(gain * correlation, s=shape)


def solve_filter(
    spectrum: Spectrum, label: Float[Array, "height width"], ridge: float | Float[Array, ""]
) -> Filter:
    """Eq. 2: ridge regression from every cyclic shift of the features to the label.

    The regression's own penalty is `ridge` times height x width x channels.
    """
    return Filter(spectrum, filter_gain(correlate(spectrum, spectrum, label.shape), label, ridge))


def respond(
    fitted: Filter, search: Spectrum, shape: tuple[int, ...]
) -> Float[Array, "height width"]:
    """Eq. 3."""
    return response_of(fitted.gain, correlate(search, fitted.template, shape), shape)


def _wrap(offset: Array, length: Array | int) -> Array:
    return (offset + length // 2) % length - length // 2


def peak_shift(response: Float[Array, "height width"]) -> Int[Array, "2"]:
    """How far the peak has moved, as x, y."""
    row, column = jnp.unravel_index(jnp.argmax(response), response.shape)
    return _wrap(jnp.stack([column, row]), jnp.array(response.shape[::-1]))


def fine_peak_shift(
    response: Float[Array, "height width"], prior: Float[Array, "height width"] | float
) -> tuple[Float[Array, "2"], Float[Array, ""]]:
    """The shift to a fraction of a cell, and the peak's height. `prior` only picks the peak."""
    x, y = shift = peak_shift(response * prior)
    steps = jnp.arange(-1, 2)
    near = response[(y + steps[:, None]) % len(response), (x + steps) % response.shape[1]]
    before, peak, after = jnp.stack([near[1], near[:, 1]], axis=1)
    bend = jnp.maximum(2 * peak - before - after, 1e-9)
    fraction = ((after - before) / (2 * bend)).clip(-0.5, 0.5)
    return shift + fraction, peak[0] + jnp.sum(fraction * (after - before)) / 4


def gaussian_label(
    shape: tuple[int, ...], sigma: float, shift: Int[Array, "2"] | tuple[int, int] = (0, 0)
) -> Float[Array, "height width"]:
    y = _wrap(jnp.arange(shape[0]) - shift[1], shape[0])
    x = _wrap(jnp.arange(shape[1]) - shift[0], shape[1])
    return jnp.outer(jnp.exp(-0.5 * (y / sigma) ** 2), jnp.exp(-0.5 * (x / sigma) ** 2))
