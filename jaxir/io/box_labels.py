"""One image's labelled objects, from YOLO text or VOC XML."""

import re
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from jaxir.errors import JaxirError
from jaxir.io.box_files import from_file_coordinates
from jaxir.io.files import read_text
from jaxir.io.tables import read_table

LABEL_SUFFIXES = frozenset({".txt", ".xml"})
_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_A_LABEL = re.compile(r"<bndbox|^\s*\d+(\s+[-+.,\deE]+){4}", re.MULTILINE)


class Label(NamedTuple):
    kind: str
    """Its class."""
    box: np.ndarray
    polygons: tuple[np.ndarray, ...] = ()
    """Rows of x, y. Where there are any, they and not the box are the object."""
    runs: np.ndarray | None = None
    """Or COCO's lengths of background and object in turn, down each column."""


def holds_labels(path: Path) -> bool:
    """Class names, lists and notes lie among label files too."""
    return bool(_A_LABEL.search(read_text(path)))


def read_labels(path: Path, shape: tuple[int, ...]) -> list[Label]:
    """For an image of this shape."""
    return _voc(path, shape) if path.suffix.lower() == ".xml" else _yolo(path, shape)


def check_made_for(size: tuple[float, ...], shape: tuple[int, ...], source: object) -> None:
    """`size` is the width and height that a label file states, or zeros."""
    if all(size) and size != shape[1::-1]:
        raise JaxirError(
            f"{source} is for a {size[0]:g}x{size[1]:g} image, not {shape[1]}x{shape[0]}"
        )


def _yolo(path: Path, shape: tuple[int, ...]) -> list[Label]:
    labels = []
    for kind, *row in read_table(path).rows():
        is_box = len(row) in (4, 5)  # the fifth is a confidence or a track
        values = np.array(row[:4] if is_box else row)
        if len(values) < 4 or len(values) % 2 or kind % 1 or not (abs(values - 0.5) < 0.51).all():
            raise JaxirError(
                f"{path} is not YOLO text, whose rows are a class, then the centre's x and y, the "
                "width and the height, or a polygon's corners, as shares of the image"
            )
        points = values.reshape(-1, 2) * shape[1::-1]
        if is_box:
            labels.append(Label(f"{kind:g}", np.r_[points[0] - points[1] / 2, points[1]]))
        else:
            labels.append(Label(f"{kind:g}", np.r_[points.min(0), np.ptp(points, 0)], (points,)))
    return labels


def _voc(path: Path, shape: tuple[int, ...]) -> list[Label]:
    try:
        root = ElementTree.parse(path).getroot()
        objects = [item for item in root.iterfind("object") if item.find("bndbox") is not None]
        texts = [item.findtext(f"bndbox/{corner}", "") for item in objects for corner in _CORNERS]
        corners = np.array(texts, float).reshape(-1, 4)
        size = tuple(float(root.findtext(f"size/{side}") or 0) for side in ("width", "height"))
    except (ElementTree.ParseError, ValueError) as error:
        raise JaxirError(f"{path} is not VOC XML: {error}") from error
    if root.tag.lower() != "annotation":
        raise JaxirError(f"{path} is not VOC XML, whose root is <annotation>")
    if len(objects) < len(root.findall("object")):
        raise JaxirError(f"{path} has an object with no <bndbox>; export its boxes, or masks")
    check_made_for(size, shape, path)
    boxes = np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])
    # VOC numbers a box's first and last pixel. CVAT gives its edges, always with decimals.
    if not any("." in text for text in texts):
        boxes = from_file_coordinates(boxes + np.array([0, 0, 1, 1]), path)
    kinds = [item.findtext("name", "").strip() for item in objects]
    return list(map(Label, kinds, boxes))
