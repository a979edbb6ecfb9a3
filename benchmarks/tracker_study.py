"""What the default tracker's training buys, and how it bears gaps pasted into real clips."""

from argparse import ArgumentParser
from collections.abc import Callable
from itertools import islice

import cv2
import jax
import numpy as np

from benchmarks.detector_study import shared
from jaxir.data.datasets.sequences import open_sequences
from jaxir.imaging.pixels import to_grey
from jaxir.inference.tracker import Tracker
from jaxir.metrics.tracking import curves, frame_errors, iou
from jaxir.ucdt.model import initialize

Clip = tuple[list[np.ndarray], np.ndarray]
SETS = {"Halmstad val": ["halmstad-ir/val"], "ten others": ["tir-benchmarks", "rgb/labelled"]}
GAINS, SEEDS = (0.3, 3, 30), (0, 1, 2)
GAP, SETTLED, LENGTH = range(30, 50), 60, 80


def clips(names: list[str], length: int | None = None) -> list[Clip]:
    sequences = [s for name in names for s in open_sequences(shared(name))]
    return [
        (
            [
                to_grey(f.load()).round().astype(np.uint8)
                for f in islice(s.recording().frames(), length)
            ],
            s.boxes[:length],
        )
        for s in sequences
    ]


def features(tracker: Tracker) -> None:
    sets = [clips(names) for names in SETS.values()]

    def success(tracker: Tracker) -> list[float]:
        def one(frames: list[np.ndarray], truth: np.ndarray) -> float:
            boxes = np.array([result.box for result in tracker.track(frames, truth[0])])
            return 100 * curves(frame_errors(boxes, truth))["success"].mean()

        return [float(np.mean([one(*clip) for clip in part])) for part in sets]

    def untrained(gain: float, seed: int) -> list[float]:
        config = tracker.config
        assert config.features
        scaled = config.features.model_copy(update={"initial_gain": gain})
        variables = initialize(
            config.model_copy(update={"features": scaled}), jax.random.key(seed, impl="rbg")
        )
        found = success(Tracker(config, variables))
        print(f"| random, gain {gain}, seed {seed} | {found[0]:.1f} | {found[1]:.1f} |", flush=True)
        return found

    print(
        "| features |",
        " | ".join(SETS),
        "|\n| learned | {:.1f} | {:.1f} |".format(*success(tracker)),
    )
    best = max(GAINS, key=lambda gain: sum(untrained(gain, SEEDS[0])))
    for seed in SEEDS[1:]:
        untrained(best, seed)


def occluded(frames: list[np.ndarray], number: int, box: np.ndarray) -> np.ndarray:
    """The scenery from beside the target, pasted over it."""
    frame, cover = frames[number], np.zeros(frames[number].shape, np.float32)
    cv2.ellipse(cover, (box[:2] + box[2:] / 2, 1.7 * box[2:], 0), 1, -1)
    cover = cv2.GaussianBlur(cover, (0, 0), 1.5)
    return (frame * (1 - cover) + np.roll(frame, int(2 * box[2] + 8), 1) * cover).astype(np.uint8)


GAPS: dict[str, Callable[[list[np.ndarray], int, np.ndarray], np.ndarray]] = {
    "none": lambda frames, number, _: frames[number],
    "occluded": occluded,
    "black": lambda frames, *_: 0 * frames[0],
    "frozen": lambda frames, *_: frames[GAP[0] - 1],
}


def gaps(tracker: Tracker) -> None:
    print("| clips | gap | frames of the gap that are lost | clips followed after it |")
    for name, roots in SETS.items():
        short = clips(roots, LENGTH)
        for kind, spoil in GAPS.items():
            lost, followed = [], []
            for frames, truth in short:
                shown = [
                    spoil(frames, n, truth[n]) if n in GAP else f for n, f in enumerate(frames)
                ]
                results = list(tracker.track(shown, truth[0]))
                lost += [results[number].lost for number in GAP]
                boxes = np.array([result.box for result in results])
                followed.append(iou(boxes, truth)[SETTLED:].mean() > 0.3)
            print(
                f"| {name} | {kind} | {np.mean(lost):.0%} | {sum(followed)} of {len(followed)} |",
                flush=True,
            )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["features", "gaps"])
    parser.add_argument("--weights")
    arguments = parser.parse_args()
    (features if arguments.part == "features" else gaps)(Tracker.load(arguments.weights))


if __name__ == "__main__":
    main()
