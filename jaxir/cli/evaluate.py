"""`jaxir evaluate`."""

from argparse import Namespace
from functools import partial

from jaxir.cli.tables import print_report
from jaxir.experiments.evaluate import Evaluation
from jaxir.terminal import with_progress


def run(arguments: Namespace) -> None:
    names = ("weights", "split", "paper_scoring", "benchmark", "threshold")
    options = {name: getattr(arguments, name) for name in names}
    progress = partial(with_progress, label="evaluating")
    evaluation = Evaluation.of(arguments.config, arguments.overrides, progress=progress, **options)
    out = evaluation.outputs(arguments.out)
    print_report(evaluation.run(out), out.folder)
