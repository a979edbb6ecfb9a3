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
    finest: Future[Verdict] = Future()
    with ThreadPoolExecutor(1) as thread:
        shrunk = [thread.submit(run, planes, finest) for planes in scales[1:]]
        try:
            finest.set_result(run(scales.pop(0), None))
        finally:
            finest.cancel()  # after an error, the other thread would wait for ever
    verdicts = [future.result() for future in (finest, *shrunk)]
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
    found = None
    for start in range(0, len(proposals), _REGIONS_IN_MEMORY):
        places = proposals[start : start + _REGIONS_IN_MEMORY]
        regions = regions_at(model.config, planes, proposal_map, places)
        places, outputs = _judge(model, variables, places, regions, cuts)
        if outputs is None:
            continue
        masks = decode_masks(outputs, cuts)
        if finest:
            found = found_cells(finest.result().probability) if found is None else found
            masks = without_repeats(masks, places, found)
        paste_max(probability, masks, places)
        weights += masks.max(axis=(1, 2)) @ outputs.weights
        if with_masks:
            paste_max(each[1], outputs.masks[:, 1], places)
    return Verdict(probability, weights, each)


def _judge(
    model: Trial, variables: Variables, places: np.ndarray, regions: Regions, cuts: Cuts
) -> tuple[np.ndarray, RegionOutputs | None]:
    """The places that pass screening, and their outputs."""
    screening = screen_regions(model, variables, upright := regions.turned(0))
    if not len(kept := np.flatnonzero(screening.objectness > cuts.screen)):
        return places[kept], None
    outline = partial(_over_regions, Trial.__call__, regions_per_call() // 2, model, variables)
    outputs = outline(*rows_of((upright, screening), kept))
    if len(rows := np.flatnonzero(outputs.objectness > cuts.flip)):
        turned = rows_of(regions, kept[rows]).turned(UPSIDE_DOWN)
        flipped = outline(turned, screen_regions(model, variables, turned))
        means = mean_with_flipped(rows_of(outputs, rows), flipped)
        for whole, part in zip(outputs, means, strict=True):
            whole[rows] = part
    return places[kept], outputs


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
