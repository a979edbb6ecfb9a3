"""The layouts of labelled images. docs/data.md lists them."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from jaxir.data.datasets.pairing import coco_pairs, mask_name, match_labels, unique_names
from jaxir.data.datasets.pairs import FilePair, Pair, SyntheticPair, frame_pairs, scene_name
from jaxir.data.datasets.provided import ProvidedPair, Provider, provide
from jaxir.data.datasets.split_lists import find_lists, split_folders, split_named
from jaxir.data.datasets.splits import Splits, complete, divide, pick_split
from jaxir.data.datasets.videos import open_videos
from jaxir.data.labelled import LabelledVideo
from jaxir.data.synthetic import SYNTHETIC
from jaxir.errors import JaxirError, listing
from jaxir.io.box_labels import LABEL_SUFFIXES, holds_labels
from jaxir.io.coco import is_coco
from jaxir.io.files import by_name, list_files, read_text, subfolders
from jaxir.io.images import IMAGE_SUFFIXES

_SYNTHETIC_SIZES = {"train": 400, "val": 40, "test": 100}
_IMAGE_FOLDERS = ("images", "jpegimages", ".*_img")
_LABEL_FOLDERS = ("masks", "labels", "annotations", "segmentationclass", ".*_label")
_VIDEO_LABELS = ("*.txt", "*/*.txt", "*/*.csv", "*/gt/gt.txt", "*.json", "*/*.json")
_log = logging.getLogger(__name__)


def open_splits(root: str, lists: str | None = None, skip_bad: bool = False) -> Splits:
    """Every split that the data set has. `lists` picks one folder of lists among several."""
    if root == SYNTHETIC:
        return complete(
            {
                split: [SyntheticPair(f"{split}_{index}") for index in range(size)]
                for split, size in _SYNTHETIC_SIZES.items()
            }
        )
    folders = _find_pairs(Path(root), skip_bad)
    found = find_lists(Path(root), folders, lists)
    if "train" in folders and not found and (strays := folders.get("")):
        raise JaxirError(
            f"{root} has a train folder, and images in none of train, val and test: "
            f"{listing(dict.fromkeys(map(scene_name, strays)))}; move them into one"
        )
    return divide(folders, found, root)


def open_split(root: str, split: str, lists: str | None = None) -> list[Pair]:
    return pick_split(open_splits(root, lists), split, root)


def open_video_split(root: Path, split: str | None) -> tuple[str, list[LabelledVideo]]:
    """A name for messages, and the videos of `split`: by default test, or else val, or else all."""
    if folders := split_folders(root):
        root = pick_split(folders, split or ("test" if "test" in folders else "val"), root)
        return str(root), open_videos(root)
    videos = open_videos(root)
    pairs = {"": frame_pairs(videos)}
    if not (lists := find_lists(root, pairs, None) if root.is_dir() else []):
        if split:
            raise JaxirError(f"{root} has no train, val or test folder or list; leave out --split")
        return str(root), videos
    splits = divide(pairs, lists, root)
    split = split or ("test" if "test" in splits else "val")
    names = set(map(scene_name, pick_split(splits, split, root)))
    return f"{root} ({split})", [item for item in videos if item.name in names]


def provided_splits(provider: Provider) -> Splits:
    return complete(
        {
            split: [ProvidedPair(f"{split}_{index}", items, index) for index in range(len(items))]
            for split, items in provide(provider, ("train", "val", "test")).items()
        }
    )


def has_label_files(folder: Path) -> bool:
    """Whether the pictures in a folder are images with their labels beside them."""
    stems = {path.stem.casefold() for path in list_files(folder, IMAGE_SUFFIXES)}
    named = [p for p in list_files(folder, LABEL_SUFFIXES) if mask_name(p).casefold() in stems]
    return any(not read_text(path).strip() or holds_labels(path) for path in named)


def _find_pairs(root: Path, skip_bad: bool) -> Splits:
    """By the split whose folder they lie in, or under "" if there is none."""
    folders = {path.name.lower(): path for path in subfolders(root)}

    def named(patterns: Iterable[str]) -> list[Path]:
        return [folders[name] for p in patterns for name in folders if re.fullmatch(p, name)]

    for images in named(_IMAGE_FOLDERS)[:1]:
        for labels in named(_LABEL_FOLDERS):
            if found := _in_two_folders(images, labels, skip_bad):
                return found
    places = [root, *named(["annotations"])]
    if files := [p for place in places for p in list_files(place, {".json"}) if is_coco(p)]:
        return _coco(root, files, skip_bad)
    if "test_org" in folders or ("training" in folders and _mfirst_train(folders["training"])):
        return _mfirst(folders, skip_bad)
    if (outer := split_folders(root)) and not has_label_files(root):
        return _in_split_folders(root, outer, skip_bad)
    if labelled := list(_labelled_folders(root, depth=3)):
        return _side_by_side(root, labelled, skip_bad)
    if not any(any(root.glob(pattern)) for pattern in _VIDEO_LABELS):
        raise JaxirError(
            f"{root} holds neither images/ and masks/, nor box labels, nor MFIRST's training/; "
            "docs/data.md shows the layouts"
        )
    return {"": frame_pairs(open_videos(root))}


def _in_two_folders(images: Path, labels: Path, skip_bad: bool) -> Splits:
    """Empty if `labels` has neither masks nor box labels."""
    masks = list_files(labels, IMAGE_SUFFIXES, recursive=True)
    files = [] if labels.name.lower() == "masks" else list_files(labels, LABEL_SUFFIXES, True)
    if are_masks := len(masks) > len(files):
        files = masks
    if not files:
        return {}
    if not (pictures := list_files(images, IMAGE_SUFFIXES, recursive=True)):
        raise JaxirError(f"{images} holds no images")
    return _grouped(
        pictures, images, match_labels(pictures, images, files, labels, skip_bad), are_masks
    )


def _side_by_side(root: Path, folders: list[Path], skip_bad: bool) -> Splits:
    """A folder with no label file at all may hold anything, such as drawn results."""
    pictures = list_files(root, IMAGE_SUFFIXES, recursive=True)
    if others := {path.parent for path in pictures} - set(folders):
        _log.warning("left out, since they hold no label file: %s", listing(sorted(others)))
    images = [path for path in pictures if path.parent not in others]
    labels = [path for folder in folders for path in list_files(folder, LABEL_SUFFIXES)]
    return _grouped(images, root, match_labels(images, root, labels, root, skip_bad), False)


def _grouped(images: list[Path], root: Path, labels: dict[Path, Path], are_masks: bool) -> Splits:
    groups = defaultdict(list)
    for path in images:
        groups[_split_of(path, root)].append(path)
    splits: Splits = {}
    for split, paths in groups.items():
        if not are_masks and labels.keys().isdisjoint(paths):
            raise JaxirError(f"no .txt or .xml file is named as an image in {paths[0].parent}")
        names = unique_names(paths, root)
        splits[split] = [FilePair(names[path], path, labels.get(path), are_masks) for path in paths]
    return splits


def _split_of(image: Path, root: Path) -> str:
    splits = map(split_named, image.relative_to(root).parts[:-1])
    return next((split for split in splits if split not in ("", "all")), "")


def _labelled_folders(folder: Path, depth: int) -> Iterable[Path]:
    if has_label_files(folder):
        yield folder
    for inner in subfolders(folder) if depth else ():
        yield from _labelled_folders(inner, depth - 1)


def _in_split_folders(root: Path, outer: dict[str, Path], skip_bad: bool) -> Splits:
    def pairs_in(folder: Path) -> list[Pair]:
        return [pair for pairs in _find_pairs(folder, skip_bad).values() for pair in pairs]

    splits = {split: pairs_in(folder) for split, folder in outer.items()}
    for folder in set(subfolders(root)) - set(outer.values()):
        with suppress(JaxirError):  # most hold no data
            splits[""] = pairs_in(folder) + splits.get("", [])
    return splits


def _coco(root: Path, files: list[Path], skip_bad: bool) -> Splits:
    # The same images' captions and key points are in files of their own.
    files = [path for path in files if path.name.startswith("instances")] or files
    images = list_files(root, IMAGE_SUFFIXES, recursive=True)
    splits: Splits = defaultdict(list)
    seen: dict[Path, Path] = {}
    # A file for the whole set counts only for the images that no split's file has.
    for path in sorted(files, key=lambda path: split_named(path.stem) in ("", "all")):
        split = split_named(path.stem).replace("all", "")
        prefer = [image for image in images if _split_of(image, root) == split]
        for pair in coco_pairs(path, images, root, prefer, skip_bad):
            if split or (first := seen.setdefault(pair.image, path)) == path:
                splits[split or _split_of(pair.image, root)].append(pair)
                seen[pair.image] = path
            elif not split_named(first.stem):
                raise JaxirError(f"{first} and {path} both label {pair.image}; keep one")
    beside = {image.parent for image in seen}
    if unlisted := [image for image in images if image.parent in beside and image not in seen]:
        _log.warning("left out, since no COCO file lists them: %s", listing(unlisted))
    return dict(splits)


def _mfirst_train(folder: Path) -> list[Pair]:
    files = by_name(list_files(folder, IMAGE_SUFFIXES), lambda path: path.stem)
    if not any(stem.endswith("_2") for stem in files) or has_label_files(folder):
        return []
    return [
        FilePair(stem[:-2], path, files.get(f"{stem[:-2]}_2"))
        for stem, path in files.items()
        if stem.endswith("_1")
    ]


def _mfirst(folders: dict[str, Path], skip_bad: bool) -> Splits:
    splits = {"train": _mfirst_train(folders["training"])} if "training" in folders else {}
    if {"test_org", "test_gt"} <= folders.keys():
        splits["test"] = _in_two_folders(folders["test_org"], folders["test_gt"], skip_bad).get(
            "", []
        )
    return splits
