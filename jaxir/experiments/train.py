"""Running an experiment."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxir.experiments.experiment import Experiment
from jaxir.numerics.objective import Variables
from jaxir.storage.weights import RUN_WEIGHTS, TRAINED_ON, Weights, save_weights, trained_on
from jaxir.storage.workdir import CHECKPOINTS, check_workdir, claim_workdir
from jaxir.training.hosts import is_first_host, join_hosts
from jaxir.training.loop import Job, Listener, run_loop
from jaxir.training.optimizer import make_optimizer
from jaxir.training.sharding import check_batch_size
from jaxir.training.step import initial_state, make_step


def train(experiment: Experiment, listener: Listener = lambda step, entry: None) -> Path:
    """Starts or resumes the run, and returns its weights file."""
    workdir, config = experiment.folder, experiment.train
    join_hosts(config.hosts)
    # Whatever can be refused is refused before the workdir is touched.
    check_batch_size(config.batch_size, config.accumulate)
    recipe = experiment.recipe()
    identity = experiment.identity()
    identity.values.update(
        {
            "data (a hash of its files)": recipe.fingerprint,
            "data (a hash of its contents)": recipe.contents,
        }
    )
    check_workdir(workdir, identity)

    # The default generator takes far longer to compile, once for each shape of parameter.
    variables = jax.jit(recipe.initialize)(jax.random.key(experiment.seed, impl="rbg"))
    earlier: str | Path | None = workdir if (workdir / RUN_WEIGHTS).exists() else None
    if not any(path.name.isdigit() for path in (workdir / CHECKPOINTS).glob("*")):
        variables, earlier = recipe.warm_start(variables), experiment.init_from
    seen = {TRAINED_ON: sorted({*recipe.trained_on, *(trained_on(earlier) if earlier else ())})}

    def publish(variables: Variables, notes: dict[str, Any]) -> None:
        model = experiment.model.model_dump(mode="json")
        arrays = jax.tree.map(np.asarray, variables)
        save_weights(workdir / RUN_WEIGHTS, Weights(experiment.task, model, arrays, notes | seen))

    optimizer = make_optimizer(experiment.optimizer, config.steps)
    step = make_step(recipe.objective, optimizer, experiment.seed)
    resolved = experiment.model_dump(mode="json")
    claim = claim_workdir(workdir, identity, resolved) if is_first_host() else nullcontext()
    with claim, recipe.open_batches() as batches:
        job = Job(initial_state(variables, optimizer), step, batches, recipe.validate, publish)
        run_loop(job, config, workdir, listener)
    return workdir / RUN_WEIGHTS
