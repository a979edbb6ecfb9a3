"""The files and folder names that say which images are for training and which are held out."""

import logging
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from jaxir.data.datasets.pairing import NameIndex, parts_of, written_parts
from jaxir.data.datasets.pairs import FilePair, FramePair, Pair, scene_name
from jaxir.errors import JaxirError, listing
from jaxir.io.files import by_name, list_files, read_text, subfolders

_WORDS = {"train": "train(?:ing)?", "val": "val(?:id(?:ation)?)?", "test": "test(?:ing)?"}
_ANY_WORD = "|".join(_WORDS.values())
_RUN_OF_WORDS = re.compile(rf"(?<![a-z])(?:{_ANY_WORD})+(?=(?:set|list|data)?(?![a-z]))")
_SPLIT_FOLDER = re.compile(rf"(.*[_-])?({_ANY_WORD})([_-]?(data|set|\d{{4}}))?", re.IGNORECASE)
_NAME_COLUMN = re.compile(
    r"(image|img|file)[ _]?(s|name|id|path|filename)?|name|path", re.IGNORECASE
)
_LIST_SUFFIXES, _DEEPEST, _MOST_TITLES = {".txt", ".csv", ".tsv", ".lst"}, 3, 5


class SplitList(NamedTuple):
    split: str
    path: Path
    members: list[Pair]


