"""How large a model is."""

from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxir.courtnet.config import CourtNetConfig
from jaxir.courtnet.model import CourtNet
from jaxir.courtnet.trial.config import TrialConfig
from jaxir.experiments.experiment import Experiment
from jaxir.storage.weights import load_weights

_SIDE = 224


def cost_of(experiment: Experiment, weights: Path) -> dict[str, float]:
    """Parameters and, where it does not depend on the scene, the work for one 224x224 image."""
    variables, model = load_weights(weights, experiment.task).variables, experiment.model
    cost: dict[str, float] = {
        "parameters": sum(leaf.size for leaf in jax.tree.leaves(variables["params"]))
    }
    if isinstance(model, CourtNetConfig) and not isinstance(model, TrialConfig):
        view = model.view
        views = (-(-_SIDE // view.size)) ** 2 if view.mode == "tiles" else 1
        batch = np.zeros((views, view.padded_size, view.padded_size), np.float32)
        lowered: Any = jax.jit(CourtNet(model).apply).lower(variables, batch)
        cost["gflop"] = lowered.cost_analysis()["flops"] / 1e9
    return cost
