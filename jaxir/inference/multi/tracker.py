"""Finding and following every target: CourtNet proposes, and UCDT follows in between."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import count, islice, starmap
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from jaxir.errors import JaxirError
from jaxir.inference.detection import Detection, Finder, ImageLike, Source, images_of, to_image
from jaxir.inference.detector import Detector
from jaxir.inference.multi.association import (
    AssociationConfig,
    Track,
    associate,
    gates_of,
    mark_hidden,
    trimmed_boxes,
)
from jaxir.inference.multi.camera import scene_shift, thumbnail
from jaxir.inference.multi.slots import Slots, copied
from jaxir.inference.track_result import MAX_TARGETS
from jaxir.inference.tracker import Tracker
from jaxir.io.ahead import ahead
from jaxir.settings import parse_settings
from jaxir.storage.weights import DEFAULT_MULTI_DETECTOR
from jaxir.ucdt.motion import Motion
from jaxir.ucdt.pursuit.step import Pursuit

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
    templates: Any = None


class MultiTracker:
    def __init__(self, detector: Finder, tracker: Tracker, config: AssociationConfig) -> None:
        if not isinstance(tracker.preset, Pursuit):
            raise JaxirError(
                "following every target needs a tracker like `ucdt`, with model.pursuit"
            )
        self.detector, self.config = detector, config
        self._slots = Slots(tracker.preset, tracker.params)
        self._trim = config.trim if detector.draws_loose_boxes else 0.0

    @classmethod
    def load(
        cls,
        weights: str | Path | None = None,
        tracker: str | Path | None = None,
        settings: Mapping[str, Any] | None = None,
        *,
        black_hot: bool = False,
    ) -> Self:
        """`weights` are the detector's. `settings` are keys of `AssociationConfig`."""
        config = parse_settings(AssociationConfig, settings or {}, "settings")
        detector = Detector.load(weights or DEFAULT_MULTI_DETECTOR, black_hot=black_hot)
        return cls(detector, Tracker.load(tracker), config)

    def init(self) -> MultiState:
        return MultiState()

    def update(self, state: MultiState, frame: ImageLike) -> tuple[MultiState, Tracks]:
        # A step changes the templates in place, and the caller may use this state again.
        frame, state = to_image(frame), state._replace(templates=copied(state.templates))
        return self._step(state, frame, self._detect(state.frames, frame))

    def track(self, source: Source, *, start: int = 0, end: int | None = None) -> Iterator[Tracks]:
        """One result for each frame. The detector works a few frames ahead, on other threads."""

        def begun(number: int, frame: np.ndarray) -> tuple[np.ndarray, Future[Detection | None]]:
            # A camera may fill the same array again before the frame's turn has come.
            frame = frame.copy()
            found = threads.submit(self._detect, number, frame)
            if not number:
                found.result()  # or both threads would compile the detector
            return frame, found

        state, coming = self.init(), starmap(begun, enumerate(images_of(source, start, end)))
        # One detection leaves a core idle during its work on the host.
        with ThreadPoolExecutor(2) as threads, closing(ahead(coming)) as frames:
            for frame, found in frames:
                state, tracks = self._step(state, frame, found.result())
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
        expected = mark_hidden([track.coasted() for track in state.tracks])
        tracks, templates = self._follow(expected, state.templates, frame)
        tracks = [
            t for t in tracks if 0 <= t.center[0] <= limit[0] and 0 <= t.center[1] <= limit[1]
        ]
        scenery = state.scenery
        if found is not None:
            scenery = thumbnail(frame)
            if state.scenery is not None:
                shift = scene_shift(state.scenery, scenery, limit)
                tracks = [track.panned(shift) for track in tracks]
            tracks = associate(tracks, found.boxes.astype(float), found.scores, config)
            for row, track in enumerate(tracks):
                if not track.identity and track.is_credible(config):
                    identities += 1
                    tracks[row] = track._replace(identity=identities)
            tracks, templates = self._begin(tracks, templates, frame)
        shown = [t for t in tracks if t.identity and (t.hidden or t.unseen <= config.report_unseen)]
        return MultiState(tuple(tracks), state.frames + 1, identities, scenery, templates), Tracks(
            np.array([track.identity for track in shown], int),
            trimmed_boxes(shown, self._trim),
            np.array([track.score for track in shown], float),
        )

    def _begin(
        self, tracks: list[Track], templates: Any, frame: np.ndarray
    ) -> tuple[list[Track], Any]:
        """Gives a slot and a template to each track that has none."""
        if not (rows := [row for row, track in enumerate(tracks) if track.slot is None]):
            return tracks, templates
        taken = {track.slot for track in tracks}
        slots = list(islice((slot for slot in count() if slot not in taken), len(rows)))
        motion = Motion.starting(np.array([tracks[row].box for row in rows], np.float32))
        for row, slot, size in zip(rows, slots, motion.size, strict=True):
            tracks[row] = tracks[row]._replace(slot=slot, template_sizes=(size, size))
        return tracks, self._slots.begin(templates, slots, frame, motion)

    def _follow(
        self, tracks: list[Track], templates: Any, frame: np.ndarray
    ) -> tuple[list[Track], Any]:
        if not tracks:
            return tracks, templates
        centers = np.array([track.center for track in tracks], np.float32)
        sizes, first_sizes = np.array([track.template_sizes for track in tracks]).swapaxes(0, 1)
        # The tracks' own velocities have moved them already.
        zeros = np.zeros(len(tracks), np.float32)
        expected = Motion.of(centers, sizes, first_sizes, 0 * centers, zeros, zeros)
        gates = gates_of(tracks, self.config).astype(np.float32)
        hidden, slots = np.array([t.hidden for t in tracks]), [t.slot or 0 for t in tracks]
        # Beside another target it learns nothing, and is believed only where it was expected.
        learning = np.where(hidden[:, None], -gates, gates)
        templates, found = self._slots.follow(templates, slots, frame, expected, learning)
        shifts = found.center - centers
        near = (np.linalg.norm(shifts, axis=1) < _HIDDEN_GATE) & (found.score > _HIDDEN_SCORE)
        seen = ~found.lost & (abs(shifts) <= gates).all(axis=1) & (near | ~hidden)
        followed, places = list(tracks), found.center.astype(float)
        for row in np.flatnonzero(seen):
            size = sizes[row] if hidden[row] else found.size[row]
            track = tracks[row].seen_at(places[row])
            followed[row] = track._replace(template_sizes=(size, first_sizes[row]))
        return followed, templates
