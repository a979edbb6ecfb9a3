"""Identities: which detection belongs to which track, and when a track begins and ends."""

from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from scipy.optimize import linear_sum_assignment

from jaxir.imaging.boxes import box_around, center_of
from jaxir.settings import Settings


class AssociationConfig(Settings):
    detect_every: PositiveInt = 6
    """The detector sees the first frames, and then one in so many."""
    start_above: float = Field(default=0.65, ge=0.5, lt=1)
    """A detection with a lower score can keep a track, but not begin one."""
    confirm_at: PositiveFloat = 3.0
    """A track is reported once it was detected twice and its log odds add up to this."""
    still_above: float = Field(default=0.97, ge=0, lt=1)
    """One that has not moved against the scene, as a lamp never does, needs this mean score too."""
    most_credit: PositiveFloat = 16.0
    miss_cost: PositiveFloat = 1.5
    """Log odds add up to at most `most_credit`. Each miss costs this, and at 0 the track ends."""
    trim: NonNegativeFloat = 2.0
    """Pixels off a tiny box's sides, if the detector learned from boxes: those are drawn loose."""
    report_unseen: NonNegativeInt = 3
    """Frames for which a vanished target is still reported where it is expected."""
    reach: NonNegativeFloat = 1.5
    """Pixels further, for each frame that it was not seen, at which a target is known again."""


_LEAST_GATE = 6.0
_VELOCITY_RATE, _SIZE_RATE = 0.25, 0.35
_MOST_GROWTH, _MERGED_GROWTH = 1.3, 1.6
_TINY_SIDE, _SMALL_SIDE = 6.5, 10.5
_LEAST_TRAVEL, _PAN_ERROR = 2.5, 0.25
_DWARFS = 5.0
_MOST_LOG_ODDS = 6.0
_NO_MATCH = 1e6


class Track(NamedTuple):
    center: np.ndarray
    size: np.ndarray
    velocity: np.ndarray
    score: float
    """Of its latest detection."""
    track_score: float
    """The sum of its detections' log odds, less the cost of its misses."""
    origin: np.ndarray
    """Where it would be if it had stayed with the scene."""
    leeway: float = _LEAST_TRAVEL
    """How far from there it may be and still be part of the scene."""
    detections: int = 1
    total_score: float = 0.0
    identity: int = 0
    """0 until it is confirmed."""
    measurements: int = 1
    """Frames in which its place was measured."""
    unseen: int = 0
    """Frames since then."""
    hidden: bool = False
    """Too near another target to be told from it."""
    slot: int | None = None
    """Where its template is. None if a detection has moved it, so that it needs a new one."""
    template_sizes: Any = None
    """The size that the filter follows now, and the one that it began with."""

    @classmethod
    def detected(cls, box: np.ndarray, score: float) -> Self:
        center, track_score = center_of(box), _log_odds(score)
        return cls(center, box[2:], np.zeros(2), score, track_score, center, total_score=score)

    @property
    def box(self) -> np.ndarray:
        return box_around(self.center, self.size)

    def is_credible(self, config: AssociationConfig) -> bool:
        moved = np.linalg.norm(self.center - self.origin) > self.leeway + self.size.min() / 8
        plain = self.total_score / self.detections > config.still_above
        return (
            self.detections > 1 and self.track_score >= config.confirm_at and bool(moved or plain)
        )

    def panned(self, shift: np.ndarray) -> Self:
        leeway = self.leeway + _PAN_ERROR * float(np.linalg.norm(shift))
        return self._replace(origin=self.origin + shift, leeway=leeway)

    def coasted(self) -> Self:
        return self._replace(center=self.center + self.velocity, unseen=self.unseen + 1)

    def seen_at(self, center: np.ndarray) -> Self:
        rate = max(_VELOCITY_RATE, 1 / self.measurements)
        velocity = self.velocity + rate * (center - self.center) / max(self.unseen, 1)
        return self._replace(
            center=center, velocity=velocity, unseen=0, measurements=self.measurements + 1
        )

    def matched(self, box: np.ndarray, score: float, config: AssociationConfig) -> Self:
        center, track_score = center_of(box), self.track_score + _log_odds(score)
        size = self.size + _SIZE_RATE * (np.minimum(box[2:], _MOST_GROWTH * self.size) - self.size)
        track = self._replace(
            size=size,
            score=score,
            track_score=min(track_score, config.most_credit),
            detections=self.detections + 1,
            total_score=self.total_score + score,
        )
        if self.unseen:
            return track.seen_at(center)._replace(slot=None)
        # A box that is suddenly far larger has taken in a neighbour, and its middle is neither's.
        if (box[2:] > _MERGED_GROWTH * self.size).any():
            return track
        return track._replace(center=center, slot=None)


