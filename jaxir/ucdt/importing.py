"""UDT's and DCFNet's MatConvNet weights, as UCDT variables."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxir.numerics.objective import Variables
from jaxir.ucdt.config import TrackingConfig, UcdtConfig
from jaxir.ucdt.model import with_ridges

DCFNET = UcdtConfig(
    tracking=TrackingConfig(ridge=1e-4, update_rate=0.01, scale_step=1.0275),
    cross_domain=False,
    initial_ridge=1e-4,
)
"""The settings that those weights were published with."""


def from_matconvnet(contents: Mapping[str, Any]) -> Variables:
    """Takes a `net` with its `layers`, or loose `conv1_w`, `conv1_b`, `conv2_w` and `conv2_b`."""
    if "net" in contents:
        layers = [
            layer["weights"] for layer in contents["net"]["layers"] if layer["type"] == "conv"
        ]
    else:
        layers = [(contents[f"conv{n}_w"], contents[f"conv{n}_b"]) for n in (1, 2)]
    features = {
        name: {"kernel": np.asarray(kernel, np.float32), "bias": np.asarray(bias, np.float32)}
        for name, (kernel, bias) in zip(("first", "second"), layers, strict=True)
    }
    return with_ridges(features, DCFNET)
