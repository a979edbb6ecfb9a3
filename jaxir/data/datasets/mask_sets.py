"""Labelled images and their splits: SIRST, NUDT-SIRST, MFIRST, a user's own, or synthetic."""

import logging
import re
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Literal, Protocol, TypeVar

from jaxir.data.datasets.box_sets import (
    IMAGE_FOLDERS,
    LABEL_FOLDERS,
    FramePair,
    LabelPair,
    frame_pairs,
    label_pairs,
)
from jaxir.data.datasets.provided import ProvidedPair, Provider, provide
from jaxir.data.synthetic import SYNTHETIC, Scene, synthetic_scene
from jaxir.errors import JaxirError, listing
from jaxir.io.box_labels import LABEL_SUFFIXES
from jaxir.io.files import by_name, list_files, list_folder, read_text
from jaxir.io.images import IMAGE_SUFFIXES, fit_to_image, read_image, read_mask

Split = Literal["train", "val", "trainval", "test", "all"]
_SYNTHETIC_SIZES = {"train": 400, "val": 40, "test": 100}
_LIST_FOLDERS = (".", "idx_427", "splits", "50_50", "img_idx", "ImageSets/Main")
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.15, 200
_log = logging.getLogger(__name__)


class Loadable(Protocol):
    def load(self) -> Scene: ...


_Item = TypeVar("_Item", bound=Loadable)
_Part = TypeVar("_Part")


@dataclass(frozen=True)
class FilePair:
    name: str
    image: Path
    mask: Path | None

    @property
    def files(self) -> Sequence[Path]:
        return [self.image, *filter(None, [self.mask])]

    def load(self) -> Scene:
        if self.mask is None:
            raise JaxirError(f"{self.image} has no mask")
        image = read_image(self.image)
        return Scene(image, fit_to_image(read_mask(self.mask), image.shape, self.mask))


@dataclass(frozen=True)
class SyntheticPair:
    name: str
    files: Sequence[Path] = ()

    def load(self) -> Scene:
        return synthetic_scene(zlib.crc32(self.name.encode()))


Pair = FilePair | SyntheticPair | LabelPair | FramePair | ProvidedPair


def mask_name(path: Path) -> str:
    """The name of the image that a mask file belongs to."""
    return re.sub(r"_(pixels0|mask)$", "", path.stem)


def list_masks(folder: Path) -> dict[str, Path]:
    return by_name(list_files(folder, IMAGE_SUFFIXES), mask_name)


def read_split_list(path: Path) -> list[str]:
    """Image names, one a line, with or without folders, extensions and further columns."""
    names = []
    for line in read_text(path).splitlines():
        first = re.split(r"[,;\t]", line.strip())[0].strip().strip('"')
        if first and not first.startswith("#"):
            entry = PureWindowsPath(first)
            names.append(entry.stem if entry.suffix.lower() in IMAGE_SUFFIXES else entry.name)
    return list(dict.fromkeys(names))


def open_splits(root: str) -> dict[str, list[Pair]]:
    """Every split that the data set has. Without a val list, a fixed part of train is val."""
    splits: dict[str, list[Pair]]
    if root == SYNTHETIC:
        splits = {
            split: [SyntheticPair(f"{split}_{index}") for index in range(size)]
            for split, size in _SYNTHETIC_SIZES.items()
        }
    else:
        folders = {path.name.lower(): path for path in list_folder(Path(root)) if path.is_dir()}
        if {"images", "masks"} <= folders.keys():
            splits = _listed(Path(root), _pair_up(folders["images"], folders["masks"]))
        elif "training" in folders or "test_org" in folders:
            splits = _mfirst(folders)
        else:
            splits = _boxed(Path(root), folders)
    return _completed(splits)


def provided_splits(provider: Provider) -> dict[str, list[Pair]]:
    return _completed(
        {
            split: [ProvidedPair(f"{split}_{index}", items, index) for index in range(len(items))]
            for split, items in provide(provider, ("train", "val", "test")).items()
        }
    )


def _completed(splits: dict[str, list[Pair]]) -> dict[str, list[Pair]]:
    if "train" not in splits and "trainval" in splits:
        held_out = set(splits.get("val", []))
        splits["train"] = [pair for pair in splits["trainval"] if pair not in held_out]
    if "train" in splits:
        splits.setdefault("trainval", splits["train"] + splits.get("val", []))
        if "val" not in splits:
            splits["train"], splits["val"] = _hold_out(splits["train"])
    splits.setdefault("all", splits.get("trainval", []) + splits.get("test", []))
    return {split: pairs for split, pairs in splits.items() if pairs}


def open_split(root: str, split: str) -> list[Pair]:
    return pick_split(open_splits(root), split, root)


def pick_split(splits: dict[str, _Part], split: str, root: object) -> _Part:
    if split not in splits:
        raise JaxirError(f"{root} has no {split} images; it has: {listing(splits) or 'none'}")
    return splits[split]


