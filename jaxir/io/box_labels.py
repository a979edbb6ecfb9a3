"""One image's boxes, from YOLO text or VOC XML."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from jaxir.errors import JaxirError
from jaxir.io.box_files import from_file_coordinates, read_rows

LABEL_SUFFIXES = frozenset({".txt", ".xml"})
_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read_labels(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """(targets, 4) for an image of this shape. Every class is a target."""
    boxes = _voc(path, shape) if path.suffix.lower() == ".xml" else _yolo(path, shape)
    limit = np.array(shape[1::-1])
    if not ((boxes[:, 2:] > 0) & (boxes[:, :2] < limit) & (boxes[:, :2] + boxes[:, 2:] > 0)).all():
        raise JaxirError(f"{path} has a box with no area in its {limit[0]}x{limit[1]} image")
    return boxes


def _yolo(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    rows = read_rows(path, least=5)
    if rows.shape[1] not in (5, 6) or (rows[:, 1:5] > 1.01).any():
        raise JaxirError(
            f"{path} is not YOLO text, whose rows are a class, then the centre's x and y, the "
            "width and the height as shares of the image"
        )
    boxes = rows[:, 1:5] * np.tile(shape[1::-1], 2)
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]])


def _voc(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    try:
        root = ElementTree.parse(path).getroot()
        boxes = root.iterfind("object/bndbox")
        rows = np.array([[float(b.findtext(c, "")) for c in _CORNERS] for b in boxes]).reshape(
            -1, 4
        )
        size = [float(root.findtext(f"size/{side}") or 0) for side in ("width", "height")]
    except (ElementTree.ParseError, ValueError) as error:
        raise JaxirError(f"{path} is not VOC XML: {error}") from error
    if root.tag.lower() != "annotation":
        raise JaxirError(f"{path} is not VOC XML, whose root is <annotation>")
    if all(size) and size != list(shape[1::-1]):
        raise JaxirError(
            f"{path} is for a {size[0]:g}x{size[1]:g} image, not {shape[1]}x{shape[0]}"
        )
    return from_file_coordinates(np.hstack([rows[:, :2], rows[:, 2:] - rows[:, :2] + 1]))
