"""A trial of one image, as a pure function with fixed shapes."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Int

from jaxir.courtnet.trial.model import RegionOutputs, Trial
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
from jaxir.imaging.contrast import Planes
from jaxir.imaging.filters import paste_max
from jaxir.imaging.regions import brightest_near, peaks_of
from jaxir.numerics.cpu import in_groups, regions_per_call, views_at_once
from jaxir.numerics.objective import Variables


def propose(
    model: Trial, variables: Variables, tiles: Array, shrunk: ArrayLike
) -> Float[Array, "tiles size size"]:
    logits = partial(model.apply, variables, shrunk=shrunk, method=Trial.propose)
    tiles = tiles.reshape(-1, *tiles.shape[-2:])
    return jax.nn.sigmoid(in_groups(logits, tiles, views_at_once(model.config.view.size)))


def two_stage(
    model: Trial, variables: Variables, image: Array, black_hot: bool, threshold: float,
    max_proposals: int,
) -> tuple[Float[Array, "height width"], Int[Array, ""]]:  # fmt: skip
    """The probability map, and the most proposals that a scale had. The highest are judged."""
    scales = scales_of(model.config, image, black_hot)
    maps: list[Array] = []
    counts = []
    for planes in scales:
        found = found_cells(maps[0]) if maps else None
        probability, count = _one_scale(model, variables, planes, found, threshold, max_proposals)
        maps.append(probability)
        counts.append(count)
    return kept_apart(merge_scales(maps), threshold), jnp.stack(counts).max()


def _one_scale(
    model: Trial, variables: Variables, planes: Planes, found: Array | None, threshold: float,
    max_proposals: int,
) -> tuple[Array, Array]:  # fmt: skip
    def run(tiles: Array) -> Array:
        maps = propose(model, variables, tiles, planes.is_shrunk)
        return maps * jnp.reshape(have_contrast(model.config, tiles), (-1, 1, 1))

    proposal_map = map_proposals(model.config, run, planes)
    cuts = Cuts.of(model.config, threshold, shrunk=planes.is_shrunk)
    most = min(max_proposals, proposal_map.size)
    peaks = peaks_of(planes, proposal_map, cuts.proposal)
    _, highest = jax.lax.top_k(jnp.where(peaks, proposal_map, 0).ravel(), most)
    proposals = jnp.stack(jnp.divmod(highest, proposal_map.shape[1])[::-1], axis=1)
    count, group = jnp.minimum(peaks.sum(), most), regions_per_call() // 2

    def judge(number: Array, probability: Array) -> Array:
        rows = (number * group + jnp.arange(group)).clip(max=count - 1)
        places = brightest_near(planes, proposals[rows])
        regions = regions_at(model.config, planes, proposal_map, places)
        both = jax.tree.map(lambda *x: jnp.concat(x), *map(regions.turned, (0, UPSIDE_DOWN)))
        screening: Any = model.apply(variables, both, method=Trial.screen)
        outputs: Any = model.apply(variables, both, screening)
        upright, flipped = (
            RegionOutputs(*(x[half] for x in outputs)) for half in jnp.s_[:group, group:]
        )
        masks = jnp.where(
            (upright.objectness > cuts.flip)[:, None, None],
            decode_masks(mean_with_flipped(upright, flipped), cuts),
            decode_masks(upright, cuts),
        )
        masks *= (screening.objectness[:group] > cuts.screen)[:, None, None]
        masks = masks if found is None else without_repeats(masks, places, found)
        return paste_max(probability, masks, places)

    # Only the groups that hold a proposal are judged, so a high cap costs little.
    return jax.lax.fori_loop(0, -(-count // group), judge, 0 * proposal_map), peaks.sum()
