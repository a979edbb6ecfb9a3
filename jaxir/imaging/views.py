"""How an image of any size becomes the fixed-size views that a network sees."""

from typing import Any, Literal

import numpy as np
from einops import rearrange
from pydantic import Field, NonNegativeInt, PositiveInt

from jaxir.imaging.contrast import local_contrast
from jaxir.imaging.filters import resize, tiles
from jaxir.imaging.pixels import byte_levels, rescale, to_grey
from jaxir.settings import Settings


class ViewConfig(Settings):
    mode: Literal["resize", "tiles"] = "resize"
    """The paper's one resized view in [-1, 1], or tiles of local contrast at full resolution."""
    size: PositiveInt = 224
    margin: NonNegativeInt = 0
    """Pixels around a view, and around each patch, that are seen but not predicted."""
    channels: PositiveInt = 3
    """How many times grey is repeated."""
    contrast_window: int = Field(default=31, ge=3)

    @property
    def padded_size(self) -> int:
        return self.size + 2 * self.margin

    @property
    def inner(self) -> slice:
        return slice(self.margin, self.margin + self.size)


def to_plane(image: Any, config: ViewConfig, black_hot: bool = False) -> Any:
    """The float32 plane that views are cut from. This and the next two take NumPy or JAX arrays."""
    if config.mode == "tiles":
        plane = local_contrast(image, config.contrast_window)
    else:
        grey = rescale(to_grey(image), byte_levels(image))
        plane = resize(grey, (config.size, config.size)) / 127.5 - 1
    if black_hot:
        plane *= -1
    return plane


def to_views(plane: Any, config: ViewConfig) -> Any:
    """(rows, columns, side, side) views that cover the plane."""
    rims = [(config.margin, config.margin + -length % config.size) for length in plane.shape]
    return tiles(plane.__array_namespace__().pad(plane, rims), config.padded_size, config.size)


def from_views(maps: Any, rows: int, shape: tuple[int, ...], config: ViewConfig) -> Any:
    """One (size, size) map per view, put together at the image's own `shape`."""
    whole = rearrange(maps, "(r c) y x -> (r y) (c x)", r=rows)
    return whole[: shape[0], : shape[1]] if config.mode == "tiles" else resize(whole, shape)


def crop(plane: np.ndarray, top: int, left: int, side: int) -> np.ndarray:
    """A float32 square that overlaps the plane. Outside it is 0, as in `to_views`."""
    square = np.zeros((side, side), np.float32)
    y, x = max(top, 0), max(left, 0)
    inside = plane[y : top + side, x : left + side]
    square[y - top : y - top + inside.shape[0], x - left : x - left + inside.shape[1]] = inside
    return square
