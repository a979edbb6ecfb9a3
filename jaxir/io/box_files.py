"""Benchmark box files. They count pixels from 1; only this module knows that."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from jaxir.errors import JaxirError
from jaxir.io.files import read_text, write_text

_ORIGIN = np.array([1.0, 1.0, 0.0, 0.0])
_TO_SPACES = str.maketrans(',;\t"\u2212', "    -")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"""\d"?[;\t]"?-?\d+,\d|\d,\d+"?[;\t]"?[-\d]""")
_DOUBTFUL_COMMA = re.compile(r'"-?\d+,\d+"|\d,\d+ +-?\d')
_EMPTY_CELL = re.compile(r"\d([,;\t]) *\1+ *[-\d]")
_COLUMNS = (
    ("x", "left", "xmin", "x1"),
    ("y", "top", "ymin", "y1"),
    ("w", "width"),
    ("h", "height"),
)


def from_file_coordinates(rows: np.ndarray) -> np.ndarray:
    """Rows of x, y, w, h or of a polygon's four corners, as 0-based boxes."""
    if rows.shape[1] == 8:
        corners = rows.reshape(-1, 4, 2)
        rows = np.hstack([corners.min(axis=1), np.ptp(corners, axis=1)])
    return rows - _ORIGIN


def to_file_coordinates(boxes: np.ndarray) -> np.ndarray:
    return boxes + _ORIGIN


def read_boxes(path: Path) -> np.ndarray:
    """(frames, 4). A frame with no box has NaNs or no area."""
    header, rows, first = _split(path)
    if not rows:
        raise JaxirError(f"{path} holds no boxes; write one row of x,y,w,h for each frame")
    values = _numbers(path, rows, first, _named_columns(header, len(rows[0].split()), path))
    if values.shape[1] not in (4, 8):
        raise JaxirError(f"{path} has {values.shape[1]} values a row; a box has 4, and a polygon 8")
    return from_file_coordinates(values)


def read_rows(path: Path, least: int, leading: Sequence[str] = ()) -> np.ndarray:
    """A table's numbers. An empty file has no rows, of `least` columns.

    Under a header that names the box's columns, they are kept, after those of `leading` it has.
    """
    header, rows, first = _split(path)
    if not rows and header and not {"x", "left"} & set(header):
        raise JaxirError(f"{path} holds no rows of numbers")
    if not rows:
        return np.zeros((0, least))
    width = len(rows[0].split())
    columns = _named_columns(header, width, path) if set(leading[:1]) & set(header) else None
    if columns:
        columns = [header.index(n) + width - len(header) for n in leading if n in header] + columns
    elif _EMPTY_CELL.search(read_text(path)):
        raise JaxirError(
            f"{path} has an empty cell inside a row; fill it, with -1 if it is unknown"
        )
    return _numbers(path, rows, first, columns)


def _split(path: Path) -> tuple[list[str], list[str], int]:
    """The header's words, the rows with spaces between cells, and the first row's line number."""
    lines = unicodedata.normalize("NFKC", read_text(path)).splitlines()
    first = next((number for number, line in enumerate(lines) if _is_row(line)), len(lines))
    above = [line.lower().translate(_TO_SPACES).replace("#", "").split() for line in lines[:first]]
    header = next((words for words in reversed(above) if words), [])
    if header[:2] == ["frame", "time"]:
        raise JaxirError(f"{path} is jaxir's own table, which counts from 0; use the .txt with it")
    body = _with_decimal_points("\n".join(lines[first:]), path).translate(_TO_SPACES)
    return header, list(map(str.strip, body.splitlines())), first + 1


def _numbers(path: Path, rows: list[str], first: int, columns: list[int] | None) -> np.ndarray:
    try:
        cells = np.loadtxt(filter(None, rows), str if columns else float, ndmin=2, comments=None)
        return cells[:, columns].astype(float) if columns else cells
    except ValueError as error:
        raise JaxirError(f"{path}, {_first_fault(rows, first, columns)}") from error


def _is_row(line: str) -> bool:
    """Three numbers are enough, so that a row with one bad cell is not skipped as a title."""
    cells = line.translate(_TO_SPACES).split()
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= 3 or "#N/A" in line


def _with_decimal_points(text: str, path: Path) -> str:
    if "," not in text or not any(mark in text for mark in ';\t" '):
        return text
    if _DECIMAL_COMMA.search(text):
        if "." in text:
            raise JaxirError(f"{path} has both commas and points in its numbers; keep to points")
        return text.replace(",", ".")
    if _DOUBTFUL_COMMA.search(text):
        raise JaxirError(f"{path} may have decimal commas; write decimals with a point")
    return text


def _named_columns(header: list[str], width: int, path: Path) -> list[int] | None:
    """Where x, y, w and h are, if there is a header and it says."""
    places = [next((header.index(n) for n in names if n in header), -1) for names in _COLUMNS]
    unnamed = width - len(header)  # such as the index that pandas writes
    if min(places) >= 0 and unnamed in (0, 1):
        return [place + unnamed for place in places]
    if width == 4 and {"x2", "xmax", "right", "cx"} & set(header):
        raise JaxirError(f"{path} has the columns {','.join(header)}; jaxir reads x,y,w,h")
    return None


def _first_fault(rows: list[str], first_number: int, columns: list[int] | None) -> str:
    expected = len(rows[0].split())
    for number, row in enumerate(rows, first_number):
        cells = row.split()
        if cells and len(cells) != expected:
            return f"line {number}: {len(cells)} values, where the first row has {expected}"
        for cell in [cells[column] for column in columns] if cells and columns else cells:
            if not _NUMBER.fullmatch(cell):
                return f"line {number}: '{cell}' is not a number; write NaN where there is no box"
    return "a row is not numbers"


def format_box(box: np.ndarray) -> str:
    return ",".join(f"{value:.3f}" for value in to_file_coordinates(box)) + "\n"


def write_boxes(path: Path, boxes: np.ndarray) -> None:
    write_text(path, "".join(map(format_box, boxes)))
