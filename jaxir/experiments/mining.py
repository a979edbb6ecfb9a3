"""Hard-negative mining: each round trains on fresh scenes' targets and false proposals."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count, takewhile
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.random import Generator
from pydantic import PositiveFloat, PositiveInt

from jaxir.courtnet.trial.model import Trial
from jaxir.courtnet.trial.stages import scales_of
from jaxir.data.labelled import LabelledImage
from jaxir.data.sampling.crops import CropConfig
from jaxir.data.sampling.pipeline import Sampler, batches
from jaxir.data.sampling.regions import RegionSample, augment
from jaxir.experiments.region_samples import mine_scale
from jaxir.inference.calls import rows_of
from jaxir.numerics.objective import Variables
from jaxir.settings import Settings
from jaxir.storage.weights import Weights, load_weights, save_weights
from jaxir.training.hosts import from_all_hosts, is_first_host
from jaxir.training.loop import Batches


class RoundConfig(Settings):
    steps: PositiveInt = 400
    scenes: PositiveInt = 600
    plain_above: PositiveFloat | None = None
    """An unlabelled spot that is this many times all around it is not learned as clutter."""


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
            drawn = self.draw_scene(random)
            for planes in scales_of(self.model.config, drawn.image):
                found = mine_scale(
                    self.model, variables, drawn, planes, self.rounds.plain_above, random
                )
                mined.append(_Mined(np.full(len(found[0]), scene), *found))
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
            return augment(rows_of(mined.samples, row), self.model.config.view, crops, random)

        return sample
