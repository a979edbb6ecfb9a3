"""UCDT on frames of any size."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import jax
import numpy as np
from numpy.typing import ArrayLike

from jaxir.errors import JaxirError
from jaxir.inference.detection import ImageLike, Source, images_of, to_image
from jaxir.inference.following import TrackResult, check_boxes
from jaxir.inference.pursuer import Pursuer
from jaxir.inference.three_scales import ScaleSearcher
from jaxir.numerics.objective import Variables
from jaxir.settings import merge, parse_settings
from jaxir.storage.weights import DEFAULT_TRACKER, Weights, load_weights
from jaxir.ucdt.config import UcdtConfig

RAW_DCF = "raw-dcf"
# Raw pixels cannot judge scale: given the choice, the box grows on every frame.
_RAW_TRACKING = {"ridge": 0.01, "scale_step": 1}
_RAW_WEIGHTS = Weights("ucdt", {"features": None, "tracking": _RAW_TRACKING}, {"params": {}})


class TrackerState(NamedTuple):
    targets: Any
    several: bool


class Tracker:
    """Only the windows around the target go to the device, so frame size costs nothing."""

    def __init__(self, config: UcdtConfig, variables: Variables) -> None:
        self.config = config
        self.params = jax.device_put(variables["params"], jax.local_devices()[0])
        self._step = (Pursuer if config.pursuit else ScaleSearcher)(config, self.params)

    @classmethod
    def load(
        cls, weights: str | Path | None = None, settings: Mapping[str, Any] | None = None
    ) -> Self:
        """From a shipped name, a run folder, a weights file or `raw-dcf`.

        `settings` changes the saved ones, as in `{"tracking": {"update_rate": 0.01}}`.
        """
        saved = (
            _RAW_WEIGHTS if weights == RAW_DCF else load_weights(weights or DEFAULT_TRACKER, "ucdt")
        )
        config = parse_settings(UcdtConfig, merge(saved.config, dict(settings or {})), "settings")
        return cls(config, saved.variables)

    def init(self, frame: ImageLike, box: ArrayLike) -> TrackerState:
        """`box` is x, y, w, h, or a row of them for each of several targets."""
        frame = to_image(frame)
        boxes = check_boxes(box, frame)
        return TrackerState(self._step.begin(frame, np.atleast_2d(boxes)), boxes.ndim == 2)

    def update(self, state: TrackerState, frame: ImageLike) -> tuple[TrackerState, TrackResult]:
        targets, found = self._step.advance(state.targets, to_image(frame))
        return TrackerState(targets, state.several), TrackResult.of(*found, state.several)

    def track(
        self,
        source: Source,
        box: ArrayLike,
        *,
        start: int = 0,
        end: int | None = None,
    ) -> Iterator[TrackResult]:
        """One result for each frame from `start` to before `end`; the first is `box` itself.

        `source` is a video, a folder of frames, a stack, or any iterable of frames.
        """
        frames = images_of(source, start, end)
        if (first := next(frames, None)) is None:
            raise JaxirError("there are no frames to track")
        state = self.init(first, box)
        yield TrackResult.given(check_boxes(box, first))
        for frame in frames:
            state, result = self.update(state, frame)
            yield result
