"""The cross-domain model: shared features, and one DCF layer's lambda for each domain."""

import math
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from jaxir.numerics.cpu import channels_first
from jaxir.numerics.objective import Tree, Variables
from jaxir.numerics.precision import Precision
from jaxir.ucdt.config import UcdtConfig
from jaxir.ucdt.features import FeatureNetwork, center_colors


def with_ridges(features: Tree, config: UcdtConfig) -> Variables:
    """Lambda is kept as its logarithm, so it stays positive."""
    start = math.log(config.initial_ridge)
    ridges = {domain: np.array(start, np.float32) for domain in config.domains}
    return {"params": {"features": features, "log_ridge": ridges}}


def initialize(config: UcdtConfig, key: PRNGKeyArray) -> Variables:
    if config.features is None:
        return with_ridges({}, config)
    side, colors = config.window.size, 3 if config.features.inputs == "rgb" else 1
    features = FeatureNetwork(config.features).init(key, jnp.zeros((1, side, side, colors)))
    return with_ridges(features["params"], config)


def ridge(params: Tree, domain: str) -> Float[Array, ""]:
    return jnp.exp(params["log_ridge"][domain])


def tracking_ridge(config: UcdtConfig, params: Tree) -> float | Float[Array, ""]:
    return config.tracking.ridge or ridge(params, config.domains[-1])


def label_sigma(config: UcdtConfig) -> float:
    """In cells."""
    return config.cells / config.window.context * config.window.label_width


def _contrast(windows: Array) -> Float[Array, "batch size size 1"]:
    grey = windows.astype(jnp.float32).mean(axis=-1, keepdims=True)
    grey -= grey.mean(axis=(1, 2), keepdims=True)
    return grey / (grey.std(axis=(1, 2), keepdims=True) + 1e-3)


def extract(
    config: UcdtConfig,
    params: Tree,
    windows: Float[Array, "batch size size grey_or_rgb"],
    precision: Precision = "float32",
) -> Float[Array, "batch size size channels"]:
    if config.features is None:
        return _contrast(windows)
    network = FeatureNetwork(config.features, precision)
    inputs = center_colors(windows) if config.features.inputs == "rgb" else _contrast(windows)
    features: Any = network.apply({"params": params["features"]}, inputs)
    return features


def windowed_planes(
    features: Float[Array, "batch size size channels"],
) -> Float[Array, "batch channels size size"]:
    """A Hann window hides the edges that the FFT wraps around."""
    batch, size, _, channels = features.shape
    hann = np.hanning(size).astype(np.float32)
    pixels = (features * np.outer(hann, hann)[..., None]).reshape(batch, -1, channels)
    return channels_first(pixels).reshape(batch, channels, size, size)
