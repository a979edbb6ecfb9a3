"""The stages of `pure_detector`, driven from the host, with OpenCV's filters.

On a CPU this is the faster way. It also takes any image size without compiling again.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from jaxir.courtnet.detect import Verdict, single_stage
from jaxir.courtnet.model import CourtNet
from jaxir.courtnet.trial.detect import propose
from jaxir.courtnet.trial.model import RegionOutputs, Screening, Trial
from jaxir.courtnet.trial.stages import (
    UPSIDE_DOWN,
    Cuts,
    decode_masks,
    found_cells,
    have_contrast,
    kept_apart,
    map_proposals,
    mean_with_flipped,
    merge_scales,
    regions_at,
    scales_of,
    without_repeats,
)
from jaxir.errors import JaxirError
from jaxir.imaging.contrast import Planes
from jaxir.imaging.filters import paste_max
from jaxir.imaging.regions import Regions, list_proposals
from jaxir.inference.calls import in_calls, program, rows_of
from jaxir.inference.pure_detector import segment
from jaxir.numerics.cpu import regions_per_call, views_per_call
from jaxir.numerics.objective import Tree, Variables

PROPOSAL_LIMIT = 200_000
_REGIONS_IN_MEMORY = 1024


def run_on_host(
    model: CourtNet | Trial, variables: Variables, image: np.ndarray, black_hot: bool,
    threshold: float, with_masks: bool = False,
) -> Verdict:  # fmt: skip
    if isinstance(model, CourtNet):
        run = partial(_over_views, segment, model, variables)
        return single_stage(model.config, run, image, black_hot, with_masks)
    scales = scales_of(model.config, image, black_hot)
    run = partial(_one_scale, model, variables, threshold, with_masks)
    with ThreadPoolExecutor(1) as thread:
        finest = thread.submit(run, scales.pop(0), None)
        shrunk = [run(planes, finest) for planes in scales]
    verdicts = [finest.result(), *shrunk]
    maps, weights, masks = zip(*verdicts, strict=True)
    each = list(map(merge_scales, zip(*masks, strict=True)))
    return Verdict(kept_apart(merge_scales(maps), threshold), sum(weights) / np.sum(weights), each)


def _one_scale(
    model: Trial, variables: Variables, threshold: float, with_masks: bool, planes: Planes,
    finest: Future[Verdict] | None,
) -> Verdict:  # fmt: skip
    proposal_map = proposal_map_of(model, variables, planes)
    cuts = Cuts.of(model.config, threshold, shrunk=planes.is_shrunk)
    proposals = list_proposals(planes, proposal_map, cuts.proposal)
    if len(proposals) > PROPOSAL_LIMIT:
        raise JaxirError(
            f"the image has {len(proposals):,} spots that could be targets, and the limit is "
            f"{PROPOSAL_LIMIT:,}; cut it into parts"
        )
    probability, weights = np.zeros(proposal_map.shape, np.float32), np.full(2, 1e-9)
    each = [proposal_map, probability.copy()] if with_masks else []
    for start in range(0, len(proposals), _REGIONS_IN_MEMORY):
        places = proposals[start : start + _REGIONS_IN_MEMORY]
        regions = regions_at(model.config, planes, proposal_map, places)
        screening = screen_regions(model, variables, regions.turned(0))
        if not (kept := screening.objectness > cuts.screen).any():
            continue
        places, regions, screening = rows_of((places, regions, screening), kept)
        outputs = _judge(model, variables, regions, screening, cuts)
        masks = decode_masks(outputs, cuts)
        if finest:
            masks = without_repeats(masks, places, found_cells(finest.result().probability))
        paste_max(probability, masks, places)
        weights += masks.max(axis=(1, 2)) @ outputs.weights
        if with_masks:
            paste_max(each[1], outputs.masks[:, 1], places)
    return Verdict(probability, weights, each)


def _judge(
    model: Trial, variables: Variables, regions: Regions, screening: Screening, cuts: Cuts
) -> RegionOutputs:
    outline = partial(_over_regions, Trial.__call__, regions_per_call() // 2, model, variables)
    outputs = outline(regions.turned(0), screening)
    if len(rows := np.flatnonzero(outputs.objectness > cuts.flip)):
        turned = regions.rows(rows).turned(UPSIDE_DOWN)
        flipped = outline(turned, screen_regions(model, variables, turned))
        means = mean_with_flipped(rows_of(outputs, rows), flipped)
        for whole, part in zip(outputs, means, strict=True):
            whole[rows] = part
    return outputs


def proposal_map_of(model: Trial, variables: Variables, planes: Planes) -> np.ndarray:
    def run(tiles: np.ndarray) -> np.ndarray:
        wanted = have_contrast(model.config, tiles)
        return _over_views(propose, model, variables, tiles, wanted, shrunk=planes.is_shrunk)

    return map_proposals(model.config, run, planes)


def screen_regions(model: Trial, variables: Variables, regions: Regions) -> Screening:
    return _over_regions(Trial.screen, regions_per_call(), model, variables, regions)


def _over_regions(
    method: Callable[..., Tree], per_call: int, model: Trial, variables: Variables,
    regions: Regions, *more: Tree,
) -> Any:  # fmt: skip
    run, every = program(Trial.apply, model, method=method), np.ones(len(regions.close_up), bool)
    return in_calls(every, per_call, lambda rows: run(variables, *rows_of((regions, *more), rows)))


def _over_views(
    function: Callable[..., Tree], model: CourtNet | Trial, variables: Variables, views: np.ndarray,
    wanted: np.ndarray | bool = True, **given: Any,
) -> Tree:  # fmt: skip
    run, (rows, columns), view = program(function, model), views.shape[:2], model.config.view
    return in_calls(
        np.broadcast_to(wanted, (rows, columns)).ravel(),
        views_per_call(view.size) if view.mode == "tiles" else 1,
        lambda at: run(variables, views[np.divmod(at, columns)], **given),
    )
