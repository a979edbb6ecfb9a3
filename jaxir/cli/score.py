"""`jaxir score`. It never imports JAX."""

from argparse import Namespace
from functools import partial

from jaxir.cli.tables import print_report
from jaxir.data.datasets.footage import open_footage
from jaxir.data.datasets.sequences import open_sequences
from jaxir.evaluation.boxes import read_methods, score_boxes, write_for_toolkit
from jaxir.evaluation.comparison import name_methods
from jaxir.evaluation.masks import score_saved_masks
from jaxir.evaluation.tracks import read_results, score_tracks
from jaxir.terminal import with_progress


def run(arguments: Namespace) -> None:
    sources, truth, out = name_methods(arguments.methods), arguments.truth, arguments.out
    if arguments.kind == "masks":
        progress = partial(with_progress, label="scoring")
        report = score_saved_masks(sources, truth, out, arguments.split, arguments.images, progress)
    elif arguments.kind == "tracks":
        footage = open_footage(truth)
        found = {method: read_results(source, footage) for method, source in sources.items()}
        report = score_tracks(found, footage, out, str(truth), arguments.iou)
    else:
        sequences = open_sequences(truth)
        results = read_methods(sources, sequences)
        report = score_boxes(
            results, sequences, out, str(truth), arguments.benchmark, arguments.curves
        )
        if arguments.matlab:
            write_for_toolkit(results, sequences, out / "matlab")
    print_report(report, out)
