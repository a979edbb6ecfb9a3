"""Single-target tracking scores. docs/scores.md has the definitions."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

THRESHOLDS = {
    "success": np.arange(21) / 20,
    "precision": np.arange(51.0),
    "normalized_precision": np.arange(51) / 100,
}
_PRECISION_PIXELS = 20


class FrameErrors(NamedTuple):
    """One value per frame; NaN where the frame is left out."""

    iou: np.ndarray
    distance: np.ndarray
    normalized_distance: np.ndarray


def has_area(boxes: np.ndarray) -> np.ndarray:
    return np.isfinite(boxes).all(axis=-1) & (boxes[..., 2:] > 0).all(axis=-1)


def is_fractional(boxes: np.ndarray) -> bool:
    """Whether every value is so small that it must be a share of the frame, and not pixels."""
    values = boxes[has_area(boxes)]
    return bool(values.size and abs(values).max() <= 1 and (values % 1).any())


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    shared = (sides - np.maximum(a[..., :2], b[..., :2])).clip(min=0).prod(axis=-1)
    return np.minimum(shared / (a[..., 2:].prod(axis=-1) + b[..., 2:].prod(axis=-1) - shared), 1)


def frame_errors(
    boxes: np.ndarray, truth: np.ndarray, benchmark_rules: bool = False
) -> FrameErrors:
    boxes = np.concatenate([truth[:1], boxes[1:]])
    boxes = boxes[np.maximum.accumulate(np.where(has_area(boxes), np.arange(len(boxes)), 0))]
    with np.errstate(all="ignore"):
        offsets = boxes[:, :2] - truth[:, :2] + (boxes[:, 2:] - truth[:, 2:]) / 2
        errors = np.stack(
            [iou(boxes, truth), np.hypot(*offsets.T), np.hypot(*(offsets / truth[:, 2:]).T)]
        )
    errors[:, ~has_area(boxes)] = [[0], [np.inf], [np.inf]]  # no box yet: the target came late
    if benchmark_rules:
        # The toolkits mark these with -1, which fails success and passes both precisions.
        errors[:, ~(has_area(truth) & (truth[:, :2] > -1).all(axis=1))] = -1
    else:
        errors[:, ~has_area(truth)] = np.nan
    return FrameErrors(*errors)


def curves(errors: FrameErrors) -> dict[str, np.ndarray]:
    """The share of frames that pass at each of THRESHOLDS; NaN if no frame counts."""
    counted = ~np.isnan(errors.iou)
    frames = counted.sum() or np.nan
    at_most = {
        name: np.searchsorted(np.sort(values[counted]), thresholds, side="right") / frames
        for (name, thresholds), values in zip(THRESHOLDS.items(), errors, strict=True)
    }
    return at_most | {"success": 1 - at_most["success"]}


def counted_sequences(curves: np.ndarray, benchmark_rules: bool) -> np.ndarray:
    """Which rows of (sequences, thresholds) go into the mean."""
    return curves.sum(axis=1) > (0 if benchmark_rules else -1)


def tracking_ratios(
    curves: Mapping[str, np.ndarray], benchmark_rules: bool = False
) -> dict[str, np.ndarray]:
    """Each score's (numerator, denominator) for each sequence; see `metrics.ratios`."""
    ratios = {}
    for name, rows in curves.items():
        values = rows[:, _PRECISION_PIXELS] if name == "precision" else rows.mean(axis=1)
        counted = counted_sequences(rows, benchmark_rules)
        ratios[name] = np.stack([np.where(counted, values, 0), counted], axis=1)
    return ratios


def stack_curves(errors: list[FrameErrors]) -> dict[str, np.ndarray]:
    each = [curves(sequence) for sequence in errors]
    return {name: np.stack([found[name] for found in each]) for name in THRESHOLDS}
