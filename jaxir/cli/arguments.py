"""Every command's arguments. Nothing heavy is imported here, so that --help is instant."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

_WEIGHTS = "a built-in model's name, a run folder or a weights file"


def _add_out(parser: ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--out", default=f"out/{default}", metavar="DIR",
        help="where results go (default: %(default)s)",
    )  # fmt: skip


def _add_config(parser: ArgumentParser) -> None:
    parser.add_argument("--config", required=True, help="a YAML file, or a packaged config's name")
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="changes to the config")


def _add_detector(parser: ArgumentParser) -> None:
    parser.add_argument("--weights", help=f"{_WEIGHTS} (default: courtnet)")
    _add_black_hot(parser)


def _add_black_hot(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--black-hot", action="store_true", help="targets are darker than the scene"
    )


def _add_threshold(parser: ArgumentParser, default: float | None) -> None:
    parser.add_argument(
        "--threshold", type=float, default=default, metavar="SCORE",
        help="the least score that a detector reports, from 0 to 1 (default: 0.5)",
    )  # fmt: skip


def _add_benchmark(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--benchmark", choices=["ptb-tir", "lsotb-tir", "lasher"],
        help="apply that toolkit's rules, which its published numbers rest on",
    )  # fmt: skip


def _add_evaluate(parser: ArgumentParser) -> None:
    _add_config(parser)
    parser.add_argument("--weights", help=f"{_WEIGHTS} (default: the config's workdir)")
    parser.add_argument(
        "--split", choices=["train", "val", "trainval", "test", "all"],
        help="which part of the data to score (default: test, or val where there is none)",
    )  # fmt: skip
    parser.add_argument(
        "--paper-scoring", action="store_true",
        help="score masks at 224x224, only to compare with the CourtNet paper's table",
    )  # fmt: skip
    _add_threshold(parser, None)
    _add_benchmark(parser)
    _add_out(parser, "evaluate")


def _add_sweep(parser: ArgumentParser) -> None:
    _add_config(parser)
    parser.add_argument(
        "--variant", nargs="+", action="append", default=[], metavar=("NAME", "key=value"),
        help="one row of the table, and its own changes; repeat it",
    )  # fmt: skip
    parser.add_argument(
        "--grid", action="append", default=[], metavar="key=a,b,c",
        help="one row for each value; several grids and the variants are crossed",
    )  # fmt: skip
    parser.add_argument("--seeds", type=int, default=3, help="runs of each row (default: 3)")
    parser.add_argument(
        "--split", choices=["val", "test"], default="val", help="what is scored (default: val)"
    )
    _add_out(parser, "sweep")


def _add_export(parser: ArgumentParser) -> None:
    parser.add_argument("--weights", help=f"the detector: {_WEIGHTS} (default: courtnet)")
    parser.add_argument("--tracker", help=f"{_WEIGHTS} (default: ucdt)")
    parser.add_argument(
        "--size", default="640x512", metavar="WxH", help="of the frames (default: %(default)s)"
    )
    parser.add_argument("--dtype", choices=["uint8", "uint16", "float32"], default="uint8")
    parser.add_argument("--rgb", action="store_true", help="frames have three channels")
    _add_threshold(parser, 0.5)
    _add_black_hot(parser)
    _add_out(parser, "export")


def _add_import(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--import", dest="imports", action="append", default=[], metavar="MODULE",
        help="a Python module that defines a Flax module of your own, which the weights need",
    )  # fmt: skip


def _add_detect(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", type=Path, metavar="SOURCE", help="image, folder or video"
    )
    _add_detector(parser)
    _add_threshold(parser, 0.5)
    parser.add_argument("--probability", action="store_true", help="also write probability maps")
    parser.add_argument("--no-overlays", action="store_true", help="draw nothing")
    _add_out(parser, "detect")


def _add_track(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE", help="a video or a folder of frames")
    parser.add_argument(
        "--box", action="append", default=[], metavar="X,Y,W,H",
        help="a target in the first frame tracked, whose top-left corner is 0,0. Repeat it for "
        "several; leave it out to find every target",
    )  # fmt: skip
    parser.add_argument(
        "--weights",
        help=f"{_WEIGHTS}: the detector (default: courtnet-halmstad) or, with --box, the tracker",
    )
    parser.add_argument("--tracker", help=f"{_WEIGHTS} (default: ucdt)")
    parser.add_argument(
        "--detect-every", type=int, metavar="N", help="frames between detections (default: 6)"
    )
    _add_black_hot(parser)
    parser.add_argument("--start", type=int, default=0, help="first frame, counting from 0")
    parser.add_argument("--end", type=int, help="the frame to stop before")
    parser.add_argument("--no-video", action="store_true", help="draw nothing")
    _add_out(parser, "track")


def _add_score(parser: ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True)
    masks = kinds.add_parser("masks", help="predicted masks or probability maps")
    boxes = kinds.add_parser("boxes", help="trackers' results")
    tracks = kinds.add_parser("tracks", help="MOTChallenge results for many targets")
    for kind in (masks, boxes, tracks):
        kind.add_argument(
            "methods", nargs="+", metavar="[NAME=]FOLDER", help="each method's saved results"
        )
        kind.add_argument("--truth", required=True, type=Path, metavar="DIR", help="the data set")
        _add_out(kind, "score")
    masks.add_argument("--split", help="the part of the data set that was predicted, such as test")
    masks.add_argument("--lists", metavar="FOLDER", help="its split lists, if it has several sets")
    masks.add_argument("--images", type=Path, metavar="DIR", help="the images, for the gallery")
    tracks.add_argument(
        "--iou", type=float, default=0.5, help="overlap at which boxes match (default: 0.5)"
    )
    _add_benchmark(boxes)
    boxes.add_argument(
        "--curves", type=Path, metavar="DIR", help="the toolkit's saved curves of other trackers"
    )
    boxes.add_argument(
        "--matlab", action="store_true", help="also write results as toolkit .mat files"
    )


def _add_explain(parser: ArgumentParser) -> None:
    parser.add_argument("image", type=Path, nargs="?", help="the image to explain")
    _add_detector(parser)
    parser.add_argument(
        "--periodicity", action="store_true", help="run the paper's section 4.4.2 experiment"
    )
    _add_out(parser, "explain")


def _add_convert(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE",
        help="CourtNet's three .pth files in any order, or one UDT or DCFNet .mat file",
    )  # fmt: skip
    parser.add_argument("--out", required=True, help="the .safetensors file to write")


def _add_demo(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, help="which video to make (default: 0)")
    _add_out(parser, "demo")


_COMMANDS = {
    "demo": (_add_demo, "find and follow the targets in a synthetic video"),
    "train": (_add_config, "train a model; run it again to resume"),
    "evaluate": (_add_evaluate, "score a model on a data set"),
    "sweep": (_add_sweep, "train and score variants of a config, over several seeds"),
    "detect": (_add_detect, "find small targets in images or video"),
    "track": (_add_track, "follow given targets through a video, or find them all"),
    "score": (_add_score, "score any method's saved results"),
    "explain": (_add_explain, "show how CourtNet reaches a verdict"),
    "convert": (_add_convert, "import other people's weights"),
    "export": (_add_export, "write the detector and the tracker for use without jaxir"),
}
_LOAD_WEIGHTS = ("evaluate", "detect", "track", "explain", "export")


def parse_arguments(argv: Sequence[str]) -> Namespace:
    parser = ArgumentParser(
        prog="jaxir", description="Infrared small-target detection and thermal tracking."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (add_arguments, summary) in _COMMANDS.items():
        add_arguments(command := commands.add_parser(name, help=summary, description=summary))
        if name in _LOAD_WEIGHTS:
            _add_import(command)

    words = list(argv)
    while "--box" in words[:-1]:  # argparse would take `--box -5,2,...` for two options
        at = words.index("--box")
        words[at : at + 2] = [f"--box={words[at + 1]}"]
    # Lists may go on after an option, as in `a=1 --out DIR b=2`.
    arguments, rest = parser.parse_known_args(words)
    lists = [name for name in ("overrides", "sources", "methods", "files") if name in arguments]
    if rest and (not lists or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    for name in lists:
        getattr(arguments, name).extend(map(Path if name in ("sources", "files") else str, rest))
    return arguments
