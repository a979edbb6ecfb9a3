"""`jaxir evaluate`."""

from argparse import Namespace
from functools import partial

from jaxir.cli.tables import print_report
from jaxir.experiments.config import load_experiment
from jaxir.experiments.config_files import model_changes
from jaxir.experiments.evaluate import Evaluation
from jaxir.terminal import with_progress


def run(arguments: Namespace) -> None:
    evaluation = Evaluation(
        load_experiment(arguments.config, arguments.overrides),
        arguments.weights,
        arguments.split,
        arguments.paper_scoring,
        arguments.benchmark,
        partial(with_progress, label="evaluating"),
        model_changes(arguments.overrides),
        arguments.threshold,
    )
    out = evaluation.outputs(arguments.out)
    print_report(evaluation.run(out), out.folder)
