"""One config over several variants and seeds."""

import json
import logging
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from jaxir.errors import JaxirError
from jaxir.evaluation.sweep_report import Trained
from jaxir.experiments.config import load_experiment
from jaxir.experiments.config_files import Overrides
from jaxir.experiments.cost import cost_of
from jaxir.experiments.evaluate import evaluate
from jaxir.experiments.experiment import Experiment
from jaxir.storage.workdir import LOG
from jaxir.training.log import read_log


def plan_sweep(
    config: str | Path,
    overrides: Overrides,
    variants: Mapping[str, Overrides],
    seeds: Sequence[int],
) -> list[tuple[str, Experiment]]:
    """Every run, seed by seed. A fault in the last is found before the first has begun."""
    if not (variants and seeds):
        raise JaxirError("a sweep needs at least one variant and one seed")
    folders = {name: re.sub(r"[^\w=+-]+|^$", "_", name) for name in variants}
    if len({folder.casefold() for folder in folders.values()}) < len(folders):
        raise JaxirError("two variants would share a folder; give them names that differ more")
    root = Path(load_experiment(config, overrides).workdir)
    runs = []
    for seed in dict.fromkeys(seeds):
        for name, changes in variants.items():
            own = {"seed": seed, "workdir": root / folders[name] / f"seed_{seed}"}
            runs.append((name, load_experiment(config, overrides, changes, own)))
    return runs


def run_sweep(
    runs: Sequence[tuple[str, Experiment]], train: Callable[[Experiment], Path], split: str
) -> dict[str, list[Trained]]:
    """A finished run is checked against its settings, and neither trained nor scored again."""
    results: dict[str, list[Trained]] = {}
    for number, (name, experiment) in enumerate(runs, 1):
        logging.getLogger(__name__).info(
            "run %d of %d: %s, seed %d", number, len(runs), name, experiment.seed
        )
        weights = train(experiment)
        scored = weights.parent / f"scores_{split}"
        if not (scored / "report.html").exists():  # written last
            shutil.rmtree(scored, ignore_errors=True)
            evaluate(experiment, None, scored, split)
        (scores,) = json.loads((scored / "metrics.json").read_bytes())["methods"].values()
        del scores["intervals"]
        log = read_log(weights.parent / LOG)
        trained = Trained(experiment.seed, scores, cost_of(experiment, weights), log)
        results.setdefault(name, []).append(trained)
    return results
