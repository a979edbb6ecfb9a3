"""The default tracker beside OpenCV's CSRT and KCF, which need opencv-contrib-python-headless."""

import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np

from benchmarks.timing import describe_machine, race, show_ratio
from jaxir.data.datasets.sequences import open_sequences
from jaxir.data.synthetic.video import crossing_scene, moving_scene
from jaxir.evaluation.comparison import compare
from jaxir.imaging.drawing import to_display
from jaxir.inference.tracker import Tracker
from jaxir.metrics.ratios import scores
from jaxir.metrics.tracking import frame_errors, stack_curves, tracking_ratios

Follow = Callable[[list[np.ndarray], np.ndarray], Iterator[np.ndarray]]
FRAMES, MANY = 60, 16


def opencv(kind: Any, frames: list[np.ndarray], box: np.ndarray) -> Iterator[np.ndarray]:
    """Default settings. Where it reports a failure, its last box stands."""
    tracker = kind.create()
    tracker.init(cv2.cvtColor(frames[0], cv2.COLOR_RGB2BGR), box.round().astype(int).tolist())
    yield box
    for frame in frames[1:]:
        found, new = tracker.update(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
        yield (box := np.array(new, float) if found else box)


def entrants_for(weights: str | None) -> dict[str, Follow]:
    tracker = Tracker.load(weights)
    return {
        "ucdt": lambda frames, box: (result.box for result in tracker.track(frames, box)),
        "CSRT": partial(opencv, cv2.TrackerCSRT),
        "KCF": partial(opencv, cv2.TrackerKCF),
    }


def accuracy(entrants: dict[str, Follow], roots: list[str]) -> None:
    errors: dict[str, list[Any]] = {name: [] for name in entrants}
    seconds, total = dict.fromkeys(entrants, 0.0), 0
    for sequence in (s for root in roots for s in open_sequences(root)):
        frames = [to_display(frame.load()) for frame in sequence.recording().frames()]
        total += len(frames)
        for name, follow in entrants.items():
            began = time.perf_counter()
            boxes = np.array(list(follow(frames, sequence.boxes[0])))
            seconds[name] += time.perf_counter() - began
            errors[name].append(frame_errors(boxes, sequence.boxes))
        latest = {
            n: scores(tracking_ratios(stack_curves(e[-1:])))["success"] for n, e in errors.items()
        }
        print(sequence.name, *(f"{n} {100 * (s or 0):.1f}" for n, s in latest.items()), flush=True)

    def shown(score: Any) -> str:
        return "{:.1f} ({:.1f} to {:.1f})".format(*100 * np.array([score.value, *score.interval]))

    comparison = compare({name: tracking_ratios(stack_curves(e)) for name, e in errors.items()})
    for name, found in comparison.scores.items():
        print(f"{name}: success {shown(found['success'])}, {total / seconds[name]:.0f} frames/s")
    for method, minus, found in comparison.differences:
        print(f"{method} minus {minus}: {shown(found['success'])}")


def speed(entrants: dict[str, Follow], rounds: int) -> None:
    def run(name: str, frames: list[np.ndarray], box: np.ndarray) -> None:
        list(entrants[name](frames, box))

    for height, width in ((256, 320), (1080, 1920)):
        scene = moving_scene(0, FRAMES, (height, width))
        frames = [to_display(frame.load()) for frame in scene.recording().frames()]
        print(f"{FRAMES} frames of {width}x{height}")
        seconds = race({n: partial(run, n, frames, scene.boxes[0]) for n in entrants}, rounds)
        show_ratio("speed over CSRT", seconds["CSRT"] / seconds["ucdt"])

    crowd = crossing_scene(0, MANY, FRAMES, (1080, 1920), sides=(10, 30))
    frames = [frame.load() for frame in crowd.recording().frames()]
    boxes = crowd.truth.boxes[crowd.truth.frames == 0]
    print(f"{FRAMES} frames of 1920x1080, with many targets")
    one, many = race(
        {f"{len(b)} target(s)": partial(run, "ucdt", frames, b) for b in (boxes[:1], boxes)}, rounds
    ).values()
    show_ratio(f"time of {len(boxes)} over 1", many / one)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="*", help="labelled sequences; with none, speed is timed")
    parser.add_argument("--weights")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    entrants = entrants_for(arguments.weights)
    if arguments.data:
        accuracy(entrants, arguments.data)
    else:
        speed(entrants, arguments.rounds)
    print(describe_machine())


if __name__ == "__main__":
    main()
