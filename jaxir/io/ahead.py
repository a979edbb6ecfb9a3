"""Reading ahead and writing behind, while the model works."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_DEPTH = 8
_END: Any = object()


def ahead(items: Iterator[_Item]) -> Generator[_Item, None, None]:
    """The same items, and any error in its own place among them."""
    reader = ThreadPoolExecutor(1)
    try:
        coming = deque(reader.submit(next, items, _END) for _ in range(_DEPTH))
        while (item := coming.popleft().result()) is not _END:
            coming.append(reader.submit(next, items, _END))
            yield item
    finally:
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