def split_named(name: str) -> str:
    """`testing` and `autosplit_test` give test, and `trainvaltest` all. Empty if it names none."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    words = " ".join(_RUN_OF_WORDS.findall(spaced))
    named = "".join(split for split in _WORDS if split in words)
    return (
        "all" if named.startswith("train") and "test" in named else named.replace("valtest", "test")
    )


def split_folders(root: Path) -> dict[str, Path]:
    """Stricter than `split_named`, since a sequence may be called `test_flight`."""
    folders = [path for path in subfolders(root) if _SPLIT_FOLDER.fullmatch(path.name)]
    return by_name(folders, lambda path: split_named(path.name))


def read_split_list(path: Path) -> list[list[str]]:
    """The cells of each line. The first names an image, with or without folders and a suffix."""
    lines = (re.split(r"[,;\t]", line) for line in read_text(path).splitlines())
    rows = [[cell.strip().strip('"') for cell in cells] for cells in lines]
    for number, header in enumerate(rows[:_MOST_TITLES]):
        if named := [place for place, cell in enumerate(header) if _NAME_COLUMN.fullmatch(cell)]:
            # `file_name` is surer than `image_id`.
            column = min(named, key=lambda place: header[place].lower().endswith("id"))
            rows = [row[column:] + row[:column] for row in rows[number + 1 :]]
            break
    return [list(filter(None, row)) for row in rows if any(row) and not row[0].startswith("#")]


def find_lists(root: Path, folders: dict[str, list[Pair]], only: str | None) -> list[SplitList]:
    """All under `root`, or under `only`. `folders` has the pairs, by the split that they lie in."""
    lists = _Lists(root, folders)
    if only:
        found = list(lists.under(root / Path(only).expanduser()))
        if not found:
            raise JaxirError(f"{root / only} holds no train.txt, val.txt or test.txt")
        return found
    stated = list(lists.from_yolo_config())
    return stated + list(lists.under(root, {found.path for found in stated}))


class _Lists:
    def __init__(self, root: Path, folders: dict[str, list[Pair]]) -> None:
        self.root, self.folders = root, {split: set(pairs) for split, pairs in folders.items()}
        self.pairs = list(dict.fromkeys(pair for pairs in folders.values() for pair in pairs))
        self.labels = {pair.labels for pair in self.pairs if isinstance(pair, FilePair)}
        self.videos = {scene_name(pair) for pair in self.pairs if isinstance(pair, FramePair)}
        self.index = NameIndex(
            (parts_of(p.image, root) if isinstance(p, FilePair) else [scene_name(p)], p)
            for p in self.pairs
        )

    def under(self, folder: Path, skip: Collection[Path] = ()) -> Iterator[SplitList]:
        for path in _candidates(folder, _DEEPEST):
            if path not in self.labels and path.stem not in self.videos and path not in skip:
                yield from self._read(path)

    def from_yolo_config(self) -> Iterator[SplitList]:
        """Ultralytics' data.yaml may give any folder or list as a split."""
        for path in list_files(self.root, {".yaml", ".yml"}):
            try:
                config = yaml.safe_load(read_text(path))
            except yaml.YAMLError as error:
                raise JaxirError(f"{path} may name the splits, but is not YAML text") from error
            if not isinstance(config, dict) or not {"names", "nc"} & config.keys():
                continue
            if "kpt_shape" in config:
                raise JaxirError(f"{path} describes key points; export boxes or polygons")
            for number, split in enumerate(_WORDS):
                stated = config.get(split) or []
                if stated in map(config.get, list(_WORDS)[:number]):
                    continue  # a set that lacks this split repeats another in its place
                entries = stated if isinstance(stated, list) else [stated]
                places = list(filter(None, (self._locate(str(entry)) for entry in entries)))
                members = [pair for place in places for pair in self._at(place, split)]
                if members and set(members) != self.folders.get(split):
                    yield from (SplitList(split, place, members) for place in places)

    def _locate(self, entry: str) -> Path | None:
        """Its start may be a folder of another machine."""
        parts = [part for part in re.split(r"[/\\]", entry) if part not in ("", ".", "..")]
        places = (self.root.joinpath(*parts[start:]) for start in range(len(parts)))
        return next(filter(Path.exists, places), None)

    def _at(self, place: Path, split: str) -> list[Pair]:
        if place.is_file():
            return self._members(place, [row[0] for row in read_split_list(place)], split)
        return [p for p in self.pairs if isinstance(p, FilePair) and p.image.is_relative_to(place)]

    def _read(self, path: Path) -> Iterator[SplitList]:
        split, rows = split_named(path.stem), read_split_list(path)
        if not split:
            self._check_is_no_list(path, rows)
        if split in ("", "all"):
            return
        is_surely_list = re.fullmatch(f"({_ANY_WORD})+", path.stem, re.IGNORECASE)
        if not is_surely_list and not any(self._find(row[0]) for row in rows):
            return  # such as train_log.txt
        if not rows:
            raise JaxirError(f"{path} is empty; list one image name a line, or remove it")
        yield SplitList(split, path, self._members(path, [row[0] for row in rows], split))

    def _check_is_no_list(self, path: Path, rows: list[list[str]]) -> None:
        some = rows[:100]
        known = sum(any(map(self._find, row[:2])) for row in some)
        if 2 * known <= len(some):
            return
        if all(len(row) == 1 for row in some):
            is_list = len({pair for row in rows for pair in self._find(row[0])}) < len(self.pairs)
        else:
            is_list = any(_SPLIT_FOLDER.fullmatch(cell) for row in rows for cell in row)
        if is_list:
            raise JaxirError(
                f"{path} picks out some of the images, and would be ignored; make it a train.txt, "
                "val.txt or test.txt with one name a line, or move it away"
            )

    def _find(self, entry: str) -> list[Pair]:
        return self.index.find(written_parts(entry))

    def _members(self, path: Path, entries: Sequence[str], split: str) -> list[Pair]:
        members, unknown = [], []
        for entry in entries:
            found = self._find(entry)
            found = [pair for pair in found if pair in self.folders.get(split, ())] or found
            if len(images := [p.image for p in found if isinstance(p, FilePair)]) > 1:
                raise JaxirError(f"{path} lists {entry}, which may be {listing(images)}")
            members += found
            unknown += [] if found else [entry]
        if unknown:
            raise JaxirError(f"{path} lists names with no image: {listing(unknown)}")
        return list(dict.fromkeys(members))


def _candidates(folder: Path, depth: int) -> Iterator[Path]:
    files, inner = list_files(folder, _LIST_SUFFIXES), {p.name: p for p in subfolders(folder)}
    if folder.parent.name == "ImageSets":
        # VOC also has CLASS_train.txt, which says where one class occurs.
        stems = {path.stem for path in files}
        files = [p for p in files if not any(p.stem.endswith(f"_{stem}") for stem in stems)]
    yield from files
    # VOC keeps lists for its other tasks beside Main, and SIRST its first release's beside idx_427.
    for kept in ("Main", "idx_427"):
        older = ("Action", "Layout", "Segmentation") if kept == "Main" else ("idx_320",)
        if kept in inner and (left := [inner.pop(name) for name in older if name in inner]):
            logging.getLogger(__name__).info(
                "using the lists in %s, and not those in %s", inner[kept], listing(left)
            )
    for path in inner.values() if depth else ():
        yield from _candidates(path, depth - 1)
