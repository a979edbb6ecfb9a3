"""What the columns of a table of boxes are called. Earlier names are preferred."""

from pathlib import Path

import numpy as np

from jaxir.errors import JaxirError
from jaxir.io.tables import Table, read_table


def _with_prefixes(names: str) -> tuple[str, ...]:
    return tuple(prefix + name for prefix in ("bb", "bbox", "box", "") for name in names.split())


def _both_axes(across: str, down: str, either: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    x, y = (either.replace("?", axis) for axis in "xy")
    return _with_prefixes(f"{across} {x}"), _with_prefixes(f"{down} {y}")


# A bare x comes last: MOTChallenge's header also has one, for a place in the world.
_CORNER = _both_axes("left", "top", "?min min? ?tl tl? topleft? ?0 ?1 ?")
_OPPOSITE = _both_axes("right", "bottom", "?max max? ?br br? bottomright? ?2 ?1")
_CENTER = _both_axes("", "", "c? ?c center? ?center centre? ?centre")
_SIZE = _with_prefixes("w width"), _with_prefixes("h height")
_POLYGON = [f"{axis}{corner}" for corner in "1234" for axis in "xy"]

FRAME = tuple(
    stem + ending
    for stem in ("frame", "image")
    for ending in ("", "id", "no", "nr", "num", "number", "index", "idx")
    if stem + ending != "image"
)
IDENTITY = (
    *(stem + "id" for stem in ("track", "tracker", "target", "object", "obj", "instance")),
    "identity", "track", "tid", "id",
)  # fmt: skip
CONFIDENCE = ("conf", "confidence", "flag", "consider", "notignored", "mark", "score")
CLASS = ("class", "classid", "cls", "category", "categoryid", "label", "classname")
PRESENT = ("exist", "exists", "present")
ABSENT = ("absent", "absence", "outside", "outofview", "ignore", "ignored")
_KNOWN = frozenset().union(*_CORNER, *_OPPOSITE, *_CENTER, *_SIZE, FRAME, IDENTITY, _POLYGON)
_OWN_TABLES = (["frame", "time"], ["source", "frame"])


def read_box_table(path: Path, text: str | None = None) -> Table:
    table = read_table(path, _KNOWN, text)
    if table.header[:2] in _OWN_TABLES and "score" in table.header:
        raise JaxirError(f"{path} is jaxir's own table, which counts from 0; use the .txt with it")
    return table


def named_boxes(table: Table) -> np.ndarray:
    """x, y, w, h, or a polygon's eight values, in the file's own coordinates."""

    def find(axes: tuple[tuple[str, ...], ...], taken: tuple[str, ...] = ()) -> tuple[str, ...]:
        names = [table.find([name for name in names if name not in taken]) for names in axes]
        return tuple(filter(None, names)) if all(names) else ()

    if set(_POLYGON) <= set(table.header):
        return table.columns(_POLYGON)
    corner, center, size = find(_CORNER), find(_CENTER), find(_SIZE)
    # Corners come first, since beside them `width` is often the image's.
    if corner and (opposite := find(_OPPOSITE, corner)):
        corners = table.columns(corner + opposite)
        if (corners[:, 2:] < corners[:, :2]).any():
            raise JaxirError(f"{table.path} has a row whose {opposite} lie before its {corner}")
        return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
    if corner and size:
        return table.columns(corner + size)
    if center and size:
        boxes = table.columns(center + size)
        return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]])
    raise unknown_columns(table, "the box's columns x,y,w,h or x1,y1,x2,y2 or cx,cy,w,h")


def marked_absent(table: Table) -> np.ndarray:
    absent = np.zeros(len(table.lines), bool)
    for names, value in ((PRESENT, 0), (ABSENT, 1)):
        if name := table.find(names):
            absent |= table.columns([name])[:, 0] == value
    return absent


def unknown_columns(table: Table, wanted: str) -> JaxirError:
    return JaxirError(f"{table.path} has the columns {','.join(table.header)}; name {wanted}")
