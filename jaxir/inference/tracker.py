"""UCDT on frames of any size."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import jax
import numpy as np
from numpy.typing import ArrayLike

from jaxir.errors import JaxirError
from jaxir.inference.detection import ImageLike, Source, images_of, to_image
from jaxir.inference.host_tracker import HostTracker
from jaxir.inference.loading import load_config
from jaxir.inference.track_result import TrackResult, check_boxes
from jaxir.numerics.objective import Variables
from jaxir.storage.weights import DEFAULT_TRACKER, Weights, load_weights
from jaxir.ucdt.config import UcdtConfig
from jaxir.ucdt.model import initialize
from jaxir.ucdt.preset import TrackState
from jaxir.ucdt.pursuit.config import tracker_type
from jaxir.ucdt.tracking import preset_of

RAW_DCF = "raw-dcf"
# Raw pixels cannot judge scale: given the choice, the box grows on every frame.
_RAW_TRACKING = {"ridge": 0.01, "scale_step": 1}
_RAW_WEIGHTS = Weights("ucdt", {"features": None, "tracking": _RAW_TRACKING}, {"params": {}})


class TrackerState(NamedTuple):
    targets: TrackState
    several: bool


class Tracker:
    def __init__(self, config: UcdtConfig, variables: Variables) -> None:
        self.config, self.preset = config, preset_of(config)
        self.params = jax.device_put(variables["params"])
        self._driver = HostTracker(self.preset, self.params)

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
        return cls(load_config(saved, settings, tracker_type, initialize), saved.variables)

    def init(self, frame: ImageLike, box: ArrayLike) -> TrackerState:
        """`box` is x, y, w, h, or a row of them for each of several targets."""
        return self._begin(to_image(frame), box)[0]

    def update(self, state: TrackerState, frame: ImageLike) -> tuple[TrackerState, TrackResult]:
        targets = self._driver.advance(state.targets, to_image(frame))
        result = TrackResult.of(*targets.motion.estimate, state.several)
        return state._replace(targets=targets), result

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
        state, result = self._begin(first, box)
        yield result
        for frame in frames:
            state, result = self.update(state, frame)
            yield result

    def _begin(self, frame: np.ndarray, box: ArrayLike) -> tuple[TrackerState, TrackResult]:
        boxes = check_boxes(box, frame)
        targets = self._driver.begin(frame, np.atleast_2d(boxes))
        return TrackerState(targets, boxes.ndim == 2), TrackResult.given(boxes)
