"""Labelled sequences: PTB-TIR, LSOTB-TIR, OTB, VOT, LasHeR, and a video beside its box file."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from jaxir.data.moving_scenes import moving_scene
from jaxir.data.synthetic import SYNTHETIC
from jaxir.errors import JaxirError
from jaxir.io.box_files import read_boxes
from jaxir.io.files import by_name, list_files, list_folder, read_text
from jaxir.io.frames import MEDIA_SUFFIXES, Recording, open_recording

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
_TRUTH_NAME = re.compile(r"groundtruth(?:_rect)?(?:\.(\d+))?|infrared", re.I)
_NOT_BOXES = {"list", "readme", "license", "sequences"}


@dataclass(frozen=True)
class Sequence:
    name: str
    truth: np.ndarray
    attributes: frozenset[str]
    _open: Callable[[], Recording]

    def recording(self) -> Recording:
        """Scoring saved results needs no frames, so they are looked for only now."""
        recording = self._open()
        if (frames := recording.count()) != len(self.truth):
            raise JaxirError(
                f"{self.name} has {frames} frames, but its box file has {len(self.truth)} rows"
            )
        return recording


def read_attributes(path: Path) -> frozenset[str]:
    flags = re.findall(r"[^\s,;\"]+", read_text(path))
    names = {len(names): names for names in (_PTB_ATTRIBUTES, _LSOTB_ATTRIBUTES)}.get(len(flags))
    if names is None or set(flags) - {"0", "1"}:
        raise JaxirError(f"{path} must hold 10 flags (PTB-TIR) or 16 (LSOTB-TIR), each 0 or 1")
    return frozenset(name for name, flag in zip(names, flags, strict=True) if flag == "1")


def open_sequences(root: str | Path) -> list[Sequence]:
    if root == SYNTHETIC:
        return [_synthetic(seed) for seed in range(1000, 1004)]
    found = list(_find(Path(root)))
    if not found:
        raise JaxirError(f"{root} holds no box files; docs/data.md shows the layouts")
    names = {truth: name for name, truth, _ in found}
    by_name(names, names.__getitem__)
    sequences = []
    for name, truth, frames in found:
        flags = truth.parent / "att" / truth.name
        attributes = read_attributes(flags) if flags.is_file() else frozenset()
        sequences.append(
            Sequence(name, read_boxes(truth), attributes, partial(open_recording, frames))
        )
    return sequences


def _synthetic(seed: int) -> Sequence:
    scene = moving_scene(seed)
    return Sequence(scene.recording.name, scene.boxes, frozenset(), lambda: scene.recording)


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
    nested = [item for sub in list_folder(root) if sub.is_dir() for item in _in_folder(sub)]
    if own or nested:
        yield from own or nested
        return
    videos = {path.stem: path for path in list_files(root, MEDIA_SUFFIXES)}
    frames = root.resolve().parent / _TOOLKIT_FOLDERS.get(root.resolve().name, root.resolve().name)
    for truth in list_files(root, {".txt"}):
        if truth.stem.lower() not in _NOT_BOXES:
            yield truth.stem, truth, videos.get(truth.stem, frames / truth.stem)
    for sub in filter(Path.is_dir, list_folder(root)):
        if (truth := sub / f"{sub.name}.txt").is_file():
            yield sub.name, truth, sub


def _in_folder(folder: Path) -> Iterator[tuple[str, Path, Path]]:
    name = folder.resolve().name
    for path in sorted(folder.glob("*.[tT][xX][tT]")):
        if match := _TRUTH_NAME.fullmatch(path.stem):
            if not match[1]:
                yield name, path, folder
            elif path.stat().st_size:  # OTB numbers a video's targets, and leaves one file empty
                yield f"{name}-{match[1]}", path, folder
