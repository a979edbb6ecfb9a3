"""The 8-connected blobs of a mask."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np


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


def filled_boxes(boxes: Iterable[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """A mask of the pixels whose middles are in a box, and of at least one for each."""
    mask = np.zeros(shape[:2], bool)
    for box in boxes:
        left, top, right, bottom = np.r_[box[:2], box[:2] + box[2:]].clip(0).round().astype(int)
        mask[top : max(bottom, top + 1), left : max(right, left + 1)] = True
    return mask
