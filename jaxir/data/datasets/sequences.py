"""Sequences with one labelled target: the benchmarks' layouts, and a video beside its boxes."""

import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from jaxir.data.labelled import LabelledVideo
from jaxir.data.synthetic import SYNTHETIC
from jaxir.data.synthetic.video import moving_scene
from jaxir.errors import JaxirError
from jaxir.io.box_files import read_boxes
from jaxir.io.files import by_name, list_files, read_text, subfolders
from jaxir.io.frames import MEDIA_SUFFIXES, Recording, open_recording
from jaxir.io.video import VIDEO_SUFFIXES

_PTB_ATTRIBUTES = (
    "deformation", "occlusion", "scale variation", "background clutter", "low resolution",
    "fast motion", "motion blur", "out of view", "intensity variation", "thermal crossover",
)  # fmt: skip
SCENARIOS = ("vehicle-mounted", "drone-mounted", "surveillance", "hand-held")
_LSOTB_ATTRIBUTES = (
    "deformation", "occlusion", "distractor", "background clutter", "out of view",
    "scale variation", "fast motion", "motion blur", "thermal crossover", "intensity variation",
    "low resolution", "aspect ratio variation", *SCENARIOS,
)  # fmt: skip
ATTRIBUTES = tuple(dict.fromkeys(_LSOTB_ATTRIBUTES + _PTB_ATTRIBUTES))
_TOOLKIT_FOLDERS = {"tiranno": "tirsequences", "anno": "sequences"}
_TRUTH_NAME = re.compile(
    r"(?:groundtruth(?:_rect)?(?:\.(\d+))?|infrared)\.txt|(?:ir_label|infrared)\.json", re.I
)
_NOT_BOXES = {"list", "readme", "license", "sequences"}
_SPLIT_LIST = re.compile(r"(train|val|test)(val|id|ing)?(_set)?", re.I)
_A_BOX = re.compile(r"(\d[,;\t ]+-?[\d.]*){3}\d")
_ABSENCE_FILES = {
    "absence.label": 1, "cover.label": 0, "out_of_view.txt": 1, "full_occlusion.txt": 1,
}  # fmt: skip
"""GOT-10k's and LaSOT's, with the value that says the target cannot be seen."""
_OTB_LABELLED_FRAMES = {
    "david": (299, 770), "diving": (0, 215), "football1": (0, 74), "freeman3": (0, 460),
    "freeman4": (0, 283),
}  # fmt: skip


def _read_flags(path: Path) -> list[str]:
    return re.findall(r"[^\s,;\"]+", read_text(path))


def read_attributes(path: Path) -> frozenset[str]:
    flags = _read_flags(path)
    names = {len(names): names for names in (_PTB_ATTRIBUTES, _LSOTB_ATTRIBUTES)}.get(len(flags))
    if names is None or set(flags) - {"0", "1"}:
        raise JaxirError(f"{path} must hold 10 flags (PTB-TIR) or 16 (LSOTB-TIR), each 0 or 1")
    return frozenset(name for name, flag in zip(names, flags, strict=True) if flag == "1")


def open_sequences(root: str | Path) -> list[LabelledVideo]:
    if root == SYNTHETIC:
        return [moving_scene(seed) for seed in range(1000, 1004)]
    found = list(_find(Path(root)))
    if not found:
        raise JaxirError(f"{root} holds no box files; docs/data.md shows the layouts")
    names = {truth: name for name, truth, _ in found}
    by_name(names, names.__getitem__)
    sequences = []
    for name, truth, frames in found:
        flags = truth.parent / "att" / truth.name
        attributes = read_attributes(flags) if flags.is_file() else frozenset()
        boxes = _read_truth(truth)
        open_frames = cache(partial(_open_frames, frames, name, len(boxes)))
        sequences.append(LabelledVideo.of_one_target(name, boxes, open_frames, attributes))
    return sequences


def _read_truth(path: Path) -> np.ndarray:
    boxes = read_boxes(path)
    for name, absent in _ABSENCE_FILES.items() if _TRUTH_NAME.fullmatch(path.name) else ():
        if (file := path.with_name(name)).is_file():
            flags = _read_flags(file)
            if len(flags) != len(boxes) or not all(map(str.isdecimal, flags)):
                raise JaxirError(f"{file} must hold a number for each of the {len(boxes)} boxes")
            boxes[np.array(flags, int) == absent] = np.nan
    return boxes


def _open_frames(place: Path, name: str, rows: int) -> Recording:
    """Anti-UAV keeps a colour video beside the thermal one."""
    videos = list_files(place, VIDEO_SUFFIXES) if place.is_dir() else []
    thermal = [path for path in videos if path.stem.lower() in ("infrared", "ir")]
    recording = open_recording(thermal[0] if thermal and videos[1:] else place)
    start, end = _OTB_LABELLED_FRAMES.get(name.lower(), (0, 0))
    is_part = rows == end - start and rows < recording.count() >= end
    return recording.part(start, end) if is_part else recording


def _find(root: Path) -> Iterator[tuple[str, Path, Path]]:
    """Each sequence's name, box file, and where its frames should be."""
    if root.is_file():
        yield root.stem, root, root.with_suffix("")
        return
    for labels in _TOOLKIT_FOLDERS:
        if (root / labels).is_dir():
            yield from _find(root / labels)
            return
    own = list(_in_folder(root))
    nested = [item for sub in subfolders(root) for item in _in_folder(sub)]
    if own or nested:
        yield from own or nested
        return
    videos = {path.stem: path for path in list_files(root, MEDIA_SUFFIXES)}
    frames = root.resolve().parent / _TOOLKIT_FOLDERS.get(root.resolve().name, root.resolve().name)
    for truth in list_files(root, {".txt"}):
        is_list = _SPLIT_LIST.fullmatch(truth.stem) and not _A_BOX.search(read_text(truth))
        if not is_list and truth.stem.lower() not in _NOT_BOXES:
            yield truth.stem, truth, videos.get(truth.stem, frames / truth.stem)
    for sub in subfolders(root):
        if (truth := sub / f"{sub.name}.txt").is_file():
            yield sub.name, truth, sub


def _in_folder(folder: Path) -> Iterator[tuple[str, Path, Path]]:
    name = folder.resolve().name
    files = sorted([*folder.glob("*.[tT][xX][tT]"), *folder.glob("*.json")])
    matches = {path: match for path in files if (match := _TRUTH_NAME.fullmatch(path.name))}
    # Some copies of Anti-UAV have the same boxes as text too, without the absences.
    for path in [path for path in matches if path.suffix == ".json"] or matches:
        if not (target := matches[path][1]):
            yield name, path, folder
        elif path.stat().st_size:  # OTB numbers a video's targets, and leaves one file empty
            yield f"{name}-{target}", path, folder
