"""Data that a user's own function provides, in place of a folder."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from jaxir.data.labelled import LabelledImage, LabelledVideo
from jaxir.errors import JaxirError, listing
from jaxir.imaging.pixels import as_image, sample
from jaxir.io.frame_order import check_frames_first
from jaxir.io.frames import Recording, indexed
from jaxir.io.masks import to_mask

Provider = Callable[[], Mapping[str, Sequence[Any]]]


def provide(provider: Provider, parts: Collection[str]) -> Mapping[str, Sequence[Any]]:
    given = provider()
    if not isinstance(given, Mapping) or not given or given.keys() - parts:
        raise JaxirError(f"data.provider must return a dict whose keys are among: {listing(parts)}")
    return given


def _two(item: Any, name: str, what: str) -> tuple[Any, Any]:
    item = tuple(item) if isinstance(item, LabelledImage) else item
    if not isinstance(item, tuple | list) or len(item) != 2:
        raise JaxirError(f"data.provider's {name} must be a pair: {what}")
    return item[0], item[1]


@dataclass(frozen=True, eq=False)
class ProvidedPair:
    name: str
    items: Sequence[Any]
    index: int
    files: Sequence[Path] = ()

    def load(self) -> LabelledImage:
        image, mask = _two(self.items[self.index], self.name, "(image, mask)")
        return LabelledImage.from_mask(
            as_image(image, self.name), to_mask(np.asarray(mask), self.name), self.name
        )


def provided_recording(name: str, frames: Sequence[Any]) -> Recording:
    if isinstance(frames, np.ndarray):
        check_frames_first(frames, f"data.provider's {name}")
    return indexed(name, [], len(frames), lambda number: as_image(frames[number]))


def provided_sequence(name: str, item: Any) -> LabelledVideo:
    frames, boxes = _two(item, name, "(frames, boxes)")
    if np.shape(boxes)[1:] != (4,):
        raise JaxirError(f"data.provider's {name} needs one row of x, y, w, h for each frame")
    recording = provided_recording(name, frames)
    return LabelledVideo.of_one_target(name, np.asarray(boxes, float), lambda: recording)


def sampled_digest(images: Iterable[np.ndarray]) -> str:
    """Stands for data that has no files, so that a run does not resume on other data."""
    hashed = hashlib.sha256()
    for image in images:
        hashed.update(sample(image).tobytes())
    return hashed.hexdigest()[:16]
