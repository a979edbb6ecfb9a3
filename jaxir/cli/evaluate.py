"""`jaxir evaluate`."""

from argparse import Namespace
from functools import partial

from jaxir.cli.tables import print_report
from jaxir.experiments.config import load_experiment
from jaxir.experiments.evaluate import evaluate
from jaxir.terminal import with_progress


def run(arguments: Namespace) -> None:
    report = evaluate(
        load_experiment(arguments.config, arguments.overrides),
        arguments.weights,
        arguments.out,
        arguments.split,
        arguments.paper_scoring,
        arguments.benchmark,
        partial(with_progress, label="evaluating"),
    )
    print_report(report, arguments.out)
