"""Scoring trackers' saved results."""

import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxir.data.datasets.sequences import ATTRIBUTES, SCENARIOS
from jaxir.data.labelled import LabelledVideo
from jaxir.errors import JaxirError, listing
from jaxir.evaluation.comparison import check_complete, compare
from jaxir.evaluation.report.page import Cell, Items, Report, Table, Timeline
from jaxir.evaluation.report.plots import Line, color, plot_lines
from jaxir.io.results import (
    Result,
    encode_toolkit_result,
    find_results,
    read_result,
    read_toolkit_curves,
)
from jaxir.metrics.ratios import Ratios, ratio, scores
from jaxir.metrics.tracking import (
    THRESHOLDS,
    FrameErrors,
    counted_sequences,
    frame_errors,
    stack_curves,
    tracking_ratios,
)

_PLOTS = {
    "success": ("Success", "IoU threshold"),
    "precision": ("Precision", "centre error, pixels"),
    "normalized_precision": ("Normalised precision", "centre error, share of the true box"),
}
_TIMELINE_POINTS = 150
_SLASH = r"[/\\]"


class _Method(NamedTuple):
    results: list[Result]
    errors: list[FrameErrors]

    @property
    def frames_per_second(self) -> float | None:
        speeds = [result.frames_per_second for result in self.results if result.frames_per_second]
        return float(np.mean(speeds)) if speeds else None


def read_methods(
    sources: Mapping[str, Path], sequences: list[LabelledVideo]
) -> dict[str, list[Result]]:
    """A folder of toolkit files may hold several trackers."""
    lengths = {sequence.name: len(sequence.boxes) for sequence in sequences}
    methods: dict[str, list[Result]] = {}
    for label, source in sources.items():
        trackers = find_results(source, lengths)
        for tracker, files in trackers.items():
            check_complete(source, files, lengths)
            results = {name: read_result(files[name]) for name in lengths}
            if wrong := [
                f"{files[name]} has {len(result.boxes)} rows for {lengths[name]} frames"
                for name, result in results.items()
                if len(result.boxes) != lengths[name]
            ]:
                raise JaxirError(listing(wrong))
            name = tracker if tracker and len(trackers) > 1 else label
            methods[f"{label}/{name}" if name in methods else name] = list(results.values())
    return methods


def toolkit_files(
    methods: Mapping[str, list[Result]], sequences: list[LabelledVideo]
) -> dict[str, bytes]:
    return {
        f"matlab/{sequence.name}_{re.sub(_SLASH, '-', method)}.mat": encode_toolkit_result(result)
        for method, results in methods.items()
        for sequence, result in zip(sequences, results, strict=True)
    }


def score_boxes(
    results: Mapping[str, list[Result]], sequences: list[LabelledVideo], data: str,
    benchmark: str | None = None, published: Path | None = None,
) -> Report:  # fmt: skip
    """`published` is a folder of the toolkit's saved curves."""
    rules = benchmark is not None
    if published and not rules:
        raise JaxirError("saved curves follow their toolkit's rules; add --benchmark to match them")
    methods = {
        method: _Method(
            saved,
            [frame_errors(r.boxes, s.boxes, rules) for r, s in zip(saved, sequences, strict=True)],
        )
        for method, saved in results.items()
    }
    curves = {method: stack_curves(run.errors) for method, run in methods.items()}
    others = read_toolkit_curves(published, [s.name for s in sequences]) if published else {}
    for name in sorted(others, key=lambda name: -others[name].get("success", np.zeros(1)).mean()):
        curves[f"{name} (published)" if name in curves else name] = others[name]
    ratios = {method: tracking_ratios(rows, rules) for method, rows in curves.items()}

    rows = [
        [method, sequence.name, len(sequence.boxes)]
        + [ratio(parts[row : row + 1]) for parts in ratios[method].values()]
        + [run.results[row].frames_per_second]
        for method, run in methods.items()
        for row, sequence in enumerate(sequences)
    ]
    frames = sum(len(sequence.boxes) for sequence in sequences)
    report = Report(
        "Tracking scores",
        f"{data}: {len(sequences)} sequences and {frames:,} frames, "
        + (f"under the {benchmark} toolkit's rules." if rules else "without frames marked absent.")
        + " Scores are percentages.",
        {
            "data": data,
            "sequences": len(sequences),
            "frames": frames,
            "benchmark": benchmark,
            "frames_per_second": {method: run.frames_per_second for method, run in methods.items()},
        },
        # The best of the published trackers is the one worth a paired test.
        compare(ratios, list(curves)[: len(methods) + 1]),
        Items(
            "sequences", ["method", "sequence", "frames", *THRESHOLDS, "frames_per_second"], rows
        ),
        percent=True,
        colors={method: color(style) for style, method in enumerate(methods)},
    )
    _add_plots(report, curves, methods, rules)
    _add_attribute_tables(report, ratios, sequences)
    _add_timelines(report, methods, ratios, sequences)
    return report


