"""`jaxir train`."""

import time
from argparse import Namespace
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

from jaxir.cli.terminal import notes, progress_bar
from jaxir.experiments.config import load_experiment
from jaxir.experiments.experiment import Experiment
from jaxir.experiments.train import train


def run(arguments: Namespace) -> None:
    weights = train_with_progress(load_experiment(arguments.config, arguments.overrides))
    print(f"weights: {weights}")


def train_with_progress(experiment: Experiment) -> Path:
    total = experiment.train.steps
    starts: list[tuple[int, float]] = []
    with progress_bar() as bar:
        task = bar.add_task("preparing", total=total)

        def listen(step: int, entry: Mapping[str, Any] | None) -> None:
            if not starts:
                bar.reset(task, completed=step, description="training")
                if step:
                    notes.print(f"resuming at step {step}" if step < total else "already finished")
            if len(starts) < 2:  # the pace is taken after the first step, which compiles
                starts.append((step, time.monotonic()))
            bar.update(task, completed=step)
            if entry is None:
                return
            bar.update(task, description=f"loss {entry['loss']:.4g}")
            if "val" in entry or not notes.is_terminal:
                since, began = starts[-1]
                left = (time.monotonic() - began) / max(step - since, 1) * (total - step)
                notes.print(
                    f"step {step}/{total}  {_describe(entry)}  {timedelta(seconds=int(left))} left"
                )

        return train(experiment, listen)


def _describe(entry: Mapping[str, Any]) -> str:
    val = "  ".join(f"{k} {v:.3g}" for k, v in entry.get("val", {}).items() if v is not None)
    return f"loss {entry['loss']:.4g}" + (f"  val: {val}" if val else "")
