"""Boxes as x, y, w, h along the last axis, in NumPy or JAX."""

from typing import Any


def center_of(boxes: Any) -> Any:
    return boxes[..., :2] + boxes[..., 2:] / 2


def box_around(center: Any, size: Any) -> Any:
    return center.__array_namespace__().concat([center - size / 2, size], axis=-1)
