"""Finding and following every target: CourtNet proposes, and UCDT follows in between."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from jaxir.errors import JaxirError
from jaxir.imaging.panning import scene_shift, thumbnail
from jaxir.inference.detection import Detection, Finder, ImageLike, Source, images_of, to_image
from jaxir.inference.detector import Detector
from jaxir.inference.following import MAX_TARGETS
from jaxir.inference.linking import LinkingConfig, Track, link, mark_hidden
from jaxir.inference.pursuer import Pursuer
from jaxir.inference.tracker import Tracker
from jaxir.io.ahead import ahead
from jaxir.settings import parse_settings
from jaxir.storage.weights import DEFAULT_MULTI_DETECTOR

# Targets that are in view from the start are confirmed at once.
_FIRST_FRAMES = 2
_HIDDEN_GATE, _HIDDEN_SCORE = 2.0, 0.5


@dataclass(frozen=True)
class Tracks:
    """One frame's confirmed targets, a row for each."""

    ids: np.ndarray
    """Counting from 1. None is given twice."""
    boxes: np.ndarray
    scores: np.ndarray
    """Of each one's latest detection."""

    def __len__(self) -> int:
        return len(self.ids)


class MultiState(NamedTuple):
    tracks: tuple[Track, ...] = ()
    frames: int = 0
    identities: int = 0
    scenery: np.ndarray | None = None
    """A thumbnail of the frame that the detector last saw."""


class MultiTracker:
    def __init__(self, detector: Finder, tracker: Tracker, config: LinkingConfig) -> None:
        if not tracker.config.pursuit:
            raise JaxirError(
                "following every target needs a tracker like `ucdt`, with model.pursuit"
            )
        self.detector, self.config = detector, config
        self._pursuer = Pursuer(tracker.config, tracker.params)
        defendant = detector.config.defendant if isinstance(detector, Detector) else None
        self._trim = config.trim if defendant and defendant.box_head else 0.0

    @classmethod
    def load(
        cls,
        weights: str | Path | None = None,
        tracker: str | Path | None = None,
        settings: Mapping[str, Any] | None = None,
        *,
        black_hot: bool = False,
    ) -> Self:
        """`weights` are the detector's. `settings` are keys of `LinkingConfig`."""
        config = parse_settings(LinkingConfig, settings or {}, "settings")
        detector = Detector.load(weights or DEFAULT_MULTI_DETECTOR, black_hot=black_hot)
        return cls(detector, Tracker.load(tracker), config)

    def init(self) -> MultiState:
        return MultiState()

    def update(self, state: MultiState, frame: ImageLike) -> tuple[MultiState, Tracks]:
        frame = to_image(frame)
        return self._step(state, frame, self._detect(state.frames, frame))

    def track(self, source: Source, *, start: int = 0, end: int | None = None) -> Iterator[Tracks]:
        """One result for each frame. The detector works a few frames ahead, on another thread."""
        state, frames = self.init(), enumerate(images_of(source, start, end))
        # Copied, since a camera may fill the same array again before the frame's turn has come.
        for frame, found in ahead((f.copy(), self._detect(number, f)) for number, f in frames):
            state, tracks = self._step(state, frame, found)
            yield tracks

    def _detect(self, number: int, frame: np.ndarray) -> Detection | None:
        if number >= _FIRST_FRAMES and number % self.config.detect_every:
            return None
        if len(found := self.detector(frame)) > MAX_TARGETS:
            raise JaxirError(f"frame {number} has {len(found)} targets; the limit is {MAX_TARGETS}")
        return found

    def _step(
        self, state: MultiState, frame: np.ndarray, found: Detection | None
    ) -> tuple[MultiState, Tracks]:
        config, identities, limit = self.config, state.identities, frame.shape[1::-1]
        tracks = [self._follow(t, frame) for t in mark_hidden([t.coasted() for t in state.tracks])]
        tracks = [t for t in tracks if (t.center >= 0).all() and (t.center <= limit).all()]
        scenery = state.scenery
        if found is not None:
            scenery = thumbnail(frame)
            if state.scenery is not None:
                shift = scene_shift(state.scenery, scenery, limit)
                tracks = [track.panned(shift) for track in tracks]
            tracks = link(tracks, found.boxes.astype(float), found.scores, config)
            for row, track in enumerate(tracks):
                if not track.identity and track.is_credible(config):
                    identities += 1
                    track = replace(track, identity=identities)
                if track.pursuit is None:
                    track = replace(track, pursuit=self._pursuer.begin(frame, track.box[None]))
                tracks[row] = track
        shown = [t for t in tracks if t.identity and (t.hidden or t.unseen <= config.report_unseen)]
        return MultiState(tuple(tracks), state.frames + 1, identities, scenery), Tracks(
            np.array([track.identity for track in shown], int),
            np.array([track.trimmed(self._trim) for track in shown]).reshape(-1, 4),
            np.array([track.score for track in shown], float),
        )

    def _follow(self, track: Track, frame: np.ndarray) -> Track:
        """One target at a time, so that no number of them needs a program of its own."""
        pursuit = self._pursuer.look(track.pursuit, frame, track.center[None])
        center = pursuit.course.center[0].astype(float)
        if pursuit.course.missed[0] or (abs(center - track.center) > track.gate(self.config)).any():
            return track
        if not track.hidden:
            return replace(track.seen_at(center), pursuit=pursuit)
        # Beside another target it learns nothing, and is believed only where it was expected.
        near = np.linalg.norm(center - track.center) < _HIDDEN_GATE
        return track.seen_at(center) if near and pursuit.course.score[0] > _HIDDEN_SCORE else track