def _add_plots(
    report: Report, curves: Mapping[str, Mapping[str, np.ndarray]], methods: Mapping[str, _Method],
    rules: bool,
) -> None:  # fmt: skip
    def value(method: str, name: str) -> float:
        return report.comparison.scores[method][name].value or 0

    styles = {method: style for style, method in enumerate(curves)}
    for name, (title, x_label) in _PLOTS.items():
        lines = []
        for method in sorted(
            (m for m in curves if name in curves[m]), key=lambda m: -value(m, name)
        ):
            rows = curves[method][name][counted_sequences(curves[method][name], rules)]
            label, mean = (
                f"[{report.number(value(method, name))}] {method}",
                rows.sum(0) / max(len(rows), 1),
            )
            lines.append(Line(label, THRESHOLDS[name], mean, styles[method], method in methods))
        limit = THRESHOLDS[name][-1]
        report.plots.append(plot_lines(name, title, x_label, "share of frames", lines, limit))
    if dots := [
        Line(
            f"{method}, {speed:.0f} frames/s",
            np.array([speed]),
            np.array([value(method, "success")]),
            styles[method],
        )
        for method, run in methods.items()
        if (speed := run.frames_per_second)
    ]:
        title = "Success against speed"
        report.plots.append(plot_lines("speed", title, "frames per second", "success", dots))


def _add_attribute_tables(
    report: Report, ratios: Mapping[str, Ratios], sequences: list[LabelledVideo]
) -> None:
    flags = {name: np.array([name in s.attributes for s in sequences]) for name in ATTRIBUTES}
    flags = {name: members for name, members in flags.items() if members.any()}
    by_attribute = report.facts["by_attribute"] = {
        method: {
            name: scores({s: p[members] for s, p in parts.items()})
            for name, members in flags.items()
        }
        for method, parts in ratios.items()
    }

    def cell(method: str, name: str) -> Cell:
        found = by_attribute[method][name]
        best = max(other[name].get("success") or 0 for other in by_attribute.values())
        success, *precisions = (report.number(found.get(score)) for score in THRESHOLDS)
        return Cell(
            success, " / ".join(precisions), len(ratios) > 1 and found.get("success") == best
        )

    note = "Success, over precision / normalised precision. The number of sequences is in brackets."
    for title, is_scenario in (("By scenario", True), ("By attribute", False)):
        if names := [name for name in flags if (name in SCENARIOS) == is_scenario]:
            header = ["", *(f"{name} ({flags[name].sum()})" for name in names)]
            rows = [[Cell(method), *(cell(method, name) for name in names)] for method in ratios]
            report.tables.append(Table(title, note, header, rows))


def _add_timelines(
    report: Report,
    methods: Mapping[str, _Method],
    ratios: Mapping[str, Ratios],
    sequences: list[LabelledVideo],
) -> None:
    success = np.array([ratios[method]["success"][:, 0] for method in methods])
    for row in np.argsort(success[0], kind="stable"):
        each = ", ".join(map(report.number, success[:, row]))
        detail = f"{len(sequences[row].boxes)} frames; success {each}"
        paths = [_svg_path(run.errors[row].iou) for run in methods.values()]
        report.timelines.append(Timeline(sequences[row].name, detail, paths))


def _svg_path(iou: np.ndarray) -> str:
    """Each point is the lowest of its frames, so a brief loss shows. Absent frames are gaps."""
    starts = np.unique(np.linspace(0, len(iou) - 1, _TIMELINE_POINTS).astype(int))
    xs = (starts * 300 // max(len(iou) - 1, 1)).tolist()
    ys = (100 - 100 * np.fmin.reduceat(iou, starts).clip(0, 1)).tolist()
    commands, pen = [], "M"
    for x, y in zip(xs, ys, strict=True):
        if not math.isnan(y):
            commands.append(f"{pen}{x} {y:.0f}")
        pen = "M" if math.isnan(y) else "L"
    return "".join(commands)
