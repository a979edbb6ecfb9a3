"""Hard-negative mining: each round trains on fresh scenes' targets and false proposals."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count, takewhile
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

import cv2
import jax
import numpy as np
from numpy.random import Generator
from pydantic import PositiveInt

from jaxir.courtnet.trial.model import Trial
from jaxir.courtnet.trial.stages import sigmoid
from jaxir.data.labelled import LabelledImage
from jaxir.data.sampling.crops import CropConfig
from jaxir.data.sampling.pipeline import Sampler, batches
from jaxir.data.sampling.regions import RegionSample, augment
from jaxir.imaging.blobs import find_blobs
from jaxir.imaging.contrast import to_planes
from jaxir.imaging.regions import brightest_near, cut_regions, list_proposals, squares
from jaxir.inference.host_detector import judge_regions, proposal_map_of
from jaxir.numerics.objective import Variables
from jaxir.settings import Settings
from jaxir.storage.weights import Weights, load_weights, save_weights
from jaxir.training.hosts import from_all_hosts, is_first_host
from jaxir.training.loop import Batches

_PIXELS_PER_NEGATIVE = 8192
_LEAST_PRIORITY = 0.05
_NEXT_TO = np.ones((3, 3), np.uint8)
_TARGET, _HARD_NEGATIVE, _ANYWHERE = range(3)


class RoundConfig(Settings):
    steps: PositiveInt = 400
    scenes: PositiveInt = 600


class _Mined(NamedTuple):
    """A row for each sample."""

    scenes: np.ndarray
    kinds: np.ndarray
    priorities: np.ndarray
    samples: RegionSample


@dataclass(frozen=True)
class Miner:
    """The next round is mined on another thread, during the last third of this one's steps."""

    model: Trial
    draw_scene: Callable[[Generator], LabelledImage]
    crops: CropConfig
    rounds: RoundConfig
    steps: int
    batch_size: int
    seed: int
    folder: Path
    """Holds the weights that each round is mined with, so a run can resume inside a round."""
    _closed: Event = field(default_factory=Event)

    @contextmanager
    def open(self) -> Iterator[Batches]:
        with ThreadPoolExecutor(1) as thread:
            try:
                yield lambda start, latest: self._batches(thread, start, latest)
            finally:
                self._closed.set()

    def _batches(
        self, thread: ThreadPoolExecutor, start: int, latest: Callable[[], Variables]
    ) -> Iterator[Any]:
        length, lead = self.rounds.steps, self.rounds.steps // 3

        def begin_mining(number: int, step: int) -> Future[list[_Mined]]:
            is_past = step > max(number * length - lead, 0)
            return thread.submit(self._mine, number, self._weights(number, latest, is_past))

        coming: Future[list[_Mined]] | None = None
        for step in count(start):
            number, within = divmod(step, length)
            if step == start or not within:
                sampler, coming = (
                    self._sampler((coming or begin_mining(number, step)).result()),
                    None,
                )
                seed = int(np.random.default_rng([self.seed, number]).integers(2**31))
                stream = batches(sampler, 1, self.batch_size, seed, within)
            if not coming and within >= length - lead and (number + 1) * length < self.steps:
                coming = begin_mining(number + 1, step)
            yield next(stream)

    def _weights(self, number: int, latest: Callable[[], Variables], is_past: bool) -> Variables:
        """A copy, since the next step overwrites the state."""
        path = self.folder / f"{number}.safetensors"
        if is_past and path.exists():
            return jax.device_put(load_weights(path, "round").variables)
        variables = jax.tree.map(np.array, latest())
        if is_first_host():
            save_weights(path, Weights("round", {}, variables))
        return jax.device_put(variables)

    def _mine(self, number: int, variables: Variables) -> list[_Mined]:
        """This host's share of the scenes. Each has its own seed, so hosts mine alike."""
        own = range(jax.process_index(), self.rounds.scenes, jax.process_count()) or range(1)
        mined = []
        for scene in takewhile(lambda _: not self._closed.is_set(), own):
            random = np.random.default_rng([self.seed, number, scene + 1])
            mined.append(_mine_scene(self.model, variables, self.draw_scene(random), scene, random))
        return mined

    def _sampler(self, parts: list[_Mined]) -> Sampler:
        mined = from_all_hosts(jax.tree.map(lambda *rows: np.concatenate(rows), *parts))
        order, crops = np.argsort(mined.scenes, kind="stable"), self.crops
        shares = np.array(
            [crops.on_target, crops.on_clutter, 1 - crops.on_target - crops.on_clutter + 1e-9]
        )
        totals = np.bincount(mined.kinds, mined.priorities)
        ladder = (shares[mined.kinds] * mined.priorities / totals[mined.kinds])[order].cumsum()

        def sample(_: int, random: Generator) -> Any:
            row = order[ladder.searchsorted(random.random() * ladder[-1])]
            region, *rest = mined.samples
            chosen = RegionSample(region.rows(row), *(part[row] for part in rest))
            return augment(chosen, self.model.config.view, crops, random)

        return sample


