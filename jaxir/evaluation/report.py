"""What a scoring writes: metrics.json, a per-item CSV, and one self-contained HTML page."""

import json
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from jaxir.evaluation.comparison import Comparison, Score
from jaxir.io.files import csv_rows, write_text
from jaxir.metrics.ratios import RESAMPLES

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
    percent: bool = False
    """Trackers' scores are shown as percentages, as that field does."""
    plots: list[Picture] = field(default_factory=list)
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
        return first | self.facts | {"methods": methods, "differences": differences}

    def write(
        self, out: Path, items: str, header: Sequence[str], rows: Iterable[Sequence[object]]
    ) -> None:
        write_text(
            out / "metrics.json", json.dumps(self.metrics(), indent=1, allow_nan=False) + "\n"
        )
        with csv_rows(out / f"{items}.csv", header) as write:
            for row in rows:
                write(row)
        pages = Environment(
            loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined,
            trim_blocks=True, lstrip_blocks=True,
        )  # fmt: skip
        write_text(out / "report.html", pages.get_template("report.html").render(report=self))
