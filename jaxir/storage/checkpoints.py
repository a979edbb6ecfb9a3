"""Orbax checkpoints of the whole training state: the latest, and the best on val."""

import math
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from orbax.checkpoint import v1 as orbax

from jaxir.errors import JaxirError

_policies = orbax.training.preservation_policies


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
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._store.close()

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
        except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError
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
