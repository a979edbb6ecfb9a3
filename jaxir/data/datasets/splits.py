"""Dividing a data set, so that nothing that is held out is also trained on."""

import filecmp
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, TypeVar

from jaxir.data.datasets.pairs import FilePair, FramePair, Pair, scene_name
from jaxir.data.datasets.split_lists import SplitList
from jaxir.errors import JaxirError, listing

Split = Literal["train", "val", "trainval", "test", "all"]
Splits = dict[str, list[Pair]]
_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.15, 200
_APART = (("train", "test"), ("trainval", "test"), ("val", "test"), ("train", "val"))
_Part = TypeVar("_Part")


def divide(folders: Splits, lists: list[SplitList], root: object) -> Splits:
    """`folders` has the pairs by the split that they lie in, or under "". A list comes first."""
    listed: dict[str, SplitList] = {}
    for found in lists:
        if set((first := listed.setdefault(found.split, found)).members) != set(found.members):
            raise JaxirError(
                f"{first.path} and {found.path} are both lists for {found.split}, and differ; "
                "keep one, or pick its folder with data.lists=FOLDER (--lists, to score)"
            )
    splits = {split: pairs for split, pairs in folders.items() if split}
    splits |= {split: found.members for split, found in listed.items()}
    if not listed.keys() & {"train", "trainval"}:
        held_out = {pair for found in listed.values() for pair in found.members}
        if rest := [p for p in folders.get("train", []) + folders.get("", []) if p not in held_out]:
            splits["train"] = rest
        else:
            splits.pop("train", None)
    for one, other in _APART:
        if shared := _shared(splits.get(one, []), splits.get(other, [])):
            places = (
                listed[s].path if s in listed else f"the {s} part of {root}" for s in (one, other)
            )
            raise JaxirError(
                f"{len(shared)} image(s) are in both {' and '.join(map(str, places))}: "
                f"{listing(shared)}. Keep each in one, or the scores would be of images trained on"
            )
    everything = list(dict.fromkeys(pair for pairs in folders.values() for pair in pairs))
    return complete(splits | {"all": everything})


def complete(splits: Splits) -> Splits:
    """Without a val part, a fixed part of train is val."""
    if "train" not in splits and "trainval" in splits:
        held_out = {_identity(pair) for pair in splits.get("val", [])}
        splits["train"] = [pair for pair in splits["trainval"] if _identity(pair) not in held_out]
    if "train" in splits:
        splits.setdefault("trainval", splits["train"] + splits.get("val", []))
        if "val" not in splits:
            splits["train"], splits["val"] = _hold_out(splits["train"])
    splits.setdefault("all", splits.get("trainval", []) + splits.get("test", []))
    return {split: pairs for split, pairs in splits.items() if pairs}


def pick_split(splits: Mapping[str, _Part], split: str, root: object) -> _Part:
    if split not in splits:
        raise JaxirError(f"{root} has no {split} images; it has: {listing(splits) or 'none'}")
    return splits[split]


def _identity(pair: Pair) -> object:
    """Two COCO files make two pairs of one image."""
    return pair.image if isinstance(pair, FilePair) else pair


def _shared(some: Iterable[Pair], others: Iterable[Pair]) -> list[str]:
    """Folders often number their own images from 1, so a name counts only with the same bytes."""

    def stem(pair: Pair) -> str:
        return pair.image.stem if isinstance(pair, FilePair) else pair.name

    def first_file(pair: Pair) -> Path:
        return (pair.video.recording if isinstance(pair, FramePair) else pair).files[0]

    def is_same(a: Pair, b: Pair) -> bool:
        return a == b or filecmp.cmp(first_file(a), first_file(b), shallow=False)

    named = defaultdict(list)
    for pair in others:
        named[stem(pair)].append(pair)
    found = (a for a in some if any(is_same(a, b) for b in named.get(stem(a), ())))
    return list(dict.fromkeys(map(scene_name, found)))


def _hold_out(pairs: list[Pair]) -> tuple[list[Pair], list[Pair]]:
    """Chosen by a hash of the name, so it is the same for every seed and on every machine."""
    scenes = list(dict.fromkeys(map(scene_name, pairs)))
    size = min(max(round(_HELD_OUT_SHARE * len(scenes)), 1), _MOST_HELD_OUT, len(scenes) - 1)
    ranked = sorted(scenes, key=lambda name: zlib.crc32(name.encode(errors="replace")))
    held_out = set(ranked[: max(size, 0)])
    return (
        [pair for pair in pairs if scene_name(pair) not in held_out],
        [pair for pair in pairs if scene_name(pair) in held_out],
    )
