"""`jaxir score`. It never imports JAX."""

from argparse import Namespace
from functools import partial

from jaxir.cli.tables import print_report
from jaxir.data.datasets.sequences import open_sequences
from jaxir.data.datasets.videos import open_videos
from jaxir.evaluation.boxes import read_methods, score_boxes, toolkit_files
from jaxir.evaluation.comparison import name_methods
from jaxir.evaluation.masks import score_saved_masks
from jaxir.evaluation.report.page import report_outputs
from jaxir.evaluation.tracks import read_results, score_tracks
from jaxir.terminal import with_progress


def run(arguments: Namespace) -> None:
    sources, truth, files = name_methods(arguments.methods), arguments.truth, {}
    more = ["matlab/*.mat"] * getattr(arguments, "matlab", False)
    out = report_outputs(arguments.out, arguments.kind, [*sources.values(), truth], more=more)
    if arguments.kind == "masks":
        progress = partial(with_progress, label="scoring")
        report = score_saved_masks(
            sources, truth, arguments.split, arguments.images, arguments.lists, progress
        )
    elif arguments.kind == "tracks":
        videos = open_videos(truth)
        found = {method: read_results(source, videos) for method, source in sources.items()}
        report = score_tracks(found, videos, str(truth), arguments.iou)
    else:
        sequences = open_sequences(truth)
        results = read_methods(sources, sequences)
        report = score_boxes(results, sequences, str(truth), arguments.benchmark, arguments.curves)
        files = toolkit_files(results, sequences) if arguments.matlab else {}
    with out:
        report.write(out)
        for name, content in files.items():
            out.write(name, content)
    print_report(report, out.folder)
