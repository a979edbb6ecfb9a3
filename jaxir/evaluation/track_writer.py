"""What `jaxir track` writes. Interrupted, each file is whole up to the last frame."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from jaxir.imaging.drawing import FOUND, LOST, Trails, draw_boxes
from jaxir.io.ahead import behind
from jaxir.io.box_files import format_boxes
from jaxir.io.frames import Frame
from jaxir.io.outputs import Outputs
from jaxir.io.track_files import format_tracks
from jaxir.io.video import video_writer

if TYPE_CHECKING:
    from jaxir.inference.multi.tracker import Tracks


class Marks(NamedTuple):
    """One frame's targets, a row for each."""

    ids: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray
    lost: np.ndarray

    @classmethod
    def of(cls, tracks: "Tracks") -> Self:
        return cls(tracks.ids, tracks.boxes, tracks.scores, np.zeros(len(tracks), bool))


def track_files(name: str, video: bool) -> list[str]:
    return [f"{name}.{kind}" for kind in ("csv", "txt", "mp4")[: 2 + video]]


@contextmanager
def track_writer(
    out: Outputs, names: Sequence[str], rate: Fraction, given_boxes: int
) -> Iterator[Callable[[Frame, np.ndarray, Marks], None]]:
    """One given box has no identity, and only given boxes can be lost."""
    single, trails = given_boxes == 1, Trails()
    columns = ["frame", "time", *["id"] * (not single), "x", "y", "w", "h", "score"]
    with ExitStack() as files:
        write_row = files.enter_context(out.table(names[0], columns + ["lost"] * bool(given_boxes)))
        text = files.enter_context(out.text(names[1]))
        add_picture = None
        if names[2:]:
            video = files.enter_context(out.stream(names[2]))
            add_picture = files.enter_context(video_writer(video, rate))

        def write(frame: Frame, image: np.ndarray, marks: Marks) -> None:
            for identity, box, score, lost in zip(*(part.tolist() for part in marks), strict=True):
                row = [frame.number, round(frame.time, 4), *[identity] * (not single)]
                row += [*(round(value, 3) for value in box), round(score, 4)]
                write_row(row + [int(lost)] * bool(given_boxes))
            seen = [part[~marks.lost] for part in marks[:3]]
            text.write(format_boxes(marks.boxes) if single else format_tracks(frame.number, *seen))
            if add_picture and single:
                add_picture(draw_boxes(image, marks.boxes, LOST if marks.lost[0] else FOUND))
            elif add_picture:
                add_picture(trails.draw(image, seen[0], seen[1]))

        # On its own thread, a frame's writing is also out of an interrupt's reach.
        yield files.enter_context(behind(write))
