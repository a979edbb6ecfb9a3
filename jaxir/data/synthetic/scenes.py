"""Seeded synthetic infrared scenes: clouds, a skyline, sensor noise and small targets."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator

from jaxir.data.labelled import LabelledImage


def clouds(
    random: Generator, shape: tuple[int, int], finest: int = 8, octaves: int = 5
) -> np.ndarray:
    """Fractal noise of deviation 1, with no detail smaller than `finest` pixels."""
    field = np.zeros(shape, np.float32)
    for cell in (finest * 2**octave for octave in range(octaves)):
        grid = random.standard_normal([length // cell + 3 for length in shape], np.float32)
        smooth = cv2.resize(grid, None, fx=cell, fy=cell, interpolation=cv2.INTER_CUBIC)
        field += cell * smooth[cell : cell + shape[0], cell : cell + shape[1]]
    return (field - field.mean()) / (field.std() + 1e-6)


def background(random: Generator, shape: tuple[int, int]) -> np.ndarray:
    """Grey levels of sky, cloud banks and, in some scenes, buildings."""
    height, width = shape
    sky = random.uniform(40, 100) + random.uniform(-10, 30) * np.linspace(0, 1, height)[:, None]
    banks = np.tanh(random.uniform(1, 4) * clouds(random, shape))
    scene = (sky + random.uniform(3, 22) * banks).astype(np.float32)
    for _ in range(random.integers(2, 8) if random.random() < 0.5 else 0):
        left, top = int(random.integers(width)), int(random.uniform(0.6, 0.95) * height)
        scene[top:, left : left + random.integers(12, 13 + width // 3)] = random.uniform(50, 160)
    return cv2.GaussianBlur(scene, (0, 0), 0.7)


def spot(
    shape: tuple[int, int], center: np.ndarray, spread: np.ndarray, angle: float = 0.0
) -> np.ndarray:
    """An elliptical Gaussian of peak 1 at `center`, as x, y."""
    y, x = np.ogrid[: shape[0], : shape[1]]
    x, y = x + 0.5 - center[0], y + 0.5 - center[1]
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    return np.exp(-0.5 * ((along / spread[0]) ** 2 + (across / spread[1]) ** 2))


def through_sensor(
    random: Generator, scene: np.ndarray, noise: float, stripes: bool = True
) -> np.ndarray:
    """Adds pixel noise and column stripes, and rounds to 8 bits."""
    if stripes:
        scene = scene + random.normal(0, noise / 3, (1, *scene.shape[1:]))
        grain = random.standard_normal(scene.shape)
    else:
        grain = random.standard_normal(scene.shape, np.float32)
    return (scene + noise * grain).round().clip(0, 255).astype(np.uint8)


def synthetic_scene(
    seed: int | tuple[int, ...], shape: tuple[int, int] = (128, 128), targets: int | None = None
) -> LabelledImage:
    """An 8-bit image and its mask, with 0 to 3 targets unless `targets` says how many."""
    random = np.random.default_rng(seed)
    image, mask = background(random, shape), np.zeros(shape, bool)
    for _ in range(random.choice([0, 1, 1, 1, 2, 3]) if targets is None else targets):
        center = random.uniform(0.05, 0.95, 2) * shape[::-1]
        spread = random.uniform(0.8, 2.2) * random.uniform(0.8, 1.25, 2)
        target = spot(shape, center, spread, random.uniform(0, np.pi))
        image = image + random.uniform(25, 110) * target
        mask |= target > 0.35
    return LabelledImage(through_sensor(random, image, random.uniform(0.5, 3)), mask)


def clutter_scene(random: Generator, shape: tuple[int, int] = (192, 192)) -> np.ndarray:
    """No target, and much that might pass for one: noise, or windows, masts and trees."""
    kind, (height, width) = random.random(), shape
    if kind < 0.2:
        noise = cv2.GaussianBlur(random.normal(0, 1, shape), (0, 0), random.uniform(0.1, 1.2))
        return through_sensor(random, 120 + noise * random.uniform(0, 25) / noise.std(), 0.5)
    scene = background(random, shape)
    for _ in range(random.integers(12) if kind > 0.3 else 0):
        left, top = int(random.integers(-20, width)), int(random.uniform(0.1, 0.95) * height)
        right, level = left + int(random.integers(20, 90)), random.uniform(30, 200)
        cv2.rectangle(scene, (left, top), (right, height), level, -1)
        # Small panes on a plain wall would be a formation of targets.
        pitch = random.integers(7, 22, 2)
        pane = pitch - random.integers(3, 5, 2)
        glass, lit = level + random.uniform(-50, 90), random.uniform(0.5, 1)
        for y in range(top + 4, height, pitch[1]):
            for x in range(left + 3, right - 6, pitch[0]):
                if random.random() < lit:
                    cv2.rectangle(scene, (x, y), (x + pane[0], y + pane[1]), glass, -1)
        for _ in range(random.integers(3)):
            foot = (int(random.integers(left, right)), top)
            tip = (foot[0] + int(random.normal(0, 6)), top - int(random.integers(5, 50)))
            cv2.line(scene, foot, tip, random.uniform(60, 230), int(random.integers(1, 4)))
    if random.random() < 0.5:
        leaves = cv2.GaussianBlur(random.normal(0, 1, shape), (0, 0), random.uniform(0.8, 2.5))
        leaves /= leaves.std()
        ground = np.linspace(-2, 1, height)[:, None] + clouds(random, shape)
        crown = ground + random.uniform(0.1, 0.5) * leaves > 0.3
        scene[crown] = (random.uniform(90, 190) + random.uniform(5, 25) * leaves)[crown]
    scene = cv2.GaussianBlur(scene, (0, 0), random.uniform(0.5, 1.4))
    return through_sensor(random, scene, random.uniform(0.3, 3))


def stepping_target(grid: int, patch: int, seed: int = 0) -> Iterator[LabelledImage]:
    """One target at nine places in each patch of a fixed scene. Both go row by row."""
    shape, random = (grid * patch, grid * patch), np.random.default_rng(seed)
    sky = through_sensor(random, 80 + 4 * clouds(random, shape), noise=1.5)
    for row, column, down, across in np.ndindex(grid, grid, 3, 3):
        center = (np.array([column, row]) + (np.array([across, down]) + 0.5) / 3) * patch
        target = spot(shape, center, np.array([1.2, 1.2]))
        yield LabelledImage((sky + 120 * target).round().astype(np.uint8), target > 0.35)
