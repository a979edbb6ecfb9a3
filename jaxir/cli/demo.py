"""`jaxir demo`."""

from argparse import Namespace

import numpy as np

from jaxir.cli.train import train_with_progress
from jaxir.data.images import write_png
from jaxir.data.mask_sets import open_split
from jaxir.data.synthetic import SYNTHETIC
from jaxir.experiments.config import load_experiment
from jaxir.imaging.drawing import draw_boxes
from jaxir.inference.detector import Detector
from jaxir.metrics.detection import count

_ROWS, _COLUMNS, _ZOOM = 2, 4, 2


def run(arguments: Namespace) -> None:
    overrides = [
        f"workdir={arguments.out / f'run_{arguments.steps}'}",
        f"train.steps={arguments.steps}",
    ]
    detector = Detector.load(train_with_progress(load_experiment("courtnet_synthetic", overrides)))

    counts, pictures = [], []
    for pair in open_split(SYNTHETIC, "test"):
        image, mask = pair.load()
        found = detector(image)
        counts.append(count(found.mask, mask))
        enlarged = image.repeat(_ZOOM, axis=0).repeat(_ZOOM, axis=1)
        picture = draw_boxes(enlarged, found.boxes * _ZOOM, gap=6)
        pictures.append(np.pad(picture, ((2, 2), (2, 2), (0, 0)), constant_values=255))

    rows = [np.hstack(pictures[row * _COLUMNS : (row + 1) * _COLUMNS]) for row in range(_ROWS)]
    write_png(arguments.out / "detections.png", np.vstack(rows))
    print(
        f"found {sum(c.found_targets for c in counts)} of {sum(c.targets for c in counts)} targets "
        f"in {len(counts)} unseen scenes, with {sum(c.false_targets for c in counts)} false ones"
    )
    print(f"picture: {arguments.out / 'detections.png'}")
