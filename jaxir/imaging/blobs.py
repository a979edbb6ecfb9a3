"""The 8-connected blobs of a mask."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from jaxir.errors import JaxirError

THRESHOLD = 0.5


@dataclass(frozen=True)
class Blobs:
    """One row per blob, in the order that a row-by-row scan meets them."""

    labels: np.ndarray
    """Per pixel: 0, or its blob's row + 1."""
    boxes: np.ndarray
    centers: np.ndarray
    """Centroids as x, y. The first pixel's centre is (0.5, 0.5)."""
    areas: np.ndarray

    def __len__(self) -> int:
        return len(self.areas)


def find_blobs(mask: np.ndarray) -> Blobs:
    # Of OpenCV's algorithms only SAUF promises scan order, which Pd's matching depends on.
    _, labels, stats, centroids = cv2.connectedComponentsWithStatsWithAlgorithm(
        np.ascontiguousarray(mask, bool).view(np.uint8), 8, cv2.CV_32S, cv2.CCL_SAUF
    )
    return Blobs(labels, stats[1:, :4], centroids[1:] + 0.5, stats[1:, 4])


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise JaxirError(f"a threshold is a score from 0 to 1, not {threshold:g}")


def target_pixels(probability: Any, threshold: float) -> Any:
    """A higher threshold drops whole targets, and does not shrink the others."""
    return probability > min(threshold, THRESHOLD)


def find_targets(probability: np.ndarray, threshold: float) -> tuple[np.ndarray, Blobs, np.ndarray]:
    """The mask of the blobs whose score reaches the threshold, those blobs, and their scores."""
    mask = target_pixels(probability, threshold)
    while True:
        blobs = find_blobs(mask)
        scores = np.zeros(len(blobs), np.float32)
        np.maximum.at(scores, blobs.labels[mask] - 1, probability[mask])
        if (scores >= threshold).all():
            return mask, blobs, scores
        mask = np.r_[False, scores >= threshold][blobs.labels]


def filled_boxes(boxes: Iterable[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """A mask of the pixels whose middles are in a box, and of at least one for each."""
    mask = np.zeros(shape[:2], bool)
    for box in boxes:
        left, top, right, bottom = np.r_[box[:2], box[:2] + box[2:]].clip(0).round().astype(int)
        mask[top : max(bottom, top + 1), left : max(right, left + 1)] = True
    return mask


def filled_polygon(corners: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The same for a polygon's rows of x, y. OpenCV would add every pixel that its edge touches."""
    mask = np.zeros(shape[:2], bool)
    ends = np.r_[np.floor(corners.min(0)), np.ceil(corners.max(0))].clip(0, shape[1::-1] * 2)
    left, top, right, bottom = ends.astype(int)
    y, x = (axis + 0.5 for axis in np.ogrid[top:bottom, left:right])
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y0 != y1:
            crossed = ((y0 > y) != (y1 > y)) & (x > x0 + (y - y0) * (x1 - x0) / (y1 - y0))
            mask[top:bottom, left:right] ^= crossed
    return mask if mask.any() else filled_boxes([np.r_[corners.mean(0) - 0.5, 1, 1]], shape)
