"""`jaxir explain`."""

import json
from argparse import Namespace
from pathlib import Path

from jaxir.errors import JaxirError
from jaxir.evaluation.explanations import draw_hearing, draw_periodicity
from jaxir.experiments.periodicity import measure_periodicity, untrained_twin
from jaxir.inference.attention import attend
from jaxir.inference.detector import Detector
from jaxir.io.files import write_text
from jaxir.io.images import read_image


def run(arguments: Namespace) -> None:
    if not (arguments.image or arguments.periodicity):
        raise JaxirError("give an image to explain, or --periodicity")
    detector = Detector.load(arguments.weights, black_hot=arguments.black_hot)
    if not isinstance(detector, Detector):
        raise JaxirError(f"{arguments.weights} is not a CourtNet")
    if arguments.image:
        _explain_image(detector, arguments.image, arguments.out)
    if arguments.periodicity:
        _explain_periodicity(detector, arguments.out)


def _explain_image(detector: Detector, path: Path, out: Path) -> None:
    image = read_image(path)
    hearing = detector.hear(image)
    masks = {
        f"{name}, weight {hearing.weights[name]:.2f}": mask for name, mask in hearing.masks.items()
    }
    attention = attend(detector, image).coarse if detector.config.prosecution else None
    picture = out / f"{path.stem}_explained.png"
    draw_hearing(picture, image, masks | {"verdict": hearing.verdict}, attention)
    print(*masks, f"picture: {picture}", sep="\n")


def _explain_periodicity(detector: Detector, out: Path) -> None:
    trained, control = map(measure_periodicity, (detector, untrained_twin(detector)))
    power = {"trained": trained.power, "untrained": control.power}
    draw_periodicity(out / "periodicity.png", trained.features, trained.periods, power)
    summaries = {"trained": trained.summary, "untrained": control.summary}
    write_text(out / "periodicity.json", json.dumps(summaries, indent=1) + "\n")
    print(f"{'':24}{'trained':>10}{'untrained':>10}")
    for name, value in trained.summary.items():
        print(f"{name:24}{value:10.4g}{control.summary[name]:10.4g}")
    print(f"picture: {out / 'periodicity.png'}")
