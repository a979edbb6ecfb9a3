"""A shipped detector beside the paper-size PyTorch baseline, and its memory on a huge image."""

import resource
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial

import jax
import numpy as np

from benchmarks.timing import describe_machine, race, show_ratio
from jaxir.data.datasets.image_sets import open_split
from jaxir.data.synthetic import SYNTHETIC, synthetic_scene
from jaxir.data.synthetic.scenes import background, spot, through_sensor
from jaxir.imaging.filters import resize
from jaxir.inference.detector import Detector

IMAGES, SWARM, SHAPES = 16, 100, ((256, 256), (512, 640), (1080, 1920))


def speed(weights: str | None, root: str, rounds: int) -> None:
    import torch

    from benchmarks.torch_courtnet import CourtNet

    detector, baseline = Detector.load(weights), CourtNet().eval()
    scenes = [pair.load().image for pair in open_split(root, "val")[:IMAGES]]

    def each(images: list[np.ndarray]) -> None:
        for image in images:
            detector(image)

    entrants = {
        "PyTorch at paper size, 1 image": partial(
            torch.no_grad()(baseline), torch.zeros(1, 1, 224, 224)
        )
    }
    for height, width in SHAPES:
        images = [resize(scene, (height, width)) for scene in scenes]
        entrants[f"jaxir, {IMAGES} images of {width}x{height}"] = partial(each, images)
    theirs, small, medium, _ = race(entrants, rounds).values()
    show_ratio("speed over PyTorch at 256x256", theirs / (small / IMAGES))
    show_ratio("time at 640x512 over 256x256", medium / small)


def paths(weights: str | None, root: str, rounds: int) -> None:
    """Whether the host-driven path earns its place beside the pure function."""
    detector = Detector.load(weights)
    scenes = [pair.load().image for pair in open_split(root, "val")[:IMAGES]]
    ways: dict[str, Callable[..., object]] = {
        "Detector": detector,
        "jit(detect)": jax.jit(detector),
    }

    def each(way: Callable[..., object], images: list[np.ndarray]) -> object:
        return list(map(way, images))

    for height, width in SHAPES:
        images = [resize(scene, (height, width)) for scene in scenes]
        size = f"{IMAGES} images of {width}x{height}"
        runs = {f"{name}, {size}": partial(each, way, images) for name, way in ways.items()}
        host, pure = race(runs, rounds).values()
        show_ratio("Detector's speed over jit(detect)", pure / host)


def swarm(weights: str | None, rounds: int) -> None:
    """Each target costs two passes of a region."""
    detector, random = Detector.load(weights), np.random.default_rng(0)
    sky = background(random, SHAPES[1])
    places = 25 + 50 * np.stack(np.divmod(np.arange(SWARM), 10), axis=1)
    glow = sum(spot(SHAPES[1], place, np.full(2, 1.3)) for place in places)
    frames = [through_sensor(random, sky + height * glow, 1.5) for height in (0, 70)]
    runs = {f"{len(detector(frame))} targets found": partial(detector, frame) for frame in frames}
    empty, full = race(runs, rounds).values()
    show_ratio(f"time with {SWARM} targets over none, at 640x512", full / empty)


def memory(weights: str | None) -> None:
    found = Detector.load(weights)(np.tile(synthetic_scene(0, (1000, 1000), 3).image, (8, 8)))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"8000x8000: {len(found)} targets found where there are 192, at a peak of {peak:.2f} GB")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["speed", "paths", "swarm", "memory"])
    parser.add_argument("--weights")
    parser.add_argument(
        "--data", default=SYNTHETIC, help="a data set, whose val images are resized"
    )
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    if arguments.part == "memory":
        memory(arguments.weights)
    elif arguments.part == "swarm":
        swarm(arguments.weights, arguments.rounds)
    else:
        timed = speed if arguments.part == "speed" else paths
        timed(arguments.weights, arguments.data, arguments.rounds)
    print(describe_machine())


if __name__ == "__main__":
    main()
