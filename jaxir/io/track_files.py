"""Files with several boxes a frame: MOTChallenge text, and tables with no identities."""

from pathlib import Path

import numpy as np

from jaxir.errors import JaxirError
from jaxir.io.box_columns import (
    CLASS,
    CONFIDENCE,
    FRAME,
    IDENTITY,
    marked_absent,
    named_boxes,
    read_box_table,
    unknown_columns,
)
from jaxir.io.box_files import from_file_coordinates, to_file_coordinates
from jaxir.io.files import read_text
from jaxir.io.tables import Table
from jaxir.metrics.annotations import Annotations

_MOT_CLASSES = [str(number) for number in range(1, 14)]
_PEDESTRIAN = "1"
# On a vehicle, standing still, a look-alike, a reflection; and in MOT20, a bicycle or a pram.
_DISTRACTORS, _MOT20_DISTRACTOR = ["2", "7", "8", "12"], "6"


def read_tracks(path: Path) -> Annotations:
    """A tracker's results."""
    return _read(path, truth=False)[0]


def read_true_tracks(path: Path, sequence: str) -> Annotations:
    """With MOTChallenge's rules on which rows count."""
    tracks, flags = _read(path, truth=True)
    classes = tracks.classes
    if classes is not None and (names := path.with_name("labels.txt")).is_file():
        # CVAT numbers the user's own classes.
        named = dict(enumerate(read_text(names).splitlines(), 1))
        classes = np.array([named.get(int(c), c) if c.isdigit() else c for c in classes.tolist()])
        return tracks._replace(classes=classes, ignored=flags == 0)
    tracks = tracks._replace(ignored=flags == 0)
    if classes is None or tracks.ids is None or not np.isin(classes, _MOT_CLASSES).all():
        return tracks
    if flags.any() and _PEDESTRIAN not in classes[flags != 0]:  # then they are someone's own
        return tracks
    distractors = _DISTRACTORS + [_MOT20_DISTRACTOR] * sequence.startswith("MOT20")
    return tracks._replace(
        unscored=classes != _PEDESTRIAN, distractors=np.isin(classes, distractors)
    )


def _read(path: Path, truth: bool) -> tuple[Annotations, np.ndarray]:
    """The rows, and the flags that are 0 on rows that do not count."""
    table = read_box_table(path)
    if not table.lines:
        return Annotations(np.zeros(0, int), np.zeros(0, int), np.zeros((0, 4))), np.zeros(0)
    numbers, boxes, flags, classes = (_by_name if table.header else _by_place)(table, truth)
    checked = np.hstack([numbers, boxes[:, :4]])
    if not np.isfinite(checked).all() or (numbers % 1).any() or (numbers[:, 0] < 1).any():
        raise JaxirError(f"{path} must hold finite boxes, whole identities, and frames from 1")
    identified = numbers.shape[1] > 1 and (numbers[:, 1] != -1).any()
    counted = numbers[flags != 0]
    if identified and len(np.unique(counted, axis=0)) < len(counted):
        raise JaxirError(f"{path} gives one identity two boxes in a frame")
    frames, ids = numbers[:, 0].astype(int) - 1, numbers[:, 1].astype(int) if identified else None
    return Annotations(frames, ids, from_file_coordinates(boxes, path), classes), flags


_Columns = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None]
"""Frames with identities, boxes, flags and classes."""


def _by_place(table: Table, truth: bool) -> _Columns:
    rows = table.numbers()
    if (width := rows.shape[1]) < 5:
        raise JaxirError(f"{table.path} has {width} values a row; write frame,id,x,y,w,h")
    first = 1 + (width > 5)
    flags = rows[:, 6] if truth and width > 6 else np.ones(len(rows))
    # MOT15 has a place in the world where the later sets have the class.
    has_classes = truth and width > 7 and (rows[:, 7] >= 0).all() and not (rows[:, 7] % 1).any()
    classes = rows[:, 7].astype(int).astype(str) if has_classes else None
    return rows[:, :first], rows[:, first : first + 4], flags, classes


def _by_name(table: Table, truth: bool) -> _Columns:
    if not (frame := table.find(FRAME)):
        raise unknown_columns(table, "the frame's column frame, and the identity's id")
    numbers = table.columns([frame, *filter(None, [table.find(IDENTITY)])])
    flags, classes = 1.0 - marked_absent(table), None
    if truth and (name := table.find(CONFIDENCE)):
        flags *= table.columns([name])[:, 0] != 0
    if truth and (name := table.find(CLASS)):
        classes = np.array([cell.removesuffix(".0") for cell in table.texts([name])[:, 0]])
    boxes = named_boxes(table)
    kept = ~np.isnan(boxes).all(axis=1) & (truth | (flags != 0))  # a row may say "nothing here"
    return numbers[kept], boxes[kept], flags[kept], None if classes is None else classes[kept]


def format_tracks(frame: int, ids: np.ndarray, boxes: np.ndarray, scores: np.ndarray) -> str:
    return "".join(
        f"{frame + 1},{identity},{x:.2f},{y:.2f},{w:.2f},{h:.2f},{score:.3f},-1,-1,-1\n"
        for identity, (x, y, w, h), score in zip(
            ids, to_file_coordinates(boxes), scores, strict=True
        )
    )
