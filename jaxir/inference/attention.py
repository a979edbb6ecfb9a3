"""What the prosecution attends to."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxir.courtnet.model import CourtNet, squash
from jaxir.courtnet.trial.model import Trial
from jaxir.errors import JaxirError
from jaxir.imaging.views import from_views
from jaxir.inference.detector import Detector
from jaxir.numerics.objective import Variables


class Attention(NamedTuple):
    coarse: np.ndarray
    """At the image's size: the share of attention that each patch gets in its view.

    Averaged over blocks, heads and queries; 1 is an even share.
    """
    fine: np.ndarray | None
    """(views, channels): the attention that each channel gets in the last block."""
    mask: np.ndarray
    """The prosecution's own probabilities."""


@partial(jax.jit, static_argnums=0)
def _attend(model: CourtNet | Trial, variables: Variables, view: jax.Array) -> Any:
    config = model.config
    logits: Any
    logits, sown = model.apply(variables, view[None], method="propose", mutable="intermediates")
    encoder = sown["intermediates"]["prosecution"]["encoder"]
    blocks = [encoder[f"block_{index}"] for index in range(len(encoder))]
    coarse = jnp.stack([block["coarse"]["map"][0].mean(axis=(0, 1, 2)) for block in blocks]).mean(0)
    coarse = (coarse * len(coarse))[-(config.grid**2) :].reshape(config.grid, config.grid)
    fine = (
        blocks[-1]["fine"]["transposed"]["map"][0].mean((0, 1, 2)) if "fine" in blocks[-1] else None
    )
    return coarse.repeat(config.patch, 0).repeat(config.patch, 1), fine, squash(logits[0], config)


def attend(detector: Detector, image: np.ndarray) -> Attention:
    if detector.config.prosecution is None:
        raise JaxirError("these weights have no prosecution, so there is no attention to show")
    prosecution = detector.config.prosecution
    if prosecution.module or prosecution.coarse_module or prosecution.fine_module:
        raise JaxirError("these weights have a module of your own, whose attention is not known")
    views = detector.views(image)
    each = [_attend(detector.model, detector.variables, view) for row in views for view in row]
    coarse, fine, masks = jax.tree.map(lambda *parts: np.stack(parts), *each)
    whole = partial(from_views, rows=len(views), shape=image.shape, config=detector.config.view)
    return Attention(whole(coarse), fine, whole(masks))
