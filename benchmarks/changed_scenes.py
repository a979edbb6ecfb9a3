"""Changes to a real image that leave its targets as plain as they were.

None shares code with training's augmentation. Each takes and gives 8-bit grey unless it says not.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from jaxir.imaging.palettes import palettes


class Scene(NamedTuple):
    image: np.ndarray
    labels: np.ndarray
    """Each target's number, at its pixels."""
    wanted: frozenset[int]
    """Those that must be found: the clean run's, and any that the change adds."""
    zoom: float = 1.0


Change = Callable[[Scene, Generator], Scene]


def _box(scene: Scene) -> tuple[int, ...]:
    return tuple(cv2.boundingRect((scene.labels == min(scene.wanted)).view(np.uint8)))


def _noise(image: np.ndarray) -> float:
    return float(1.5 * np.median(abs(image - cv2.blur(image.astype(np.float32), (3, 3)))))


def _bytes(image: np.ndarray) -> np.ndarray:
    return image.round().clip(0, 255).astype(np.uint8)


def _padded(scene: Scene, image: np.ndarray, rims: list[tuple[int, int]]) -> Scene:
    return scene._replace(image=image, labels=np.pad(scene.labels, rims))


def in_group(side: int, scene: Scene, random: Generator) -> Scene:
    """Copies of a target on a grid around it, where the ground is as dark and calm as its own."""
    left, top, width, height = _box(scene)
    clean, labels = scene.image.astype(np.float32), scene.labels.copy()
    image, wanted, pitch = (
        clean.copy(),
        set(scene.wanted),
        max(width, height) + random.integers(5, 14),
    )

    def patch(down: int, across: int) -> tuple[slice, slice]:
        y, x = top + down * pitch, left + across * pitch
        return np.s_[max(y - 4, 0) : max(y + height + 4, 0), max(x - 4, 0) : max(x + width + 4, 0)]

    own = scene.labels[patch(0, 0)] == min(scene.wanted)
    near = cv2.dilate(own.view(np.uint8), np.ones((5, 5), np.uint8)).astype(np.float32)
    ring = clean[patch(0, 0)][near == 0]
    glow = (clean[patch(0, 0)] - np.median(ring)) * cv2.GaussianBlur(near, (0, 0), 0.7)
    for down, across in np.ndindex(side, side):
        under = patch(down - side // 2, across - side // 2)
        if clean[under].shape != own.shape or (labels[under] * near).any():
            continue
        if clean[under].std() <= 1.2 * ring.std() and clean[under].mean() + 0.8 * glow.max() < 255:
            image[under] += glow
            labels[under][own] = number = labels.max() + 1
            wanted.add(number)
    return Scene(_bytes(image), labels, frozenset(wanted))


def at_border(gap: int, scene: Scene, _: Generator) -> Scene:
    left, top, width, height = _box(scene)
    rows, columns = scene.labels.shape
    cuts: dict[int, Any] = {
        left: np.s_[:, max(left - gap, 0) :],
        top: np.s_[max(top - gap, 0) :],
        columns - left - width: np.s_[:, : left + width + gap],
        rows - top - height: np.s_[: top + height + gap],
    }
    labels = scene.labels[cuts[min(cuts)]]
    whole = {n for n in scene.wanted if (labels == n).sum() == (scene.labels == n).sum()}
    return Scene(scene.image[cuts[min(cuts)]], labels, frozenset(whole))


def in_larger_frame(scene: Scene, random: Generator) -> Scene:
    """The picture fades into a plain 1280x1024 one, with its own noise."""
    rims = [
        (max(n - own, 0) // 2,) * 2 for n, own in zip((1024, 1280), scene.labels.shape, strict=True)
    ]
    mirrored = np.pad(scene.image, rims, "edge").astype(np.float32)
    outside = np.pad(np.zeros_like(scene.image), rims, constant_values=1)
    fade = (cv2.distanceTransform(outside, cv2.DIST_L2, 3) / 12).clip(max=1)
    plain = cv2.blur(mirrored, (81, 81)) + random.normal(0, _noise(scene.image), fade.shape)
    return _padded(scene, _bytes(mirrored + fade * (plain - mirrored)), rims)


def enlarged(zoom: float, method: int, scene: Scene, _: Generator) -> Scene:
    image = cv2.resize(scene.image, None, fx=zoom, fy=zoom, interpolation=method)
    labels = cv2.resize(scene.labels, image.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    return Scene(image, labels, scene.wanted, zoom)


def painted(palette: str, quality: int | None, scene: Scene, _: Generator) -> Scene:
    """RGB, and through JPEG if it has a `quality`."""
    image = _bytes(palettes()[palette])[scene.image]
    if quality:
        saved = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        image = np.asarray(cv2.imdecode(saved, cv2.IMREAD_COLOR_RGB))
    return scene._replace(image=image)


def between_bars(scene: Scene, random: Generator) -> Scene:
    """They take up more than half of the frame."""
    rims = [(0, 0), (0, 0)]
    axis = random.integers(2)
    rims[axis] = (int(0.6 * scene.labels.shape[axis]),) * 2
    return _padded(scene, np.pad(scene.image, rims), rims)


def _16_bits(image: np.ndarray, random: Generator) -> np.ndarray:
    return (7000 + 8 * image.astype(np.uint16) + random.integers(8, size=image.shape)).astype(
        np.uint16
    )


def with_telemetry(deep: bool, scene: Scene, random: Generator) -> Scene:
    """Two rows of counters and flags, in 16 bits if `deep`."""
    image = _16_bits(scene.image, random) if deep else scene.image
    rows = random.integers(np.iinfo(image.dtype).max, size=(2, image.shape[1]), dtype=image.dtype)
    rows *= random.random(rows.shape) < 0.4
    return _padded(scene, np.vstack([image, rows]), [(0, 2), (0, 0)])


def beside_hot_region(furnace: bool, scene: Scene, random: Generator) -> Scene:
    """A corner is saturated or, in 16 bits, 30,000 counts hotter. It keeps 20 px from targets."""
    image = _16_bits(scene.image, random) if furnace else scene.image.copy()
    away = cv2.distanceTransform((scene.labels == 0).view(np.uint8), cv2.DIST_L2, 3)
    height, width = (length * 2 // 5 for length in away.shape)
    corners = [(y, x) for y in np.s_[:height, -height:] for x in np.s_[:width, -width:]]
    if clear := [corner for corner in corners if away[corner].min() > 20]:
        corner = min(clear, key=lambda corner: away[corner].min())
        image[corner] = image[corner] + 30_000 if furnace else 255
    return scene._replace(image=image)


def with_stuck_pixels(deep: bool, scene: Scene, random: Generator) -> Scene:
    """Five: at the top count, or in 16 bits at any level above the scene's middle."""
    image = _16_bits(scene.image, random) if deep else scene.image.copy()
    at = random.choice(np.flatnonzero(scene.labels == 0), 5)
    image.flat[at] = random.integers(8200, 12_000, 5) if deep else 255
    return scene._replace(image=image)


def with_large_target(length: int, scene: Scene, random: Generator) -> Scene:
    """An ellipse 70 levels warm, on the calmest ground. It alone is wanted."""
    clean, side = scene.image.astype(np.float32), length + 21
    mean, taken = (cv2.blur(plane, (side, side)) for plane in (clean, (scene.labels > 0) * 1.0))
    spread = cv2.blur(clean**2, (side, side)) - mean**2 + 1e6 * ((taken > 1e-9) | (mean > 200))
    inner = spread[side // 2 : -side // 2, side // 2 : -side // 2]
    if not inner.size or inner.min() > 12**2:
        return scene._replace(wanted=frozenset())
    center = np.array(np.unravel_index(inner.argmin(), inner.shape))[::-1] + side // 2
    shape = (center.tolist(), (length, length * random.uniform(0.3, 1)), random.uniform(0, 180))
    body = cv2.ellipse(np.zeros_like(clean), shape, 1, -1)
    number = int(scene.labels.max()) + 1
    image = _bytes(clean + 70 * cv2.GaussianBlur(body, (0, 0), 1))
    return Scene(image, np.where(body, number, scene.labels), frozenset([number]))


CHANGES: dict[str, Change] = {
    "in a group of up to 4": partial(in_group, 2),
    "in a swarm of up to 49": partial(in_group, 7),
    "2 px from the border": partial(at_border, 2),
    "touching the border": partial(at_border, 0),
    "in a 1280x1024 frame": in_larger_frame,
    "enlarged 2 times, linear": partial(enlarged, 2, cv2.INTER_LINEAR),
    "enlarged 3 times, nearest": partial(enlarged, 3, cv2.INTER_NEAREST),
    "enlarged 4 times, cubic": partial(enlarged, 4, cv2.INTER_CUBIC),
    "in jet": partial(painted, "jet", None),
    "in rainbow, as JPEG": partial(painted, "rainbow", 95),
    "in ironbow, as JPEG": partial(painted, "ironbow", 95),
    "between black bars": between_bars,
    "over telemetry, 8 bits": partial(with_telemetry, False),
    "over telemetry, 16 bits": partial(with_telemetry, True),
    "beside a saturated region": partial(beside_hot_region, False),
    "beside a furnace": partial(beside_hot_region, True),
    "five stuck pixels, 8 bits": partial(with_stuck_pixels, False),
    "five stuck pixels, 16 bits": partial(with_stuck_pixels, True),
    "an added target of 40 px": partial(with_large_target, 40),
    "an added target of 100 px": partial(with_large_target, 100),
}
