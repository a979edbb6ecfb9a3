"""Proposals, and the region around each."""

from typing import Any, NamedTuple

import numpy as np

from jaxir.imaging.contrast import POOL, Planes
from jaxir.imaging.filters import local_mean, max_filter
from jaxir.imaging.pixels import turn
from jaxir.imaging.views import ViewConfig

SURROUNDINGS = 32
"""Cells across a region's surroundings."""
_APART, _LARGE = 7, (11, 23)
_NUDGE = np.arange(-2, 3)


class Regions(NamedTuple):
    """One row for each proposal. Levels are above the region's own median."""

    close_up: Any
    surroundings: Any
    proposal_map: Any
    extremes: Any
    detail: Any

    def turned(self, way: int) -> "Regions":
        """What the networks take. As cut, they have a pixel to spare for `turned_about_middle`."""
        close_up, proposed, detail = (
            turned_about_middle(a, way) for a in (self.close_up, self.proposal_map, self.detail)
        )
        surroundings = turn(self.surroundings, way, self.close_up.ndim - 2)
        return Regions(close_up, surroundings, proposed, self.extremes, detail)


def turned_about_middle(squares: Any, way: int) -> Any:
    """Odd squares, turned and cut to even ones: the middle pixel keeps its index."""
    return turn(squares, way, squares.ndim - 2)[..., :-1, :-1]


def squares(plane: Any, places: Any, side: int) -> Any:
    """A square around each x, y, with the plane's edge pixels repeated beyond it."""
    reach = np.arange(side) - side // 2
    x, y = ((places[:, axis, None] + reach).clip(0, plane.shape[1 - axis] - 1) for axis in (0, 1))
    return plane[y[:, :, None], x[:, None, :]]


def peaks_of(planes: Planes, proposal_map: Any, above: Any) -> Any:
    """The pixels that are the highest around. A large target fits a region only from its middle."""
    heights = proposal_map
    if planes.is_shrunk:
        heights = proposal_map + 2 * sum(local_mean(proposal_map, side) for side in _LARGE)
    return (heights >= max_filter(heights, _APART)) & (proposal_map > above)


def brightest_near(planes: Planes, places: Any) -> Any:
    """Each x, y, moved to the brightest pixel near it: the same one wherever the tiles lie."""
    near = squares(planes.grey, places, len(_NUDGE)).reshape(len(places), len(_NUDGE) ** 2)
    # On a flat top, the least movement wins.
    order = np.argsort(np.add.outer(_NUDGE**2, _NUDGE**2).ravel(), kind="stable")
    moves = np.stack(np.meshgrid(_NUDGE, _NUDGE), axis=-1).reshape(-1, 2)[order]
    moved = places + near.__array_namespace__().asarray(moves)[near[:, order].argmax(axis=1)]
    return moved.clip(0, np.array(planes.grey.shape[::-1]) - 1)


def list_proposals(planes: Planes, proposal_map: np.ndarray, above: float) -> np.ndarray:
    """x, y of each, the highest first. Their number varies, so this is for NumPy alone."""
    width = proposal_map.shape[1]
    rows, columns = np.divmod(np.flatnonzero(peaks_of(planes, proposal_map, above)), width)
    order = np.argsort(-proposal_map[rows, columns], kind="stable")
    places = brightest_near(planes, np.stack([columns, rows], axis=1)[order])
    _, firsts = np.unique(places[:, 1] * width + places[:, 0], return_index=True)
    return places[np.sort(firsts)]


def cut_regions(
    planes: Planes, proposal_map: Any, places: Any, view: ViewConfig, blank: bool
) -> Regions:
    """With `blank`, all beyond the border is at the region's median."""
    size, side, cells = view.size, view.padded_size + 1, (places + POOL // 2) // POOL
    close_up = squares(planes.grey, places, side)
    sparse = close_up[:, ::2, ::2].reshape(len(places), (close_up.shape[1] // 2 + 1) ** 2)
    xp = close_up.__array_namespace__()
    floor = xp.sort(sparse)[:, sparse.shape[1] // 2, None, None]
    surroundings = squares(planes.coarse, cells, SURROUNDINGS)
    surroundings = xp.stack([surroundings[..., 0] - floor, surroundings[..., 1]], axis=-1)
    extremes = xp.tile(planes.extremes, (len(places), 1))
    close_up, detail = close_up - floor, squares(planes.detail, places, side)
    if blank:
        close_up *= _inside(planes.grey, places, side)
        surroundings *= _inside(planes.coarse, cells, SURROUNDINGS)[..., None]
    return Regions(
        close_up, surroundings, squares(proposal_map, places, size + 1), extremes, detail
    )


def _inside(plane: Any, places: Any, side: int) -> Any:
    x, y = (places[:, axis, None] + np.arange(side) - side // 2 for axis in (0, 1))
    return ((y >= 0) & (y < len(plane)))[:, :, None] & ((x >= 0) & (x < plane.shape[1]))[:, None]
