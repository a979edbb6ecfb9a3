"""The root config."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from jaxir.errors import JaxirError
from jaxir.experiments.config_files import find_config, read_config
from jaxir.experiments.detection import CourtNetExperiment
from jaxir.experiments.experiment import Experiment
from jaxir.experiments.pretraining import MaeExperiment

_TASKS: dict[str, type[Experiment]] = {
    "courtnet": CourtNetExperiment,
    "mae": MaeExperiment,
}


def load_experiment(config: str | Path, overrides: Sequence[str] = ()) -> Experiment:
    path = find_config(config)
    values = {"workdir": f"runs/{path.stem}"} | read_config(path, overrides)
    if (task := str(values.get("task"))) not in _TASKS:
        raise JaxirError(
            f"{path}: set `base` to another config, or `task` to {' or '.join(_TASKS)}"
        )
    try:
        return _TASKS[task].model_validate(values)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc'])) or 'top level'}: "
            + fault["msg"].removeprefix("Value error, ")
            + (f", not '{fault['input']}'" if isinstance(fault["input"], str) else "")
            for fault in error.errors()
        ]
        raise JaxirError(f"{path}: {'; '.join(faults)}") from error
