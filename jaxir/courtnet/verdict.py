"""Eq. 1. These take NumPy or JAX arrays: a tiled image is put together outside the model."""

from typing import TypeVar

import jax
import numpy as np

Values = TypeVar("Values", np.ndarray, jax.Array)
_TINY = 1e-30


def image_confidence(confidence: Values, peaks: Values) -> Values:
    """Each network's confidence for a whole image, from (network, view) values.

    A view counts by the highest probability in it, so that empty sky does not outvote the target.
    """
    stake = peaks.max(axis=0) + 1e-6
    return (confidence * stake).sum(axis=1) / stake.sum()


def verdict_weights(confidence: Values) -> Values:
    """w_p and w_d: each network's share of the jury's confidence, along the first axis."""
    return (confidence + _TINY) / (confidence + _TINY).sum(axis=0)


def verdict(masks: Values, weights: Values) -> Values:
    """The weighted sum of (..., network, height, width) masks."""
    return (weights[..., None, None] * masks).sum(axis=-3)
