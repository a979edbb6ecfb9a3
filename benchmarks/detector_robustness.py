"""How many targets a detector keeps when real val images are changed, and finds in formations."""

from argparse import ArgumentParser

import numpy as np
from numpy.random import Generator

from benchmarks.changed_scenes import CHANGES, Scene
from benchmarks.detector_study import shared
from jaxir.data.datasets.image_sets import open_split
from jaxir.data.synthetic import spot
from jaxir.imaging.blobs import find_blobs
from jaxir.imaging.pixels import to_grey
from jaxir.inference.detection import Finder
from jaxir.inference.detector import Detector
from jaxir.metrics.detection import MATCH_DISTANCE

FORMATIONS = 120


def found_in(detector: Finder, scene: Scene) -> tuple[frozenset[int], int]:
    """The targets with a detection of their own, by centre or at IoU 0.5; and the false ones."""
    blobs, found = find_blobs(detector(scene.image).mask), {}
    for number in np.unique(scene.labels[scene.labels > 0]):
        y, x = np.nonzero(scene.labels == number)
        away = np.linalg.norm(blobs.centers - 0.5 - [x.mean(), y.mean()], axis=1)
        shared_pixels = np.bincount(blobs.labels[y, x], minlength=len(blobs) + 1)[1:]
        iou = shared_pixels / (blobs.areas + len(x) - shared_pixels)
        # A large target must be found whole.
        is_small = max(np.ptp(x), np.ptp(y)) < 32 * scene.zoom
        fits = (iou >= 0.5) | (is_small & (away < MATCH_DISTANCE * scene.zoom))
        if rows := [row for row in np.flatnonzero(fits) if row not in found]:
            found[min(rows, key=away.__getitem__)] = int(number)
    return frozenset(found.values()), len(blobs) - len(found)


def changes(detector: Finder, images: int | None, only: list[str]) -> None:
    scenes, false_before = [], 0
    for name in ("sirst", "irstd-1k"):
        for pair in open_split(shared(name), "val")[:images]:
            image, mask = pair.load()
            scene = Scene(
                to_grey(image).round().astype(np.uint8), find_blobs(mask).labels, frozenset()
            )
            found, false = found_in(detector, scene)
            if found:
                scenes.append(scene._replace(wanted=found))
                false_before += false
    print(f"| {len(scenes)} images | targets | kept | extra false targets an image |")
    for name, change in CHANGES.items():
        if only and not any(word in name for word in only):
            continue
        wanted, kept, extra = 0, 0, -false_before
        for seed, scene in enumerate(scenes):
            changed = change(scene, np.random.default_rng(seed))
            found, false = found_in(detector, changed)
            wanted, kept = wanted + len(changed.wanted), kept + len(changed.wanted & found)
            extra += false
        print(
            f"| {name} | {wanted} | {kept / wanted:.1%} | {extra / len(scenes):.2f} |", flush=True
        )


def formation(count: int, random: Generator) -> Scene:
    """Plain spots on a plain sky, in rows, 8 to 30 px apart."""
    shape, pitch = (256, 320), random.choice([8, 10, 12, 16, 24, 30])
    across = int(np.ceil(count**0.5))
    places = pitch * np.stack(np.divmod(np.arange(count), across), axis=1)
    places = places + random.uniform(12, np.array(shape[::-1]) - places.max(axis=0) - 12)
    spread, peak = np.full(2, random.uniform(0.9, 1.6)), random.uniform(40, 130)
    glows = np.stack([spot(shape, place, spread) for place in places])
    sky = random.uniform(40, 100) + random.uniform(0, 20) * np.linspace(0, 1, shape[0])[:, None]
    image = sky + peak * glows.sum(axis=0) + random.normal(0, random.uniform(0.5, 3), shape)
    labels = (glows.argmax(axis=0) + 1) * (glows.max(axis=0) > 0.3)
    return Scene(
        image.round().clip(0, 255).astype(np.uint8), labels, frozenset(range(1, count + 1))
    )


def formations(detector: Finder) -> None:
    counts = np.linspace(2, 50, FORMATIONS).round().astype(int)
    results = [
        found_in(detector, formation(n, np.random.default_rng(seed)))
        for seed, n in enumerate(counts)
    ]
    kept, false = np.sum([(len(found), false) for found, false in results], axis=0)
    rates = f"{kept / counts.sum():.1%} | {false / FORMATIONS:.2f}"
    print(f"| formations of 2 to 50 | {counts.sum()} | {rates} |")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="run only the changes that hold one of these words")
    parser.add_argument("--weights")
    parser.add_argument("--images", type=int, help="the first so many of each set")
    arguments = parser.parse_args()
    detector = Detector.load(arguments.weights)
    changes(detector, arguments.images, arguments.only)
    formations(detector)


if __name__ == "__main__":
    main()
