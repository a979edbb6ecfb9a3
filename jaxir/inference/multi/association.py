"""Identities: which detection belongs to which track, and when a track begins and ends."""

from dataclasses import dataclass, replace
from typing import Any, Self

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


@dataclass(frozen=True)
class Track:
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

    def trimmed(self, pixels: float) -> np.ndarray:
        """Its box. A label's margin would be most of a tiny one, and is kept on others."""
        trim = np.interp(self.size.prod() ** 0.5, [_TINY_SIDE, _SMALL_SIDE], [pixels, -pixels / 2])
        return box_around(self.center, np.maximum(self.size - trim, self.size.clip(max=4)))

    def gate(self, config: AssociationConfig) -> np.ndarray:
        """How far from where it is expected it may be, across and down."""
        slack = config.reach * (self.unseen + 4 / self.measurements) + np.abs(self.velocity)
        return np.maximum(self.size / 2, _LEAST_GATE) + slack

    def is_credible(self, config: AssociationConfig) -> bool:
        moved = np.linalg.norm(self.center - self.origin) > self.leeway + self.size.min() / 8
        plain = self.total_score / self.detections > config.still_above
        return (
            self.detections > 1 and self.track_score >= config.confirm_at and bool(moved or plain)
        )

    def panned(self, shift: np.ndarray) -> Self:
        leeway = self.leeway + _PAN_ERROR * float(np.linalg.norm(shift))
        return replace(self, origin=self.origin + shift, leeway=leeway)

    def coasted(self) -> Self:
        return replace(self, center=self.center + self.velocity, unseen=self.unseen + 1)

    def seen_at(self, center: np.ndarray) -> Self:
        rate = max(_VELOCITY_RATE, 1 / self.measurements)
        velocity = self.velocity + rate * (center - self.center) / max(self.unseen, 1)
        return replace(
            self, center=center, velocity=velocity, unseen=0, measurements=self.measurements + 1
        )

    def matched(self, box: np.ndarray, score: float, config: AssociationConfig) -> Self:
        center, track_score = center_of(box), self.track_score + _log_odds(score)
        size = self.size + _SIZE_RATE * (np.minimum(box[2:], _MOST_GROWTH * self.size) - self.size)
        track = replace(
            self, size=size, score=score, track_score=min(track_score, config.most_credit)
        )
        track = replace(track, detections=self.detections + 1, total_score=self.total_score + score)
        if self.unseen:
            return replace(track.seen_at(center), slot=None)
        # A box that is suddenly far larger has taken in a neighbour, and its middle is neither's.
        if (box[2:] > _MERGED_GROWTH * self.size).any():
            return track
        return replace(track, center=center, slot=None)


def _log_odds(score: float) -> float:
    return min(float(np.log(score / max(1 - score, 1e-9))), _MOST_LOG_ODDS)


def _offsets(tracks: list[Track], centers: np.ndarray) -> np.ndarray:
    return np.abs(np.array([track.center for track in tracks])[:, None] - centers)


def mark_hidden(tracks: list[Track]) -> list[Track]:
    """Where two confirmed targets touch, any that is not far the larger goes on by its velocity."""
    if len(tracks) < 2:
        return [replace(track, hidden=False) for track in tracks]
    sizes = np.array([track.size for track in tracks])
    apart = _offsets(tracks, np.array([track.center for track in tracks]))
    touching = (apart < (sizes[:, None] + sizes) / 2 + 2).all(axis=-1) & ~np.eye(
        len(sizes), dtype=bool
    )
    solid = np.array([t.identity > 0 and (t.hidden or t.unseen <= 2) for t in tracks])
    areas = sizes.prod(axis=1)
    hidden = (touching & solid & solid[:, None] & (areas[:, None] < _DWARFS * areas)).any(axis=1)
    return [replace(track, hidden=bool(flag)) for track, flag in zip(tracks, hidden, strict=True)]


def associate(
    tracks: list[Track], boxes: np.ndarray, scores: np.ndarray, config: AssociationConfig
) -> list[Track]:
    """The tracks after one frame's detections. Those that were moved have no slot."""
    centers, matches = center_of(boxes), {}
    taken = np.zeros(len(boxes), bool)
    if tracks and len(boxes):
        offsets, sizes = _offsets(tracks, centers), np.array([t.size for t in tracks])[:, None]
        covers = (offsets < np.maximum(sizes, boxes[:, 2:]) / 2).all(axis=-1)
        hidden = np.array([track.hidden for track in tracks])[:, None]
        # Targets that touch are found as one blob, which says where neither of them is.
        merged = (covers & hidden).any(axis=0) & (covers.sum(axis=0) > 1)
        gates = np.array([track.gate(config) for track in tracks])[:, None]
        away = np.linalg.norm(offsets / gates, axis=-1)
        unlike = np.abs(np.log(sizes / boxes[:, 2:])).mean(axis=-1)
        stale = np.array([(t.unseen > 0) + (t.identity == 0) for t in tracks])[:, None]
        cost = np.where((away < 1) & ~merged, away + unlike + 0.3 * stale, _NO_MATCH)
        rows, columns = linear_sum_assignment(cost)
        matches = {r: c for r, c in zip(rows, columns, strict=True) if cost[r, c] < _NO_MATCH}
        # A large target is sometimes found in parts.
        taken = merged | covers[list(matches)].any(axis=0)
        taken[list(matches.values())] = True

    kept = []
    for row, track in enumerate(tracks):
        if row in matches:
            kept.append(track.matched(boxes[matches[row]], float(scores[matches[row]]), config))
        elif track.identity:
            cost_of_miss = config.miss_cost / (3 if track.hidden else 1)
            kept.append(replace(track, track_score=track.track_score - cost_of_miss))
    new = np.flatnonzero(~taken & (scores > config.start_above))
    return [t for t in kept if t.track_score > 0] + [
        Track.detected(boxes[i], float(scores[i])) for i in new
    ]
