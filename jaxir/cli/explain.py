"""`jaxir explain`."""

import json
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from jaxir.errors import JaxirError
from jaxir.evaluation.report.explanations import draw_hearing, draw_periodicity
from jaxir.experiments.periodicity import measure_periodicity, untrained_twin
from jaxir.inference.attention import attend
from jaxir.inference.detector import Detector
from jaxir.io.images import read_image
from jaxir.io.outputs import Outputs


def run(arguments: Namespace) -> None:
    if not (arguments.image or arguments.periodicity):
        raise JaxirError("give an image to explain, or --periodicity")
    # Each is a job of its own, so that explaining one image does not clear the last.
    explanations: list[tuple[Callable[[Detector, Outputs], None], Outputs]] = []
    if path := arguments.image:
        picture = f"{path.stem}_explained.png"
        out = Outputs(arguments.out, f"explain {picture}", [picture], [path])
        explanations.append((partial(_explain_image, path, picture), out))
    if arguments.periodicity:
        out = Outputs(arguments.out, "periodicity", ["periodicity.png", "periodicity.json"])
        explanations.append((_explain_periodicity, out))
    detector = Detector.load(arguments.weights, black_hot=arguments.black_hot)
    if not isinstance(detector, Detector):
        raise JaxirError(f"{arguments.weights} is not a CourtNet")
    for explain, out in explanations:
        with out:
            explain(detector, out)


def _explain_image(path: Path, picture: str, detector: Detector, out: Outputs) -> None:
    image = read_image(path)
    hearing = detector.hear(image)
    masks = {
        f"{name}, weight {hearing.weights[name]:.2f}": mask for name, mask in hearing.masks.items()
    }
    attention = attend(detector, image).coarse if detector.config.prosecution else None
    out.write(picture, draw_hearing(image, masks | {"verdict": hearing.verdict}, attention))
    print(*masks, f"picture: {out.folder / picture}", sep="\n")


def _explain_periodicity(detector: Detector, out: Outputs) -> None:
    trained, control = map(measure_periodicity, (detector, untrained_twin(detector)))
    power = {"trained": trained.power, "untrained": control.power}
    out.write("periodicity.png", draw_periodicity(trained.features, trained.periods, power))
    summaries = {"trained": trained.summary, "untrained": control.summary}
    out.write("periodicity.json", json.dumps(summaries, indent=1) + "\n")
    print(f"{'':24}{'trained':>10}{'untrained':>10}")
    for name, value in trained.summary.items():
        print(f"{name:24}{value:10.4g}{control.summary[name]:10.4g}")
    print(f"picture: {out.folder / 'periodicity.png'}")
