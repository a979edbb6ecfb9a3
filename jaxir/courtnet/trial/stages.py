"""A trial's logic between its networks. All of it takes NumPy or JAX arrays."""

import math
from typing import Any, NamedTuple, Self

from jaxir.courtnet.detect import OverViews
from jaxir.courtnet.trial.config import TrialConfig
from jaxir.courtnet.trial.model import RegionOutputs, core_of
from jaxir.courtnet.verdict import verdict
from jaxir.imaging.contrast import Planes
from jaxir.imaging.views import from_views, to_views

UPSIDE_DOWN = 3
"""The test-time flip, for `turn`."""
_FLIP_MARGIN = 1.5
_LOWEST_PROPOSAL = 0.01


class Cuts(NamedTuple):
    """Where each stage cuts, for an image's size and the least score that is reported."""

    proposal: float
    flip: float
    """Objectness from which the mean with a flipped region could still be reported."""
    doubt: float
    outline_at: float
    lowered: float
    """The threshold over 0.5, or 1 if it is higher."""

    @classmethod
    def of(cls, config: TrialConfig, pixels: int, threshold: float) -> Self:
        trial, lowered = config.trial, min(2 * threshold, 1)
        doubt, odds = trial.doubt_for(pixels), max(lowered, 1e-9) / (2 - lowered)
        proposal = max(trial.accuse_above * lowered, min(trial.accuse_above, _LOWEST_PROPOSAL))
        return cls(
            proposal, doubt + math.log(odds) - _FLIP_MARGIN, doubt, trial.outline_at, lowered
        )


def map_proposals(config: TrialConfig, run: OverViews, planes: Planes) -> Any:
    """The prosecution's probability for every pixel."""
    shape, view = planes.contrast.shape, config.view
    # The tiles get no name, so that they are freed before the maps are put together.
    return from_views(run(to_views(planes.contrast, view)), -(-shape[0] // view.size), shape, view)


def mean_with_flipped(upright: RegionOutputs, flipped: RegionOutputs) -> RegionOutputs:
    rims = [(0, 0), (0, 0), (1, 0), (1, 0)]
    masks = flipped.masks.__array_namespace__().pad(flipped.masks[..., :0:-1, :0:-1], rims, "edge")
    pairs = zip(upright, flipped._replace(masks=masks), strict=True)
    return RegionOutputs(*((one + other) / 2 for one, other in pairs))


def decode_masks(outputs: RegionOutputs, cuts: Cuts) -> Any:
    """Eq. 1 outlines each proposal, and its objectness caps that."""
    xp, edge = outputs.masks.__array_namespace__(), cuts.outline_at
    # Against its own core, a doubtful target's outline is no smaller than a certain one's.
    relative = outputs.masks / (core_of(outputs.masks)[..., None, None] + 1e-6)
    outlines = 0.5 + (relative - edge) / (2 * min(edge, 1 - edge))
    outline = verdict(outlines.clip(0, 1), outputs.weights)
    # What lies outside stays under a lowered threshold, which so adds targets and widens none.
    outline = xp.where(outline > 0.5, outline, cuts.lowered * outline)
    return xp.minimum(outline, sigmoid(outputs.objectness - cuts.doubt)[:, None, None])


def sigmoid(log_odds: Any) -> Any:
    return (1 + log_odds.__array_namespace__().tanh(log_odds / 2)) / 2
