"""The paper's procedure: both networks see every view, and the jury weighs their whole masks."""

from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np

from jaxir.courtnet.model import CourtNet
from jaxir.courtnet.verdict import image_confidence, verdict, verdict_weights
from jaxir.imaging.views import from_views, to_plane, to_views
from jaxir.inference.calls import in_calls
from jaxir.inference.detection import Hearing
from jaxir.numerics.objective import Variables

_PIXELS_PER_CALL = 32_768


@partial(jax.jit, static_argnums=0)
def _testify(model: CourtNet, variables: Variables, views: jax.Array) -> Any:
    return model.apply(variables, views)


class Panel(NamedTuple):
    model: CourtNet
    variables: Variables

    def views(self, image: np.ndarray, black_hot: bool) -> np.ndarray:
        view = self.model.config.view
        return to_views(to_plane(image, view, black_hot), view)

    def hear(self, image: np.ndarray, black_hot: bool, each_network: bool) -> Hearing:
        views, config = self.views(image, black_hot), self.model.config
        whole = partial(from_views, rows=len(views), shape=image.shape, config=config.view)
        masks, confidence = self._testimony(views)
        del views
        weights = verdict_weights(image_confidence(confidence, masks.max(axis=(2, 3))))
        ruled = verdict(masks.reshape(len(masks), -1, masks.shape[-1]), weights)
        ruled = ruled.clip(0, 1, out=ruled).reshape(masks.shape[1:])
        names = list(config.networks)
        each = dict(zip(names, map(whole, masks), strict=True)) if each_network else {}
        del masks
        return Hearing(each, dict(zip(names, weights.tolist(), strict=True)), whole(ruled))

    def _testimony(self, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        size, networks = self.model.config.view.size, len(self.model.config.networks)
        count, per_call = views.shape[0] * views.shape[1], max(1, _PIXELS_PER_CALL // size**2)
        masks = np.empty((networks, count, size, size), np.float32)
        confidence = np.empty(masks.shape[:2], np.float32)

        def begin(indices: np.ndarray) -> Any:
            return _testify(self.model, self.variables, views[np.divmod(indices, views.shape[1])])

        for indices, testimony in in_calls(count, per_call, begin):
            masks[:, indices], confidence[:, indices] = testimony
        return masks, confidence
