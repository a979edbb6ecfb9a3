"""CourtNet on images of any size."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import jax
import numpy as np

from jaxir.courtnet.config import CourtNetConfig
from jaxir.courtnet.model import CourtNet, Testimony
from jaxir.courtnet.verdict import image_confidence, verdict, verdict_weights
from jaxir.errors import JaxirError
from jaxir.imaging.views import from_views, to_plane, to_views
from jaxir.inference.detection import Finder, ImageLike, to_image
from jaxir.inference.top_hat import TOP_HAT, TopHat
from jaxir.numerics.cache import use_compilation_cache
from jaxir.numerics.objective import Variables
from jaxir.numerics.precision import Precision, resolve_precision
from jaxir.storage.weights import load_weights

# Every call to the model takes this many pixels, so it compiles once for all image sizes.
_PIXELS_PER_CALL = 32_768


@partial(jax.jit, static_argnums=0)
def _testify(model: CourtNet, variables: Variables, views: jax.Array) -> Any:
    return model.apply(variables, views)


@dataclass(frozen=True)
class Hearing:
    """How a verdict came about, by network name, at the image's own size."""

    masks: dict[str, np.ndarray]
    weights: dict[str, float]
    verdict: np.ndarray


class Detector(Finder):
    def __init__(
        self,
        config: CourtNetConfig,
        variables: Variables,
        *,
        black_hot: bool = False,
        precision: Precision | Literal["auto"] = "float32",
    ) -> None:
        self.config, self.black_hot = config, black_hot
        self.model = CourtNet(config, resolve_precision(precision))
        self.variables = jax.device_put(variables, jax.local_devices()[0])

    @classmethod
    def load(
        cls,
        weights: str | Path | None = None,
        *,
        black_hot: bool = False,
        precision: Precision | Literal["auto"] = "float32",
    ) -> "Detector | TopHat":
        """From a run folder, a weights file or `top-hat`. With `black_hot`, targets are dark."""
        if weights is None:
            raise JaxirError("there is no default detector: give a run folder or a weights file")
        if weights == TOP_HAT:
            return TopHat(black_hot)
        use_compilation_cache()
        saved = load_weights(weights, "courtnet")
        config = CourtNetConfig.model_validate(saved.config)
        return cls(config, saved.variables, black_hot=black_hot, precision=precision)

    def probability(self, image: ImageLike) -> np.ndarray:
        return self._hear(to_image(image), each_network=False).verdict

    def hear(self, image: ImageLike) -> Hearing:
        return self._hear(to_image(image), each_network=True)

    def views(self, image: np.ndarray) -> np.ndarray:
        """What the networks see, shaped (rows, columns, side, side)."""
        return to_views(to_plane(image, self.config.view, self.black_hot), self.config.view)

    def _hear(self, image: np.ndarray, each_network: bool) -> Hearing:
        views = self.views(image)
        whole = partial(from_views, rows=len(views), shape=image.shape, config=self.config.view)
        masks, confidence = self._testimony(views)
        del views
        weights = verdict_weights(image_confidence(confidence, masks.max(axis=(2, 3))))
        ruled = verdict(masks.reshape(len(masks), -1, masks.shape[-1]), weights)
        ruled = ruled.clip(0, 1, out=ruled).reshape(masks.shape[1:])
        names = list(self.config.networks)
        each = dict(zip(names, map(whole, masks), strict=True)) if each_network else {}
        del masks
        return Hearing(each, dict(zip(names, weights.tolist(), strict=True)), whole(ruled))

    def _testimony(self, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        size, networks = self.config.view.size, len(self.config.networks)
        count, per_call = views.shape[0] * views.shape[1], max(1, _PIXELS_PER_CALL // size**2)
        starts = range(0, count, per_call)
        masks = np.empty((networks, len(starts) * per_call, size, size), np.float32)
        confidence = np.empty(masks.shape[:2], np.float32)

        def begin(start: int) -> Testimony:
            # The last call is filled up with repeats of the last view.
            places = np.arange(start, start + per_call).clip(max=count - 1)
            return _testify(self.model, self.variables, views[np.divmod(places, views.shape[1])])

        upcoming = begin(0)
        for start in starts:
            done, end = upcoming, start + per_call
            if end < count:
                upcoming = begin(end)
            masks[:, start:end], confidence[:, start:end] = jax.device_get(done)
        return masks[:, :count], confidence[:, :count]
