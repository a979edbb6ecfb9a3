"""Benchmark box files. They count pixels from 1; only this module knows that."""

import re
from pathlib import Path

import numpy as np

from jaxir.data.files import read_text, write_text
from jaxir.errors import JaxirError

_ORIGIN = np.array([1.0, 1.0, 0.0, 0.0])
_TO_SPACES = str.maketrans(',;\t"\xa0\u2212', "     -")
_ROW_START = re.compile(
    r"""^[ \t",;]*([-+\u2212.,]{0,2}\d[\d.eE+-]*|nan)"?[ \t,;]+"?[-+\u2212.\dn]""", re.I | re.M
)
_DECIMAL_COMMA = re.compile(r"""\d"?[;\t]"?-?\d+,\d|\d,\d+"?[;\t]"?[-\d]""")
_DOUBTFUL_COMMA = re.compile(r'"-?\d+,\d+"|\d,\d+ +-?\d')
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
    text = "\n".join(read_text(path).splitlines())
    if not (first := _ROW_START.search(text)):
        raise JaxirError(f"{path} holds no boxes; write one row of x,y,w,h for each frame")
    titles, body = text[: first.start()], text[first.start() :]
    if "," in body and any(mark in body for mark in ';\t" '):
        if _DECIMAL_COMMA.search(body):
            body = body.replace(",", ".")
        elif _DOUBTFUL_COMMA.search(body):
            raise JaxirError(f"{path} may have decimal commas; write decimals with a point")
    lines = body.translate(_TO_SPACES).split("\n")
    try:
        rows = np.loadtxt(lines, ndmin=2)
    except ValueError as error:
        raise JaxirError(f"{path}, {_first_fault(lines, titles.count(chr(10)) + 1)}") from error
    return from_file_coordinates(_box_columns(rows, titles, path))


def _first_fault(lines: list[str], first_number: int) -> str:
    expected = len(lines[0].split())
    for number, line in enumerate(lines, first_number):
        cells = line.partition("#")[0].split()
        try:
            if cells and len(np.array(cells, float)) != expected:
                return f"line {number}: {len(cells)} values, where the first row has {expected}"
        except ValueError:
            return f"line {number}: '{' '.join(cells)}' is not a row of numbers"
    return "a row is not numbers"


def _box_columns(rows: np.ndarray, titles: str, path: Path) -> np.ndarray:
    """Follows the header, if there is one and it names the columns."""
    above = [
        line.split() for line in titles.lower().translate(_TO_SPACES).replace("#", "").split("\n")
    ]
    header = next((words for words in reversed(above) if words), [])
    if header[:2] == ["frame", "time"]:
        raise JaxirError(
            f"{path} is jaxir's own table, which counts from 0; use the .txt beside it"
        )
    places = [next((header.index(n) for n in names if n in header), -1) for names in _COLUMNS]
    unnamed = rows.shape[1] - len(header)  # such as the index that pandas writes
    if min(places) >= 0 and unnamed in (0, 1):
        return rows[:, np.add(places, unnamed)]
    if rows.shape[1] == 4 and {"x2", "xmax", "right", "cx"} & set(header):
        raise JaxirError(f"{path} has the columns {','.join(header)}; jaxir reads x,y,w,h")
    if rows.shape[1] not in (4, 8):
        raise JaxirError(f"{path} has {rows.shape[1]} values a row; a box has 4, and a polygon 8")
    return rows


def format_box(box: np.ndarray) -> str:
    return ",".join(f"{value:.3f}" for value in to_file_coordinates(box)) + "\n"


def write_boxes(path: Path, boxes: np.ndarray) -> None:
    write_text(path, "".join(map(format_box, boxes)))
