"""The public building blocks, for models and losses of your own. docs/extend.md lists them."""

from jaxir.courtnet.attention import CoarseAttention, FineAttention
from jaxir.courtnet.config import NetworkConfig
from jaxir.courtnet.losses import (
    adaptive_balance_loss,
    jury_loss,
    persuasion_loss,
    soft_rates,
)
from jaxir.courtnet.transformer import Block
from jaxir.inference.pure_detector import Detections, detect
from jaxir.ucdt.dcf import gaussian_label, peak_shift, respond, solve_filter, to_spectrum
from jaxir.ucdt.losses import alignment_loss, cycle_loss

__all__ = [
    "Block",
    "CoarseAttention",
    "Detections",
    "FineAttention",
    "NetworkConfig",
    "adaptive_balance_loss",
    "alignment_loss",
    "cycle_loss",
    "detect",
    "gaussian_label",
    "jury_loss",
    "peak_shift",
    "persuasion_loss",
    "respond",
    "soft_rates",
    "solve_filter",
    "to_spectrum",
]
