"""`jaxir detect`."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from jaxir.cli.terminal import notes, with_progress
from jaxir.data.files import csv_rows, list_files
from jaxir.data.frames import MEDIA_SUFFIXES, is_still, open_recording
from jaxir.data.images import check_readable, write_png
from jaxir.data.predictions import to_16_bits
from jaxir.data.video import video_writer
from jaxir.errors import JaxirError
from jaxir.imaging.drawing import draw_boxes
from jaxir.inference.detection import Finder
from jaxir.inference.detector import Detector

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
    detector = Detector.load(arguments.weights, black_hot=arguments.black_hot)

    targets = failures = 0
    with csv_rows(out / "detections.csv", _COLUMNS) as write_row:
        for path, name in with_progress(
            zip(files, _output_names(files), strict=True), "detecting", len(files)
        ):
            try:
                targets += _detect(detector, path, name, arguments, write_row)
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
            raise JaxirError(f"{source} holds no images or video")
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


def _detect(
    detector: Finder,
    path: Path,
    name: str,
    arguments: Namespace,
    write_row: Callable[[Iterable[object]], None],
) -> int:
    masks, overlays, maps = (arguments.out / folder for folder in _FOLDERS)
    recording, still, targets = open_recording(path), is_still(path), 0
    with ExitStack() as files:
        if not (still or arguments.no_overlays):
            add_picture = files.enter_context(
                video_writer(overlays / f"{name}.mp4", recording.rate)
            )
        for frame in recording.frames():
            image = frame.load()
            found = detector(image)
            targets += len(found)
            file = f"{name}.png" if still else f"{name}/{frame.number:06d}.png"
            write_png(masks / file, found.mask)
            if arguments.probability:
                write_png(maps / file, to_16_bits(found.probability))
            if not arguments.no_overlays:
                picture = draw_boxes(image, found.boxes, gap=_BOX_GAP)
                write_png(overlays / file, picture) if still else add_picture(picture)
            for box, center, score in zip(found.boxes, found.centers, found.scores, strict=True):
                write_row(
                    [str(path), frame.number, *box, *np.round(center, 2), round(float(score), 4)]
                )
    return targets
