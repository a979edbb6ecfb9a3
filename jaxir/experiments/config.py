"""The root config."""

from pathlib import Path

from jaxir.errors import JaxirError
from jaxir.experiments.config_files import Overrides, find_config, read_config
from jaxir.experiments.detection import CourtNetExperiment
from jaxir.experiments.experiment import Experiment
from jaxir.experiments.multi_tracking import TracksExperiment
from jaxir.experiments.pretraining import MaeExperiment
from jaxir.experiments.tracking import UcdtExperiment
from jaxir.numerics.own_code import MAY_IMPORT
from jaxir.settings import parse_settings

_TASKS: dict[str, type[Experiment]] = {
    "courtnet": CourtNetExperiment,
    "mae": MaeExperiment,
    "tracks": TracksExperiment,
    "ucdt": UcdtExperiment,
}


def load_experiment(config: str | Path, *overrides: Overrides) -> Experiment:
    path = find_config(config)
    values = {"workdir": f"runs/{path.stem}"} | read_config(path, *overrides)
    if (task := str(values.get("task"))) not in _TASKS:
        raise JaxirError(
            f"{path}: set `base` to another config, or `task` to {' or '.join(_TASKS)}"
        )
    return parse_settings(_TASKS[task], values, path, MAY_IMPORT)
