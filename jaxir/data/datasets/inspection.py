"""Reading every pair once, so that a bad one is named now and not hours into a run."""

import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from jaxir.data.datasets.pairs import FramePair, Pair
from jaxir.data.labelled import LabelledImage
from jaxir.errors import JaxirError, listing
from jaxir.io.ahead import ahead
from jaxir.io.files import digest, file_digest


class Loadable(Protocol):
    def load(self) -> LabelledImage: ...


class Summary(NamedTuple):
    digest: str
    """Of the image's pixels or, for a frame, of its video."""
    classes: frozenset[str]
    white: str


_Item = TypeVar("_Item", bound=Loadable)


def image_digest(image: np.ndarray) -> str:
    """The same under any name and in any lossless format, saved grey or as three equal channels."""
    plane = np.ascontiguousarray(image if image.ndim == 2 else image[..., 1])
    return hashlib.sha256(plane.data).hexdigest()[:16]


def load_all(pairs: Sequence[_Item], skip_bad: bool) -> Iterator[tuple[_Item, LabelledImage]]:
    """The good pairs. After a bad one, unless it is skipped, the rest are only checked."""
    faults = []
    with ThreadPoolExecutor(4) as pool:
        for pair, loading in ahead((pair, pool.submit(pair.load)) for pair in pairs):
            try:
                scene = loading.result()
            except JaxirError as error:
                faults.append(str(error))
                continue
            if skip_bad or not faults:
                yield pair, scene
    if faults and not (skip_bad and len(faults) < len(pairs)):
        raise JaxirError(
            f"{len(faults)} of {len(pairs)} images cannot be used: "
            f"{listing(dict.fromkeys(faults))}. Mend them, "
            "or go on without them with data.skip_bad=true"
        )
    for message in dict.fromkeys(faults):
        logging.getLogger(__name__).warning("skipped: %s", message)


def summarize(pair: Loadable, scene: LabelledImage) -> Summary:
    mark = pair.video.recording.digest if isinstance(pair, FramePair) else image_digest(scene.image)
    return Summary(mark, scene.classes, scene.white)


def usable(pairs: Sequence[_Item], skip_bad: bool) -> dict[_Item, Summary]:
    good = {pair: summarize(pair, scene) for pair, scene in load_all(pairs, skip_bad)}
    check_meaning_of_white({getattr(p, "name", ""): found.white for p, found in good.items()})
    return good


def check_meaning_of_white(meanings: Mapping[str, str]) -> None:
    """Among masks that mark void with 255, one that has only 255 may show void or targets."""
    void, target = ([n for n, m in meanings.items() if m == kind] for kind in ("void", "target"))
    if void and target:
        raise JaxirError(
            f"255 marks void in the mask of {void[0]}, so it may be void or target in those of "
            f"{listing(target)}; save their targets as 1, and their void as 0"
        )


def content_digest(pairs: Sequence[Pair]) -> str:
    """Changes with any image or label, and not when their folder moves."""
    files = dict.fromkeys(
        p for pair in pairs if not isinstance(pair, FramePair) for p in pair.files
    )
    parts = list(map(file_digest, files))
    for pair in pairs:
        if isinstance(pair, FramePair):
            truth = pair.video.source.truth.targets
            if not pair.index:
                parts += [
                    pair.video.recording.digest,
                    digest(truth.frames.tolist(), truth.boxes.tolist()),
                ]
        elif not pair.files:
            parts += map(image_digest, pair.load())
    return digest(*parts)
