"""Scoring a model on an experiment's data."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from jaxir.data.datasets.footage import open_footage
from jaxir.data.datasets.mask_sets import pick_split, split_folders, usable
from jaxir.data.datasets.predictions import truth_of
from jaxir.errors import JaxirError
from jaxir.evaluation.boxes import read_methods, score_boxes
from jaxir.evaluation.masks import score_masks
from jaxir.evaluation.report import Report
from jaxir.evaluation.running import run_sequences
from jaxir.evaluation.tracks import score_tracks
from jaxir.experiments.detection import CourtNetExperiment
from jaxir.experiments.experiment import Experiment, data_path
from jaxir.experiments.finding import TracksExperiment
from jaxir.experiments.tracking import UcdtExperiment
from jaxir.inference.detector import Detector
from jaxir.inference.multi_tracker import MultiTracker
from jaxir.inference.tracker import Tracker
from jaxir.io.files import write_text
from jaxir.io.track_files import format_sightings, read_sightings
from jaxir.settings import flatten
from jaxir.storage.weights import DEFAULT_MULTI_DETECTOR

Progress = Callable[[list[Any]], Iterable[Any]]


def _label(weights: str) -> str:
    return Path(weights).resolve().name.removesuffix(".safetensors")


def evaluate(
    experiment: Experiment, weights: str | None, out: Path, split: str | None = None,
    paper_scoring: bool = False, benchmark: str | None = None, progress: Progress = iter,
) -> Report:  # fmt: skip
    if isinstance(experiment, TracksExperiment):
        if benchmark or paper_scoring:
            raise JaxirError("--benchmark and --paper-scoring are not for many targets")
        return _evaluate_tracks(experiment, weights, out, split, progress)
    weights = weights or experiment.workdir
    if isinstance(experiment, CourtNetExperiment):
        if benchmark:
            raise JaxirError("--benchmark is for trackers")
        return _evaluate_detector(experiment, weights, out, split, paper_scoring, progress)
    if isinstance(experiment, UcdtExperiment):
        if split not in (None, "val") or paper_scoring:
            raise JaxirError(
                "--split and --paper-scoring are for detectors; data.val=DIR picks sequences"
            )
        return _evaluate_tracker(experiment, weights, out, benchmark, progress)
    raise JaxirError("pre-training has no score; train a detector from it with init_from=")


def _evaluate_detector(
    experiment: CourtNetExperiment, weights: str, out: Path, split: str | None,
    paper_scoring: bool, progress: Progress,
) -> Report:  # fmt: skip
    """The model is the one saved with the weights; the experiment gives the data."""
    root, splits = experiment.data.open()
    if split is None and "test" not in splits:
        logging.getLogger(__name__).info(
            "%s has no test list, so its val part is scored; if the model was not trained on it, "
            "add --split all", root,
        )  # fmt: skip
    split = split or ("test" if "test" in splits else "val")
    pairs = usable(pick_split(splits, split, root), experiment.data.skip_bad)
    detector = Detector.load(weights, black_hot=experiment.data.black_hot)
    items = [truth_of(pair) for pair in pairs]
    methods = {_label(weights): lambda _, image: detector.probability(image)}
    return score_masks(methods, progress(items), out, f"{root} ({split})", paper_scoring)


def _evaluate_tracker(
    experiment: UcdtExperiment, weights: str, out: Path, benchmark: str | None,
    progress: Progress,
) -> Report:  # fmt: skip
    """On all of `data.val`, with the weights' own settings except those that the config names."""
    root, sequences = experiment.data.labelled(needed=True)
    named = experiment.model.model_dump(
        exclude_unset=True, include={"window", "tracking", "pursuit"}
    )
    tracker = Tracker.load(weights, named)
    digest = hashlib.sha256(json.dumps(tracker.config.model_dump(mode="json")).encode())
    for array in flatten(tracker.params).values():
        digest.update(np.asarray(array).tobytes())
    run_sequences(tracker, digest.hexdigest(), sequences, out / "results", progress)
    results = read_methods({_label(weights): out / "results"}, sequences)
    return score_boxes(results, sequences, out, root, benchmark)


def _evaluate_tracks(
    experiment: TracksExperiment, weights: str | None, out: Path, split: str | None,
    progress: Progress,
) -> Report:  # fmt: skip
    root = Path(data_path("data.root", experiment.data.root))
    if splits := split_folders(root):
        root = pick_split(splits, split or ("test" if "test" in splits else "val"), root)
    elif split:
        raise JaxirError(f"{root} has no train, val or test folder; leave out --split")
    footage, weights = open_footage(root), weights or DEFAULT_MULTI_DETECTOR
    settings, black_hot = experiment.model.model_dump(), experiment.data.black_hot
    finder = MultiTracker.load(weights, experiment.tracker, settings, black_hot=black_hot)
    for item in progress(footage):
        tracks = enumerate(finder.track(image for _, image in item.recording().decoded()))
        rows = (format_sightings(number, t.ids, t.boxes, t.scores) for number, t in tracks)
        write_text(out / "results" / f"{item.name}.txt", "".join(rows))
    results = [read_sightings(out / "results" / f"{item.name}.txt") for item in footage]
    return score_tracks({_label(weights): results}, footage, out, str(root), experiment.iou)
