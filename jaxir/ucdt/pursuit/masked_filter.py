"""The DCF of `dcf.py`, fitted to the target alone and whitened by all that lies around it."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxir.ucdt.dcf import (
    Filter,
    Spectrum,
    correlate,
    filter_gain,
    gaussian_label,
    response_of,
    to_spectrum,
)
from jaxir.ucdt.model import label_sigma
from jaxir.ucdt.pursuit.config import PursuitConfig

Planes = Float[Array, "channels cells cells"]
Energy = Float[Array, "cells half"]
_TINY = 1e-12


def centered_planes(features: Float[Array, "cells cells channels"]) -> Planes:
    planes = features.transpose(2, 0, 1)
    return planes - planes.mean(axis=(1, 2), keepdims=True)


def offsets(cells: int) -> np.ndarray:
    """Each cell's distance from the window's middle."""
    return np.arange(cells, dtype=np.float32) - (cells - 1) / 2


def target_mask(
    cells: int, span: Float[Array, "2"], at: Array | tuple[int, int] = (0, 0)
) -> Float[Array, "cells cells"]:
    """Near 1 inside a box of this span, and near 0 beyond it."""
    x, y = (jnp.exp(-(((offsets(cells) - at[i]) / (span[i] / 2)) ** 4)) for i in (0, 1))
    return jnp.outer(y, x)


def search_spectrum(planes: Planes) -> Spectrum:
    """Under a flatter window than Hann's, so that a target far from the middle stays strong."""
    cells = planes.shape[-1]
    side = np.cos(np.pi / 2 * (2 * offsets(cells) / cells) ** 2) ** 2
    return to_spectrum(planes * np.outer(side, side))


def energy_of(spectrum: Spectrum) -> Energy:
    return correlate(spectrum, spectrum, (spectrum.shape[1],) * 2).real


def solve_masked(
    config: PursuitConfig,
    template: Planes,
    span: Float[Array, "2"],
    context: Energy,
    ridge: float | Float[Array, ""],
    at: Array | tuple[int, int] = (0, 0),
) -> Filter:
    """Eq. 2 for the target at `at`, scaled so that its own template answers with a peak of 1.

    Lambda is a share of the mean energy, so the features' scale does not matter.
    """
    shape, sigma = template.shape[1:], label_sigma(config)
    spectrum = to_spectrum(template * target_mask(shape[0], span, at))
    own = energy_of(spectrum)
    energy = own + config.pursuit.context_weight * context

    def gain(at: Array | tuple[int, int]) -> Array:
        return filter_gain(energy, gaussian_label(shape, sigma, at), ridge * energy.mean() + _TINY)

    return Filter(spectrum, gain(at) / (response_of(gain((0, 0)), own, shape)[0, 0] + _TINY))
