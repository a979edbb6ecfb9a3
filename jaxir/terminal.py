"""Notes and progress bars go to stderr; results go to stdout."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from jaxir.logs import root_logger_left_alone

_Item = TypeVar("_Item")
notes = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notes.print(record.getMessage())


@contextmanager
def show_logs() -> Iterator[None]:
    logger, handler = logging.getLogger("jaxir"), _NoteHandler()
    level, propagate = logger.level, logger.propagate
    if not logger.handlers:  # or they are shown, by an outer call or by the user's own handler
        logger.addHandler(handler)
        logger.setLevel(level or logging.INFO)
        logger.propagate = False
    try:
        with root_logger_left_alone():
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate


def progress_bar() -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("left"),
        console=notes if notes.is_terminal else Console(quiet=True),  # or it leaves a blank line
        transient=True,
        refresh_per_second=2,
        speed_estimate_period=300,
        disable=not notes.is_terminal,
    )


def with_progress(items: Iterable[_Item], label: str, total: int | None = None) -> Iterator[_Item]:
    with progress_bar() as bar:
        yield from bar.track(items, total=total, description=label)
