"""The training loop. It knows no model."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import jax
import numpy as np
from pydantic import PositiveInt

from jaxir.errors import JaxirError
from jaxir.numerics.objective import Tree, Variables
from jaxir.numerics.precision import Precision
from jaxir.settings import Settings
from jaxir.storage.checkpoints import Checkpoints
from jaxir.storage.workdir import CHECKPOINTS, LOG
from jaxir.training.hosts import HostsConfig, first_hosts, is_first_host
from jaxir.training.log import Log
from jaxir.training.sharding import DataParallel, local_copy
from jaxir.training.step import Step, TrainState
from jaxir.training.stopping import stop_requests


class TrainConfig(Settings):
    steps: PositiveInt = 2000
    batch_size: PositiveInt = 32
    """Examples in one update, over all devices and all accumulated parts."""
    accumulate: PositiveInt = 1
    precision: Precision | Literal["auto"] = "auto"
    log_every: PositiveInt = 50
    validate_every: PositiveInt = 500
    checkpoint_every: PositiveInt = 250
    hosts: HostsConfig | None = None


class Validation(NamedTuple):
    score: float
    """What picks the best checkpoint; higher is better."""
    scores: Mapping[str, float | None]


Batches = Callable[[int, Callable[[], Variables]], Iterator[Tree]]
"""This host's batches from a step on. The function gives the variables as they are at each call."""


@dataclass(frozen=True)
class Job:
    state: TrainState
    step: Step
    batches: Batches
    validate: Callable[[Variables], Validation] | None
    publish: Callable[[Variables, dict[str, Any]], None]
    """Gets each new best on val or, with no validation, each checkpoint; and notes on it."""


Listener = Callable[[int, Mapping[str, Any] | None], None]
"""Hears of the step that a run starts from, then of every step, with its log entry if any."""


def run_loop(job: Job, config: TrainConfig, workdir: Path, listener: Listener) -> None:
    """Trains to `config.steps`, from the workdir's latest checkpoint if it has one."""
    devices = DataParallel(config.accumulate)
    state = devices.replicate(job.state)
    with Checkpoints(workdir / CHECKPOINTS) as checkpoints, stop_requests() as must_stop:
        if checkpoints.latest_step is not None:
            fresh, state = state, checkpoints.restore(state)
            for array in jax.tree.leaves(fresh):
                array.delete()  # the job would keep this second copy for the whole run
        first, best = int(state.step), checkpoints.best_score
        log = Log(workdir / LOG, first) if is_first_host() else None
        began = time.monotonic() - (log.seconds_before if log else 0)
        listener(first, None)

        def stop_unless_finite(values: Tree, step: int) -> None:
            if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(values)):
                kept = checkpoints.latest_step
                raise JaxirError(
                    f"the loss or the weights are not finite at step {step}; "
                    + (
                        f"the checkpoint of step {kept} is kept. "
                        if kept
                        else "nothing was saved. "
                    )
                    + "Try a lower optimizer.learning_rate in a new workdir"
                )

        def is_due(every: int, step: int) -> bool:
            return step % every == 0 or step == config.steps

        recent: list[dict[str, jax.Array]] = []
        stream = job.batches(first, lambda: local_copy(state.variables))
        for step, batch in zip(range(first + 1, config.steps + 1), stream, strict=False):
            parts = devices.shard(batch)
            with jax.set_mesh(devices.mesh):
                state, metrics = job.step(state, parts)
            # Checking one step behind leaves the device something to do meanwhile.
            stop_unless_finite(recent[-1]["loss"] if recent else [], step - 1)
            recent.append(metrics)
            validating = job.validate is not None and is_due(config.validate_every, step)
            stopping = must_stop(step) and step < config.steps
            saving = stopping or validating or is_due(config.checkpoint_every, step)
            if not (saving or is_due(config.log_every, step)):
                listener(step, None)
                continue

            stop_unless_finite([metrics["loss"], state.variables if saving else []], step)
            entry: dict[str, Any] = {"step": step}
            entry |= {name: float(np.mean([m[name] for m in recent])) for name in metrics}
            recent, record = [], None
            if job.validate and validating:
                validation = job.validate(local_copy(state.variables))
                entry["val"] = dict(validation.scores)
                if (score := first_hosts(validation.score)) > best:
                    best = record = score
            if log:
                log.write(entry | {"seconds": round(time.monotonic() - began, 2)})
            if saving:
                # Weights go first: killed in between, the run repeats these steps and both writes.
                if is_first_host() and (record is not None or best == -math.inf):
                    job.publish(state.variables, entry)
                checkpoints.save(step, state, record)
            listener(step, entry)
            if stopping:
                raise KeyboardInterrupt(f"step {step} is saved; run it again to go on")
