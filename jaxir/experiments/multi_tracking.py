"""Scoring `MultiTracker`. It has nothing of its own to train."""

from typing import Literal

from pydantic import Field

from jaxir.errors import JaxirError
from jaxir.experiments.experiment import Experiment, Recipe
from jaxir.inference.multi.association import AssociationConfig
from jaxir.settings import Settings


class TracksData(Settings):
    root: str | None = None
    """Labelled video, or a folder that has it in `train`, `val` and `test`."""
    black_hot: bool = False


class TracksExperiment(Experiment):
    task: Literal["tracks"] = "tracks"
    model: AssociationConfig = AssociationConfig()
    tracker: str | None = None
    iou: float = Field(default=0.5, gt=0, le=1)
    data: TracksData = TracksData()

    def recipe(self) -> Recipe:
        raise JaxirError("this config only scores; train its detector with courtnet_boxes")
