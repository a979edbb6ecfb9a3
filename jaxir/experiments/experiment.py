"""What every experiment has, and what it must give the trainer."""

import os
from abc import abstractmethod
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any, ClassVar

from jaxtyping import PRNGKeyArray
from pydantic import Field

from jaxir.errors import JaxirError
from jaxir.io.files import local_folder
from jaxir.numerics.objective import Objective, Variables
from jaxir.settings import Settings, flatten
from jaxir.storage.weights import check_shapes, load_weights
from jaxir.storage.workdir import Identity
from jaxir.training.loop import Batches, TrainConfig, Validation
from jaxir.training.optimizer import OptimizerConfig


@dataclass(frozen=True)
class Recipe:
    fingerprint: str
    """Of the names and sizes of the data's files, which may move during a run but not change."""
    contents: str
    """Of their bytes."""
    trained_on: Collection[str]
    """A digest of each image and recording that is learned from."""
    initialize: Callable[[PRNGKeyArray], Variables]
    """Random variables; it is jitted."""
    warm_start: Callable[[Variables], Variables]
    """Puts saved weights in their place, where the config asks for any."""
    objective: Objective
    open_batches: Callable[[], AbstractContextManager[Batches]]
    """Entered once the workdir is ours."""
    validate: Callable[[Variables], Validation] | None


class Experiment(Settings):
    task: str
    workdir: str
    seed: int = Field(default=0, ge=0, lt=2**31)
    init_from: str | None = None
    """A shipped name, run folder or weights file to start a new run from."""
    model: Any
    optimizer: OptimizerConfig = OptimizerConfig()
    train: TrainConfig = TrainConfig()

    free_keys: ClassVar[frozenset[str]] = frozenset(
        {"workdir", "init_from"}
        | {f"train.{key}" for key in TrainConfig.model_fields if key not in ("steps", "batch_size")}
    )
    """Paths, logging and device settings: these may change when a run resumes."""

    @property
    def folder(self) -> Path:
        return local_folder(self.workdir, "workdir")

    @abstractmethod
    def recipe(self) -> Recipe: ...

    def start_from_weights(self, variables: Variables) -> Variables:
        if self.init_from is None:
            return variables
        saved = load_weights(self.init_from, self.task).variables
        check_shapes(saved, variables, self.init_from)
        return saved

    def identity(self) -> Identity:
        """The settings that may not change when the run resumes."""
        settings = flatten(self.model_dump(mode="json"))
        free = tuple(f"{key}." for key in self.free_keys)
        fixed = {key: value for key, value in settings.items() if not f"{key}.".startswith(free)}
        fixed["init_from is set"] = self.init_from is not None
        return Identity(fixed, self.model_dump(mode="json", exclude_defaults=True))


def data_path(key: str, value: str | None) -> str:
    """The setting with `~` and `${VARIABLE}` filled in."""
    if not value:
        raise JaxirError(f"say where the data is: add {key}=DIR")
    template = Template(value)
    if unset := [
        v for v in template.get_identifiers() if f"${{{v}}}" in value and v not in os.environ
    ]:
        raise JaxirError(f"say where the data is: add {key}=DIR, or set {unset[0]} for {value}")
    return str(local_folder(os.path.expandvars(value), key))
