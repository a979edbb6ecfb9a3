"""MultiTracker beside its own detector on every frame, linked by ByteTrack from `trackers`."""

import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import describe_machine
from jaxir.data.datasets.videos import open_videos, stills
from jaxir.data.labelled import LabelledVideo
from jaxir.data.synthetic.video import crossing_scene
from jaxir.evaluation.report.page import report_outputs
from jaxir.evaluation.tracks import LOOSE_OVERLAP, score_tracks
from jaxir.imaging.blobs import filled_boxes
from jaxir.imaging.drawing import to_display
from jaxir.inference.multi.tracker import MultiTracker
from jaxir.io.frames import open_recording
from jaxir.io.video import video_writer
from jaxir.metrics.annotations import Annotations

Pipeline = Callable[[Iterator[np.ndarray]], Iterator[tuple[np.ndarray, np.ndarray]]]
CLUTTER_SCENES, CLUTTER_FRAMES = 30, 300


def pipelines(finder: MultiTracker) -> dict[str, Pipeline]:
    def bytetrack(frames: Iterator[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        from supervision import Detections
        from trackers import ByteTrackTracker

        linker = ByteTrackTracker()
        for found in map(finder.detector, frames):
            corners = np.hstack([found.boxes[:, :2], found.boxes[:, :2] + found.boxes[:, 2:]])
            linked = linker.update(Detections(corners.astype(float), confidence=found.scores))
            linked = linked[linked.tracker_id >= 0]
            yield (
                linked.tracker_id,
                np.hstack([linked.xyxy[:, :2], linked.xyxy[:, 2:] - linked.xyxy[:, :2]]),
            )

    return {"jaxir": lambda f: ((t.ids, t.boxes) for t in finder.track(f)), "ByteTrack": bytetrack}


def contest(
    entrants: dict[str, Pipeline], footage: list[LabelledVideo], out: Path, name: str
) -> None:
    results: dict[str, list[Annotations]] = {method: [] for method in entrants}
    seconds, outputs = dict.fromkeys(entrants, 0.0), report_outputs(out, "tracks")
    for item in footage:
        for method, pipeline in entrants.items():
            recording, began = item.recording(), time.perf_counter()
            results[method].append(
                Annotations.of(pipeline(image for _, image in recording.decoded()))
            )
            seconds[method] += time.perf_counter() - began
    frames = sum(item.recording().count() for item in footage)
    report = score_tracks(results, footage, name, LOOSE_OVERLAP)
    with outputs:
        report.write(outputs)
    for table in report.headlines():
        print(" | ".join(table.header))
        for row in table.rows:
            print(
                " | ".join(
                    f"{cell.text} ({cell.detail})" if cell.detail else cell.text for cell in row
                )
            )
    print(
        *(f"{method}: {frames / spent:.0f} frames/s" for method, spent in seconds.items()), sep="\n"
    )


def encoded(scene: LabelledVideo, folder: Path) -> LabelledVideo:
    """As H.264, so that the time includes real decoding and no drawing."""
    path = folder / f"{scene.name}.mp4"
    with path.open("wb") as file, video_writer(file, Fraction(30)) as write:
        for frame in scene.recording().frames():
            write(to_display(frame.load()))
    return LabelledVideo(scene.name, scene.truth, partial(open_recording, path))


def crossings(root: Path, seed: int, folder: Path) -> list[LabelledVideo]:
    """3 to 10 targets over real frames, with each frame's own target painted out."""
    clips, scenes = open_videos(root), []
    for targets, clip in enumerate(np.linspace(0, len(clips) - 1, 8).round().astype(int), 3):
        ((image, boxes),) = stills([clips[clip]], 1)
        hole = filled_boxes(boxes + np.array([-4, -4, 8, 8]), image.shape).view(np.uint8)
        scenery = cv2.inpaint(image, hole, 5, cv2.INPAINT_TELEA)
        scenes.append(encoded(crossing_scene(seed + targets, targets, scenery=scenery), folder))
    return scenes


def clutter(finder: MultiTracker, seed: int) -> None:
    false = 0
    for number in range(CLUTTER_SCENES):
        scene = crossing_scene(seed + number, 0, CLUTTER_FRAMES, (256, 320))
        tracks = finder.track(frame.load() for frame in scene.recording().frames())
        false += len({identity for found in tracks for identity in found.ids})
    print(f"{false} false track(s) in {CLUTTER_SCENES * CLUTTER_FRAMES} frames")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["footage", "crossings", "clutter"])
    parser.add_argument("data", type=Path, nargs="?", help="labelled video; for crossings, scenery")
    parser.add_argument("--weights")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--alone", action="store_true", help="leave ByteTrack out")
    parser.add_argument("--out", type=Path, default=Path("out/multitracker"))
    arguments = parser.parse_args()
    finder = MultiTracker.load(arguments.weights)
    entrants = dict(list(pipelines(finder).items())[: 1 if arguments.alone else None])
    warm_up = crossing_scene(0, 3, 8).recording()
    for pipeline in entrants.values():
        list(pipeline(frame.load() for frame in warm_up.frames()))
    if arguments.part == "clutter":
        clutter(finder, arguments.seed)
    elif arguments.part == "footage":
        contest(entrants, open_videos(arguments.data), arguments.out, str(arguments.data))
    else:
        with tempfile.TemporaryDirectory() as folder:
            scenes = crossings(arguments.data, arguments.seed, Path(folder))
            contest(entrants, scenes, arguments.out, "crossings")
    print(describe_machine())


if __name__ == "__main__":
    main()
