"""Whole commands and Python calls, cold and warm, on small and large inputs.

Cold is a new process with an empty compilation cache; warm is a new process with a full one.
"""

import os
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from fractions import Fraction
from functools import partial
from pathlib import Path

import matplotlib
import numpy as np

from benchmarks.timing import describe_machine, race
from jaxir.data.images import write_png
from jaxir.data.moving_scenes import moving_scene
from jaxir.data.synthetic import synthetic_scene
from jaxir.data.video import video_writer
from jaxir.imaging.drawing import to_display
from jaxir.inference.detector import Detector


def time_command(scratch: Path, label: str, *words: object) -> None:
    environment = os.environ | {
        "XDG_CACHE_HOME": tempfile.mkdtemp(dir=scratch),
        "MPLCONFIGDIR": matplotlib.get_cachedir(),
    }
    command = [
        sys.executable,
        "-m",
        "jaxir",
        *map(str, words),
        "--out",
        str(scratch / "out" / label),
    ]
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        subprocess.run(command, env=environment, check=True, capture_output=True)
        seconds.append(time.perf_counter() - began)
    print(f"  {label:44}{seconds[0]:6.2f} s cold{min(seconds[1:]):8.2f} s warm", flush=True)


def make_inputs(folder: Path) -> np.ndarray:
    """Returns the first box of the video."""
    for seed in range(100):
        write_png(folder / "images" / f"{seed}.png", synthetic_scene(seed, (256, 256)).image)
    scene = moving_scene(1, 150, (512, 640))
    with video_writer(folder / "video.mp4", Fraction(30)) as write:
        for frame in scene.recording.frames():
            write(to_display(frame.load()))
    return scene.boxes[0]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--detector", help="a run folder; without it, detection is not timed")
    parser.add_argument("--lasher", type=Path, help="a folder with gt/ and APFNet/")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        box, run = ",".join(map(str, make_inputs(scratch))), partial(time_command, scratch)
        run("--help", "--help")
        if lasher := arguments.lasher:
            scoring = ("score", "boxes", lasher / "APFNet", "--truth", lasher / "gt")
            run("score boxes, 245 LasHeR sequences", *scoring, "--benchmark", "lasher")
        run("track, 150 frames of 640x512", "track", scratch / "video.mp4", "--box", box)
        if weights := arguments.detector:
            run(
                "detect, one 256x256 image",
                "detect",
                scratch / "images/0.png",
                "--weights",
                weights,
            )
            run("detect, 100 of them", "detect", scratch / "images", "--weights", weights)
            detector = Detector.load(weights)
            shapes = ((256, 256), (512, 640), (1080, 1920))
            images = {
                f"detector(image), {w}x{h}": synthetic_scene(0, (h, w)).image for h, w in shapes
            }
            race({label: partial(detector, image) for label, image in images.items()}, 5)
    print(describe_machine())


if __name__ == "__main__":
    main()
