"""The error that users can act on."""

from collections.abc import Iterable


class JaxirError(ValueError):
    """Bad input or settings. The message names the cause, and the CLI prints only that."""


def listing(items: Iterable[object], most: int = 10) -> str:
    """Items for a message, cut short when there are many."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
