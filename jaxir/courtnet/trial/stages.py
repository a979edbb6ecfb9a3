"""A trial's logic between its networks. All of it takes NumPy or JAX arrays."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from jaxir.courtnet.detect import OverViews
from jaxir.courtnet.trial.config import TrialConfig
from jaxir.courtnet.trial.model import RegionOutputs, core_of
from jaxir.courtnet.verdict import verdict
from jaxir.imaging.blobs import THRESHOLD
from jaxir.imaging.contrast import POOL, Planes, shrink, to_planes, whole_cells
from jaxir.imaging.filters import max_filter, max_pool, resize
from jaxir.imaging.regions import Regions, cut_regions, squares
from jaxir.imaging.views import from_views, to_views

UPSIDE_DOWN = 3
"""The test-time flip, for `turn`."""
_FLIP_MARGIN = 1.5
_LOWEST_PROPOSAL = 0.01
_SMALL_CELLS = 6
_ROUNDING = 1e-5


class Cuts(NamedTuple):
    """Where each stage cuts, for the least score that is reported."""

    proposal: float
    screen: float
    """The jury's objectness from which a region is outlined."""
    flip: float
    """Objectness from which the mean with a flipped region could still be reported."""
    doubt: float
    temperature: float
    outline_at: float
    lowered: float
    """The threshold over 0.5, or 1 if it is higher."""

    @classmethod
    def of(cls, config: TrialConfig, threshold: float, shrunk: bool) -> Self:
        trial, lowered = config.trial, min(2 * threshold, 1)
        doubt, odds = trial.doubt + shrunk * trial.large_doubt, max(lowered, 1e-9) / (2 - lowered)
        proposal = max(trial.accuse_above * lowered, min(trial.accuse_above, _LOWEST_PROPOSAL))
        reported = doubt + trial.temperature * math.log(odds)
        screen = reported - (trial.screen_margin or math.inf)
        flip = reported - _FLIP_MARGIN if trial.flip else math.inf
        return cls(proposal, screen, flip, doubt, trial.temperature, trial.outline_at, lowered)


def scales_of(config: TrialConfig, image: Any, black_hot: bool = False) -> list[Planes]:
    """The image at its own size and then, for large targets, shrunk."""
    planes = to_planes(image, black_hot)
    return [planes, shrink(planes)] if config.trial.large_targets else [planes]


def have_contrast(config: TrialConfig, tiles: Any) -> Any:
    if not (least := config.trial.least_contrast):
        return True
    return (tiles.max(axis=(-2, -1)) >= least) | (tiles.min(axis=(-2, -1)) <= -least)


def map_proposals(config: TrialConfig, run: OverViews, planes: Planes) -> Any:
    """The prosecution's probability for every pixel."""
    shape, view = planes.contrast.shape, config.view
    # The tiles get no name, so that they are freed before the maps are put together.
    return from_views(run(to_views(planes.contrast, view)), -(-shape[0] // view.size), shape, view)


def regions_at(config: TrialConfig, planes: Planes, proposal_map: Any, places: Any) -> Regions:
    blank = config.trial.beyond_border == "blank"
    return cut_regions(planes, proposal_map, places, config.region_view, blank)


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
    score = sigmoid((outputs.objectness - cuts.doubt) / cuts.temperature)
    return xp.minimum(outline, score[:, None, None])


def without_repeats(masks: Any, places: Any, found: Any) -> Any:
    """Drops a shrunk image's small masks where `found_cells` has a finer outline already."""
    inside = masks > masks.max(axis=(1, 2), keepdims=True) / 2
    spans = [inside.any(axis=axis).sum(axis=1) for axis in (1, 2)]
    small = (spans[0] <= _SMALL_CELLS) & (spans[1] <= _SMALL_CELLS)
    return masks * ~(small & squares(found, places, 3).any(axis=(1, 2)))[:, None, None]


def found_cells(probability: Any) -> Any:
    return max_pool(whole_cells(probability), POOL) > THRESHOLD


def merge_scales(maps: Sequence[Any]) -> Any:
    """One map from one for each of `scales_of`."""
    if len(maps) == 1:
        return maps[0]
    (height, width), shrunk = maps[0].shape, maps[1]
    enlarged = resize(shrunk, (POOL * len(shrunk), POOL * shrunk.shape[1]))
    return shrunk.__array_namespace__().maximum(maps[0], enlarged[:height, :width])


def kept_apart(probability: Any, threshold: float) -> Any:
    """What only a lowered threshold reports touches nothing surer, and so cannot widen it."""
    if threshold >= THRESHOLD:
        return probability
    xp = probability.__array_namespace__()
    beside = (max_filter(probability, 3) > probability + _ROUNDING) & (probability <= THRESHOLD)
    return xp.where(beside, probability.clip(max=threshold), probability)


def sigmoid(log_odds: Any) -> Any:
    return (1 + log_odds.__array_namespace__().tanh(log_odds / 2)) / 2
