"""One config over several variants and seeds."""

import json
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from jaxir.errors import JaxirError
from jaxir.evaluation.report.sweep import Trained
from jaxir.experiments.config import load_experiment
from jaxir.experiments.config_files import Overrides
from jaxir.experiments.cost import cost_of
from jaxir.experiments.evaluate import Evaluation
from jaxir.experiments.experiment import Experiment
from jaxir.io.files import digest, file_digest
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
    root = load_experiment(config, overrides).folder
    runs = []
    for seed in dict.fromkeys(seeds):
        for name, changes in variants.items():
            own = {"seed": seed, "workdir": root / folders[name] / f"seed_{seed}"}
            runs.append((name, load_experiment(config, overrides, changes, own)))
    return runs


def run_sweep(
    runs: Sequence[tuple[str, Experiment]], train: Callable[[Experiment], Path], split: str
) -> dict[str, list[Trained]]:
    """A finished run is not trained again, nor scored again on the same data."""
    results: dict[str, list[Trained]] = {}
    for number, (name, experiment) in enumerate(runs, 1):
        logging.getLogger(__name__).info(
            "run %d of %d: %s, seed %d", number, len(runs), name, experiment.seed
        )
        weights = train(experiment)
        evaluation = Evaluation(experiment, split=split)
        key = digest(file_digest(weights), evaluation.data_digest())
        out = evaluation.outputs(weights.parent / f"scores_{split}", key)
        if not {"metrics.json", "report.html"} <= out.kept:
            evaluation.run(out)
        metrics = json.loads((out.folder / "metrics.json").read_bytes())
        (scores,) = metrics["methods"].values()
        del scores["intervals"]
        log = read_log(weights.parent / LOG)
        trained = Trained(
            experiment.seed, scores, cost_of(experiment, weights), log, metrics["warnings"]
        )
        results.setdefault(name, []).append(trained)
    return results
