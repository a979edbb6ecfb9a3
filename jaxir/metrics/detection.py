"""Detection scores. docs/scores.md has the definitions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jaxir.imaging.blobs import Blobs, find_blobs

MATCH_DISTANCE = 3.0


class Counts(NamedTuple):
    """All that the scores need to know of one image."""

    pixels: int
    true_pixels: int
    predicted_pixels: int
    hit_pixels: int
    targets: int
    found_targets: int
    false_targets: int
    false_target_pixels: int


def match_blobs(truth: Blobs, predicted: Blobs) -> np.ndarray:
    """For each true blob, the first unused predicted blob near enough to it, or -1."""
    matches = np.full(len(truth), -1)
    unused = np.ones(len(predicted), bool)
    for index, center in enumerate(truth.centers):
        near = np.flatnonzero(unused & (np.hypot(*(predicted.centers - center).T) < MATCH_DISTANCE))
        if near.size:
            matches[index], unused[near[0]] = near[0], False
    return matches


def count(mask: np.ndarray, truth: np.ndarray) -> Counts:
    return count_blobs(find_blobs(mask), find_blobs(truth))


def count_blobs(predicted: Blobs, truth: Blobs) -> Counts:
    matches = match_blobs(truth, predicted)
    matched = matches[matches >= 0]
    return Counts(
        pixels=truth.labels.size,
        true_pixels=int(truth.areas.sum()),
        predicted_pixels=int(predicted.areas.sum()),
        hit_pixels=int(np.count_nonzero(np.logical_and(predicted.labels, truth.labels))),
        targets=len(truth),
        found_targets=len(matched),
        false_targets=len(predicted) - len(matched),
        false_target_pixels=int(predicted.areas.sum() - predicted.areas[matched].sum()),
    )


def detection_ratios(counts: Sequence[Counts]) -> dict[str, np.ndarray]:
    """Each score's (numerator, denominator) for each image; see `metrics.ratios`."""
    pixels, true, predicted, hits, targets, found, false, false_pixels = np.array(counts, float).T
    has_target = true > 0
    union = true + predicted - hits

    def per_image(numerator: np.ndarray, denominator: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return numerator / np.maximum(denominator, 1), has_target

    parts = {
        "precision": per_image(hits, predicted),
        "recall": per_image(hits, true),
        "f1": per_image(2 * hits, true + predicted),
        "iou": (hits, union),
        "niou": per_image(hits, union),
        "pooled_f1": (2 * hits, true + predicted),
        "pd": (found, targets),
        "fa": (false_pixels, pixels),
        "false_targets_per_image": (false, np.ones_like(false)),
    }
    return {name: np.stack(part, axis=1) for name, part in parts.items()}
