"""UCDT on frames of any size."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import jax
import numpy as np
from numpy.typing import ArrayLike

from jaxir.imaging.pixels import byte_levels
from jaxir.imaging.windows import cut_windows
from jaxir.inference.detection import ImageLike, to_image
from jaxir.inference.following import Follower, TrackResult, check_box
from jaxir.numerics.cache import use_compilation_cache
from jaxir.numerics.objective import Variables
from jaxir.settings import merge, parse_settings
from jaxir.storage.weights import Weights, load_weights
from jaxir.ucdt import tracking
from jaxir.ucdt.config import UcdtConfig
from jaxir.ucdt.tracking import Pose, TrackState

DEFAULT_TRACKER = "ucdt-paper"
# Raw pixels cannot judge scale: given the choice, the box grows on every frame.
_RAW_TRACKING = {"ridge": 0.01, "scale_step": 1}
_RAW_DCF = Weights("ucdt", {"features": None, "tracking": _RAW_TRACKING}, {"params": {}})

_begin = jax.jit(tracking.begin, static_argnums=0)
_advance = jax.jit(tracking.advance, static_argnums=0)


class Tracker(Follower):
    """Only the windows around the target go to the device, so frame size costs nothing."""

    def __init__(self, config: UcdtConfig, variables: Variables) -> None:
        self.config = config
        self.params = jax.device_put(variables["params"], jax.local_devices()[0])

    @classmethod
    def load(
        cls, weights: str | Path | None = None, settings: Mapping[str, Any] | None = None
    ) -> Self:
        """From a shipped name, a run folder, a weights file or `raw-dcf`.

        `settings` changes the saved ones, as in `{"tracking": {"update_rate": 0.01}}`.
        """
        use_compilation_cache()
        saved = (
            _RAW_DCF if weights == "raw-dcf" else load_weights(weights or DEFAULT_TRACKER, "ucdt")
        )
        config = parse_settings(UcdtConfig, merge(saved.config, dict(settings or {})), "settings")
        return cls(config, saved.variables)

    def init(self, frame: ImageLike, box: ArrayLike) -> TrackState:
        frame = to_image(frame)
        pose = tracking.pose_of(check_box(box, frame).astype(np.float32))  # type: ignore[arg-type]
        window = self._cut(frame, byte_levels(frame), pose)[0]
        return _begin(self.config, self.params, pose, window)._replace(pose=pose, last_seen=window)

    def update(self, state: TrackState, frame: ImageLike) -> tuple[TrackState, TrackResult]:
        frame, config = to_image(frame), self.config
        levels, frame_size = byte_levels(frame), np.array(frame.shape[1::-1], np.float32)
        windows = self._cut(frame, levels, state.pose, tracking.scales(config))
        pose, known, found = _advance(config, self.params, state, windows, frame_size)
        pose, found = jax.device_get((pose, found))
        result = TrackResult(found.box.astype(float), float(found.score), bool(found.lost))
        return TrackState(pose, known, self._cut(frame, levels, pose)[0]), result

    def _cut(
        self,
        frame: np.ndarray,
        levels: tuple[float, float],
        pose: Pose,
        scales: Sequence[float] = (1,),
    ) -> np.ndarray:
        window = self.config.window
        extents = np.outer(scales, pose.size) * window.context
        return cut_windows(frame, np.asarray(pose.center, float), extents, window.size, levels)
