"""Scores for many targets. `motrics` computes them, as TrackEval defines them."""

from collections.abc import Sequence
from typing import NamedTuple

import motrics
import numpy as np


class Timeline(NamedTuple):
    """Each frame's identities and x, y, w, h boxes."""

    ids: list[list[int]]
    boxes: list[np.ndarray]


class Outcome(NamedTuple):
    true_boxes: int
    reported_boxes: int
    matched_boxes: int
    identity_matches: int
    switches: int


def outcome(truth: Timeline, found: Timeline, overlap: float, identified: bool = True) -> Outcome:
    both = (*truth, *found)
    clear = motrics.compute_clear(*both, iou_threshold=overlap, box_format="xywh")
    true, reported = (sum(map(len, timeline.ids)) for timeline in (truth, found))
    if not identified:
        return Outcome(true, reported, clear.num_matches, 0, 0)
    identity = motrics.compute_identity(*both, iou_threshold=overlap, box_format="xywh")
    return Outcome(true, reported, clear.num_matches, identity.idtp, clear.num_switches)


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


def hota(truths: Sequence[Timeline], founds: Sequence[Timeline]) -> float:
    """Over all sequences, laid end to end with identities kept apart."""

    def joined(timelines: Sequence[Timeline]) -> Timeline:
        ids = [
            [len(timelines) * i + n for i in row] for n, t in enumerate(timelines) for row in t.ids
        ]
        return Timeline(ids, [boxes for timeline in timelines for boxes in timeline.boxes])

    return motrics.compute_hota(*joined(truths), *joined(founds), box_format="xywh").hota
