"""A sweep's tables and training curves."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxir.evaluation.report.page import LABELS
from jaxir.evaluation.report.plots import color, new_figure, render
from jaxir.io.outputs import Outputs

SWEEP_FILES = ("table.md", "table.tex", "runs.csv", "curves.pdf", "curves.png")
_SHOWN = ("precision", "recall", "f1", "iou", "pd", "fa", "success", "normalized_precision")
_COSTS = {"parameters": ("parameters", ",.0f"), "gflop": ("GFLOP", ".2f")}
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"} | {
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "±": r"$\pm$",
} | {mark: f"\\{mark}" for mark in "&%$#_{}"}  # fmt: skip


class Trained(NamedTuple):
    seed: int
    scores: dict[str, float | None]
    cost: dict[str, float]
    log: list[dict[str, Any]]
    warnings: list[str]


Results = Mapping[str, Sequence[Trained]]


def _spread(values: Sequence[float | None], form: str) -> str:
    if None in values:
        return "n/a"
    known = np.array(values, float)
    return f"{known.mean():{form}}" + (f" ± {known.std(ddof=1):{form}}" if len(known) > 1 else "")


def _table(results: Results) -> list[list[str]]:
    firsts = [runs[0] for runs in results.values()]
    scores = [name for name in _SHOWN if name in firsts[0].scores]
    costs = {name: shown for name, shown in _COSTS.items() if all(name in r.cost for r in firsts)}
    rows = [["variant", *(LABELS.get(s, s) for s in scores), *(c[0] for c in costs.values())]]
    for variant, runs in results.items():
        cells = [
            _spread([r.scores[s] for r in runs], ".1e" if s == "fa" else ".3f") for s in scores
        ]
        rows.append([variant, *cells, *(f"{runs[0].cost[c]:{costs[c][1]}}" for c in costs)])
    return rows


def _markdown(rows: list[list[str]]) -> str:
    escaped = [[re.sub(r"([\\|*`<\[&]|\b_|_\b)", r"\\\1", cell) for cell in row] for row in rows]
    lines = [f"| {' | '.join(row)} |\n" for row in escaped]
    return "".join([lines[0], "|---" * len(rows[0]) + "|\n", *lines[1:]])


def _latex(rows: list[list[str]]) -> str:
    escapes = str.maketrans(_LATEX)
    header, *body = (" & ".join(cell.translate(escapes) for cell in row) + r" \\" for row in rows)
    opening = rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"
    return "\n".join([opening, r"\hline", header, r"\hline", *body, r"\hline", "\\end{tabular}\n"])


def _curve(run: Trained, name: str) -> dict[int, float]:
    values = (
        (e["step"], e[name] if name == "loss" else e.get("val", {}).get(name)) for e in run.log
    )
    return {step: value for step, value in values if value is not None}


def _draw_curves(results: Results, out: Outputs) -> None:
    score = "f1" if "f1" in next(iter(results.values()))[0].scores else "success"
    with new_figure(10, 4, layout="constrained") as figure:
        panels = zip(figure.subplots(1, 2), ("loss", score), strict=True)
        handles = {}
        for axes, name in panels:
            for style, (variant, runs) in enumerate(results.items()):
                curves = [_curve(run, name) for run in runs]
                steps = sorted(set.intersection(*map(set, curves)))
                values = np.array([[curve[step] for step in steps] for curve in curves])
                low, high = values.min(axis=0), values.max(axis=0)
                axes.fill_between(steps, low, high, color=color(style), alpha=0.15, linewidth=0)
                (handles[f" {variant}"],) = axes.plot(
                    steps, values.mean(axis=0), ".-", color=color(style)
                )
            label = "training loss" if name == "loss" else f"{LABELS.get(name, name)} on val"
            axes.set(xlabel="step", ylabel=label)
            axes.grid(color="#e4e7eb")
        figure.legend(handles.values(), handles, loc="outside right upper", frameon=False)
        for kind in ("pdf", "png"):
            out.write(f"curves.{kind}", render(figure, kind, dpi=130))


def write_sweep(results: Results, out: Outputs, split: str) -> str:
    """Returns the Markdown."""
    rows, runs = _table(results), next(iter(results.values()))
    note = f"Mean ± standard deviation over {len(runs)} seed(s), on {split}."
    warnings = dict.fromkeys(w for runs in results.values() for run in runs for w in run.warnings)
    note = " ".join([note, *warnings])
    markdown = f"{_markdown(rows)}\n{note}\n"
    out.write("table.md", markdown)
    out.write("table.tex", f"% {note}\n{_latex(rows)}")
    with out.table("runs.csv", ["variant", "seed", *runs[0].scores]) as write:
        for variant, trained in results.items():
            for run in trained:
                write([variant, run.seed, *run.scores.values()])
    _draw_curves(results, out)
    return markdown
