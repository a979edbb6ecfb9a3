"""`jaxir track`."""

import re
from argparse import Namespace
from contextlib import ExitStack
from itertools import chain

from jaxir.cli.terminal import with_progress
from jaxir.data.box_files import format_box
from jaxir.data.files import csv_rows, refuse_to_overwrite
from jaxir.data.frames import open_recording
from jaxir.data.video import video_writer
from jaxir.errors import JaxirError
from jaxir.imaging.drawing import FOUND, LOST, draw_boxes
from jaxir.inference.following import TrackResult, check_box
from jaxir.inference.tracker import Tracker


def run(arguments: Namespace) -> None:
    if len(arguments.box) > 1:
        raise JaxirError("give one --box: a run follows one target")
    recording, start, end = open_recording(arguments.source), arguments.start, arguments.end
    frames = recording.frames(start, end)
    first = next(frames)
    box = check_box(re.findall(r"[^\s,;()\[\]]+", arguments.box[0]), first.load())
    table, boxes, video = (
        arguments.out / f"{recording.name}.{kind}" for kind in ("csv", "txt", "mp4")
    )
    # A box file beside a video may be its labels.
    labels = [path.with_suffix(kind) for path in recording.files[:1] for kind in (".txt", ".csv")]
    outputs = [table, boxes] if arguments.no_video else [table, boxes, video]
    refuse_to_overwrite(outputs, [*recording.files, *labels])
    tracker = Tracker.load(arguments.weights)

    with ExitStack() as files:
        write_row = files.enter_context(
            csv_rows(table, ["frame", "time", "x", "y", "w", "h", "score"])
        )
        box_file = files.enter_context(boxes.open("w"))
        add_picture = (
            None if arguments.no_video else files.enter_context(video_writer(video, recording.rate))
        )
        total = len(range(recording.count())[start:end])
        state = None
        for frame in with_progress(chain([first], frames), "tracking", total):
            image = frame.load()
            if state is None:
                state, result = tracker.init(image, box), TrackResult.given(box)
            else:
                state, result = tracker.update(state, image)
            write_row(
                [frame.number, round(frame.time, 4), *result.box.round(3), round(result.score, 4)]
            )
            box_file.write(format_box(result.box))
            if add_picture:
                add_picture(draw_boxes(image, result.box, LOST if result.lost else FOUND))
    print(f"tracked frames {start} to {frame.number}: {', '.join(map(str, outputs))}")
