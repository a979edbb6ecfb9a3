"""Training UCDT."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, PositiveInt, SerializeAsAny

from jaxir.data.datasets.provided import (
    provide,
    provided_recording,
    provided_sequence,
    sampled_digest,
)
from jaxir.data.datasets.sequences import open_sequences
from jaxir.data.labelled import LabelledVideo
from jaxir.data.sampling.clips import ClipConfig, clip_store, cut_clips, long_enough, open_corpus
from jaxir.data.sampling.hard_clips import ROOM, harden
from jaxir.data.sampling.pipeline import Sampler, batches
from jaxir.errors import JaxirError, listing
from jaxir.evaluation.running import run_sequence
from jaxir.experiments.experiment import Experiment, Recipe, data_path
from jaxir.inference.tracker import Tracker
from jaxir.io.files import digest, fingerprint
from jaxir.io.frames import Recording
from jaxir.metrics.ratios import scores
from jaxir.metrics.tracking import frame_errors, stack_curves, tracking_ratios
from jaxir.numerics.objective import Variables
from jaxir.numerics.own_code import OwnFunction
from jaxir.numerics.precision import resolve_precision
from jaxir.settings import Settings, typed_by
from jaxir.training.loop import Batches, Validation
from jaxir.training.sharding import check_batch_size
from jaxir.ucdt.config import UcdtConfig
from jaxir.ucdt.model import initialize
from jaxir.ucdt.objective import CycleLossConfig, paper_cycles, ucdt_objective
from jaxir.ucdt.pursuit.closed_cycle import closed_cycles
from jaxir.ucdt.pursuit.config import PursuitConfig, tracker_type

_log = logging.getLogger(__name__)


class VideoData(Settings):
    """Each of `source`, `target` and `val` is a folder, or `synthetic`."""

    source: str | None = None
    """Unlabelled RGB video."""
    target: str | None = None
    """Unlabelled thermal video."""
    val: str | None = None
    """Labelled sequences. Null trains blind, and keeps the last weights."""
    val_sequences: PositiveInt | None = None
    val_frames: int | None = Field(default=None, ge=2)
    """While training, track only so many evenly spread sequences, for so many frames."""
    clips: ClipConfig = ClipConfig()
    provider: OwnFunction | None = None
    """Returns any of the three in place of its folder: videos, or for `val` (video, boxes)."""

    @cached_property
    def _given(self) -> Mapping[str, Sequence[Any]]:
        return provide(self.provider, ("source", "target", "val")) if self.provider else {}

    def _provided(self, part: str) -> list[tuple[str, Any]]:
        return [(f"{part}_{index}", item) for index, item in enumerate(self._given.get(part, ()))]

    def corpus(self, domain: str) -> dict[Recording, int]:
        if given := self._provided(domain):
            recordings = [provided_recording(*item) for item in given]
            return long_enough(recordings, self.clips.gap, f"data.provider's {domain}")
        root = data_path(f"data.{domain}", getattr(self, domain))
        return open_corpus(root, domain == "source", self.clips.gap)

    def labelled(self, needed: bool) -> tuple[str, list[LabelledVideo]]:
        """A name for messages, and the sequences of `val`."""
        if given := self._provided("val"):
            return "data.provider", [provided_sequence(*item) for item in given]
        if not (self.val or needed):
            return "", []
        root = data_path("data.val", self.val)
        return root, open_sequences(root)


class UcdtExperiment(Experiment):
    task: Literal["ucdt"] = "ucdt"
    model: Annotated[SerializeAsAny[UcdtConfig], typed_by(tracker_type)] = UcdtConfig()
    loss: CycleLossConfig = CycleLossConfig()
    data: VideoData = VideoData()

    free_keys = Experiment.free_keys | {"data.source", "data.target", "data.val"}

    def recipe(self) -> Recipe:
        data, domains = self.data, self.model.domains
        if self.model.features is None:
            raise JaxirError("model.features=null has nothing to train; use --weights raw-dcf")
        check_batch_size(self.train.batch_size, self.train.accumulate, len(domains))
        corpora = {domain: data.corpus(domain) for domain in domains}
        _, held_out = data.labelled(needed=False)
        if data.val_sequences and data.val_sequences < len(held_out):
            spread = np.linspace(0, len(held_out) - 1, data.val_sequences).round().astype(int)
            held_out = [held_out[index] for index in spread]

        trained_on = [path for corpus in corpora.values() for r in corpus for path in r.files]
        validated_on = [path for sequence in held_out for path in sequence.recording().files]
        learned = [r.digest for corpus in corpora.values() for r in corpus if r.files]
        checked = [(s.recording().digest, s.boxes.tolist()) for s in held_out]
        shared = {p.resolve() for p in trained_on} & {p.resolve() for p in validated_on}
        copies = [s.name for s in held_out if s.recording().digest in learned]
        if leaks := sorted(map(str, shared)) or copies:
            raise JaxirError(
                f"{listing(leaks)} is in data.val and in the training video, and frames leak "
                "even without their labels; keep the folders apart, or set data.val=null"
            )
        firsts = (next(r.frames()).load() for corpus in corpora.values() for r in corpus)
        cycles = closed_cycles if isinstance(self.model, PursuitConfig) else paper_cycles
        precision = resolve_precision(self.train.precision)
        return Recipe(
            fingerprint=fingerprint(trained_on + validated_on)
            + (sampled_digest(firsts) if data.provider else ""),
            contents=digest(learned, checked),
            trained_on=learned,
            initialize=partial(initialize, self.model),
            warm_start=self.start_from_weights,
            objective=partial(ucdt_objective, self.model, self.loss, precision, cycles_of=cycles),
            open_batches=partial(self._open_batches, corpora),
            validate=partial(self.validate_on, held_out) if held_out else None,
        )

    @contextmanager
    def _open_batches(self, corpora: dict[str, dict[Recording, int]]) -> Iterator[Batches]:
        size, share = self.model.window.size, self.train.batch_size // len(corpora)
        closed = isinstance(self.model, PursuitConfig)
        stored = round(ROOM * size) if closed else size

        def example(read: Sampler, index: int, random: np.random.Generator) -> Any:
            clip = read(index, random)
            return harden(clip, size, self.data.clips.hardness, random) if closed else clip

        with ExitStack() as stores:

            def stream(start: int, _: object) -> Iterator[dict[str, np.ndarray]]:
                streams = []
                for number, (domain, corpus) in enumerate(corpora.items()):
                    _log.info("cutting %s clips from %d recordings", domain, len(corpus))
                    random = np.random.default_rng([self.seed, number])
                    clips = cut_clips(corpus, self.data.clips, stored, random)
                    store = clip_store(clips, stored, self.folder)
                    read, count = stores.enter_context(store)
                    sampler = partial(example, read)
                    streams.append(batches(sampler, count, share, self.seed + number, start))
                for parts in zip(*streams, strict=True):
                    yield dict(zip(corpora, parts, strict=True))

            yield stream

    def validate_on(self, sequences: list[LabelledVideo], variables: Variables) -> Validation:
        tracker, frames = Tracker(self.model, variables), self.data.val_frames
        errors = [
            frame_errors(run_sequence(tracker, s, frames).boxes, s.boxes[:frames])
            for s in sequences
        ]
        found = scores(tracking_ratios(stack_curves(errors)))
        return Validation(found["success"] or 0.0, found)
