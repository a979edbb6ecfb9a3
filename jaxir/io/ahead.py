"""Reading ahead and writing behind, while the model works."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_DEPTH, _POLL_SECONDS = 8, 0.1
_END: Any = object()
_this_thread = threading.local()


def wait_until(is_ready: Callable[[float], object]) -> None:
    """`is_ready` takes a timeout. A reader whose items are no longer wanted gives up.

    Python cannot stop a thread, so one that blocked on a silent pipe would outlast Ctrl-C.
    """
    while not is_ready(_POLL_SECONDS):
        if (unwanted := getattr(_this_thread, "unwanted", None)) and unwanted.is_set():
            raise CancelledError


def ahead(items: Iterator[_Item]) -> Generator[_Item, None, None]:
    """The same items, and any error in its own place among them."""
    unwanted = threading.Event()
    reader = ThreadPoolExecutor(1, initializer=lambda: setattr(_this_thread, "unwanted", unwanted))
    try:
        coming = deque(reader.submit(next, items, _END) for _ in range(_DEPTH))
        while True:
            wait_until(lambda timeout: coming[0].done() or wait([coming[0]], timeout).done)
            if (item := coming.popleft().result()) is _END:
                return
            coming.append(reader.submit(next, items, _END))
            yield item
    finally:
        unwanted.set()
        reader.shutdown(cancel_futures=True)


@contextmanager
def behind(write: Callable[..., None]) -> Iterator[Callable[..., None]]:
    """`write`, done in order on another thread. All is written, or has raised, on leaving."""
    pending: deque[Future[None]] = deque()
    with ThreadPoolExecutor(1) as writer:

        def submit(*arguments: object) -> None:
            pending.append(writer.submit(write, *arguments))
            if len(pending) > _DEPTH:
                pending.popleft().result()

        yield submit
        for future in pending:
            future.result()
