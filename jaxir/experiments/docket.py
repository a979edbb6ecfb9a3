"""What a trial trains on: each round, the court sweeps fresh scenes, and its mistakes are kept."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any

import cv2
import jax
import numpy as np
from numpy.random import Generator
from pydantic import PositiveInt
from scipy.special import expit

from jaxir.courtnet.trial import Trial
from jaxir.data.cases import Case, present
from jaxir.data.crops import CropConfig
from jaxir.data.pipeline import batches
from jaxir.data.staging import Stage
from jaxir.imaging.blobs import find_blobs
from jaxir.imaging.survey import (
    Evidence,
    accusations,
    brightest_near,
    gather_evidence,
    squares,
    survey,
)
from jaxir.inference.trial import Court
from jaxir.numerics.objective import Variables
from jaxir.settings import Settings
from jaxir.storage.weights import Weights, load_weights, save_weights
from jaxir.training.hosts import is_first_host

_PIXELS_PER_SUSPECT = 8192
_LEAST_PRIORITY = 0.05
_NEXT_TO = np.ones((3, 3), np.uint8)


class RoundConfig(Settings):
    steps: PositiveInt = 400
    scenes: PositiveInt = 600


@dataclass(frozen=True)
class Docket:
    model: Trial
    stage: Callable[[Generator], Stage]
    crops: CropConfig
    rounds: RoundConfig
    batch_size: int
    seed: int
    folder: Path
    """Holds the weights that each round was mined with, so a run can resume inside a round."""

    def batches(self, start: int, latest: Callable[[], Variables]) -> Iterator[Any]:
        first, skipped = divmod(start, self.rounds.steps)
        for number in count(first):
            path = self.folder / f"{number}.safetensors"
            variables = load_weights(path, "round").variables if skipped else latest()
            if not skipped and is_first_host():
                save_weights(path, Weights("round", {}, jax.device_get(variables)))
            court = Court(self.model, jax.device_put(jax.device_get(variables)))
            random = np.random.default_rng([self.seed, number])
            sampler = self._sampler(court, random)
            stream = batches(sampler, 1, self.batch_size, int(random.integers(2**31)), skipped)
            yield from islice(stream, self.rounds.steps - skipped)
            skipped = 0
            del sampler, stream

    def _sampler(self, court: Court, random: Generator) -> Callable[[int, Generator], Any]:
        kinds: tuple[list[tuple[Case, float]], ...] = ([], [], [])
        for _ in range(self.rounds.scenes):
            for kind, case, priority in _cases(court, self.stage(random), random):
                kinds[kind].append((case, priority))
        crops = self.crops
        shares = (crops.on_target, crops.on_clutter, 1 - crops.on_target - crops.on_clutter + 1e-9)
        cases = [case for kind in kinds for case, _ in kind]
        priorities = [np.array([priority for _, priority in kind]) for kind in kinds]
        ladder = np.concatenate(
            [s * p / p.sum() for s, p in zip(shares, priorities, strict=True)]
        ).cumsum()

        def sample(_: int, random: Generator) -> Any:
            case = cases[ladder.searchsorted(random.random() * ladder[-1])]
            return present(case, self.model.config.view, crops, random)

        return sample


def _cases(court: Court, stage: Stage, random: Generator) -> Iterator[tuple[int, Case, float]]:
    """Each target (0), the gravest false accusations (1) and one place anywhere (2)."""
    view, region = court.model.config.view, court.model.config.close_up.view
    planes, blobs = survey(stage.image), find_blobs(stage.mask)
    charge = court.sweep(planes)
    owner = np.where(
        stage.mask, blobs.labels, cv2.dilate(blobs.labels.astype(np.float32), _NEXT_TO)
    ).astype(int)

    def clear(places: np.ndarray) -> np.ndarray:
        return places[~squares(stage.unknown, places, 2 * view.size).any(axis=(1, 2))]

    suspects = accusations(planes, charge, min(0.01, float(np.quantile(charge[::4, ::4], 0.99))))
    owners = owner[suspects[:, 1], suspects[:, 0]]
    most = 4 * max(1, round(charge.size / _PIXELS_PER_SUSPECT / 4))
    false = clear(suspects[owners == 0][: 2 * most])[:most]
    true = []
    for label in range(1, len(blobs) + 1):
        accused = suspects[owners == label]
        if not len(accused):
            y, x = np.nonzero(blobs.labels == label)
            accused = np.stack([x, y], axis=1)[[planes.grey[y, x].argmax()]]
        true.append(accused[int(len(accused) * random.random() ** 2)])
    anywhere = clear(brightest_near(planes, random.integers(charge.shape[::-1], size=(1, 2))))

    places = np.concatenate([np.reshape(true, (-1, 2)), false, anywhere]).astype(int)
    kinds = [0] * len(true) + [1] * len(false) + [2] * len(anywhere)
    evidence = gather_evidence(planes, charge, places, region.size, region.margin)
    heard = Evidence(*(part[len(true) :][: len(false)] for part in evidence)).turned(0)
    grave = _LEAST_PRIORITY + expit(court.rule(heard).log_odds) + 0.3 * charge[*false.T[::-1]]
    priorities = [1.0] * len(true) + list(grave) + [1.0] * len(anywhere)
    owners = owner[places[:, 1], places[:, 0]][:, None, None]
    truth = _within(blobs.labels, places, region.size + 1) == np.where(owners, owners, -1)
    contrast = _within(planes.contrast, places, 2 * (view.size + view.margin))
    targets = _within(stage.mask, places, 2 * view.size)
    for row, (kind, priority) in enumerate(zip(kinds, priorities, strict=True)):
        case = Case(Evidence(*(a[row] for a in evidence)), truth[row], contrast[row], targets[row])
        yield kind, case, priority


def _within(plane: np.ndarray, places: np.ndarray, side: int) -> np.ndarray:
    """Zero beyond the plane, as a sweep's tiles are."""
    return squares(np.pad(plane, 1), places + 1, side)
