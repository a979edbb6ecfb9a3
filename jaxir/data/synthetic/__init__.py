"""Seeded, generated scenes, targets and video."""

from jaxir.data.synthetic.scenes import spot, synthetic_scene

__all__ = ["SYNTHETIC", "spot", "synthetic_scene"]

SYNTHETIC = "synthetic"
"""In place of a folder, this word asks for generated data."""
