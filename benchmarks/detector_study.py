"""What the court adds to its networks, false targets on other cameras, and fine-tuning."""

import shutil
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from jaxir.data.datasets.image_sets import open_split
from jaxir.data.datasets.videos import open_videos, stills
from jaxir.data.labelled import LabelledImage
from jaxir.experiments.config import load_experiment
from jaxir.experiments.experiment import data_path
from jaxir.experiments.train import train
from jaxir.imaging.blobs import THRESHOLD
from jaxir.inference.detector import Detector
from jaxir.metrics.detection import count, detection_ratios
from jaxir.metrics.ratios import scores

FINE_TUNING_IMAGES = 20
SMALL_BOX = 25


def shared(name: str) -> str:
    return data_path("JAXIR_DATA", f"${{JAXIR_DATA}}/{name}")


def show(label: str, maps: Iterable[np.ndarray], scenes: list[LabelledImage]) -> None:
    counts = [count(m > THRESHOLD, scene.mask) for m, scene in zip(maps, scenes, strict=True)]
    found = scores(detection_ratios(counts))
    cells = [f"{found[name]:.3f}" for name in ("f1", "iou", "pd")]
    print("|", " | ".join([label, *cells, f"{found['fa']:.1e}"]), "|")


def court(weights: str) -> None:
    detector = Detector.load(weights)
    assert isinstance(detector, Detector)
    scenes = [pair.load() for pair in open_split(shared("sirst"), "val")]
    hearings = [detector.hear(scene.image) for scene in scenes]
    print("| SIRST val | F1 | IoU | Pd | Fa |")
    for name in detector.config.networks:
        show(name, (hearing.masks[name] for hearing in hearings), scenes)
    show("their mean", (np.mean(list(h.masks.values()), axis=0) for h in hearings), scenes)
    show("verdict", (hearing.verdict for hearing in hearings), scenes)


def cameras(weights: str) -> None:
    """Anything found outside a frame's one labelled box counts as false."""
    detector = Detector.load(weights)
    print("| footage | frames | false targets a frame | a megapixel | small boxes with a target |")
    for name, each in (("halmstad-ir/val", 4), ("tir-benchmarks", 40), ("rgb/labelled", 10)):
        frames, false, hits = stills(open_videos(Path(shared(name))), each), 0, []
        for image, boxes in frames:
            centers = detector(image).centers[:, None]
            inside = (np.abs(centers - boxes[:, :2] - boxes[:, 2:] / 2) < boxes[:, 2:] / 2 + 3).all(
                -1
            )
            false += int((~inside.any(axis=1)).sum())
            hits += list(inside.any(axis=0)[boxes[:, 2:].max(axis=1) < SMALL_BOX])
        pixels = sum(still.image.shape[0] * still.image.shape[1] for still in frames)
        found = f"{np.mean(hits):.2f}" if name.startswith("halmstad") else ""
        rates = f"{false / len(frames):.2f} | {1e6 * false / pixels:.1f}"
        print(f"| {name} | {len(frames)} | {rates} | {found} |")


def fine_tuning(weights: str, out: Path) -> None:
    """MFIRST stands in for a user's camera: the default detector has not trained on it."""
    root, own = shared("mfirst"), out / "images_of_my_own"
    for pair in open_split(root, "train")[:FINE_TUNING_IMAGES]:
        for folder, path in zip(("images", "masks"), pair.files, strict=True):
            (own / folder).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, own / folder / f"{pair.name}.png")
    changes = [f"data.root={own}", f"init_from={weights}", f"workdir={out / 'run'}"]
    tuned = train(load_experiment("courtnet_finetune", changes))
    scenes = [pair.load() for pair in open_split(root, "val")]
    print("| MFIRST val | F1 | IoU | Pd | Fa |")
    for label, detector in (("before", Detector.load(weights)), ("after", Detector.load(tuned))):
        show(label, (detector.probability(scene.image) for scene in scenes), scenes)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["court", "cameras", "fine-tuning"])
    parser.add_argument("--weights", default="courtnet")
    parser.add_argument("--out", type=Path, default=Path("runs/detector_study"))
    arguments = parser.parse_args()
    if arguments.part == "fine-tuning":
        fine_tuning(arguments.weights, arguments.out)
    else:
        (court if arguments.part == "court" else cameras)(arguments.weights)


if __name__ == "__main__":
    main()
