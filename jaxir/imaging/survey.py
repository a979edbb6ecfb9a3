"""An image made ready for a trial, and the evidence on each region of it.

What reads a survey takes NumPy or JAX arrays.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np

from jaxir.imaging.contrast import centered_grey, clutter_unit
from jaxir.imaging.pixels import turn

POOL = 4
"""Pixels to one cell of the surroundings."""
SURROUNDINGS = 32
"""Cells across a region's surroundings."""
FLOOR_CELLS = 5
"""Cells across the median that contrast is measured from."""
APART = 7
"""An accusation is the highest in a square of this side."""
_NUDGE = np.arange(-2, 3)


class Survey(NamedTuple):
    """Planes in units of the image's clutter, so that gain, offset and bit depth cancel out."""

    grey: np.ndarray
    contrast: np.ndarray
    coarse: np.ndarray
    """For each cell: its mean grey and its highest contrast."""
    extremes: np.ndarray
    """The whole image's range of grey, and its highest contrast."""


class Evidence(NamedTuple):
    """One row for each region. Levels are above the region's own median."""

    close_up: Any
    surroundings: Any
    charge: Any
    """The prosecution's mask of the region."""
    extremes: Any

    def turned(self, way: int) -> "Evidence":
        """What the networks take. As gathered, it has a pixel to spare for `about_middle`."""
        close_up, charge = about_middle(self.close_up, way), about_middle(self.charge, way)
        surroundings = turn(self.surroundings, way, self.charge.ndim - 2)
        return Evidence(close_up, surroundings, charge, self.extremes)


def about_middle(squares: np.ndarray, way: int) -> np.ndarray:
    """Odd squares, turned and cut to even ones: the middle pixel keeps its index."""
    return turn(squares, way, squares.ndim - 2)[..., :-1, :-1]


def survey(image: np.ndarray, black_hot: bool = False) -> Survey:
    grey, levels = centered_grey(image)
    if black_hot:
        np.negative(grey, out=grey)
    height, width = grey.shape
    whole = cv2.copyMakeBorder(grey, 0, -height % POOL, 0, -width % POOL, cv2.BORDER_REPLICATE)
    means = cv2.resize(whole, None, fx=1 / POOL, fy=1 / POOL, interpolation=cv2.INTER_AREA)
    # A median, unlike a mean, does not spread a hot building over the sky beside it.
    contrast = cv2.resize(cv2.medianBlur(means, FLOOR_CELLS), whole.shape[::-1])
    np.subtract(whole, contrast, out=contrast)
    cv2.dilate(contrast, np.ones((POOL, POOL), np.uint8), whole, anchor=(0, 0))
    coarse = np.stack([means, whole[::POOL, ::POOL]], axis=-1)
    extremes = np.array([np.ptp(means), coarse[..., 1].max()])
    planes = Survey(grey, contrast[:height, :width], coarse, extremes)
    unit = clutter_unit(planes.contrast, levels, image.dtype.kind in "ui")
    for plane in planes:
        plane *= 1 / unit
    return planes


def squares(plane: np.ndarray, places: np.ndarray, side: int) -> np.ndarray:
    """A square around each x, y, with the plane's edge pixels repeated beyond it."""
    reach = np.arange(side) - side // 2
    x, y = ((places[:, axis, None] + reach).clip(0, plane.shape[1 - axis] - 1) for axis in (0, 1))
    return plane[y[:, :, None], x[:, None, :]]


def brightest_near(planes: Survey, places: Any) -> np.ndarray:
    """Each x, y, moved to the brightest pixel near it: the same one wherever the tiles lie."""
    near = squares(planes.grey, places, len(_NUDGE)).reshape(len(places), len(_NUDGE) ** 2)
    # On a flat top, the least movement wins.
    order = np.argsort(np.add.outer(_NUDGE**2, _NUDGE**2).ravel(), kind="stable")
    moves = np.stack(np.meshgrid(_NUDGE, _NUDGE), axis=-1).reshape(-1, 2)[order]
    moved = places + near.__array_namespace__().asarray(moves)[near[:, order].argmax(axis=1)]
    return moved.clip(0, np.array(planes.grey.shape[::-1]) - 1)


def accusations(planes: Survey, charge: np.ndarray, above: float) -> np.ndarray:
    """x, y of each peak of the prosecution's map, the gravest first."""
    peaks = cv2.compare(
        charge, cv2.dilate(charge, np.ones((APART, APART), np.uint8)), cv2.CMP_GE
    ).view(bool)
    peaks = np.logical_and(peaks.view(np.uint8), charge > above, out=peaks)
    rows, columns = np.divmod(np.flatnonzero(peaks), charge.shape[1])
    order = np.argsort(-charge[rows, columns], kind="stable")
    places = brightest_near(planes, np.stack([columns, rows], axis=1)[order])
    _, firsts = np.unique(places[:, 1] * charge.shape[1] + places[:, 0], return_index=True)
    return places[np.sort(firsts)]


def gather_evidence(
    planes: Survey, charge: np.ndarray, places: np.ndarray, size: int, margin: int
) -> Evidence:
    close_up = squares(planes.grey, places, size + 2 * margin + 1)
    sparse = close_up[:, ::2, ::2].reshape(len(places), (close_up.shape[1] // 2 + 1) ** 2)
    xp = close_up.__array_namespace__()
    floor = xp.sort(sparse)[:, sparse.shape[1] // 2, None, None]
    surroundings = squares(planes.coarse, (places + POOL // 2) // POOL, SURROUNDINGS)
    surroundings = xp.stack([surroundings[..., 0] - floor, surroundings[..., 1]], axis=-1)
    extremes = xp.tile(planes.extremes, (len(places), 1))
    return Evidence(close_up - floor, surroundings, squares(charge, places, size + 1), extremes)
