"""The paper's section 4.4.2: does the fine attention follow a target's place inside its patch?"""

from functools import partial
from typing import NamedTuple

import jax
import numpy as np

from jaxir.data.synthetic.scenes import stepping_target
from jaxir.errors import JaxirError
from jaxir.imaging.blobs import THRESHOLD
from jaxir.inference.attention import attend
from jaxir.inference.detector import Detector
from jaxir.inference.loading import initialize_detector
from jaxir.metrics.detection import count, detection_ratios
from jaxir.metrics.ratios import scores


class Periodicity(NamedTuple):
    features: np.ndarray
    """(frames, channels)."""
    periods: np.ndarray
    power: np.ndarray
    """The share of the features' variance at each period."""
    summary: dict[str, float | None]


def power_by_period(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    power = (np.abs(np.fft.rfft(features, axis=0)[1:]) ** 2).sum(axis=1)
    return len(features) / np.arange(1, len(power) + 1), power / power.sum()


def measure_periodicity(detector: Detector) -> Periodicity:
    """With the prosecution alone, as in the paper."""
    config = detector.config
    features, counts, focused = [], [], []
    for image, mask in stepping_target(config.grid, config.patch):
        attention = attend(detector, 255 - image if detector.black_hot else image)
        if attention.fine is None:
            raise JaxirError("these weights have no fine attention")
        features.append(attention.fine[0])
        counts.append(count(attention.mask > THRESHOLD, mask))
        focused.append(attention.coarse[mask].max() == attention.coarse.max())

    periods, power = power_by_period(np.stack(features))
    harmonics = power[config.grid**2 - 1 :: config.grid**2]
    found = scores(detection_ratios(counts))
    summary = {
        "frames": len(features),
        "strongest_period": float(periods[power.argmax()]),
        "power_at_period_9": float(harmonics[0]),
        "power_with_harmonics": float(harmonics.sum()),
        "coarse_peak_on_target": float(np.mean(focused)),
        "pd": found["pd"],
        "f1": found["f1"],
    }
    return Periodicity(np.stack(features), periods, power, summary)


def untrained_twin(detector: Detector) -> Detector:
    """The control. The input repeats every nine frames, so random weights may show it too."""
    variables = jax.jit(partial(initialize_detector, detector.config))(
        jax.random.key(0, impl="rbg")
    )
    return Detector(detector.config, variables)
