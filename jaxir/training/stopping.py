"""Ending a run at a whole step when it is told to stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import jax
from jax.experimental import multihost_utils


@contextmanager
def stop_requests() -> Iterator[Callable[[int], bool]]:
    """A function that says whether to stop after a step. A second signal does not wait."""
    if jax.process_count() > 1:
        # JAX hears SIGTERM on any host, and picks one step for all of them.
        yield multihost_utils.reached_preemption_sync_point
        return
    heard: list[int] = []

    def hear(number: int, _: object) -> None:
        if heard:
            raise KeyboardInterrupt
        heard.append(number)

    may_listen = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGTERM, signal.SIGINT) if may_listen else ()
    before = {number: signal.signal(number, hear) for number in numbers}
    try:
        yield lambda _: bool(heard)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
