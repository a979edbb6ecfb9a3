"""The stages of `pure_detector`, driven from the host, with OpenCV's filters.

On a CPU this is the faster way. It also takes any image size without compiling again.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import jax
import numpy as np

from jaxir.courtnet.detect import Verdict, single_stage
from jaxir.courtnet.model import CourtNet
from jaxir.courtnet.trial.detect import propose
from jaxir.courtnet.trial.model import RegionOutputs, Trial
from jaxir.courtnet.trial.stages import (
    UPSIDE_DOWN,
    Cuts,
    decode_masks,
    found_cells,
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
from jaxir.inference.pure_detector import segment
from jaxir.numerics.cpu import regions_per_call, views_per_call
from jaxir.numerics.objective import Tree, Variables

PROPOSAL_LIMIT = 200_000
_REGIONS_IN_MEMORY, _CALLS_WORTH_THREADS = 1024, 24


def run_on_host(
    model: CourtNet | Trial, variables: Variables, image: np.ndarray, black_hot: bool,
    threshold: float, with_masks: bool = False,
) -> Verdict:  # fmt: skip
    if isinstance(model, CourtNet):
        run = partial(_over_views, segment, model, variables)
        return single_stage(model.config, run, image, black_hot, with_masks)
    scales, verdicts = scales_of(model.config, image, black_hot), list[Verdict]()
    for planes in scales:
        found = found_cells(verdicts[0].probability) if verdicts else None
        verdicts.append(_one_scale(model, variables, planes, found, threshold, with_masks))
    del scales, planes
    maps, weights, masks = zip(*verdicts, strict=True)
    each = list(map(merge_scales, zip(*masks, strict=True)))
    return Verdict(merge_scales(maps), sum(weights) / np.sum(weights), each)


def _one_scale(
    model: Trial, variables: Variables, planes: Planes, found: np.ndarray | None, threshold: float,
    with_masks: bool,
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
        outputs = judge_regions(model, variables, regions.turned(0))
        if len(rows := np.flatnonzero(outputs.objectness > cuts.flip)):
            flipped = judge_regions(model, variables, regions.rows(rows).turned(UPSIDE_DOWN))
            means = mean_with_flipped(RegionOutputs(*(part[rows] for part in outputs)), flipped)
            for whole, part in zip(outputs, means, strict=True):
                whole[rows] = part
        masks = decode_masks(outputs, cuts)
        masks = masks if found is None else without_repeats(masks, places, found)
        paste_max(probability, masks, places)
        weights += masks.max(axis=(1, 2)) @ outputs.weights
        if with_masks:
            paste_max(each[1], outputs.masks[:, 1], places)
    return Verdict(probability, weights, each)


def proposal_map_of(model: Trial, variables: Variables, planes: Planes) -> np.ndarray:
    run = partial(_over_views, propose, model, variables, shrunk=planes.is_shrunk)
    return map_proposals(model.config, run, planes)


def judge_regions(model: Trial, variables: Variables, regions: Regions) -> RegionOutputs:
    program = _program(Trial.apply, model)
    return _in_calls(
        len(regions.close_up),
        regions_per_call(),
        lambda rows: program(variables, regions.rows(rows)),
    )


@cache
def _program(function: Callable[..., Tree], model: CourtNet | Trial) -> Callable[..., Tree]:
    """A model is bound once: as a static argument it would be hashed in every call."""
    return jax.jit(partial(function, model))


def _over_views(
    function: Callable[..., Tree],
    model: CourtNet | Trial,
    variables: Variables,
    views: np.ndarray,
    **given: Any,
) -> Tree:
    program, (rows, columns) = _program(function, model), views.shape[:2]
    view = model.config.view
    per_call = views_per_call(view.size) if view.mode == "tiles" else 1
    return _in_calls(
        rows * columns,
        per_call,
        lambda at: program(variables, views[np.divmod(at, columns)], **given),
    )


def _in_calls(count: int, size: int, call: Callable[[np.ndarray], Tree]) -> Any:
    """Any number of items through a program of one size, with the next call always under way."""
    groups = [np.arange(start, start + size).clip(max=count - 1) for start in range(0, count, size)]
    first = call(groups[0])
    results = jax.tree.map(lambda x: np.empty((count, *x.shape[1:]), x.dtype), first)

    def run(groups: list[np.ndarray]) -> None:
        running = call(groups[0]) if groups[0][0] else first
        for rows, following in zip(groups, [*groups[1:], None], strict=True):
            done, running = running, following is not None and call(following)
            for whole, part in zip(jax.tree.leaves(results), jax.tree.leaves(done), strict=True):
                whole[rows] = part

    if len(groups) < _CALLS_WORTH_THREADS:
        run(groups)
    else:  # XLA runs so small a program on one core
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(run, (groups[::2], groups[1::2])))
    return results
