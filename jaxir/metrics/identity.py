"""Scores for many targets, as TrackEval defines them. docs/scores.md has the definitions."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from jaxir.metrics.annotations import Annotations
from jaxir.metrics.tracking import iou

HOTA_THRESHOLDS = np.arange(1, 20) / 20
_DISTRACTOR_IOU = 0.5
_KEEPS_ITS_MATCH = 1000
"""Outweighs any sum of IoUs, so that a match of the frame before goes on if it can."""
_ROUNDING = 1e-12


class Outcome(NamedTuple):
    true_boxes: int
    reported_boxes: int
    matched_boxes: int
    identity_matches: int
    switches: int


class _Overlaps:
    """Each pair of a true and a reported box that touch, by frame. Others can never match."""

    def __init__(self, truth: Annotations, found: Annotations) -> None:
        frames = np.intersect1d(truth.frames, found.frames)
        self._rows = list(zip(truth.in_frames(frames), found.in_frames(frames), strict=True))
        parts = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0))]
        with np.errstate(all="ignore"):
            for true, reported in self._rows:
                each = iou(truth.boxes[true, None], found.boxes[reported])
                down, across = np.nonzero(each > 0)
                parts.append((true[down], reported[across], each[down, across]))
        self.true, self.found, self.iou = map(np.concatenate, zip(*parts, strict=True))
        self._spans = [slice(*ends) for ends in pairwise(np.cumsum([len(p[0]) for p in parts]))]
        self._frame = frames.searchsorted(truth.frames[self.true])

        true_ids, found_ids = _numbered(truth), _numbered(found)
        self.true_id, self.found_id = true_ids[self.true], found_ids[self.found]
        both = self.true_id * len(found_ids) + self.found_id
        _, first, self.couple = np.unique(both, return_index=True, return_inverse=True)
        """Which two identities a pair belongs to."""
        lengths = np.bincount(true_ids)[self.true_id] + np.bincount(found_ids)[self.found_id]
        self._lengths = lengths[first]

    def match(self, weights: np.ndarray, continuing: bool = False) -> np.ndarray:
        """The pairs of each frame's heaviest one-to-one matching. A weight of 0 rules one out."""
        chosen = weights > 0
        rivals = (np.bincount(rows, chosen)[rows] > 1 for rows in (self.true, self.found))
        for frame in np.unique(self._frame[chosen & np.logical_or(*rivals)]):
            span, (true, found) = self._spans[frame], self._rows[frame]
            gains = weights[span]
            if continuing and frame:
                before = self._spans[frame - 1]
                went_on = np.isin(self.couple[span], self.couple[before][chosen[before]])
                gains = gains + _KEEPS_ITS_MATCH * (went_on & chosen[span])
            cells = true.searchsorted(self.true[span]), found.searchsorted(self.found[span])
            chosen[span] &= _heaviest(cells, gains, (len(true), len(found)))
        return chosen

    def agreement(self, shares: np.ndarray) -> np.ndarray:
        """For each pair, the IoU in time of its two identities, if pairs count by `shares`."""
        together = np.bincount(self.couple, shares, len(self._lengths))
        return (together / (self._lengths - together))[self.couple]

    def above(self, threshold: float) -> np.ndarray:
        return self.iou >= threshold - _ROUNDING


def _numbered(boxes: Annotations) -> np.ndarray:
    """A box with no identity is a target of its own."""
    if boxes.ids is None:
        return np.arange(len(boxes.frames))
    return np.unique(boxes.ids, return_inverse=True)[1]


