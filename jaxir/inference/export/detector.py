"""An image to its probability map."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from einops import rearrange, reduce
from jaxtyping import Array, Float

from jaxir.courtnet.model import CourtNet
from jaxir.courtnet.trial import APPEAL_MARGIN, UPSIDE_DOWN, Trial, after_appeal, sentence
from jaxir.courtnet.verdict import image_confidence, verdict, verdict_weights
from jaxir.imaging.contrast import clutter_unit, local_mean
from jaxir.imaging.pixels import resize, sample
from jaxir.imaging.survey import APART, FLOOR_CELLS, POOL, Survey, brightest_near, gather_evidence
from jaxir.imaging.views import ViewConfig, from_views
from jaxir.inference.detector import Detector
from jaxir.inference.export.filters import (
    Plane,
    max_filter,
    median_filter,
    separable,
    to_byte_levels,
    to_grey,
)
from jaxir.inference.trial import MAX_SUSPECTS
from jaxir.numerics.objective import Variables

_REGIONS_AT_ONCE = 4


def probability(detector: Detector, image: Array) -> Plane:
    sign = -1.0 if detector.black_hot else 1.0
    if isinstance(detector.model, Trial):
        return _trial(detector.model, detector.variables, _survey(image, sign))
    return _panel(detector.model, detector.variables, image, sign)


def _centered(image: Array, sign: float) -> tuple[Plane, Array]:
    grey = to_grey(image)
    levels = jnp.sort(sample(grey).ravel())
    return sign * (grey - levels[len(levels) // 2]), levels


def _views(plane: Plane, view: ViewConfig) -> tuple[int, Float[Array, "views side side"]]:
    """`to_views`, as the number of rows and a flat batch."""
    padded = jnp.pad(plane, [(view.margin, view.margin + -n % view.size) for n in plane.shape])
    y, x = (np.arange(0, n, view.size)[:, None] + np.arange(view.padded_size) for n in plane.shape)
    return len(y), rearrange(padded[y][..., x], "r y c x -> (r c) y x")


def _survey(image: Array, sign: float) -> Survey:
    grey, levels = _centered(image, sign)
    whole = jnp.pad(grey, [(0, -length % POOL) for length in grey.shape], "edge")
    pooled = partial(reduce, pattern="(r y) (c x) -> r c", y=POOL, x=POOL)
    means = pooled(whole, reduction="mean")
    contrast = whole - jax.image.resize(median_filter(means, FLOOR_CELLS), whole.shape, "linear")
    coarse = jnp.stack([means, pooled(contrast, reduction="max")], axis=-1)
    extremes = jnp.stack([jnp.ptp(means), contrast.max()])
    contrast = contrast[: grey.shape[0], : grey.shape[1]]
    unit = clutter_unit(contrast, levels, image.dtype.kind in "ui")
    return Survey(*(plane / unit for plane in (grey, contrast, coarse, extremes)))


def _trial(model: Trial, variables: Variables, planes: Survey) -> Plane:
    court: Any = model.bind(variables)
    trial, region, shape = model.config.trial, model.config.close_up.view, planes.grey.shape
    assert trial
    rows, tiles = _views(jnp.asarray(planes.contrast), model.config.view)
    charge: Any = jax.nn.sigmoid(from_views(court.accuse(tiles), rows, shape, model.config.view))
    peaks = (charge >= max_filter(charge, APART)) & (charge > trial.accuse_above)
    most, doubt = min(charge.size, MAX_SUSPECTS), trial.doubt_for(charge.size)
    accused, count = jnp.argwhere(peaks, size=most)[:, ::-1], jnp.minimum(peaks.sum(), most)

    def hear(group: Array, ruled: Plane) -> Plane:
        indices = (group * _REGIONS_AT_ONCE + jnp.arange(_REGIONS_AT_ONCE)).clip(max=count - 1)
        places = brightest_near(planes, accused[indices])
        evidence = gather_evidence(planes, charge, places, region.size, region.margin)
        first, second = (court(evidence.turned(w)) for w in (0, UPSIDE_DOWN))
        settled, plain = (
            sentence(r, doubt, trial.outline_at) for r in (after_appeal(first, second), first)
        )
        appealed = (first.log_odds > doubt - APPEAL_MARGIN)[:, None, None]
        x, y = (places[:, axis, None] + jnp.arange(region.size) for axis in (0, 1))
        return ruled.at[y[:, :, None], x[:, None]].max(jnp.where(appealed, settled, plain))

    groups, rim = -(-count // _REGIONS_AT_ONCE), region.size // 2
    ruled = jax.lax.fori_loop(0, groups, hear, jnp.zeros(np.add(shape, region.size)))
    return ruled[rim : rim + shape[0], rim : rim + shape[1]]


def _panel(model: CourtNet, variables: Variables, image: Array, sign: float) -> Plane:
    view = model.config.view
    if view.mode == "tiles":
        grey, levels = _centered(image, sign)
        plane = grey - separable(partial(local_mean, window=view.contrast_window), grey)
        plane /= clutter_unit(plane, levels, image.dtype.kind in "ui")
    else:
        shrink = partial(resize, shape=(view.size, view.size))
        plane = sign * (separable(shrink, to_byte_levels(to_grey(image), image)) / 127.5 - 1)
    rows, views = _views(plane, view)
    court: Any = model.bind(variables)
    masks, confidence = court(views)
    weights = verdict_weights(image_confidence(confidence, masks.max(axis=(2, 3))))
    ruled = verdict(masks.swapaxes(0, 1), weights).clip(0, 1)
    if view.mode == "tiles":
        return jnp.asarray(from_views(ruled, rows, image.shape, view))
    return separable(partial(resize, shape=image.shape), ruled[0])
