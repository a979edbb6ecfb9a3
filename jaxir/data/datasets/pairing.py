"""Which label file belongs to which image."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath
from typing import Generic, TypeVar

from jaxir.data.datasets.pairs import FilePair
from jaxir.errors import JaxirError, listing
from jaxir.io.box_labels import LABEL_SUFFIXES, holds_labels
from jaxir.io.coco import read_coco
from jaxir.io.files import by_name
from jaxir.io.images import IMAGE_SUFFIXES

_Item = TypeVar("_Item")


def without_image_suffix(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return stem if f"{dot}{suffix}".lower() in IMAGE_SUFFIXES else name


def mask_name(path: Path) -> str:
    """The name of the image that a mask file belongs to."""
    return re.sub(r"_(pixels0|mask)$", "", without_image_suffix(path.stem))


class NameIndex(Generic[_Item]):
    """Finds items as other programs name them: under other folders, or in another case."""

    def __init__(self, items: Iterable[tuple[Sequence[str], _Item]]) -> None:
        """Each item comes with its folders and then its name, which has no suffix."""
        self._items: dict[str, list[tuple[Sequence[str], _Item]]] = defaultdict(list)
        for parts, item in items:
            self._items[_loosely(parts[-1])].append((parts, item))

    def find(self, parts: Sequence[str]) -> list[_Item]:
        """Those that fit best, if any has the name."""

        def fit(own: Sequence[str]) -> tuple[int, bool, bool]:
            folders = zip(own[-2::-1], parts[-2::-1], strict=False)
            same = [a.casefold() == b.casefold() for a, b in folders]
            whole = all(same) and len(own) == len(parts)
            return [*same, False].index(False), own[-1] == parts[-1], whole

        fits = [(fit(own), item) for own, item in self._items.get(_loosely(parts[-1]), [])]
        best = max((score for score, _ in fits), default=None)
        return [item for score, item in fits if score == best]


def _loosely(name: str) -> str:
    # A spreadsheet drops the zeros from 000123.
    return str(int(name)) if name.isdecimal() else name.casefold()


def parts_of(path: Path, root: Path) -> tuple[str, ...]:
    return (*path.relative_to(root).parts[:-1], path.stem)


def written_parts(text: str) -> tuple[str, ...]:
    """Of a path in a file, which may be from another machine."""
    *folders, name = PureWindowsPath(text).parts or [""]
    return (*folders, without_image_suffix(name))


def unique_names(images: Sequence[Path], root: Path) -> dict[Path, str]:
    """Each one's stem or, where subfolders share it, its path."""
    paths = by_name(images, lambda path: "/".join(parts_of(path, root)))
    stems = Counter(path.stem for path in images)
    return {path: name if stems[path.stem] > 1 else path.stem for name, path in paths.items()}


def match_labels(
    images: Sequence[Path], image_root: Path, labels: Sequence[Path], label_root: Path,
    skip_bad: bool,
) -> dict[Path, Path]:  # fmt: skip
    """Each labelled image's file. One that belongs to no image would be lost in silence."""
    index = NameIndex((parts_of(path, image_root), path) for path in images)
    owners, unmatched = {}, []
    for path in labels:
        *folders, stem = parts_of(path, label_root)
        found = index.find([*folders, stem]) or index.find([*folders, mask_name(path)])
        # One side may be flat, but train/1.txt is not about val/1.png.
        beside = (image_root.name.casefold(), *map(str.casefold, folders[-1:]))
        found = [image for image in found if not folders or image.parent.name.casefold() in beside]
        if len(found) > 1:
            raise JaxirError(f"{path} may belong to any of {listing(found)}; name it as its image")
        if found:
            owners[path] = found[0]
        elif path.suffix.lower() not in LABEL_SUFFIXES or holds_labels(path):
            unmatched.append(path)
    _report_unmatched(unmatched, image_root, skip_bad)
    by_name(owners, lambda path: str(owners[path]))
    return {image: path for path, image in owners.items()}


def coco_pairs(
    path: Path, images: Sequence[Path], root: Path, prefer: Sequence[Path], skip_bad: bool
) -> list[FilePair]:
    """An entry that names several of `images` means the one among `prefer`."""
    index, preferred = NameIndex((parts_of(p, root), p) for p in images), set(prefer)
    found, unmatched = [], []
    for entry in read_coco(path):
        named = index.find(written_parts(entry.file_name))
        named = [image for image in named if image in preferred] or named
        if len(named) > 1:
            raise JaxirError(f"{path} names {entry.file_name}, which may be {listing(named)}")
        if named:
            found.append((named[0], entry))
        else:
            unmatched.append(f"{entry.file_name} in {path}")
    _report_unmatched(unmatched, root, skip_bad)
    if twice := [image for image, count in Counter(i for i, _ in found).items() if count > 1]:
        raise JaxirError(f"{path} lists {twice[0]} twice")
    names = unique_names([image for image, _ in found], root)
    return [FilePair(names[image], image, path, entry=entry) for image, entry in found]


def _report_unmatched(labels: Sequence[object], images: Path, skip_bad: bool) -> None:
    if not labels:
        return
    message = f"{len(labels)} label(s) match no image in {images}: {listing(labels)}"
    if not skip_bad:
        raise JaxirError(
            f"{message}. Rename or remove them; to train or evaluate without them, add "
            "data.skip_bad=true"
        )
    logging.getLogger(__name__).warning("skipped: %s", message)
