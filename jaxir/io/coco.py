"""COCO JSON: boxes, polygons and run-length masks."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxir.errors import JaxirError
from jaxir.io.box_labels import Label
from jaxir.io.files import read_json, read_text


class CocoImage(NamedTuple):
    file_name: str
    size: tuple[float, float]
    labels: list[Label]


def is_coco(path: Path) -> bool:
    text = read_text(path)
    return '"images"' in text and '"annotations"' in text


def read_coco(path: Path) -> list[CocoImage]:
    saved = read_json(path)
    try:
        kinds = {kind["id"]: str(kind["name"]) for kind in saved.get("categories", [])}
        images = {
            image["id"]: CocoImage(
                str(image["file_name"]),
                (float(image.get("width") or 0), float(image.get("height") or 0)),
                [],
            )
            for image in saved["images"]
        }
        if len(images) < len(saved["images"]):
            raise JaxirError(f"{path} gives two images one id")
        for item in saved["annotations"]:
            if (owner := item["image_id"]) not in images:
                raise JaxirError(
                    f"{path} has an annotation of image {owner}, which it does not list"
                )
            kind = item.get("category_id", "")
            images[owner].labels.append(_label(kinds.get(kind, str(kind)), item))
    except JaxirError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
        fault = f"an entry lacks {error}" if isinstance(error, KeyError) else error
        raise JaxirError(f"{path} is not COCO JSON: {fault}") from error
    return list(images.values())


def _label(kind: str, item: dict[str, Any]) -> Label:
    outline = item.get("segmentation") or []
    if isinstance(outline, dict):
        counts = outline["counts"]
        runs = np.array(_unpack_runs(counts) if isinstance(counts, str) else counts, int)
        return Label(kind, np.zeros(4), runs=runs)
    shapes = [outline] if outline and not isinstance(outline[0], list) else outline
    if polygons := tuple(np.reshape(s, (-1, 2)).astype(float) for s in shapes if len(s) >= 6):
        points = np.vstack(polygons)
        return Label(kind, np.r_[points.min(0), np.ptp(points, 0)], polygons)
    return Label(kind, np.array(item["bbox"], float).reshape(4))


def _unpack_runs(text: str) -> list[int]:
    """Signed, five bits a letter. From the fourth on, each is added to the last but one."""
    runs: list[int] = []
    value = bits = 0
    for code in (ord(letter) - ord("0") for letter in text):
        value, bits = value + (code % 32 << bits), bits + 5
        if code < 32:
            value -= (code >= 16) << bits
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = bits = 0
    return runs
