"""`jaxir detect`."""

import operator
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from jaxir.data.datasets.predictions import to_16_bits
from jaxir.errors import JaxirError
from jaxir.imaging.drawing import draw_boxes
from jaxir.inference.detection import Detection, Finder
from jaxir.io.ahead import ahead, behind
from jaxir.io.files import list_files
from jaxir.io.frames import MEDIA_SUFFIXES, Recording, is_still, open_recording
from jaxir.io.images import check_readable, encode_png, read_image
from jaxir.io.outputs import OutputError, Outputs
from jaxir.io.video import video_writer
from jaxir.storage.weights import DEFAULT_DETECTOR
from jaxir.terminal import notes, with_progress

_TABLE = "detections.csv"
_COLUMNS = ["source", "frame", "x", "y", "w", "h", "center_x", "center_y", "score"]
_BOX_GAP = 3


def run(arguments: Namespace) -> None:
    files = _list_sources(arguments.sources)
    names, maps, overlays = (
        list(_output_names(files)),
        arguments.probability,
        not arguments.no_overlays,
    )
    out = Outputs(arguments.out, "detect", [_TABLE, *_written(names, maps, overlays)], files)
    from jaxir.inference.detector import Detector

    weights = arguments.weights or DEFAULT_DETECTOR
    detector = Detector.load(weights, threshold=arguments.threshold, black_hot=arguments.black_hot)
    print(f"detector: {weights}")

    failures = 0
    with (
        out,
        ExitStack() as table,
        behind(operator.call) as later,
        closing(ahead(map(_open, files))) as opened,
    ):
        writer = _Writer(detector, out, table, later, maps, overlays)
        sources = zip(files, names, opened, strict=True)
        for path, name, source in with_progress(sources, "detecting", len(files)):
            try:
                writer.detect(path, name, source.result())
            except JaxirError as error:
                if len(files) == 1 or isinstance(error, OutputError):
                    raise
                failures += 1
                notes.print(f"skipped: {error}")
    print(f"{writer.targets} target(s) in {len(files) - failures} file(s): {out.folder / _TABLE}")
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


def _written(names: Sequence[str], maps: bool, overlays: bool) -> Iterator[str]:
    """Whether a file is a still or a recording is known only once it is opened."""
    for name in names:
        for folder in ("masks", "probability")[: 1 + maps]:
            yield from (f"{folder}/{name}.png", f"{folder}/{name}/*.png")
        if overlays:
            yield from (f"overlays/{name}.png", f"overlays/{name}.mp4")


def _open(path: Path) -> Future[np.ndarray | Recording]:
    """A still's pixels or a recording; or the reason why not, kept for its turn."""
    opened: Future[np.ndarray | Recording] = Future()
    try:
        opened.set_result(read_image(path) if is_still(path) else open_recording(path))
    except JaxirError as error:
        opened.set_exception(error)
    return opened


@dataclass
class _Writer:
    detector: Finder
    out: Outputs
    files: ExitStack
    later: Callable[..., None]
    maps: bool
    overlays: bool
    targets: int = 0

    def detect(self, path: Path, name: str, source: np.ndarray | Recording) -> None:
        if not isinstance(source, Recording):

            def save(picture: np.ndarray) -> None:
                self.out.write(f"overlays/{name}.png", encode_png(picture))

            self._frame(path, 0, f"{name}.png", source, save)
            return
        video = ExitStack()

        @cache
        def open_video() -> Callable[[np.ndarray], None]:
            file = video.enter_context(self.out.stream(f"overlays/{name}.mp4"))
            return video.enter_context(video_writer(file, source.rate))

        with closing(source.decoded(any_size=True)) as frames:
            try:
                for frame, image in frames:
                    file = f"{name}/{frame.number:06d}.png"
                    self._frame(path, frame.number, file, image, lambda p: open_video()(p))
            finally:
                self.later(video.close)

    @cached_property
    def _write_row(self) -> Callable[[Iterable[object]], None]:
        """Opened late, so that input which cannot be read costs no earlier results."""
        return self.files.enter_context(self.out.table(_TABLE, _COLUMNS))

    def _frame(
        self, path: Path, number: int, file: str, image: np.ndarray,
        add_picture: Callable[[np.ndarray], None],
    ) -> None:  # fmt: skip
        def write(found: Detection) -> None:
            write_row = self._write_row
            self.out.write(f"masks/{file}", encode_png(found.mask))
            if self.maps:
                self.out.write(f"probability/{file}", encode_png(to_16_bits(found.probability)))
            if self.overlays:
                add_picture(draw_boxes(image, found.boxes, gap=_BOX_GAP))
            for box, center, score in zip(found.boxes, found.centers, found.scores, strict=True):
                write_row([str(path), number, *box, *np.round(center, 2), round(float(score), 4)])

        found = self.detector(self.detector.read(image, path))
        self.targets += len(found)
        self.later(write, found)
