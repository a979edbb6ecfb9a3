"""What a scoring writes: metrics.json, a per-item CSV, and one self-contained HTML page."""

import json
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from jaxir.evaluation.comparison import Comparison, Score
from jaxir.io.outputs import Outputs
from jaxir.metrics.ratios import RESAMPLES
from jaxir.metrics.tracking import THRESHOLDS

LABELS = {
    "f1": "F1",
    "idf1": "IDF1",
    "mota": "MOTA",
    "hota": "HOTA",
    "iou": "IoU",
    "niou": "nIoU",
    "pooled_f1": "pooled F1",
    "pd": "Pd",
    "fa": "Fa",
    "false_targets_per_image": "false targets / image",
    "normalized_precision": "normalised precision",
}
_FILES = {
    "masks": ["images.csv", "precision_recall.pdf", "pd_fa.pdf"],
    "boxes": ["sequences.csv", *(f"{name}.pdf" for name in (*THRESHOLDS, "speed"))],
    "tracks": ["sequences.csv"],
}


class Cell(NamedTuple):
    text: str
    detail: str = ""
    strong: bool = False


class Table(NamedTuple):
    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


class Picture(NamedTuple):
    media_type: str
    content: bytes
    caption: str

    @property
    def uri(self) -> str:
        return f"data:{self.media_type};base64,{b64encode(self.content).decode()}"


class Plot(NamedTuple):
    name: str
    picture: Picture
    pdf: bytes


class Items(NamedTuple):
    """The CSV file, with a row for each method and item."""

    name: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


class Gallery(NamedTuple):
    title: str
    note: str
    pictures: Sequence[Picture]


class Timeline(NamedTuple):
    name: str
    detail: str
    paths: Sequence[str]
    """One SVG path for each method, in a box 300 wide and 100 high."""


@dataclass
class Report:
    title: str
    summary: str
    facts: dict[str, Any]
    """For metrics.json, beside the scores."""
    comparison: Comparison
    items: Items
    percent: bool = False
    """Trackers' scores are shown as percentages, as that field does."""
    warnings: list[str] = field(default_factory=list)
    """What a reader must know before quoting the scores."""
    plots: list[Plot] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    galleries: list[Gallery] = field(default_factory=list)
    timelines: list[Timeline] = field(default_factory=list)
    colors: dict[str, str] = field(default_factory=dict)

    def number(self, value: float | None, name: str = "", sign: str = "") -> str:
        if value is None:
            return "n/a"
        if self.percent:
            return f"{100 * value:{sign}.1f}"
        return f"{value:{sign}.1e}" if name == "fa" else f"{value:{sign}.3f}"

    def headlines(self) -> list[Table]:
        scores, differences = self.comparison.scores, self.comparison.differences
        names = list(next(iter(scores.values())))
        header = ["", *(LABELS.get(name, name) for name in names)]

        def cells(row: dict[str, Score], sign: str = "") -> Iterable[Cell]:
            for name in names:
                value, ends = row.get(name, (None, None))
                span = " to ".join(self.number(end, name, sign) for end in ends or ())
                clear = bool(sign and ends and (ends[0] > 0 or ends[1] < 0))
                yield Cell(self.number(value, name, sign), span, clear)

        rows = [[Cell(method), *cells(row)] for method, row in scores.items()]
        tables = [
            Table(
                "Scores", f"With 95% intervals, from {RESAMPLES:,} bootstrap draws.", header, rows
            )
        ]
        if differences:
            rows = [
                [Cell(f"{d.method} minus {d.minus}"), *cells(d.scores, "+")] for d in differences
            ]
            note = (
                "On the same draws. An interval that holds 0 may be noise; the others are in bold."
            )
            tables.append(Table("Paired differences", note, header, rows))
        return tables

    def metrics(self) -> dict[str, Any]:
        def plain(row: dict[str, Score]) -> dict[str, Any]:
            intervals = {name: score.interval for name, score in row.items()}
            return {name: score.value for name, score in row.items()} | {"intervals": intervals}

        methods = {method: plain(row) for method, row in self.comparison.scores.items()}
        differences = [
            {"method": d.method, "minus": d.minus} | plain(d.scores)
            for d in self.comparison.differences
        ]
        first = next(iter(methods.values()))
        rest = {"warnings": self.warnings, "methods": methods, "differences": differences}
        return first | self.facts | rest

    def write(self, out: Outputs) -> None:
        out.write("metrics.json", json.dumps(self.metrics(), indent=1, allow_nan=False) + "\n")
        with out.table(f"{self.items.name}.csv", self.items.header) as write:
            for row in self.items.rows:
                write(row)
        for plot in self.plots:
            out.write(f"{plot.name}.pdf", plot.pdf)
        pages = Environment(
            loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined,
            trim_blocks=True, lstrip_blocks=True,
        )  # fmt: skip
        out.write("report.html", pages.get_template("page.html").render(report=self))


def report_outputs(
    folder: str | Path, kind: str, inputs: Iterable[Path] = (), key: str | None = None,
    more: Sequence[str] = (),
) -> Outputs:  # fmt: skip
    """Every kind of report has a metrics.json, so a new one makes all of the last one stale."""
    names = ["metrics.json", "report.html", *_FILES[kind], *more]
    return Outputs(folder, "report", names, inputs, dict.fromkeys(names, key) if key else None)