def _heaviest(cells: tuple[np.ndarray, ...], gains: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Which of a matrix's cells are in its heaviest one-to-one matching."""
    from scipy.optimize import linear_sum_assignment  # late: it takes longer than most scorings

    matrix, taken = np.zeros(shape), np.zeros(shape, bool)
    matrix[cells] = gains
    taken[linear_sum_assignment(-matrix)] = True
    return taken[cells]


def scored_rows(truth: Annotations, found: Annotations) -> tuple[Annotations, Annotations]:
    """Without the true boxes that do not count, and the reports that match a distractor."""
    if truth.distractors is not None and truth.distractors.any():
        pairs = _Overlaps(truth, found)
        excused = pairs.match(pairs.iou * pairs.above(_DISTRACTOR_IOU))
        excused &= truth.distractors[pairs.true]
        found = found.rows(np.setdiff1d(np.arange(len(found.frames)), pairs.found[excused]))
    truth = truth.targets
    return truth if truth.unscored is None else truth.rows(~truth.unscored), found


def score_sequence(
    truth: Annotations, found: Annotations, threshold: float, identified: bool
) -> tuple[Outcome, np.ndarray]:
    """The counts; and at each of HOTA's thresholds, the matches and their summed association."""
    truth, found = scored_rows(truth, found)
    pairs = _Overlaps(truth, found)
    near = pairs.above(threshold)
    matched = pairs.match(pairs.iou * near, continuing=identified)
    counts = len(truth.frames), len(found.frames), int(matched.sum())
    if not identified:
        return Outcome(*counts, 0, 0), np.zeros((len(HOTA_THRESHOLDS), 2))
    return Outcome(*counts, _identity_matches(pairs, near), _switches(pairs, matched)), _hota(pairs)


def _switches(pairs: _Overlaps, matched: np.ndarray) -> int:
    """Matches to another identity than at the target's last match, however long ago."""
    order = np.argsort(pairs.true_id[matched], kind="stable")
    targets, reports = pairs.true_id[matched][order], pairs.found_id[matched][order]
    return int(np.sum((np.diff(targets) == 0) & (np.diff(reports) != 0)))


def _identity_matches(pairs: _Overlaps, near: np.ndarray) -> int:
    """Boxes that agree when identities are paired once, for the whole sequence."""
    _, first, frames = np.unique(pairs.couple[near], return_index=True, return_counts=True)
    sides = [
        np.unique(ids[near][first], return_inverse=True) for ids in (pairs.true_id, pairs.found_id)
    ]
    shape, cells = [len(distinct) for distinct, _ in sides], tuple(place for _, place in sides)
    if min(shape) == len(frames):  # no identity has a rival
        return int(frames.sum())
    return int(frames[_heaviest(cells, frames, shape)].sum())


def _hota(pairs: _Overlaps) -> np.ndarray:
    claimed = sum(np.bincount(rows, pairs.iou)[rows] for rows in (pairs.true, pairs.found))
    matched = pairs.match(pairs.iou * pairs.agreement(pairs.iou / (claimed - pairs.iou)))
    kept = (matched & pairs.above(threshold) for threshold in HOTA_THRESHOLDS)
    return np.array([(hits.sum(), pairs.agreement(hits)[hits].sum()) for hits in kept])


def identity_ratios(outcomes: Sequence[Outcome], identified: bool) -> dict[str, np.ndarray]:
    """Each score's (numerator, denominator) for each sequence; see `metrics.ratios`."""
    true, reported, matched, same, switches = np.array(outcomes, float).T
    parts = {"idf1": (2 * same, true + reported), "mota": (2 * matched - reported - switches, true)}
    parts = (parts if identified else {}) | {
        "precision": (matched, reported),
        "recall": (matched, true),
        "f1": (2 * matched, true + reported),
    }
    return {name: np.stack(part, axis=1) for name, part in parts.items()}


def hota(outcomes: Sequence[Outcome], associations: Sequence[np.ndarray]) -> float:
    """Over all sequences: the geometric mean of detection and association, over the thresholds."""
    boxes = sum(outcome.true_boxes + outcome.reported_boxes for outcome in outcomes)
    matches, association = np.sum(associations, axis=0).T
    return float(np.sqrt(association / np.maximum(boxes - matches, 1)).mean())
