"""A report's headline tables, in the terminal."""

from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from jaxir.evaluation.report.page import Cell, Report

_WIDEST = 4


def print_report(report: Report, out: Path) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    console.print(report.summary)
    for headline in report.headlines():
        grid = [[Cell(name) for name in headline.header], *headline.rows]
        if len(headline.header) > _WIDEST:  # a detector has more scores than fit side by side
            grid = list(zip(*grid, strict=True))
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for cell in grid[0]:
            table.add_column(Text(cell.text), overflow="fold")
        for row in grid[1:]:
            table.add_row(*map(_text, row))
        console.print(f"\n{headline.title}. {headline.note}")
        console.print(table)
    for warning in report.warnings:
        console.print(f"\nwarning: {warning}", style="bold", soft_wrap=True)
    print(f"\nreport: {out / 'report.html'}")


def _text(cell: Cell) -> Text:
    detail = f" ({cell.detail})" if cell.detail else ""
    return Text.assemble((cell.text, "bold" if cell.strong else ""), (detail, "dim"))
