"""Plots for the report, and for papers."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from jaxir.evaluation.report.page import Picture, Plot
from jaxir.io.files import to_utf8

_PALETTE = (
    "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00",
    "#56b4e9", "#6a3d9a", "#555555", "#8c564b", "#a6a000",
)  # fmt: skip
_DASHES = ("-", "--", ":", "-.")
_LEGEND_ROWS_INSIDE = 8
_STYLE: Any = {
    "text.parse_math": False,  # a `$` in a method's name is a dollar
    "svg.fonttype": "none",
    "svg.hashsalt": "jaxir",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


class Line(NamedTuple):
    label: str
    x: np.ndarray
    y: np.ndarray
    style: int
    """The method's number, so that it looks the same in every plot."""
    emphasized: bool = True


def color(style: int) -> str:
    return _PALETTE[style % len(_PALETTE)]


@contextmanager
def new_figure(width: float, height: float, **options: Any) -> Iterator[Figure]:
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield Figure((width, height), **options)


def render(figure: Figure, kind: str, **options: Any) -> bytes:
    """With no date, so that the same figure gives the same file."""
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
    figure.savefig(file := BytesIO(), format=kind, metadata=undated, **options)
    return file.getvalue()


def plot_lines(
    name: str,
    title: str,
    x_label: str,
    y_label: str,
    lines: Sequence[Line],
    x_limit: float | None = None,
    log_x: bool = False,
) -> Plot:
    """The legend keeps the order of `lines`. A line of one point is drawn as a dot."""
    crowded = len(lines) > _LEGEND_ROWS_INSIDE
    with new_figure(*((7.2, 5.6) if crowded else (6.4, 4.4))) as figure:
        # Fixed margins: an automatic layout would draw everything once more.
        axes = figure.add_axes((0.1, 0.12, 0.63 if crowded else 0.86, 0.8))
        handles = [
            axes.plot(
                line.x, line.y, color=color(line.style), clip_on=False,
                linestyle=_DASHES[line.style // len(_PALETTE) % len(_DASHES)],
                linewidth=2.2 if line.emphasized else 0.9, zorder=3 if line.emphasized else 2,
                marker="o" if len(line.x) == 1 else "",
            )[0]
            for line in lines
        ]  # fmt: skip
        axes.set(title=title, xlabel=x_label, ylabel=y_label, ylim=(0, 1))
        if log_x:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:.0e}")
            axes.xaxis.set_minor_formatter("")
        else:
            axes.set_xlim(0, x_limit or 1.15 * max(line.x.max() for line in lines))
        axes.grid(color="#e4e7eb")
        place: Any = {"loc": "best"}
        if crowded:
            size = min(9, 270 / len(lines))
            place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1.08), "fontsize": size}
            place |= {"frameon": False, "labelspacing": 0.3}
        legend = axes.legend(
            handles, [to_utf8(f" {line.label}").decode() for line in lines], **place
        )
        for text, line in zip(legend.get_texts(), lines, strict=True):
            text.set_fontweight("bold" if crowded and line.emphasized else "normal")

        svg, pdf = render(figure, "svg"), render(figure, "pdf")
    return Plot(name, Picture("image/svg+xml", svg, title), pdf)
