"""The correlations within a clip, which every hop of a cycle is made from."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Complex, Float

from jaxir.ucdt.dcf import correlate, to_spectrum


class Correlations(NamedTuple):
    own: Float[Array, "frames size size"]
    """Each frame with itself."""
    onward: Float[Array, "frames-1 size size"]
    """Each frame but the first, with the one before it."""


@jax.custom_vjp
def clip_correlations(planes: Float[Array, "frames channels size size"]) -> Correlations:
    """Its gradient is written out: autodiff makes several slow passes over complex spectra."""
    return _forward(planes)[0]


def _forward(planes: Array) -> tuple[Correlations, Complex[Array, "frames channels size half"]]:
    spectra, shape = to_spectrum(planes), planes.shape[2:]
    each = jax.vmap(partial(correlate, shape=shape))
    both = each(spectra, spectra), each(spectra[1:], spectra[:-1])
    return Correlations(*(jnp.fft.irfft2(part, s=shape) for part in both)), spectra


def _backward(spectra: Array, cotangent: Correlations) -> tuple[Array]:
    shape = cotangent.own.shape[1:]
    scale = spectra.shape[1] * shape[0] * shape[1]
    own, onward = (jnp.fft.rfft2(part / scale)[:, None] for part in cotangent)
    gradients = []
    for frame, spectrum in enumerate(spectra):
        total = 2 * own[frame].real * spectrum
        if frame > 0:
            total += onward[frame - 1] * spectra[frame - 1]
        if frame < len(onward):
            total += onward[frame].conj() * spectra[frame + 1]
        gradients.append(jnp.fft.irfft2(total, s=shape))
    return (jnp.stack(gradients),)


clip_correlations.defvjp(_forward, _backward)
