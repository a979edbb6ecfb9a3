"""The paper-size CourtNet beside eager PyTorch and the matmul floor."""

import resource
import timeit
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks import torch_courtnet
from benchmarks.timing import describe_machine, place_torch, race, show_ratio
from jaxir.courtnet.config import CourtNetConfig
from jaxir.courtnet.model import CourtNet, initialize
from jaxir.courtnet.objective import CourtLossConfig, court_objective
from jaxir.data.synthetic import synthetic_scene
from jaxir.inference.detector import Detector
from jaxir.numerics.memory import reuse_freed_memory
from jaxir.numerics.objective import Variables
from jaxir.numerics.precision import Precision, resolve_precision
from jaxir.training.optimizer import OptimizerConfig, make_optimizer
from jaxir.training.step import initial_state, make_step

PAPER, BATCH = CourtNetConfig(), 8
IMAGE, MASK = synthetic_scene(0, (224, 224), targets=2)
PRECISIONS: tuple[Precision, ...] = ("float32", "bfloat16")


def random_variables() -> Variables:
    return jax.jit(partial(initialize, PAPER))(jax.random.key(0, impl="rbg"))


def matmul_floor(operations: int, precision: Precision) -> Callable[[], object]:
    """As many operations as the model has, in the fastest of several shapes of product."""

    def products(shape: tuple[int, int, int], share: float = 1) -> Callable[[], object]:
        rows, inner, columns = shape
        repeats = max(round(share * operations / (2 * rows * inner * columns)), 1)
        rows = round(share * operations / (2 * repeats * inner * columns))
        a, b = jnp.ones((rows, inner), precision), jnp.ones((inner, columns), precision)

        def run() -> None:
            for _ in range(repeats):
                product(a, b).block_until_ready()

        return run

    product = jax.jit(partial(jnp.matmul, preferred_element_type=jnp.float32))
    shapes = [(197, 768, 3072), (1576, 768, 768), (1024, 1024, 1024), (788, 3072, 768)]
    return products(
        min(shapes, key=lambda shape: min(timeit.repeat(products(shape, 0.2), number=1)))
    )


def inference(rounds: int) -> None:
    baseline, tensor = (
        torch_courtnet.CourtNet().eval(),
        torch.tensor(IMAGE / 127.5 - 1).float()[None, None],
    )

    def eager(autocast: bool) -> None:
        with torch.no_grad(), torch.autocast(tensor.device.type, torch.bfloat16, enabled=autocast):
            baseline(tensor)

    with FlopCounterMode(display=False) as counter:
        baseline(tensor)
    operations, variables = counter.get_total_flops(), random_variables()
    print(f"Inference on one 224x224 image, {operations / 1e9:.1f} GFLOP")
    entrants: dict[str, Callable[[], object]] = {}
    for precision in PRECISIONS:
        entrants[f"PyTorch {precision}"] = partial(eager, precision == "bfloat16")
        entrants[f"floor {precision}"] = matmul_floor(operations, precision)
        entrants[f"jaxir {precision}"] = partial(
            Detector(PAPER, variables, precision=precision), IMAGE
        )
    seconds = race(entrants, rounds)
    for precision in PRECISIONS:
        ours = seconds[f"jaxir {precision}"]
        show_ratio(f"{precision}: time over the floor", ours / seconds[f"floor {precision}"])
        show_ratio(f"{precision}: speed over PyTorch float32", seconds["PyTorch float32"] / ours)
        show_ratio(f"{precision}: speed over PyTorch autocast", seconds["PyTorch bfloat16"] / ours)


def training(rounds: int) -> None:
    precision = resolve_precision("auto")
    print(f"One training step at batch {BATCH}")
    images, masks = (
        jnp.broadcast_to(a, (1, BATCH, 224, 224)) for a in (IMAGE / 127.5 - 1, MASK * 1.0)
    )
    optimizer = make_optimizer(OptimizerConfig(learning_rate=2.5e-5), 1000)
    step = make_step(
        partial(court_objective, CourtNet(PAPER, precision), CourtLossConfig()), optimizer, 0
    )
    states = [initial_state(random_variables(), optimizer)]

    def ours() -> object:
        states.append(step(states.pop(), (images, masks))[0])
        return states

    # One after the other, so that the peak memory is jaxir's alone.
    (seconds,) = race({f"jaxir {precision}": ours}, rounds).values()
    print(f"  host memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.1f} GB")
    states.clear()
    tensors = [torch.tensor(jax.device_get(a)).transpose(0, 1) for a in (images, masks)]
    theirs = partial(torch_courtnet.Trainer(torch_courtnet.CourtNet()).step, *tensors)
    (baseline,) = race({"PyTorch float32, the release's passes": theirs}, rounds).values()
    show_ratio("speed over PyTorch", baseline / seconds)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["inference", "training"])
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.part == "training":
        reuse_freed_memory()  # as `jaxir train` does, before JAX starts; PyTorch gains from it too
    place_torch()
    (inference if arguments.part == "inference" else training)(arguments.rounds)
    print(describe_machine())


if __name__ == "__main__":
    main()