def _mine_scene(
    model: Trial, variables: Variables, scene: LabelledImage, number: int, random: Generator
) -> _Mined:
    """Each target, the highest false proposals, and one place anywhere."""
    view, region = model.config.view, model.config.region_view
    planes, blobs = to_planes(scene.image), find_blobs(scene.mask)
    proposal_map = proposal_map_of(model, variables, planes)
    beside = cv2.dilate(blobs.labels.astype(np.float32), _NEXT_TO)
    owner = np.where(scene.mask, blobs.labels, beside).astype(int)

    def clear(places: np.ndarray) -> np.ndarray:
        return places[~squares(scene.void_pixels, places, 2 * view.size).any(axis=(1, 2))]

    cut = min(0.01, float(np.quantile(proposal_map[::4, ::4], 0.99)))
    proposals = list_proposals(planes, proposal_map, cut)
    owners = owner[proposals[:, 1], proposals[:, 0]]
    most = 4 * max(1, round(proposal_map.size / _PIXELS_PER_NEGATIVE / 4))
    false = clear(proposals[owners == 0][: 2 * most])[:most]
    true = []
    for label in range(1, len(blobs) + 1):
        own = proposals[owners == label]
        if not len(own):
            y, x = np.nonzero(blobs.labels == label)
            own = np.stack([x, y], axis=1)[[planes.grey[y, x].argmax()]]
        true.append(own[int(len(own) * random.random() ** 2)])
    anywhere = clear(brightest_near(planes, random.integers(proposal_map.shape[::-1], size=(1, 2))))

    places = np.concatenate([np.reshape(true, (-1, 2)), false, anywhere]).astype(int)
    kinds = np.repeat([_TARGET, _HARD_NEGATIVE, _ANYWHERE], [len(true), len(false), len(anywhere)])
    regions = cut_regions(planes, proposal_map, places, region.size, region.margin)
    priorities, hard = np.ones(len(places), np.float32), kinds == _HARD_NEGATIVE
    if len(false):
        objectness = judge_regions(model, variables, regions.rows(hard).turned(0)).objectness
        believed = sigmoid(objectness)
        priorities[hard] = _LEAST_PRIORITY + believed + 0.3 * proposal_map[*false.T[::-1]]
    owners = owner[places[:, 1], places[:, 0]][:, None, None]
    samples = RegionSample(
        regions,
        _within(blobs.labels, places, region.size + 1) == np.where(owners, owners, -1),
        _within(planes.contrast, places, 2 * (view.size + view.margin)),
        _within(scene.mask, places, 2 * view.size),
    )
    return _Mined(np.full(len(places), number), kinds, priorities, samples)


def _within(plane: np.ndarray, places: np.ndarray, side: int) -> np.ndarray:
    """Zero beyond the plane, as tiles are."""
    return squares(np.pad(plane, 1), places + 1, side)
