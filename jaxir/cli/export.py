"""`jaxir export`."""

import re
from argparse import Namespace

import jax

from jaxir.errors import JaxirError
from jaxir.inference.detector import Detector
from jaxir.inference.export import export_detector, export_tracker
from jaxir.inference.tracker import Tracker
from jaxir.io.outputs import Outputs

_LONGEST_SIDE = 4096
_PROGRAMS = ("detector", "tracker_init", "tracker_update")


def run(arguments: Namespace) -> None:
    size = re.fullmatch(r"(\d+)\s*[xX,\u00d7]\s*(\d+)", arguments.size.strip())
    if not size or not all(0 < int(side) <= _LONGEST_SIDE for side in size.groups()):
        raise JaxirError(f"--size is WIDTHxHEIGHT, each 1 to {_LONGEST_SIDE}, as in 640x512")
    shape = (int(size[2]), int(size[1]), *[3] * arguments.rgb)
    frame = jax.ShapeDtypeStruct(shape, arguments.dtype)
    out = Outputs(arguments.out, "export", [f"{name}.jaxexport" for name in _PROGRAMS])
    detector = Detector.load(
        arguments.weights, threshold=arguments.threshold, black_hot=arguments.black_hot
    )
    if not isinstance(detector, Detector):
        raise JaxirError("top-hat is one OpenCV call, and is not exported; name a CourtNet")
    tracker = Tracker.load(arguments.tracker)
    programs = export_detector(detector, frame) | export_tracker(tracker, frame)
    with out:
        for name, program in programs.items():
            out.write(file := f"{name}.jaxexport", bytes(program.serialize()))
            print(f"{name}, for {arguments.dtype} arrays shaped {shape}: {out.folder / file}")
