"""Benchmark files with one box a frame. They count pixels from 1; only jaxir.io knows that."""

from pathlib import Path

import numpy as np

from jaxir.errors import JaxirError
from jaxir.io.box_columns import FRAME, marked_absent, named_boxes, read_box_table
from jaxir.io.files import read_json, read_text, write_file
from jaxir.io.tables import Table
from jaxir.metrics.tracking import is_fractional

_ORIGIN = np.array([1.0, 1.0, 0.0, 0.0])


def from_file_coordinates(rows: np.ndarray, path: Path) -> np.ndarray:
    """Rows of x, y, w, h or of a polygon's four corners, as 0-based boxes."""
    if rows.shape[1] == 8:
        corners = rows.reshape(-1, 4, 2)
        rows = np.hstack([corners.min(axis=1), np.ptp(corners, axis=1)])
    if is_fractional(rows):
        raise JaxirError(f"{path} gives its boxes in fractions of the frame; write them in pixels")
    return rows - _ORIGIN


def to_file_coordinates(boxes: np.ndarray) -> np.ndarray:
    return boxes + _ORIGIN


def read_boxes(path: Path) -> np.ndarray:
    """(frames, 4). A frame with no box has NaNs or no area."""
    text = read_text(path)
    is_json = path.suffix.lower() == ".json" or text.lstrip().startswith("{")
    values = _anti_uav(path) if is_json else _rows(read_box_table(path, text))
    if not len(values):
        raise JaxirError(f"{path} holds no boxes; write one row of x,y,w,h for each frame")
    if values.shape[1] not in (4, 8):
        raise JaxirError(f"{path} has {values.shape[1]} values a row; a box has 4, and a polygon 8")
    return from_file_coordinates(values, path)


def _rows(table: Table) -> np.ndarray:
    if not table.lines:
        return np.zeros((0, 4))
    if not table.header:
        return table.numbers()
    values = named_boxes(table)
    values[marked_absent(table)] = np.nan
    if not (name := table.find(FRAME)):
        return values
    cells = table.texts([name])[:, 0]
    if not np.char.isdigit(cells).all():  # such as the frames' file names
        return values
    frames = np.sort(cells.astype(int))
    if len(wrong := np.flatnonzero(np.diff(frames) != 1)):
        before, after = frames[wrong[0] :][:2]
        raise JaxirError(
            f"{table.path} goes from frame {before} to frame {after}; write one row for "
            "each frame, with NaN where there is no box"
        )
    return values[np.argsort(cells.astype(int))]


def _anti_uav(path: Path) -> np.ndarray:
    """Its labels have `gt_rect` and `exist`, and its toolkit's results have `res`."""
    saved = read_json(path)
    try:
        rects = saved["gt_rect"] if "gt_rect" in saved else saved["res"]
        flagged = zip(rects, saved.get("exist", [1] * len(rects)), strict=True)
        rows = [rect if exists and np.size(rect) > 1 else [np.nan] * 4 for rect, exists in flagged]
        return np.array(rows, float).reshape(len(rows), 4)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise JaxirError(
            f"{path} is not Anti-UAV JSON, whose gt_rect and exist have an entry for each frame"
        ) from error


def format_boxes(boxes: np.ndarray) -> str:
    rows = to_file_coordinates(boxes).tolist()
    return "".join(",".join(f"{value:.3f}" for value in row) + "\n" for row in rows)


def write_boxes(path: Path, boxes: np.ndarray) -> None:
    write_file(path, format_boxes(boxes))
