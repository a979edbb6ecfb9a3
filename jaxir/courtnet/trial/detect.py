"""A trial of one image, as a pure function with fixed shapes."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from jaxir.courtnet.trial.model import RegionOutputs, Trial
from jaxir.courtnet.trial.stages import (
    UPSIDE_DOWN,
    Cuts,
    decode_masks,
    map_proposals,
    mean_with_flipped,
)
from jaxir.imaging.contrast import to_planes
from jaxir.imaging.filters import paste_max
from jaxir.imaging.regions import brightest_near, cut_regions, peaks_of
from jaxir.numerics.cpu import in_groups, regions_per_call, views_at_once
from jaxir.numerics.objective import Variables


def propose(model: Trial, variables: Variables, tiles: Array) -> Float[Array, "tiles size size"]:
    logits = partial(model.apply, variables, method=Trial.propose)
    tiles = tiles.reshape(-1, *tiles.shape[-2:])
    return jax.nn.sigmoid(in_groups(logits, tiles, views_at_once(model.config.view.size)))


def two_stage(
    model: Trial, variables: Variables, image: Array, black_hot: bool, threshold: float,
    max_proposals: int,
) -> tuple[Float[Array, "height width"], Int[Array, ""]]:  # fmt: skip
    """The probability map from the highest `max_proposals`, and how many proposals there were."""
    config, planes, view = model.config, to_planes(image, black_hot), model.config.region_view
    proposal_map = map_proposals(config, partial(propose, model, variables), planes)
    cuts, most = (
        Cuts.of(config, proposal_map.size, threshold),
        min(max_proposals, proposal_map.size),
    )
    peaks = peaks_of(proposal_map, cuts.proposal)
    _, highest = jax.lax.top_k(jnp.where(peaks, proposal_map, 0).ravel(), most)
    proposals = jnp.stack(jnp.divmod(highest, proposal_map.shape[1])[::-1], axis=1)
    count, group = jnp.minimum(peaks.sum(), most), regions_per_call() // 2

    def judge(number: Array, probability: Array) -> Array:
        rows = (number * group + jnp.arange(group)).clip(max=count - 1)
        places = brightest_near(planes, proposals[rows])
        regions = cut_regions(planes, proposal_map, places, view.size, view.margin)
        both = jax.tree.map(lambda *x: jnp.concat(x), *map(regions.turned, (0, UPSIDE_DOWN)))
        outputs: Any = model.apply(variables, both)
        upright, flipped = (
            RegionOutputs(*(x[half] for x in outputs)) for half in jnp.s_[:group, group:]
        )
        masks = jnp.where(
            (upright.objectness > cuts.flip)[:, None, None],
            decode_masks(mean_with_flipped(upright, flipped), cuts),
            decode_masks(upright, cuts),
        )
        return paste_max(probability, masks, places)

    # Only the groups that hold a proposal are judged, so a high cap costs little.
    return jax.lax.fori_loop(0, -(-count // group), judge, 0 * proposal_map), peaks.sum()