def columns(tracks: list[Track], *fields: str) -> list[np.ndarray]:
    """Each field with a row for each track, since NumPy on one track at a time is slow."""
    return [np.array([getattr(track, field) for track in tracks]) for field in fields]


def gates_of(tracks: list[Track], config: AssociationConfig) -> np.ndarray:
    """How far from where it is expected each may be, across and down."""
    size, velocity, unseen, seen = columns(tracks, "size", "velocity", "unseen", "measurements")
    slack = config.reach * (unseen + 4 / seen)[:, None] + np.abs(velocity)
    return np.maximum(size / 2, _LEAST_GATE) + slack


def trimmed_boxes(tracks: list[Track], pixels: float) -> np.ndarray:
    """A label's margin would be most of a tiny box, and is kept on others."""
    center, size = (column.reshape(-1, 2) for column in columns(tracks, "center", "size"))
    trim = np.interp(size.prod(axis=1) ** 0.5, [_TINY_SIDE, _SMALL_SIDE], [pixels, -pixels / 2])
    return box_around(center, np.maximum(size - trim[:, None], size.clip(max=4)))


def _log_odds(score: float) -> float:
    return min(float(np.log(score / max(1 - score, 1e-9))), _MOST_LOG_ODDS)


def mark_hidden(tracks: list[Track]) -> list[Track]:
    """Where two confirmed targets touch, any that is not far the larger goes on by its velocity."""
    if len(tracks) < 2:
        return [track._replace(hidden=False) for track in tracks]
    centers, sizes = columns(tracks, "center", "size")
    touching = (abs(centers[:, None] - centers) < (sizes[:, None] + sizes) / 2 + 2).all(axis=-1)
    np.fill_diagonal(touching, False)
    solid = np.array([t.identity > 0 and (t.hidden or t.unseen <= 2) for t in tracks])
    areas = sizes.prod(axis=1)
    hidden = (touching & solid & solid[:, None] & (areas[:, None] < _DWARFS * areas)).any(axis=1)
    return [track._replace(hidden=bool(flag)) for track, flag in zip(tracks, hidden, strict=True)]


def associate(
    tracks: list[Track], boxes: np.ndarray, scores: np.ndarray, config: AssociationConfig
) -> list[Track]:
    """The tracks after one frame's detections. Those that were moved have no slot."""
    centers, matches = center_of(boxes), {}
    taken = np.zeros(len(boxes), bool)
    if tracks and len(boxes):
        places, sizes, hidden = (x[:, None] for x in columns(tracks, "center", "size", "hidden"))
        offsets = abs(places - centers)
        covers = (offsets < np.maximum(sizes, boxes[:, 2:]) / 2).all(axis=-1)
        # Targets that touch are found as one blob, which says where neither of them is.
        merged = (covers & hidden).any(axis=0) & (covers.sum(axis=0) > 1)
        away = np.linalg.norm(offsets / gates_of(tracks, config)[:, None], axis=-1)
        unlike = np.abs(np.log(sizes / boxes[:, 2:])).mean(axis=-1)
        stale = np.array([(t.unseen > 0) + (t.identity == 0) for t in tracks])[:, None]
        cost = np.where((away < 1) & ~merged, away + unlike + 0.3 * stale, _NO_MATCH)
        pairs = zip(*linear_sum_assignment(cost), strict=True)
        matches = {r: c for r, c in pairs if cost[r, c] < _NO_MATCH}
        # A large target is sometimes found in parts.
        taken = merged | covers[list(matches)].any(axis=0)
        taken[list(matches.values())] = True

    kept = []
    for row, track in enumerate(tracks):
        if row in matches:
            kept.append(track.matched(boxes[matches[row]], float(scores[matches[row]]), config))
        elif track.identity:
            cost_of_miss = config.miss_cost / (3 if track.hidden else 1)
            kept.append(track._replace(track_score=track.track_score - cost_of_miss))
    new = np.flatnonzero(~taken & (scores > config.start_above))
    return [t for t in kept if t.track_score > 0] + [
        Track.detected(boxes[i], float(scores[i])) for i in new
    ]
