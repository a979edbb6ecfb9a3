"""`MultiTracker`'s steady rate on a flock, beside that of another checkout."""

import statistics
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from benchmarks.timing import add_against, describe_machine, environment_for, show_ratio
from jaxir.data.synthetic import spot

FRAMES, ROUNDS, SHAPE = 300, 7, (512, 640)
_TIME = """
import time, jaxir, numpy
finder, frames = jaxir.MultiTracker.load(), numpy.load("flock.npy")
list(finder.track(frames[:13]))
began = time.perf_counter()
counts = [len(tracks) for tracks in finder.track(frames)]
print(len(frames) / (time.perf_counter() - began), counts[-1])
"""


def flock(targets: int) -> np.ndarray:
    frames = 60 + 1.5 * np.random.default_rng(0).standard_normal((FRAMES, *SHAPE), np.float32)
    for number, target in np.ndindex(FRAMES, targets):
        swing = 25 * np.sin(number / 30 + target + np.array([0, 1.5]))
        center = 60 + np.array([100 * (target % 6), 95 * (target // 6)]) + swing
        left, top = corner = center.astype(int) - 12
        glow = spot((24, 24), center - corner, np.array([2.5, 2]))
        frames[number, top : top + 24, left : left + 24] += 90 * glow
    return frames.round().astype(np.uint8)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--targets", type=int, choices=range(1, 31), default=30, metavar="N")
    add_against(parser)
    arguments = parser.parse_args()
    rates: dict[Path | None, list[float]] = {side: [] for side in (None, arguments.against)}
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "flock.npy"), flock(arguments.targets))
        for side in [*rates] * ROUNDS:
            environment = environment_for(side, Path(folder))
            printed = subprocess.check_output(
                [sys.executable, "-c", _TIME], cwd=folder, env=environment
            )
            rate, followed = map(float, printed.split())
            rates[side].append(rate)
            print(f"  {side or 'this checkout'}: {rate:.0f} frames/s, following {followed:.0f}")
    if arguments.against:
        ours, theirs = map(statistics.median, rates.values())
        show_ratio("speed over the other checkout", ours / theirs)
    print(describe_machine())


if __name__ == "__main__":
    main()
