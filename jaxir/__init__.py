"""Infrared small-target detection and thermal tracking.

Boxes are x, y, w, h in pixels, with the image's top-left corner at (0, 0).
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

from jaxir.errors import JaxirError
from jaxir.logs import root_logger_left_alone

if TYPE_CHECKING:
    from jaxir.api import evaluate, sweep, train
    from jaxir.inference.detection import Detection
    from jaxir.inference.detector import Detector
    from jaxir.inference.multi.tracker import MultiTracker, Tracks
    from jaxir.inference.track_result import TrackResult
    from jaxir.inference.tracker import Tracker

__all__ = [
    "Detection",
    "Detector",
    "JaxirError",
    "MultiTracker",
    "TrackResult",
    "Tracker",
    "Tracks",
    "evaluate",
    "sweep",
    "train",
]

# Imported on first use, so that commands which need no JAX do not load it.
_HOMES = {
    "Detection": "jaxir.inference.detection",
    "Detector": "jaxir.inference.detector",
    "MultiTracker": "jaxir.inference.multi.tracker",
    "Tracks": "jaxir.inference.multi.tracker",
    "TrackResult": "jaxir.inference.track_result",
    "Tracker": "jaxir.inference.tracker",
    "evaluate": "jaxir.api",
    "sweep": "jaxir.api",
    "train": "jaxir.api",
}


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Importing JAX makes no garbage, and would spend a fifth of its time looking for some."""
    if not gc.isenabled() or gc.get_freeze_count():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # and back, into the oldest generation, or the work is only put off
        gc.unfreeze()
        gc.enable()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'jaxir' has no attribute {name!r}")
    with root_logger_left_alone(), _without_collecting():
        return globals().setdefault(name, getattr(import_module(_HOMES[name]), name))
