"""The cross-domain model: shared features, and one DCF layer's lambda for each domain."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Complex, Float, PRNGKeyArray

from jaxir.numerics.objective import Tree, Variables
from jaxir.numerics.precision import Precision
from jaxir.ucdt.config import UcdtConfig, WindowConfig
from jaxir.ucdt.dcf import to_spectrum
from jaxir.ucdt.features import FeatureNetwork, center_colors


def with_ridges(features: Tree, config: UcdtConfig) -> Variables:
    """Lambda is kept as its logarithm, so it stays positive."""
    start = math.log(config.initial_ridge)
    ridges = {domain: np.array(start, np.float32) for domain in config.domains}
    return {"params": {"features": features, "log_ridge": ridges}}


def initialize(config: UcdtConfig, key: PRNGKeyArray) -> Variables:
    if config.features is None:
        return with_ridges({}, config)
    features = FeatureNetwork(config.features).init(key, jnp.zeros((1, 3, 3, 3)))
    return with_ridges(features["params"], config)


def ridge(params: Tree, domain: str) -> Float[Array, ""]:
    return jnp.exp(params["log_ridge"][domain])


def label_sigma(window: WindowConfig) -> float:
    return window.size / window.context * window.label_width


def extract(
    config: UcdtConfig,
    params: Tree,
    windows: Float[Array, "batch size size grey_or_rgb"],
    precision: Precision = "float32",
) -> Float[Array, "batch channels size size"]:
    if config.features is None:
        grey = windows.astype(jnp.float32).mean(axis=-1)[:, None]
        return jax.nn.standardize(grey, axis=(2, 3), algorithm="stable")
    network = FeatureNetwork(config.features, precision)
    features: Any = network.apply({"params": params["features"]}, center_colors(windows))
    return features


def windowed_spectrum(
    features: Float[Array, "*batch size size"],
) -> Complex[Array, "*batch size half_size"]:
    """A Hann window hides the edges that the FFT wraps around."""
    hann = np.hanning(features.shape[-1]).astype(np.float32)
    return to_spectrum(features * np.outer(hann, hann))
