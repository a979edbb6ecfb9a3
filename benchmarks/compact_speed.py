"""Training and inference of both compact models, beside the paper-size PyTorch baselines."""

import tempfile
from collections.abc import Callable
from functools import partial

import jax
import numpy as np
import torch

from benchmarks import torch_courtnet
from benchmarks.timing import describe_machine, place_torch, race, show_ratio
from benchmarks.torch_ucdt import Ucdt
from jaxir.data.synthetic import synthetic_scene
from jaxir.data.synthetic.video import moving_scene
from jaxir.experiments.config import load_experiment
from jaxir.inference.detector import Detector
from jaxir.inference.tracker import Tracker
from jaxir.training.optimizer import make_optimizer
from jaxir.training.step import initial_state, make_step

ROUNDS, FRAMES = 5, 30


def training_step(config: str, *overrides: str) -> Callable[[], object]:
    with tempfile.TemporaryDirectory() as folder:
        experiment = load_experiment(config, [*overrides, f"workdir={folder}"])
        recipe, optimizer = experiment.recipe(), make_optimizer(experiment.optimizer, 1000)
        variables = jax.jit(recipe.initialize)(jax.random.key(0, impl="rbg"))
        with recipe.open_batches() as batches:
            batch = jax.tree.map(lambda x: x[None], next(batches(0, lambda: variables)))
    step, states = make_step(recipe.objective, optimizer, 0), [initial_state(variables, optimizer)]

    def run() -> object:
        states.append(step(states.pop(), batch)[0])
        return states

    return run


def main() -> None:
    place_torch()
    image, scene = synthetic_scene(0, (256, 256), 2).image, moving_scene(0, FRAMES, (256, 320))
    frames, box = [frame.load() for frame in scene.recording().frames()], scene.boxes[0]
    paper, tracker = Tracker.load("ucdt-paper"), Tracker.load()
    court = torch.no_grad()(torch_courtnet.CourtNet().eval())
    pairs: list[dict[str, Callable[[], object]]] = [
        {
            "PyTorch CourtNet, one image": partial(court, torch.zeros(1, 1, 224, 224)),
            "courtnet, one 256x256 image": partial(Detector.load(), image),
        },
        {
            f"PyTorch UCDT, {FRAMES} frames": partial(
                Ucdt(paper.config, paper.params).track, frames, box
            ),
            f"ucdt, {FRAMES} frames": lambda: np.array([r.box for r in tracker.track(frames, box)]),
        },
    ]
    for pair in pairs:
        theirs, ours = race(pair, ROUNDS).values()
        show_ratio("speed over PyTorch at paper size", theirs / ours)
    video = ("data.source=synthetic", "data.target=synthetic", "data.clips.count=16")
    steps = {
        "courtnet_trial, one training step": training_step(
            "courtnet_trial", "data.root=synthetic", "data.rounds.scenes=20"
        ),
        "ucdt, one training step": training_step("ucdt", *video),
    }
    race(steps, ROUNDS)
    print(describe_machine())


if __name__ == "__main__":
    main()
