"""Cycle consistency (Eq. 4), the weighting of clips, and domain alignment."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxir.numerics.precision import contract
from jaxir.ucdt.correlations import clip_correlations
from jaxir.ucdt.dcf import filter_gain, gaussian_label, peak_shift, response_of


class Cycle(NamedTuple):
    loss: Float[Array, "*clips"]
    motion: Float[Array, "*clips"]
    """How far the forward responses are from the labels that they started from."""


def pseudo_label(
    response: Float[Array, "height width"], sigma: float
) -> Float[Array, "height width"]:
    """The Gaussian, moved to the response's peak. No gradient passes through it."""
    return gaussian_label(response.shape, sigma, peak_shift(response))


def cycle_loss(
    planes: Float[Array, "3 channels size size"], ridge: Float[Array, ""], sigma: float
) -> Cycle:
    """Eq. 4: track forward through three frames and back, and compare on each frame."""
    shape = planes.shape[2:]
    own, onward = map(jnp.fft.rfft2, clip_correlations(planes))

    def hop(fitted_on: int, label: Array, to: int) -> Array:
        between = own[to] if to == fitted_on else onward[min(fitted_on, to)]
        gain = filter_gain(own[fitted_on], label, ridge)
        return response_of(gain, between.conj() if to < fitted_on else between, shape)

    def distance(a: Array, b: Array) -> Array:
        return jnp.sum((a - b) ** 2)

    start = gaussian_label(shape, sigma)
    forward_middle = hop(0, start, 1)
    middle_label = pseudo_label(forward_middle, sigma)
    forward_last = hop(1, middle_label, 2)
    last_label = pseudo_label(forward_last, sigma)
    back_last, back_middle = hop(2, last_label, 2), hop(2, last_label, 1)
    back_first = hop(1, pseudo_label(back_middle, sigma), 0)

    return Cycle(
        loss=distance(start, back_first)
        + distance(forward_middle, back_middle)
        + distance(forward_last, back_last),
        motion=distance(forward_middle, start) + distance(forward_last, middle_label),
    )


def clip_weights(cycles: Cycle, drop: float, by_motion: bool = True) -> Float[Array, " clips"]:
    """UDT's: none for the `drop` share with the highest loss, the rest by motion. They sum to 1."""
    clips = len(cycles.loss)
    rank = jnp.argsort(jnp.argsort(cycles.loss))
    kept = rank < max(clips - round(drop * clips), 1)
    weights = kept * (cycles.motion + 1e-6 if by_motion else 1.0)
    return jax.lax.stop_gradient(weights / weights.sum())


def alignment_loss(
    source: Float[Array, "samples channels"], target: Float[Array, "others channels"]
) -> Float[Array, ""]:
    """The gap between two domains' feature means and covariances.

    It is measured against the features' own variance, so shrinking them gains nothing.
    """
    means = [x.mean(axis=0) for x in (source, target)]
    centered = [x - x.mean(axis=0) for x in (source, target)]
    covariances = [contract("ni,nj->ij", x, x, "float32") / len(x) for x in centered]
    variance = (jnp.trace(covariances[0]) + jnp.trace(covariances[1])) / 2 + 1e-12
    return jnp.sum((means[0] - means[1]) ** 2) / variance + jnp.sum(
        ((covariances[0] - covariances[1]) / variance) ** 2
    )
