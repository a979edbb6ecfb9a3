"""Keeping other libraries from configuring the user's logging."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def root_logger_left_alone() -> Iterator[None]:
    """Orbax and grain log through absl, which sets up a root logger that has no handler, for good.

    The user's own `logging.basicConfig` would then do nothing.
    """
    stand_in = logging.NullHandler() if logging.root.handlers else logging.StreamHandler()
    logging.root.addHandler(stand_in)
    try:
        yield
    finally:
        logging.root.removeHandler(stand_in)
