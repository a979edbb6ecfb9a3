"""Training, scoring and sweeping, as both Python and the command line call them.

`config` is a YAML file or a packaged config's name. `overrides` maps dotted keys to values, which
may be your own modules and functions; a list of `key=value` words will also do.
"""

import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from jaxir.evaluation.report.sweep import SWEEP_FILES, write_sweep
from jaxir.experiments import train as training
from jaxir.experiments.config import load_experiment
from jaxir.experiments.config_files import Overrides
from jaxir.experiments.evaluate import Evaluation
from jaxir.experiments.experiment import Experiment
from jaxir.experiments.sweep import plan_sweep, run_sweep
from jaxir.io.outputs import Outputs
from jaxir.terminal import notes, progress_bar, show_logs, with_progress


def train(config: str | Path, overrides: Overrides = ()) -> Path:
    """Starts or resumes a run, and returns its weights file."""
    with show_logs():
        return _train_with_progress(load_experiment(config, overrides))


def evaluate(
    config: str | Path,
    overrides: Overrides = (),
    *,
    weights: str | Path | None = None,
    out: str | Path = "out/evaluate",
    split: str | None = None,
    paper_scoring: bool = False,
    benchmark: str | None = None,
    threshold: float | None = None,
) -> dict[str, Any]:
    """Writes the report into `out`, and returns what is in its metrics.json."""
    evaluation = Evaluation.of(
        config,
        overrides,
        progress=partial(with_progress, label="evaluating"),
        weights=str(weights) if weights else None,
        split=split,
        paper_scoring=paper_scoring,
        benchmark=benchmark,
        threshold=threshold,
    )
    with show_logs():
        report = evaluation.run(evaluation.outputs(out))
    for warning in report.warnings:
        notes.print(f"warning: {warning}")
    return report.metrics()


def sweep(
    config: str | Path,
    variants: Mapping[str, Overrides],
    overrides: Overrides = (),
    *,
    seeds: Sequence[int] = (0, 1, 2),
    out: str | Path = "out/sweep",
    split: str = "val",
) -> str:
    """Trains and scores each variant with each seed. Returns the table, as Markdown."""
    with show_logs(), Outputs(out, "sweep", SWEEP_FILES) as outputs:
        runs = plan_sweep(config, overrides, variants, seeds)
        return write_sweep(run_sweep(runs, _train_with_progress, split), outputs, split)


def _train_with_progress(experiment: Experiment) -> Path:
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

        return training.train(experiment, listen)


def _describe(entry: Mapping[str, Any]) -> str:
    val = "  ".join(f"{k} {v:.3g}" for k, v in entry.get("val", {}).items() if v is not None)
    return f"loss {entry['loss']:.4g}" + (f"  val: {val}" if val else "")
