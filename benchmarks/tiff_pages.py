"""Whether tracking a TIFF stack takes time in proportion to its pages."""

import subprocess
import sys
import tempfile
from collections import deque
from functools import partial
from pathlib import Path

import numpy as np
import tifffile

from benchmarks.timing import describe_machine, race, show_ratio
from jaxir import Tracker
from jaxir.data.synthetic.video import moving_scene
from jaxir.io.frames import open_recording

SHORT, LONG, ROUNDS = 2_000, 20_000, 3


def main() -> None:
    scene, tracker = moving_scene(4000, 50, (64, 80)), Tracker.load()
    frames = [frame.load().astype(np.uint16) + 7000 for frame in scene.recording().frames()]
    box = ",".join(map(str, scene.boxes[0]))

    def command(path: Path) -> None:
        words = ["track", str(path), "--box", box, "--no-video", "--out", str(path.parent)]
        subprocess.run([sys.executable, "-m", "jaxir", *words], check=True, capture_output=True)

    ways = {
        "jaxir track": command,
        "Tracker.track": lambda path: deque(tracker.track(path, scene.boxes[0]), 0),
        "reading alone": lambda path: deque((f.load() for f in open_recording(path).frames()), 0),
    }
    with tempfile.TemporaryDirectory() as folder:
        paths = {pages: Path(folder, f"{pages}.tif") for pages in (SHORT, LONG)}
        for pages, path in paths.items():
            stack = np.resize(frames + frames[::-1], (pages, *frames[0].shape))
            tifffile.imwrite(path, stack, compression="lzw")
        for name, way in ways.items():
            runs = {f"{name}, {pages:,} pages": partial(way, path) for pages, path in paths.items()}
            short, long = race(runs, ROUNDS).values()
            show_ratio(f"{name}, long over short", long / short)
    print(describe_machine())


if __name__ == "__main__":
    main()
