"""Detectors' saved results, and the true masks that they are scored against."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from jaxir.data.datasets.image_sets import has_label_files, open_splits
from jaxir.data.datasets.pairing import mask_name
from jaxir.data.datasets.pairs import FilePair, Pair
from jaxir.data.datasets.splits import Splits, pick_split
from jaxir.data.labelled import LabelledImage
from jaxir.errors import JaxirError, listing
from jaxir.io.coco import is_coco
from jaxir.io.files import by_name, list_files
from jaxir.io.images import IMAGE_SUFFIXES, read_pixels
from jaxir.io.masks import Mask, are_numbers, read_mask, to_levels


@dataclass(frozen=True)
class Truth:
    name: str
    source: Path | str
    load: Callable[[], tuple[np.ndarray | None, Mask]]
    """The image, if it is known, and the mask."""


def truth_of(pair: Pair, loaded: LabelledImage | None = None) -> Truth:
    def load() -> tuple[np.ndarray, Mask]:
        scene = loaded or pair.load()
        return scene.image, Mask(scene.mask, scene.void, scene.white)

    return Truth(pair.name, (isinstance(pair, FilePair) and pair.labels) or pair.name, load)


def open_truth(
    root: Path, split: str | None, images: Path | None, lists: str | None,
    predicted: Collection[str],
) -> list[Truth]:  # fmt: skip
    """From a data set or a bare folder of masks. The split may be told from the predicted names."""
    masks = _list_masks(root)
    has_labels = has_label_files(root) or any(map(is_coco, list_files(root, {".json"})))
    if has_labels and not all(map(_is_mask, list(masks.values())[:3])):
        masks = {}
    part_of_set = root.name == "masks" and images is None and (root.parent / "images").is_dir()
    if masks and not part_of_set:
        if split or lists:
            raise JaxirError(f"a split needs a whole data set as --truth, and {root} is only masks")
        found = by_name(list_files(images, IMAGE_SUFFIXES), lambda p: p.stem) if images else {}
        return [
            truth_of(FilePair(name, found[name], path))
            if name in found
            else Truth(name, path, partial(_mask_alone, path))
            for name, path in masks.items()
        ]

    splits = open_splits(str(root.parent if masks else root), lists)
    if split is None:
        split = _split_predicted(splits, set(predicted))
    pairs = pick_split(splits, split, root)
    if twice := [name for name, count in Counter(p.name for p in pairs).items() if count > 1]:
        raise JaxirError(
            f"{root} has two images named {listing(twice)}; pick one part with --split"
        )
    return list(map(truth_of, pairs))


def _split_predicted(splits: Splits, predicted: set[str]) -> str:
    # Without a test split there are no published lists, only jaxir's own held-out part.
    misfits = {
        split: (len({pair.name for pair in splits[split]} ^ predicted), len(splits[split]))
        for split in (("all", *splits) if "test" in splits else ("all",))
    }
    best, *equal = (split for split in misfits if misfits[split] == min(misfits.values()))
    if not misfits[best][0] and (
        twins := [s for s in equal if set(splits[s]) != set(splits[best])]
    ):
        raise JaxirError(f"{best} and {twins[0]} have images of the same names; add --split")
    if best != "all":
        logging.getLogger(__name__).info("scoring the %s split; --split picks another", best)
    return best


def _is_mask(path: Path) -> bool:
    """Label files lie beside images, but also beside masks."""
    try:
        read_mask(path)
    except JaxirError:
        return False
    return True


def _mask_alone(path: Path) -> tuple[None, Mask]:
    return None, read_mask(path)


def _list_masks(folder: Path) -> dict[str, Path]:
    return by_name(list_files(folder, IMAGE_SUFFIXES), mask_name)


def list_predictions(folder: Path) -> dict[str, Path]:
    if not (files := _list_masks(folder)):
        raise JaxirError(f"{folder} holds no masks or probability maps")
    return files


def _read_levels(path: Path) -> np.ndarray:
    return to_levels(read_pixels(path, raw=True), path)


def holds_masks(files: Mapping[str, Path]) -> bool:
    """Judged over the folder: a single faint probability map can look like a 0/1 mask."""

    def is_mask(path: Path) -> bool:
        levels = _read_levels(path)
        if not (marked := levels[levels != 0]).size:
            return True
        whole = levels.dtype.kind != "f" or (marked == marked.round()).all()
        if not (whole and marked.min() > 0):
            return False
        return marked.min() == marked.max() or (
            2 * marked.size < levels.size and are_numbers(marked)
        )

    return all(map(is_mask, files.values()))


def read_probability(path: Path, is_mask: bool) -> np.ndarray:
    """Integers span their type's range; floats must lie in [0, 1]."""
    levels = _read_levels(path)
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