def usable(pairs: Sequence[_Item], skip_bad: bool) -> list[_Item]:
    """Decodes every pair, so that a bad one is named now and not hours into a run."""

    def fault(pair: Loadable) -> str | None:
        try:
            pair.load()
        except JaxirError as error:
            return str(error)
        return None

    with ThreadPoolExecutor(4) as pool:
        faults = dict(zip(pairs, pool.map(fault, pairs), strict=True))
    bad = [message for message in faults.values() if message]
    good = [pair for pair in pairs if not faults[pair]]
    if bad and not (skip_bad and good):
        raise JaxirError(
            f"{len(bad)} of {len(pairs)} images cannot be used: {listing(bad)}. "
            "Mend them, or go on without them with data.skip_bad=true"
        )
    for message in bad:
        _log.warning("skipped: %s", message)
    return good


def _pair_up(images: Path, masks: Path) -> list[Pair]:
    named = by_name(list_files(images, IMAGE_SUFFIXES), lambda path: path.stem)
    if not named:
        raise JaxirError(f"{images} holds no images")
    files = list_files(masks, IMAGE_SUFFIXES)
    found = by_name(files, lambda path: path.stem if path.stem in named else mask_name(path))
    return [FilePair(name, path, found.get(name)) for name, path in named.items()]


def _boxed(root: Path, folders: dict[str, Path]) -> dict[str, list[Pair]]:
    """Sets with boxes for labels, whose splits may be folders above or inside images/."""
    images, labels = (
        next((folders[name] for name in names if name in folders), None)
        for names in (IMAGE_FOLDERS, LABEL_FOLDERS)
    )
    if images and labels:
        if inner := split_folders(images):
            return {s: list(label_pairs(path, labels / path.name)) for s, path in inner.items()}
        return _listed(root, list(label_pairs(images, labels)))
    if outer := split_folders(root):
        return {split: open_splits(str(path))["all"] for split, path in outer.items()}
    stems = [
        {path.stem for path in list_files(root, kind)} for kind in (IMAGE_SUFFIXES, LABEL_SUFFIXES)
    ]
    if stems[0] & stems[1]:
        return {"train": list(label_pairs(root, root))}
    if (
        not any(root.glob("*.txt"))
        and not any(root.glob("*/*.[tc][xs][tv]"))
        and not any(root.glob("*/gt/gt.txt"))
    ):
        raise JaxirError(
            f"{root} holds neither images/ and masks/, nor box labels, nor MFIRST's training/; "
            "docs/data.md shows the layouts"
        )
    return {"train": list(frame_pairs(root))}


def split_folders(root: Path) -> dict[str, Path]:
    names = {"train": "train", "val": "val", "valid": "val", "test": "test"}
    folders = [p for p in list_folder(root) if p.is_dir() and p.name.lower() in names]
    return by_name(folders, lambda path: names[path.name.lower()])


def _listed(root: Path, pairs: list[Pair]) -> dict[str, list[Pair]]:
    named = {pair.name: pair for pair in pairs}
    # A spreadsheet drops the zeros from 000123.
    numbered = {str(int(name)): pair for name, pair in named.items() if name.isdecimal()}
    named = numbered | named
    splits: dict[str, list[Pair]] = {}
    for split, path in _split_lists(root).items():
        names = read_split_list(path)
        if unknown := [name for name in names if name not in named]:
            raise JaxirError(f"{path} lists names with no file in images/: {listing(unknown)}")
        if not names:
            raise JaxirError(f"{path} is empty; list one image name a line, or remove it")
        splits[split] = [named[name] for name in names]
    if not splits.keys() & {"train", "trainval"}:
        listed = {pair for members in splits.values() for pair in members}
        splits["train"] = [pair for pair in pairs if pair not in listed]
    return splits | {"all": pairs}


def _split_lists(root: Path) -> dict[str, Path]:
    def split_of(path: Path) -> str:
        return path.stem.lower().split("_")[0]

    for folder in (root / name for name in _LIST_FOLDERS):
        files = list_files(folder, {".txt"}) if folder.is_dir() else []
        if lists := [p for p in files if split_of(p) in ("train", "val", "trainval", "test")]:
            return by_name(lists, split_of)
    return {}


def _mfirst(folders: dict[str, Path]) -> dict[str, list[Pair]]:
    splits: dict[str, list[Pair]] = {}
    if "training" in folders:
        files = by_name(list_files(folders["training"], IMAGE_SUFFIXES), lambda path: path.stem)
        splits["train"] = [
            FilePair(stem[:-2], path, files.get(f"{stem[:-2]}_2"))
            for stem, path in files.items()
            if stem.endswith("_1")
        ]
    if {"test_org", "test_gt"} <= folders.keys():
        splits["test"] = _pair_up(folders["test_org"], folders["test_gt"])
    return splits


def _hold_out(pairs: list[Pair]) -> tuple[list[Pair], list[Pair]]:
    """Chosen by a hash of the name, so it is the same for every seed and on every machine."""

    def group(pair: Pair) -> str:
        """Frames of one video are nearly the same image, so they stay together."""
        return pair.reel.footage.name if isinstance(pair, FramePair) else pair.name

    groups = list(dict.fromkeys(map(group, pairs)))
    size = min(max(round(_HELD_OUT_SHARE * len(groups)), 1), _MOST_HELD_OUT, len(groups) - 1)
    ranked = sorted(groups, key=lambda name: zlib.crc32(name.encode(errors="replace")))
    held_out = set(ranked[: max(size, 0)])
    return [p for p in pairs if group(p) not in held_out], [
        p for p in pairs if group(p) in held_out
    ]
