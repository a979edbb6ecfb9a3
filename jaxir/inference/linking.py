"""Identities: which detection belongs to which track, and when a track begins and ends."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from scipy.optimize import linear_sum_assignment

from jaxir.settings import Settings


class LinkingConfig(Settings):
    detect_every: PositiveInt = 6
    """The detector sees the first frames, and then one in so many."""
    start_above: float = Field(default=0.8, ge=0.5, lt=1)
    """A detection with a lower score can keep a track, but not begin one."""
    confirm_at: PositiveFloat = 5.0
    """A track is reported once it was detected twice and its log odds add up to this."""
    most_credit: PositiveFloat = 16.0
    miss_cost: PositiveFloat = 1.5
    """Log odds add up to at most `most_credit`. Each miss costs this, and at 0 the track ends."""
    report_unseen: NonNegativeInt = 3
    """Frames for which a vanished target is still reported where it is expected."""
    reach: NonNegativeFloat = 1.5
    """Pixels further, for each frame that it was not seen, at which a target is known again."""


_LEAST_GATE = 6.0
_VELOCITY_RATE, _SIZE_RATE = 0.25, 0.35
_MOST_LOG_ODDS = 6.0
_NO_MATCH = 1e6


@dataclass(frozen=True)
class Track:
    center: np.ndarray
    size: np.ndarray
    velocity: np.ndarray
    score: float
    credit: float
    identity: int = 0
    """0 until it is confirmed."""
    sightings: int = 1
    """Frames in which its place was measured."""
    unseen: int = 0
    """Frames since then."""
    hidden: bool = False
    """Too near another target to be told from it."""
    pursuit: Any = None

    @classmethod
    def detected(cls, box: np.ndarray, score: float) -> Self:
        return cls(box[:2] + box[2:] / 2, box[2:], np.zeros(2), score, _log_odds(score))

    @property
    def box(self) -> np.ndarray:
        return np.concatenate([self.center - self.size / 2, self.size])

    def gate(self, config: LinkingConfig) -> np.ndarray:
        """How far from where it is expected it may be, across and down."""
        slack = config.reach * (self.unseen + 4 / self.sightings) + np.abs(self.velocity)
        return np.maximum(self.size / 2, _LEAST_GATE) + slack

    def coasted(self) -> Self:
        return replace(self, center=self.center + self.velocity, unseen=self.unseen + 1)

    def seen_at(self, center: np.ndarray) -> Self:
        rate = max(_VELOCITY_RATE, 1 / self.sightings)
        velocity = self.velocity + rate * (center - self.center) / max(self.unseen, 1)
        return replace(
            self, center=center, velocity=velocity, unseen=0, sightings=self.sightings + 1
        )

    def matched(self, box: np.ndarray, score: float, config: LinkingConfig) -> Self:
        center = box[:2] + box[2:] / 2
        track = self.seen_at(center) if self.unseen else replace(self, center=center)
        credit = min(self.credit + _log_odds(score), config.most_credit)
        size = self.size + _SIZE_RATE * (box[2:] - self.size)
        return replace(track, size=size, score=score, credit=credit, pursuit=None)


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
    hidden = (touching & solid & solid[:, None] & (areas[:, None] < 5 * areas)).any(axis=1)
    return [replace(track, hidden=bool(flag)) for track, flag in zip(tracks, hidden, strict=True)]


def link(
    tracks: list[Track], boxes: np.ndarray, scores: np.ndarray, config: LinkingConfig
) -> list[Track]:
    """The tracks after one frame's detections. Those that were moved have no pursuit."""
    centers, matches = boxes[:, :2] + boxes[:, 2:] / 2, {}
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
            kept.append(replace(track, credit=track.credit - cost_of_miss))
    new = np.flatnonzero(~taken & (scores > config.start_above))
    return [t for t in kept if t.credit > 0] + [
        Track.detected(boxes[i], float(scores[i])) for i in new
    ]
