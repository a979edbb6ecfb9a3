"""`jaxir evaluate`."""

from argparse import Namespace
from functools import partial

from jaxir.cli.tables import print_report
from jaxir.cli.terminal import with_progress
from jaxir.errors import JaxirError
from jaxir.experiments.config import load_experiment
from jaxir.experiments.detection import CourtNetExperiment
from jaxir.experiments.evaluate import evaluate_detector, evaluate_tracker, evaluate_tracks
from jaxir.experiments.finding import TracksExperiment
from jaxir.experiments.tracking import UcdtExperiment


def run(arguments: Namespace) -> None:
    experiment = load_experiment(arguments.config, arguments.overrides)
    weights, out = arguments.weights or experiment.workdir, arguments.out
    progress = partial(with_progress, label="evaluating")
    if isinstance(experiment, CourtNetExperiment):
        if arguments.benchmark:
            raise JaxirError("--benchmark is for trackers")
        split, paper_scoring = arguments.split, arguments.paper_scoring
        report = evaluate_detector(experiment, weights, out, split, paper_scoring, progress)
    elif isinstance(experiment, UcdtExperiment):
        if arguments.split not in (None, "val") or arguments.paper_scoring:
            raise JaxirError(
                "--split and --paper-scoring are for detectors; data.val=DIR picks sequences"
            )
        report = evaluate_tracker(experiment, weights, out, arguments.benchmark, progress)
    elif isinstance(experiment, TracksExperiment):
        if arguments.benchmark or arguments.paper_scoring:
            raise JaxirError("--benchmark and --paper-scoring are not for many targets")
        report = evaluate_tracks(experiment, arguments.weights, out, arguments.split, progress)
    else:
        raise JaxirError("pre-training has no score; train a detector from it with init_from=")
    print_report(report, out)
