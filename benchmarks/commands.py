"""Every command and Python entry point, cold and warm, on small and large inputs.

Cold is a new process with an empty compilation cache; warm is a new process with a full one.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from fractions import Fraction
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.timing import add_against, describe_machine, environment_for
from jaxir.data.synthetic import synthetic_scene
from jaxir.data.synthetic.video import moving_scene
from jaxir.imaging.drawing import to_display
from jaxir.io.box_files import write_boxes
from jaxir.io.images import write_png
from jaxir.io.video import video_writer

SEED, IMAGES, SHORT, LONG = 4000, 500, 150, 5400
_DETECT = "import jaxir, glob; d = jaxir.Detector.load(); [d(p) for p in glob.glob('{}')]"
_FOLLOW = "import jaxir; sum(1 for _ in jaxir.Tracker.load().track('{}', ({})))"
_FIND = "import jaxir; sum(1 for _ in jaxir.MultiTracker.load().track('{}'))"
_TRAIN = "--config ucdt_synthetic train.steps=10 workdir=out/run"


def time_command(folder: Path, words: list[str], checkout: Path | None) -> list[float]:
    environment = environment_for(checkout, Path(tempfile.mkdtemp(dir=folder)))
    seconds = []
    for _ in ("cold", "warm"):
        shutil.rmtree(folder / "out", ignore_errors=True)
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, *words], cwd=folder, env=environment, check=True, capture_output=True
        )
        seconds.append(time.perf_counter() - began)
    return seconds


def make_video(folder: Path, shape: tuple[int, int], length: int) -> str:
    """Plays forwards and backwards in turn. Returns the first box."""
    scene = moving_scene(SEED, SHORT, shape)
    frames = [to_display(frame.load()) for frame in scene.recording().frames()]
    order = list(islice(cycle([*range(SHORT), *range(SHORT)[::-1]]), length))
    write_boxes(folder / "clip.txt", scene.boxes[order])
    with (folder / "clip.mp4").open("wb") as file, video_writer(file, Fraction(30)) as write:
        for number in order:
            write(frames[number])
    return ",".join(map(str, scene.boxes[0]))


def commands(folder: Path) -> dict[str, list[str]]:
    for seed in range(IMAGES):
        image, mask = synthetic_scene(SEED + seed, (256, 256))
        write_png(folder / f"set/images/{seed}.png", image)
        write_png(folder / f"set/masks/{seed}.png", mask)
    write_png(folder / "large.png", np.tile(synthetic_scene(SEED, (1000, 1000), 3).image, (4, 4)))
    short, long = (
        make_video(folder / "short", (512, 640), SHORT),
        make_video(folder / "long", (256, 320), LONG),
    )
    (folder / "tracks/gt").mkdir(parents=True)
    rows = "".join(f"{n // 10 + 1},{n % 10},{n % 10 * 30},5,9,9\n" for n in range(10 * LONG))
    (folder / "tracks/gt/gt.txt").write_text(rows)
    quietly, court = "track long/clip.mp4 --no-video", "--config courtnet --weights courtnet"
    shell = {
        "`jaxir --help`": "--help",
        "`detect`, one 256x256 image": "detect set/images/0.png",
        f"`detect`, {IMAGES} of them": "detect set/images",
        "`detect`, one 4000x4000 image": "detect large.png",
        f"`track --box`, {SHORT} frames of 640x512": f"track short/clip.mp4 --box {short}",
        f"`track --box --no-video`, {LONG} of 320x256": f"{quietly} --box {long}",
        f"`track`, {SHORT} frames of 640x512": "track short/clip.mp4",
        f"`track --no-video`, {LONG} of 320x256": quietly,
        "`demo`": "demo",
        "`explain`, one 256x256 image": "explain set/images/0.png",
        "`export`": "export",
        f"`score masks`, {IMAGES} images": "score masks set/masks --truth set",
        f"`score boxes`, {LONG} frames": "score boxes long --truth long",
        f"`score tracks`, {10 * LONG} boxes": "score tracks tracks/gt/gt.txt --truth tracks",
        f"`evaluate`, {IMAGES} images": f"evaluate {court} data.root=set --split all",
        "`train`, 10 steps of `ucdt_synthetic`": f"train {_TRAIN}",
        "`sweep`, the same with two seeds": f"sweep {_TRAIN} --seeds 2",
    }
    python = {
        "`Detector`, one 256x256 image": _DETECT.format("set/images/0.png"),
        f"`Detector`, {IMAGES} of them": _DETECT.format("set/images/*.png"),
        f"`Tracker`, {SHORT} frames of 640x512": _FOLLOW.format("short/clip.mp4", short),
        f"`Tracker`, {LONG} of 320x256": _FOLLOW.format("long/clip.mp4", long),
        f"`MultiTracker`, {SHORT} frames of 640x512": _FIND.format("short/clip.mp4"),
    }
    return {label: ["-m", "jaxir", *line.split()] for label, line in shell.items()} | {
        label: ["-c", program] for label, program in python.items()
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="time only the rows that hold one of these words")
    parser.add_argument("--rounds", type=int, default=1, help="the least time of so many is shown")
    add_against(parser)
    arguments = parser.parse_args()
    sides = list(dict.fromkeys([None, arguments.against]))
    with tempfile.TemporaryDirectory() as name:
        for label, words in commands(Path(name)).items():
            if not arguments.only or any(word in label for word in arguments.only):
                run = partial(time_command, Path(name), words)
                rounds = [list(map(run, sides)) for _ in range(arguments.rounds)]
                cells = (f"{seconds:.2f} s" for seconds in np.min(rounds, axis=0).flat)
                print(f"| {label} | {' | '.join(cells)} |", flush=True)
    print(describe_machine())


if __name__ == "__main__":
    main()
