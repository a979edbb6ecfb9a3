"""The paper's procedure on a whole image: both networks see every view, and a jury decides."""

from collections.abc import Callable
from typing import Any, NamedTuple

from jaxir.courtnet.config import CourtNetConfig
from jaxir.courtnet.verdict import image_confidence, verdict, verdict_weights
from jaxir.imaging.views import from_views, to_plane, to_views

OverViews = Callable[[Any], Any]
"""Runs a network on (rows, columns, side, side) views, and answers with a row for each view."""


class Verdict(NamedTuple):
    """NumPy or JAX arrays, as the image was."""

    probability: Any
    weights: Any
    masks: list[Any]
    """Each network's own, if they were asked for."""


def single_stage(
    config: CourtNetConfig, run: OverViews, image: Any, black_hot: bool, with_masks: bool = False
) -> Verdict:
    views = to_views(to_plane(image, config.view, black_hot), config.view)
    rows, (masks, confidence) = len(views), run(views)
    del views

    def whole(maps: Any) -> Any:
        return from_views(maps, rows, image.shape, config.view)

    weights = verdict_weights(image_confidence(confidence.T, masks.max(axis=(2, 3)).T))
    each = list(map(whole, masks.swapaxes(0, 1))) if with_masks else []
    return Verdict(whole(verdict(masks, weights).clip(0, 1)), weights, each)
