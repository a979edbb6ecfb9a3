"""`jaxir detect`."""

import operator
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from jaxir.data.datasets.predictions import to_16_bits
from jaxir.errors import JaxirError
from jaxir.imaging.drawing import draw_boxes
from jaxir.inference.detection import Detection, Finder
from jaxir.io.ahead import ahead, behind
from jaxir.io.files import csv_rows, list_files
from jaxir.io.frames import MEDIA_SUFFIXES, Recording, is_still, open_recording
from jaxir.io.images import check_readable, read_image, write_png
from jaxir.io.video import video_writer
from jaxir.storage.weights import DEFAULT_DETECTOR
from jaxir.terminal import notes, with_progress

_COLUMNS = ["source", "frame", "x", "y", "w", "h", "center_x", "center_y", "score"]
_FOLDERS = ("masks", "overlays", "probability")
_BOX_GAP = 3


def run(arguments: Namespace) -> None:
    files, out = _list_sources(arguments.sources), arguments.out
    written = {(out / folder).resolve() for folder in _FOLDERS}
    if inside := [path for path in files if written & set(path.resolve().parents)]:
        raise JaxirError(f"the output could overwrite the input {inside[0]}; choose another --out")
    if (out / "masks").exists() and not (out / "detections.csv").exists():
        raise JaxirError(f"{out / 'masks'} was not written by `jaxir detect`; choose another --out")
    from jaxir.inference.detector import Detector

    weights = arguments.weights or DEFAULT_DETECTOR
    detector = Detector.load(weights, black_hot=arguments.black_hot)
    print(f"detector: {weights}")

    targets = failures = 0
    with csv_rows(out / "detections.csv", _COLUMNS) as write_row, behind(operator.call) as later:
        opened = zip(files, _output_names(files), ahead(map(_open, files)), strict=True)
        for path, name, source in with_progress(opened, "detecting", len(files)):
            try:
                targets += _detect(
                    detector, path, name, source.result(), arguments, write_row, later
                )
            except JaxirError as error:
                if len(files) == 1:
                    raise
                failures += 1
                notes.print(f"skipped: {error}")
    print(f"{targets} target(s) in {len(files) - failures} file(s): {out / 'detections.csv'}")
    if failures:
        raise JaxirError(f"{failures} of {len(files)} files could not be read")


def _list_sources(sources: Sequence[Path]) -> list[Path]:
    files = []
    for source in sources:
        check_readable(source)
        if not (found := list_files(source, MEDIA_SUFFIXES) if source.is_dir() else [source]):
            raise JaxirError(f"{source} holds no images or video; subfolders are not searched")
        files += found
    return list(dict.fromkeys(files))


def _output_names(files: Sequence[Path]) -> Iterable[str]:
    """Inputs that share a name get `name`, `name~2` and so on."""
    taken: set[str] = set()
    for path in files:
        name, copy = path.stem, 1
        while name.casefold() in taken:
            copy += 1
            name = f"{path.stem}~{copy}"
        taken.add(name.casefold())
        yield name


def _open(path: Path) -> Future[np.ndarray | Recording]:
    """A still's pixels or a recording; or the reason why not, kept for its turn."""
    opened: Future[np.ndarray | Recording] = Future()
    try:
        opened.set_result(read_image(path) if is_still(path) else open_recording(path))
    except JaxirError as error:
        opened.set_exception(error)
    return opened


def _detect(
    detector: Finder,
    path: Path,
    name: str,
    source: np.ndarray | Recording,
    arguments: Namespace,
    write_row: Callable[[Iterable[object]], None],
    later: Callable[..., None],
) -> int:
    masks, overlays, maps = (arguments.out / folder for folder in _FOLDERS)
    video, targets = ExitStack(), 0
    add_picture: Callable[[np.ndarray], None] = partial(write_png, overlays / f"{name}.png")
    frames: Iterable[tuple[int, str, np.ndarray]]
    if isinstance(source, Recording):
        frames = ((f.number, f"{name}/{f.number:06d}.png", image) for f, image in source.decoded())
        if not arguments.no_overlays:
            add_picture = video.enter_context(video_writer(overlays / f"{name}.mp4", source.rate))
    else:
        frames = [(0, f"{name}.png", source)]

    def write(number: int, file: str, image: np.ndarray, found: Detection) -> None:
        write_png(masks / file, found.mask)
        if arguments.probability:
            write_png(maps / file, to_16_bits(found.probability))
        if not arguments.no_overlays:
            add_picture(draw_boxes(image, found.boxes, gap=_BOX_GAP))
        for box, center, score in zip(found.boxes, found.centers, found.scores, strict=True):
            write_row([str(path), number, *box, *np.round(center, 2), round(float(score), 4)])

    try:
        for number, file, image in frames:
            found = detector(image)
            targets += len(found)
            later(write, number, file, image, found)
    finally:
        later(video.close)
    return targets
