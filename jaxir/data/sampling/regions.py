"""Training examples for a trial: one proposal each."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from jaxir.data.sampling.crops import CropConfig
from jaxir.imaging.pixels import turn
from jaxir.imaging.regions import Regions, turned_about_middle
from jaxir.imaging.views import ViewConfig


class RegionSample(NamedTuple):
    """Every array is a square with the proposal at index (side // 2, side // 2)."""

    region: Regions
    truth: np.ndarray
    """The proposed target alone; empty for clutter."""
    contrast: np.ndarray
    targets: np.ndarray
    """These two reach a whole tile each way, so a tile can hold the proposal anywhere."""


def augment(
    sample: RegionSample, view: ViewConfig, config: CropConfig, random: Generator
) -> dict[str, np.ndarray]:
    """One example for `trial_objective`, at a random gain, turn and place in its tile."""
    way = int(random.integers(8)) if config.flips else 0
    gain = np.float32(config.gain ** random.uniform(-1, 1))
    close_up, surroundings, proposal_map, extremes, detail = sample.region.turned(way)
    contrast, targets = (turn(a, way) for a in (sample.contrast, sample.targets))
    left, top = corner = random.integers(1, view.size, size=2)
    return {
        "close_up": close_up * gain,
        "surroundings": surroundings * gain,
        "proposal_map": proposal_map,
        "extremes": extremes * gain,
        "detail": detail * gain,
        "truth": turned_about_middle(sample.truth, way).astype(np.float32),
        "tile": contrast[top : top + view.padded_size, left : left + view.padded_size] * gain,
        "tile_truth": targets[top : top + view.size, left : left + view.size].astype(np.float32),
        "corner": (corner - view.size + len(proposal_map) // 2).astype(np.int32),
    }
