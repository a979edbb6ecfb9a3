"""CourtNet on images of any size."""

from pathlib import Path
from typing import Literal

import jax
import numpy as np

from jaxir.courtnet.config import CourtNetConfig
from jaxir.courtnet.model import CourtNet
from jaxir.courtnet.trial import Trial
from jaxir.inference.detection import Finder, Hearing, ImageLike, to_image
from jaxir.inference.panel import Panel
from jaxir.inference.top_hat import TOP_HAT, TopHat
from jaxir.inference.trial import Court
from jaxir.numerics.objective import Variables
from jaxir.numerics.precision import Precision, resolve_precision
from jaxir.settings import parse_settings
from jaxir.storage.weights import DEFAULT_DETECTOR, load_weights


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
        self.variables = jax.device_put(variables, jax.local_devices()[0])
        exactness = resolve_precision(precision)
        self._procedure = (
            Court(Trial(config, exactness), self.variables)
            if config.trial
            else Panel(CourtNet(config, exactness), self.variables)
        )
        self.model = self._procedure.model

    @classmethod
    def load(
        cls,
        weights: str | Path | None = None,
        *,
        black_hot: bool = False,
        precision: Precision | Literal["auto"] = "float32",
    ) -> "Detector | TopHat":
        """From a shipped name, a run folder, a weights file or `top-hat`.

        With `black_hot`, targets are dark.
        """
        if weights == TOP_HAT:
            return TopHat(black_hot)
        weights = weights or DEFAULT_DETECTOR
        saved = load_weights(weights, "courtnet")
        config = parse_settings(CourtNetConfig, saved.config, weights)
        return cls(config, saved.variables, black_hot=black_hot, precision=precision)

    def probability(self, image: ImageLike) -> np.ndarray:
        return self._procedure.hear(to_image(image), self.black_hot, each_network=False).verdict

    def hear(self, image: ImageLike) -> Hearing:
        return self._procedure.hear(to_image(image), self.black_hot, each_network=True)

    def views(self, image: np.ndarray) -> np.ndarray:
        """What the prosecution sees, shaped (rows, columns, side, side)."""
        return self._procedure.views(image, self.black_hot)
