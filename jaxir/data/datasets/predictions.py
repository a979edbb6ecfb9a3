"""Detectors' saved results, and the true masks that they are scored against."""

import logging
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from jaxir.data.datasets.mask_sets import FilePair, Pair, list_masks, open_splits, pick_split
from jaxir.errors import JaxirError
from jaxir.io.files import by_name, list_files
from jaxir.io.images import IMAGE_SUFFIXES, fit_to_image, read_image, read_levels, read_mask


@dataclass(frozen=True)
class Truth:
    name: str
    source: Path | str
    load: Callable[[], tuple[np.ndarray | None, np.ndarray]]
    """The image, if it is known, and the mask."""


def truth_of(pair: Pair) -> Truth:
    return Truth(pair.name, (isinstance(pair, FilePair) and pair.mask) or pair.name, pair.load)


def open_truth(
    root: Path, split: str | None, images: Path | None, predicted: Collection[str]
) -> list[Truth]:
    """From a data set or a bare folder of masks. The split may be told from the predicted names."""
    masks = list_masks(root)
    part_of_set = root.name == "masks" and images is None and (root.parent / "images").is_dir()
    if masks and not part_of_set:
        if split:
            raise JaxirError(f"--split needs a whole data set as --truth, and {root} is only masks")
        found = (
            by_name(list_files(images, IMAGE_SUFFIXES), lambda path: path.stem) if images else {}
        )
        return [
            Truth(name, path, partial(_load, found.get(name), path)) for name, path in masks.items()
        ]

    splits = open_splits(str(root.parent if masks else root))
    if split is None:
        # Without a test split there are no published lists, only jaxir's own held-out part.
        candidates = ("all", *splits) if "test" in splits else ("all",)
        split = min(candidates, key=lambda s: len({p.name for p in splits[s]} ^ set(predicted)))
        if split != "all":
            logging.getLogger(__name__).info("scoring the %s split; --split picks another", split)
    return [truth_of(pair) for pair in pick_split(splits, split, root)]


def _load(image: Path | None, mask: Path) -> tuple[np.ndarray | None, np.ndarray]:
    if image is None:
        return None, read_mask(mask)
    pixels = read_image(image)
    return pixels, fit_to_image(read_mask(mask), pixels.shape, mask)


def list_predictions(folder: Path) -> dict[str, Path]:
    if not (files := list_masks(folder)):
        raise JaxirError(f"{folder} holds no masks or probability maps")
    return files


def holds_masks(files: Mapping[str, Path]) -> bool:
    """Judged over the folder: a single faint probability map can look like a 0/1 mask."""

    def is_mask(path: Path) -> bool:
        levels = read_levels(path)
        marked = levels[levels != 0]
        whole = levels.dtype.kind != "f" or (marked == marked.round()).all()
        return not marked.size or bool(whole and marked.min() == marked.max() > 0)

    return all(map(is_mask, files.values()))


def read_probability(path: Path, is_mask: bool) -> np.ndarray:
    """Integers span their type's range; floats must lie in [0, 1]."""
    levels = read_levels(path)
    if is_mask:
        return (levels > 0).astype(np.float32)
    if levels.dtype.kind == "u":
        return levels.astype(np.float32) / np.iinfo(levels.dtype).max
    if not ((levels >= 0) & (levels <= 1)).all():
        raise JaxirError(f"{path} has values outside 0 to 1; save probabilities, not logits")
    return levels.astype(np.float32)


def to_16_bits(probability: np.ndarray) -> np.ndarray:
    """Halves round down, so that exactly the same pixels are above 0.5 when it is read back."""
    return np.ceil(probability.astype(float) * 65535 - 0.5).astype(np.uint16)
