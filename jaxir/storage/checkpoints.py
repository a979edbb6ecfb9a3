"""Orbax checkpoints of the whole training state: the latest, and the best on val."""

import logging
import math
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from orbax.checkpoint import v1 as orbax

from jaxir.errors import JaxirError

_policies = orbax.training.preservation_policies
_WRITE_ERRORS = (OSError, ValueError)  # TensorStore reports a full disk as a ValueError


def _has_no_traceback(record: logging.LogRecord) -> bool:
    """Orbax logs a failure from each of its threads, and then raises it."""
    return not record.exc_info


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        best = _policies.BestN(
            get_metric_fn=lambda metrics: metrics["record"],
            n=1,
            keep_checkpoints_without_metrics=False,
        )
        self._store = orbax.training.Checkpointer(
            folder.resolve(),
            preservation_policy=_policies.AnyPreservationPolicy([_policies.LatestN(1), best]),
            cleanup_tmp_directories=True,
        )

    def __enter__(self) -> Self:
        logging.getLogger("absl").addFilter(_has_no_traceback)
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        with suppress(*_WRITE_ERRORS if error else ()):  # closing raises a failed save again
            self._store.close()
        logging.getLogger("absl").removeFilter(_has_no_traceback)

    @property
    def latest_step(self) -> int | None:
        return self._store.latest.step if self._store.latest else None

    @property
    def best_score(self) -> float:
        records: list[Any] = [saved.metrics for saved in self._store.checkpoints]
        return max((metrics["record"] for metrics in records if metrics), default=-math.inf)

    def save(self, step: int, state: Any, record: float | None) -> None:
        """`record` is the val score, if it is the best so far."""
        metrics = None if record is None else {"record": record}
        try:
            self._store.save(step, state, force=True, metrics=metrics)
        except _WRITE_ERRORS as error:
            raise JaxirError(
                f"the checkpoint {self._folder / str(step)} could not be written; "
                "free some disk space, and run the same command again"
            ) from error

    def restore(self, like: Any) -> Any:
        """The latest state, on the devices that `like` is on."""
        try:
            return self._store.load(self.latest_step, like)
        except Exception as error:  # Orbax and TensorStore raise many kinds
            raise JaxirError(
                f"the checkpoint {self._folder / str(self.latest_step)} is damaged; "
                "delete that folder to go on from the one before it, or from the start"
            ) from error
