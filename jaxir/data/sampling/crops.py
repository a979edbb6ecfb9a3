"""Training examples for a detector: augmented views, with their masks."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from jaxir.data.labelled import LabelledImage
from jaxir.imaging.blobs import find_blobs
from jaxir.imaging.pixels import resize_mask, turn
from jaxir.imaging.views import ViewConfig, crop, to_plane
from jaxir.settings import Settings

_CACHE_BYTES = 2 * 2**30
_CLUTTER_SPOTS = 24


class CropConfig(Settings):
    """Where tiles are cut; the rest fall anywhere. A resized view is always the whole image."""

    on_target: float = Field(default=0.55, ge=0, le=1)
    on_clutter: float = Field(default=0.35, ge=0, le=1)
    gain: float = Field(default=1.0, ge=1)
    """Contrast is multiplied by a factor between 1 / gain and gain."""
    flips: bool = True
    """Mirror images and quarter turns."""

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if self.on_target + self.on_clutter > 1:
            raise ValueError("on_target and on_clutter add up to more than 1")
        return self


class _Prepared(NamedTuple):
    plane: np.ndarray
    mask: np.ndarray
    targets: np.ndarray
    clutter: np.ndarray


class CropSampler:
    """Prepared images are kept, up to a fixed amount of memory."""

    def __init__(
        self,
        loaders: Sequence[Callable[[], LabelledImage]],
        view: ViewConfig,
        config: CropConfig,
        black_hot: bool = False,
    ) -> None:
        self._loaders, self._view, self._config, self._black_hot = loaders, view, config, black_hot
        self._cache: dict[int, _Prepared] = {}
        self._cached_bytes = 0

    def __call__(self, index: int, random: Generator) -> tuple[np.ndarray, np.ndarray]:
        prepared, view, config = self._prepared(index), self._view, self._config
        top = left = 0
        if view.mode == "tiles":
            left, top = self._anchor(prepared, random) - random.integers(view.size, size=2)
        image = crop(prepared.plane, top - view.margin, left - view.margin, view.padded_size)
        mask = crop(prepared.mask, top, left, view.size)
        image *= config.gain ** random.uniform(-1, 1)
        if config.flips:
            way = int(random.integers(8))
            image, mask = turn(image, way), turn(mask, way)
        return image, mask

    def _anchor(self, prepared: _Prepared, random: Generator) -> np.ndarray:
        """An x, y that the tile will hold."""
        draw = random.random()
        if draw < self._config.on_target and len(prepared.targets):
            return prepared.targets[random.integers(len(prepared.targets))]
        if draw < self._config.on_target + self._config.on_clutter and len(prepared.clutter):
            return prepared.clutter[int(len(prepared.clutter) * random.random() ** 2)]
        return random.integers(prepared.plane.shape[::-1])

    def _prepared(self, index: int) -> _Prepared:
        if index in self._cache:
            return self._cache[index]
        image, mask = self._loaders[index]()
        plane = to_plane(image, self._view, self._black_hot)
        if mask.shape != plane.shape:
            mask = resize_mask(mask, plane.shape)
        targets = find_blobs(mask).centers.astype(int)
        prepared = _Prepared(plane, mask, targets, _brightest_clutter(plane, mask))
        if self._cached_bytes < _CACHE_BYTES:
            self._cache[index] = prepared
            self._cached_bytes += plane.nbytes + mask.nbytes
        return prepared


def _brightest_clutter(plane: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """x, y of the brightest peaks that are not targets, brightest first."""
    around = np.ones((9, 9), np.uint8)
    peaks = (plane == cv2.dilate(plane, around)) & (cv2.dilate(mask.view(np.uint8), around) == 0)
    order = np.argsort(-plane[peaks], kind="stable")[:_CLUTTER_SPOTS]
    return np.argwhere(peaks)[order, ::-1]
