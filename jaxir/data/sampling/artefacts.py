"""What cameras and recorders add to a picture. None of it is a target."""

import cv2
import numpy as np
from numpy.random import Generator

from jaxir.data.labelled import LabelledImage
from jaxir.data.sampling.pasting import between
from jaxir.data.synthetic.scenes import clouds, spot
from jaxir.imaging.blobs import find_blobs

_CLEAR = np.ones((13, 13), np.uint8)
_CLOUD = (36, 130)
_LETTERS = list("0123456789" * 3 + "ABCDEFGHKLMNPRSTUVWXZ" + "::..-/  " * 2)


def other_sensor(image: np.ndarray, mask: np.ndarray, random: Generator) -> np.ndarray:
    """Another tone curve, sharpness, noise and column stripes."""
    low, span = image.min(), float(np.ptp(image)) or 1.0
    image = low + span * ((image - low) / span * 0.9 + 0.1) ** between((0.7, 1.4), random)
    image += random.uniform(-0.6, 0.6) * (image - cv2.GaussianBlur(image, (0, 0), 1.0))
    # Noise is kept below the faintest target, which would otherwise be lost and still labelled.
    blobs, excess = find_blobs(mask), image - cv2.blur(image, (15, 15))
    peaks = np.zeros(len(blobs), np.float32)
    np.maximum.at(peaks, blobs.labels[mask] - 1, excess[mask])
    noise = random.uniform(0, 1) ** 2 * peaks.min(initial=span / 4) / 10
    stripes = random.standard_normal((1, image.shape[1]), np.float32) * random.uniform(0, 1.5) ** 2
    return image + noise * (random.standard_normal(image.shape, np.float32) + stripes)


def add_stuck_pixels(scene: LabelledImage, random: Generator) -> None:
    """This and the next change a float32 image in place."""
    image, free = (
        scene.image,
        ~cv2.dilate(scene.mask.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool),
    )
    low, high = min(image.min(), 0), max(image.max(), 255)
    for y, x in random.integers(image.shape, size=(round(between((1, 8), random)), 2)):
        if free[y, x]:
            image[y, x] = random.choice(
                [low, high, high, random.uniform((2 * image[y, x] + high) / 3, high)]
            )


def add_cloud(scene: LabelledImage, random: Generator) -> None:
    """A lone one, which only its lumps and soft edge tell from a large target."""
    shape, length = scene.mask.shape, between(_CLOUD, random)
    spread = length / 3 * np.array([1, random.uniform(0.35, 1)])
    middle = random.uniform(0.05, 0.95, 2) * shape[::-1]
    envelope = spot(shape, middle, spread, random.uniform(0, np.pi)).astype(np.float32)
    lumps = clouds(random, shape, max(2, int(length / random.uniform(12, 26))), octaves=3)
    depth = envelope**0.6 * (1 + random.uniform(0.3, 0.6) * lumps) - random.uniform(0.3, 0.5)
    glow = cv2.GaussianBlur(np.tanh(random.uniform(0.7, 2) * depth.clip(0)), (0, 0), 0.9)
    if glow.any() and not _near_a_target(scene, glow > 0.02):
        room = max(255 - float(scene.image.mean()), 30)
        scene.image[:] += between((0.1, 0.9), random) * room * glow / glow.max()


def add_obstruction(scene: LabelledImage, random: Generator) -> None:
    """Bars, rows of telemetry, text, or a region that is saturated or far hotter than the scene."""
    image, (height, width), kind = scene.image, scene.mask.shape, random.random()
    covered, low, high = np.zeros(image.shape, np.float32), image.min(), max(image.max(), 255)
    turned = np.rot90(covered, int(random.integers(4)))
    level: float | np.ndarray = high
    if kind < 0.25:
        depth = 1 + int(len(turned) * random.uniform(0.02, 0.35))
        turned[:depth], turned[-depth:], level = 1, random.integers(2), min(low, 0)
    elif kind < 0.45:
        covered[:: random.choice([-1, 1])][: random.integers(1, 5)] = 1
        filled = random.random(image.shape) < random.choice([1, random.uniform(0.03, 1)])
        level = filled * random.uniform(0, random.choice([high, high, 2**16]), image.shape)
    elif kind < 0.65:
        ink = np.zeros(image.shape, np.uint8)
        for _ in range(random.integers(1, 4)):
            text, at = (
                "".join(random.choice(_LETTERS, random.integers(5, 22))),
                random.integers([width, height]),
            )
            cv2.putText(
                ink,
                text,
                (at - [width // 4, 0]).tolist(),
                int(random.integers(3)),
                random.uniform(0.3, 0.8),
                255,
                1,
                random.choice([cv2.LINE_8, cv2.LINE_AA]).item(),
            )
        covered[:] = ink / 255
    else:
        # Larger than any target, or it runs out of the picture.
        center, axes = random.uniform(0, 1, 2) * (width, height), random.uniform(80, 150, 2)
        if random.random() < 0.5:
            covered[spot((height, width), center, axes / 1.48) > 1 / 3] = 1
        else:
            left, top, right, bottom = np.r_[center - axes, center + axes].clip(0).astype(int)
            covered[top:bottom, left:right] = 1
        covered = cv2.GaussianBlur(covered, (0, 0), random.uniform(0.1, 2.5))
        if random.random() < 0.4:
            level = image + between((3, 100), random) * (high - low)
    if kind >= 0.45 and _near_a_target(scene, covered > 0):
        return
    image += covered * (level - image)
    scene.mask[covered > 0.5] = False


def _near_a_target(scene: LabelledImage, area: np.ndarray) -> bool:
    return bool(cv2.dilate(scene.mask.view(np.uint8), _CLEAR).any(where=area))


def compressed(image: np.ndarray, random: Generator) -> np.ndarray:
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(65, 96))]
    return np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_GRAYSCALE))
