"""UCDT at the paper's 125 px and three scales, beside eager PyTorch."""

from argparse import ArgumentParser
from functools import partial

import jax
import numpy as np
import torch

from benchmarks.timing import describe_machine, place_torch, race, show_ratio
from benchmarks.torch_ucdt import Ucdt
from jaxir.data.sampling.clips import ClipConfig, cut_clips, open_corpus
from jaxir.data.synthetic import SYNTHETIC
from jaxir.data.synthetic.video import moving_scene
from jaxir.inference.tracker import Tracker
from jaxir.numerics.memory import reuse_freed_memory
from jaxir.training.optimizer import OptimizerConfig, make_optimizer
from jaxir.training.step import initial_state, make_step
from jaxir.ucdt.objective import CycleLossConfig, ucdt_objective

FRAMES, BATCH = 30, 32


def tracking(rounds: int) -> None:
    tracker = Tracker.load("ucdt-paper")
    baseline = Ucdt(tracker.config, tracker.params)
    scene = moving_scene(0, FRAMES, (256, 320))
    small, box = [frame.load() for frame in scene.recording().frames()], scene.boxes[0]
    large = [np.pad(frame, ((0, 1080 - 256), (0, 1920 - 320)), "edge") for frame in small]

    def ours(frames: list[np.ndarray]) -> np.ndarray:
        state, boxes = tracker.init(frames[0], box), [box]
        for frame in frames[1:]:
            state, result = tracker.update(state, frame)
            boxes.append(result.box)
        return np.array(boxes)

    gap = np.abs(ours(small) - baseline.track(small, box)).max()
    print(f"Tracking {FRAMES} frames; the two trackers' boxes differ by at most {gap:.3f} px")
    entrants = {
        "PyTorch, 320x256": partial(baseline.track, small, box),
        "jaxir, 320x256": partial(ours, small),
        "jaxir, 1920x1080": partial(ours, large),
    }
    theirs, on_small, on_large = race(entrants, rounds).values()
    print(f"  frames/s: PyTorch {FRAMES / theirs:.1f}, jaxir {FRAMES / on_small:.1f}")
    show_ratio("speed over PyTorch", theirs / on_small)
    show_ratio("time at 1920x1080 over 320x256", on_large / on_small)


def training(rounds: int) -> None:
    tracker = Tracker.load("ucdt-paper")
    config, clips, random = tracker.config, ClipConfig(count=BATCH // 2), np.random.default_rng(0)
    batch = {
        domain: np.stack(
            list(cut_clips(open_corpus(SYNTHETIC, domain == "source", 2), clips, 125, random))
        )
        for domain in config.domains
    }
    baseline = Ucdt(config, tracker.params)
    optimizer = make_optimizer(
        OptimizerConfig(name="sgd", learning_rate=1e-5, weight_decay=5e-4), 100
    )
    step = make_step(partial(ucdt_objective, config, CycleLossConfig(), "float32"), optimizer, 0)
    states = [initial_state({"params": tracker.params}, optimizer)]

    def ours() -> float:
        state, metrics = step(states.pop(), jax.tree.map(lambda x: x[None], batch))
        states.append(jax.block_until_ready(state))
        return float(metrics["loss"])

    theirs = partial(baseline.step, [torch.as_tensor(clips) for clips in batch.values()])
    print(
        f"One training step at batch {BATCH}; the first losses are {theirs():.4f} and {ours():.4f}"
    )
    seconds = race({"PyTorch": theirs, "jaxir": ours}, rounds)
    show_ratio("speed over PyTorch", seconds["PyTorch"] / seconds["jaxir"])


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["tracking", "training"])
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.part == "training":
        reuse_freed_memory()  # as `jaxir train` does, before JAX starts; PyTorch gains from it too
    place_torch()
    (tracking if arguments.part == "tracking" else training)(arguments.rounds)
    print(describe_machine())


if __name__ == "__main__":
    main()
