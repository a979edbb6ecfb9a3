"""CourtNet on images of any size."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import jax
import numpy as np

from jaxir.courtnet.config import CourtNetConfig
from jaxir.courtnet.model import CourtNet
from jaxir.courtnet.trial.config import TrialConfig, detector_type
from jaxir.courtnet.trial.model import Trial
from jaxir.errors import JaxirError
from jaxir.imaging.blobs import THRESHOLD
from jaxir.imaging.contrast import to_planes
from jaxir.imaging.views import to_plane, to_views
from jaxir.inference.detection import Detection, Finder, Hearing, ImageLike, to_images
from jaxir.inference.host_detector import run_on_host
from jaxir.inference.loading import initialize_detector, load_config
from jaxir.inference.pure_detector import detect
from jaxir.inference.top_hat import TOP_HAT, TopHat
from jaxir.numerics.cpu import runs_on_cpu
from jaxir.numerics.objective import Variables
from jaxir.numerics.precision import Precision, resolve_precision
from jaxir.storage.weights import DEFAULT_DETECTOR, load_weights

_MOST_PROGRAMS, _MOST_PIXELS, _BATCH = 4, 2**24, 8


class Detector(Finder):
    def __init__(
        self,
        config: CourtNetConfig,
        variables: Variables,
        *,
        threshold: float = THRESHOLD,
        black_hot: bool = False,
        precision: Precision | Literal["auto"] = "float32",
    ) -> None:
        super().__init__(threshold, black_hot)
        self.config, self.precision = config, resolve_precision(precision)
        self.variables = jax.device_put(variables)
        self.model: CourtNet | Trial = (
            Trial(config, self.precision)
            if isinstance(config, TrialConfig)
            else CourtNet(config, self.precision)
        )
        self.draws_loose_boxes = isinstance(config, TrialConfig) and config.defendant.box_head
        self._compiled: set[object] = set()

    @classmethod
    def load(
        cls,
        weights: str | Path | None = None,
        settings: Mapping[str, Any] | None = None,
        *,
        threshold: float = THRESHOLD,
        black_hot: bool = False,
        precision: Precision | Literal["auto"] = "float32",
    ) -> "Detector | TopHat":
        """From a shipped name, a run folder, a weights file or `top-hat`.

        `settings` changes the saved ones, as in `{"trial": {"outline_at": 0.6}}`. `threshold` is
        the least score that is reported. With `black_hot`, targets are dark.
        """
        if weights == TOP_HAT:
            if settings:
                raise JaxirError("top-hat has no model settings to change")
            return TopHat(threshold, black_hot)
        saved = load_weights(weights or DEFAULT_DETECTOR, "courtnet")
        config = load_config(saved, settings, detector_type, initialize_detector)
        return cls(
            config, saved.variables, threshold=threshold, black_hot=black_hot, precision=precision
        )

    def __call__(self, image: ImageLike) -> Any:
        """A `Detection`; or under `jit` or `vmap`, what `jaxir.blocks.detect` gives."""
        if isinstance(image, jax.core.Tracer):
            return self.pure(self.variables, image)
        return super().__call__(image)

    def batch(self, images: Iterable[ImageLike]) -> list[Detection]:
        coming, found = to_images(images), []
        while some := list(islice(coming, _BATCH)):
            maps = self._probabilities(list(map(self.read, some)))
            found += [Detection.from_probability(each, self.threshold) for each in maps]
        return found

    def probability(self, image: ImageLike) -> np.ndarray:
        return self._probabilities([self.read(image)])[0]

    def hear(self, image: ImageLike) -> Hearing:
        probability, weights, masks = self._on_host(self.read(image), with_masks=True)
        by_name = (
            dict(zip(self.config.networks, x, strict=True)) for x in (masks, weights.tolist())
        )
        return Hearing(next(by_name), next(by_name), probability)

    def views(self, image: np.ndarray) -> np.ndarray:
        """What the prosecution sees, shaped (rows, columns, side, side)."""
        if isinstance(self.model, Trial):
            return to_views(to_planes(image, self.black_hot).contrast, self.config.view)
        return to_views(to_plane(image, self.config.view, self.black_hot), self.config.view)

    @cached_property
    def pure(self) -> Any:
        """`detect(variables, image)`, with this detector's settings."""
        settings = {"threshold": self.threshold, "black_hot": self.black_hot}
        return partial(detect, self.config, precision=self.precision, **settings)  # type: ignore[arg-type]

    @cached_property
    def _program(self) -> Any:
        return jax.jit(jax.vmap(self.pure, (None, 0)))

    def _on_host(self, image: np.ndarray, with_masks: bool = False) -> Any:
        return run_on_host(
            self.model, self.variables, image, self.black_hot, self.threshold, with_masks
        )

    def _probabilities(self, images: list[np.ndarray]) -> list[np.ndarray]:
        """An accelerator takes all of one size at once. What it cannot finish, the host does."""
        alike = defaultdict(list)
        maps: dict[int, np.ndarray] = {}
        for row, image in enumerate(images if not runs_on_cpu() else ()):
            alike[image.shape, image.dtype].append(row)
        for (shape, dtype), rows in alike.items():
            padded = np.resize(rows, _BATCH if rows[1:] else 1)
            # Each size is compiled anew, which a folder of many sizes would never earn back.
            programs = self._compiled | {(len(padded), shape, dtype)}
            if (
                len(programs) <= _MOST_PROGRAMS
                and len(padded) * shape[0] * shape[1] <= _MOST_PIXELS
            ):
                self._compiled = programs
                found = self._program(self.variables, np.stack([images[row] for row in padded]))
                done = zip(
                    rows, np.array(found.probability), np.array(found.overflow), strict=False
                )
                maps |= {row: probability for row, probability, overflow in done if not overflow}
        return [
            maps[row] if row in maps else self._on_host(image).probability
            for row, image in enumerate(images)
        ]
