"""Scoring a model on an experiment's data."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from jaxir.data.datasets.image_sets import open_video_split
from jaxir.data.datasets.inspection import content_digest, load_all, summarize
from jaxir.data.datasets.predictions import Truth, truth_of
from jaxir.data.datasets.splits import pick_split
from jaxir.errors import JaxirError
from jaxir.evaluation.boxes import score_boxes
from jaxir.evaluation.masks import score_masks
from jaxir.evaluation.report.page import Report, report_outputs
from jaxir.evaluation.running import run_sequences
from jaxir.evaluation.tracks import score_tracks
from jaxir.experiments.config import load_experiment
from jaxir.experiments.config_files import Overrides, model_changes
from jaxir.experiments.detection import CourtNetExperiment
from jaxir.experiments.experiment import Experiment, data_path
from jaxir.experiments.multi_tracking import TracksExperiment
from jaxir.experiments.tracking import UcdtExperiment
from jaxir.imaging.blobs import THRESHOLD
from jaxir.inference.detector import Detector
from jaxir.inference.multi.tracker import MultiTracker
from jaxir.inference.top_hat import TOP_HAT
from jaxir.inference.tracker import RAW_DCF, Tracker
from jaxir.io.files import digest
from jaxir.io.outputs import Outputs
from jaxir.io.track_files import format_tracks, read_tracks
from jaxir.settings import flatten, merge
from jaxir.storage.weights import DEFAULT_MULTI_DETECTOR, DEFAULT_TRACKER, trained_on

Progress = Callable[[list[Any]], Iterable[Any]]
_REPORTS = {"courtnet": "masks", "ucdt": "boxes", "tracks": "tracks"}


@dataclass(frozen=True)
class Evaluation:
    experiment: Experiment
    weights: str | None = None
    split: str | None = None
    paper_scoring: bool = False
    benchmark: str | None = None
    progress: Progress = iter
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Changes to the model that is saved with the weights."""
    threshold: float | None = None

    @classmethod
    def of(cls, config: str | Path, overrides: Overrides, **options: Any) -> Self:
        """`model.*` overrides change the saved model too."""
        return cls(load_experiment(config, overrides), settings=model_changes(overrides), **options)

    def outputs(self, folder: str | Path, key: str | None = None) -> Outputs:
        if self.experiment.task not in _REPORTS:
            raise JaxirError("pre-training has no score; train a detector from it with init_from=")
        return report_outputs(folder, _REPORTS[self.experiment.task], key=key)

    def run(self, out: Outputs) -> Report:
        experiment, weights = self.experiment, self.weights or self.experiment.workdir
        if self.threshold is not None and not isinstance(experiment, CourtNetExperiment):
            raise JaxirError("--threshold is for detectors")
        if isinstance(experiment, TracksExperiment):
            report = self._tracks(experiment, self.weights or DEFAULT_MULTI_DETECTOR, out.folder)
        elif isinstance(experiment, CourtNetExperiment):
            report = self._detector(experiment, weights)
        else:
            assert isinstance(experiment, UcdtExperiment)
            report = self._tracker(experiment, weights, out.folder)
        with out:
            report.write(out)
        return report

    def data_digest(self) -> str:
        """Changes with any image, frame or label that would be scored."""
        if isinstance(self.experiment, CourtNetExperiment):
            root, splits = self.experiment.data.open()
            return content_digest(pick_split(splits, self.split or "val", root))
        assert isinstance(self.experiment, UcdtExperiment)
        _, sequences = self.experiment.data.labelled(needed=True)
        return digest(*((s.name, s.boxes.tolist(), s.recording().digest) for s in sequences))

    def _detector(self, experiment: CourtNetExperiment, weights: str) -> Report:
        """The model is the one saved with the weights; the experiment gives the data."""
        if self.benchmark:
            raise JaxirError("--benchmark is for trackers")
        root, splits = experiment.data.open()
        if self.split is None and "test" not in splits:
            logging.getLogger(__name__).info(
                "%s has no test list, so its val part is scored; if the model was not trained on "
                "it, add --split all", root,
            )  # fmt: skip
        split = self.split or ("test" if "test" in splits else "val")
        pairs, data, digests = pick_split(splits, split, root), experiment.data, []
        threshold = THRESHOLD if self.threshold is None else self.threshold
        detector = Detector.load(
            weights, self.settings, threshold=threshold, black_hot=data.black_hot
        )

        def items() -> Iterator[Truth]:
            for (pair, scene), _ in zip(
                load_all(pairs, data.skip_bad), self.progress(pairs), strict=False
            ):
                digests.append(summarize(pair, scene).digest)
                yield truth_of(pair, scene)

        methods = {_label(weights): lambda _, image: detector.probability(image)}
        report = score_masks(methods, items(), f"{root} ({split})", self.paper_scoring, threshold)
        _warn_if_trained_on(report, weights, digests, "images")
        return report

    def _tracker(self, experiment: UcdtExperiment, weights: str, folder: Path) -> Report:
        """On all of `data.val`, with the weights' settings except those that the config names."""
        if self.split not in (None, "val") or self.paper_scoring:
            raise JaxirError(
                "--split and --paper-scoring are for detectors; data.val=DIR picks sequences"
            )
        root, sequences = experiment.data.labelled(needed=True)
        named = experiment.model.model_dump(
            exclude_unset=True, include={"window", "tracking", "pursuit"}
        )
        tracker = Tracker.load(weights, merge(named, dict(self.settings)))
        identity = hashlib.sha256(json.dumps(tracker.config.model_dump(mode="json")).encode())
        for array in flatten(tracker.params).values():
            identity.update(np.asarray(array).tobytes())
        results = run_sequences(tracker, identity.hexdigest(), sequences, folder, self.progress)
        report = score_boxes({_label(weights): results}, sequences, root, self.benchmark)
        _warn_if_trained_on(report, weights, [s.recording().digest for s in sequences], "sequences")
        return report

    def _tracks(self, experiment: TracksExperiment, weights: str, folder: Path) -> Report:
        if self.benchmark or self.paper_scoring:
            raise JaxirError("--benchmark and --paper-scoring are not for many targets")
        root = Path(data_path("data.root", experiment.data.root))
        data, videos = open_video_split(root, self.split)
        recordings = {f"results/{item.name}.txt": item.recording() for item in videos}
        with Outputs(folder, "results", recordings) as out:
            settings, black_hot = experiment.model.model_dump(), experiment.data.black_hot
            finder = MultiTracker.load(weights, experiment.tracker, settings, black_hot=black_hot)
            for name, recording in self.progress(list(recordings.items())):
                tracks = enumerate(finder.track(image for _, image in recording.decoded()))
                out.write(
                    name, "".join(format_tracks(n, t.ids, t.boxes, t.scores) for n, t in tracks)
                )
        results = [read_tracks(folder / name) for name in recordings]
        report = score_tracks({_label(weights): results}, videos, data, experiment.iou)
        for model in (weights, experiment.tracker or DEFAULT_TRACKER):
            _warn_if_trained_on(report, model, [r.digest for r in recordings.values()], "sequences")
        return report


def _label(weights: str) -> str:
    return Path(weights).resolve().name.removesuffix(".safetensors")


def _warn_if_trained_on(report: Report, weights: str, digests: Sequence[str], items: str) -> None:
    known = set() if weights in (TOP_HAT, RAW_DCF) else trained_on(weights)
    if seen := sum(item in known for item in digests):
        report.warnings.append(
            f"{_label(weights)} was trained on {seen} of these {len(digests)} {items}, so the "
            "scores do not show how it does on new data."
        )
