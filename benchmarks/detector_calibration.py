"""How often a detection of each score is true on val, and the settings that make the two agree."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.optimize import minimize
from scipy.special import log_expit, logit

from benchmarks.detector_study import shared
from jaxir.courtnet.trial.config import TrialConfig
from jaxir.data.datasets.image_sets import open_split
from jaxir.imaging.blobs import find_targets
from jaxir.inference.detector import Detector

LEAST_SCORE, EDGES = 0.35, np.array([0.35, 0.45, 0.55, 0.65, 0.75, 0.85, 0.95, 1.0])


def detections(detector: Detector, name: str) -> np.ndarray:
    """A row for each: its score, and whether it overlaps a labelled target."""
    rows = []
    for image, mask in (pair.load() for pair in open_split(shared(name), "val")):
        _, blobs, scores = find_targets(detector.probability(image), LEAST_SCORE)
        rows.append(np.c_[scores, np.isin(np.arange(len(blobs)) + 1, blobs.labels[mask])])
    return np.concatenate(rows)


def binned(rows: np.ndarray) -> np.ndarray:
    """For each range of scores that has any: their mean, the share that is true, and the count."""
    bins = np.digitize(rows[:, 0], EDGES[1:-1])
    return np.array([[*rows[bins == n].mean(axis=0), (bins == n).sum()] for n in np.unique(bins)])


def platt_scaling(rows: np.ndarray) -> np.ndarray:
    """What to take off the scores' log odds, and then divide them by."""
    log_odds, sign = logit(rows[:, 0].clip(max=1 - 1e-6)), 2 * rows[:, 1] - 1
    return minimize(lambda x: -log_expit(sign * (log_odds - x[0]) / x[1]).mean(), [0, 1]).x


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["sirst", "irstd-1k", "mfirst"])
    parser.add_argument("--weights")
    parser.add_argument("--out", type=Path, default=Path("calibration.png"))
    arguments = parser.parse_args()
    detector = Detector.load(arguments.weights, threshold=LEAST_SCORE)
    assert isinstance(detector, Detector) and isinstance(detector.config, TrialConfig)
    found = {name: detections(detector, name) for name in arguments.sets}
    found["all"] = np.concatenate(list(found.values()))

    figure = Figure(figsize=(4.5, 4.5), layout="constrained")
    axes = figure.add_subplot(
        xlabel="score", ylabel="share that is true", xlim=(0, 1), ylim=(0, 1.02)
    )
    axes.axline((0, 0), slope=1, color="lightgrey")
    for name, rows in found.items():
        curve = binned(rows)
        print(
            f"{name}:",
            ", ".join(f"{true:.0%} of {n:.0f} at {score:.2f}" for score, true, n in curve),
        )
        axes.plot(*curve.T[:2], "ko-" if name == "all" else ".--", label=name)
    axes.legend()
    figure.savefig(arguments.out, dpi=110)
    (shift, scale), trial = platt_scaling(found["all"]), detector.config.trial
    doubt, temperature = trial.doubt + shift * trial.temperature, scale * trial.temperature
    print(f"best fit: model.trial.doubt={doubt:.2f} model.trial.temperature={temperature:.2f}")
    matching = temperature + (doubt - trial.doubt) / logit(0.8)
    print(f"with this doubt, 0.8 means 80% at model.trial.temperature={matching:.2f}")


if __name__ == "__main__":
    main()
