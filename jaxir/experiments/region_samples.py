"""One scene's training samples: its targets, its highest false proposals, and a place anywhere."""

import numpy as np
from numpy.random import Generator

from jaxir.courtnet.trial.config import TrialConfig
from jaxir.courtnet.trial.model import Trial
from jaxir.courtnet.trial.stages import regions_at, sigmoid
from jaxir.data.labelled import LabelledImage
from jaxir.data.sampling.regions import RegionSample
from jaxir.imaging.blobs import find_blobs
from jaxir.imaging.contrast import POOL, Planes, whole_cells
from jaxir.imaging.filters import max_filter, max_pool, resize
from jaxir.imaging.regions import brightest_near, list_proposals, squares
from jaxir.inference.calls import rows_of
from jaxir.inference.host_detector import proposal_map_of, screen_regions
from jaxir.numerics.objective import Variables

_PIXELS_PER_NEGATIVE, _MOST_TARGETS = 8192, 6
# The least priority, to which each sample adds how wrong the model is about it.
_EASY_TARGET, _EASY_CLUTTER = 1.0, 0.05
# Large targets are few, and a large false one costs many pixels.
_SHRUNK_PRIORITY = 1.7
# Clutter that is believed beyond this is often an unlabelled target.
_MOST_BELIEF = 0.5
_LEAST_CONTRAST = 2.5
_TARGET, _HARD_NEGATIVE, _ANYWHERE = range(3)
# In a shrunk image, the longer side in pixels below which a target is clutter, and above which
# it must be found.
_TOO_SMALL, _LARGE_ENOUGH = 9, 20
_RING, _SPOT_SIDE, _CLEARANCE = 7, 12, 2.5


class _Truth:
    """A scene's labels at one scale, which has to find only the targets of its own sizes."""

    def __init__(self, config: TrialConfig, scene: LabelledImage, planes: Planes) -> None:
        self._planes, blobs = planes, find_blobs(scene.mask)
        sides = np.r_[0, blobs.boxes[:, 2:].max(axis=1)]
        if planes.is_shrunk:
            wanted, unsure = sides >= _LARGE_ENOUGH, (sides >= _TOO_SMALL) & (sides < _LARGE_ENOUGH)
        else:
            unsure = config.trial.large_targets & (sides > config.trial.region)
            wanted = (sides > 0) & ~unsure
        self.numbers = blobs.labels * wanted[blobs.labels]
        """At the scene's own size."""
        cores = self.numbers.astype(np.float32)
        self.cores = max_pool(whole_cells(cores), POOL) if planes.is_shrunk else cores
        self._owners = np.where(self.cores, self.cores, max_filter(self.cores, 3)).astype(int)
        self._void, self._unsure = map(self.scaled, (scene.void_pixels, unsure[blobs.labels]))
        self._void_reach = 2 * config.view.size // (POOL if planes.is_shrunk else 1)

    def scaled(self, mask: np.ndarray) -> np.ndarray:
        """The share of each pixel that is in it."""
        values, planes = mask.astype(np.float32), self._planes
        return resize(whole_cells(values), planes.grey.shape) if planes.is_shrunk else values

    def owners(self, places: np.ndarray) -> np.ndarray:
        """The number of the target at or next to each x, y, or 0."""
        return self._owners[places[:, 1], places[:, 0]]

    def known(self, places: np.ndarray) -> np.ndarray:
        """Those that are clear of all that is void or unsure."""
        void = squares(self._void, places, self._void_reach).any(axis=(1, 2))
        return places[~(void | squares(self._unsure, places, 5).any(axis=(1, 2)))]


def mine_scale(
    model: Trial, variables: Variables, scene: LabelledImage, planes: Planes,
    plain_above: float | None, random: Generator,
) -> tuple[np.ndarray, np.ndarray, RegionSample]:  # fmt: skip
    """Each sample's kind, its priority among those of its kind, and the samples."""
    config, truth = model.config, _Truth(model.config, scene, planes)
    proposal_map = proposal_map_of(model, variables, planes)
    cut = min(0.01, float(np.quantile(proposal_map[::4, ::4], 0.99)))
    proposals, size = list_proposals(planes, proposal_map, cut), np.array(proposal_map.shape[::-1])
    most = 3 if planes.is_shrunk else 4 * max(1, round(size.prod() / _PIXELS_PER_NEGATIVE / 4))
    false = truth.known(proposals[truth.owners(proposals) == 0][: 2 * most])
    if plain_above and not planes.is_shrunk:  # a large one is a cloud or a rock
        labelled = squares(truth.scaled(scene.mask), false, 3).any(axis=(1, 2))
        false = false[labelled | ~_is_plain(planes, false, plain_above, round(scene.enlargement))]
    true = _on_targets(config, truth, planes, proposals, random)
    anywhere = truth.known(brightest_near(planes, random.integers(size, size=(1, 2))))
    places = np.concatenate(each := [true, false[:most], anywhere])
    kinds = np.repeat([_TARGET, _HARD_NEGATIVE, _ANYWHERE], list(map(len, each)))

    # The same pixel in the middle every time would let a region be learned by heart.
    steps = random.integers(-1, 2, places.shape) * random.integers(2, size=(len(places), 1))
    moved, owners = (places + steps).clip(0, size - 1), truth.owners(places)
    places = np.where((truth.owners(moved) == owners)[:, None], moved, places)
    regions = regions_at(config, planes, proposal_map, places)
    priorities = np.ones(len(places), np.float32)
    if (judged := kinds != _ANYWHERE).any():
        believed = sigmoid(
            screen_regions(model, variables, rows_of(regions, judged).turned(0)).objectness
        )
        weight = min(1, (2 / max(len(true), 1)) ** 0.5)  # the members of a group are much alike
        proposed = proposal_map[*places[judged].T[::-1]]
        priorities[judged] = np.where(
            kinds[judged] == _TARGET,
            weight * (_EASY_TARGET + 1 - believed),
            _EASY_CLUTTER + believed.clip(max=_MOST_BELIEF) + 0.3 * proposed,
        ) * (_SHRUNK_PRIORITY if planes.is_shrunk else 1)

    view, side = config.view, config.trial.region + 1
    outlines = np.zeros((len(places), side, side), np.float16)
    for row in np.flatnonzero(owners):
        outlines[row] = _within(truth.scaled(truth.numbers == owners[row]), places[[row]], side)[0]
    contrast = _within(planes.contrast, places, 2 * (view.size + view.margin))
    targets = _within(truth.scaled(truth.numbers > 0) >= 0.5, places, 2 * view.size)
    return kinds, priorities, RegionSample(regions, outlines, contrast, targets)


def _on_targets(
    config: TrialConfig, truth: _Truth, planes: Planes, proposals: np.ndarray, random: Generator
) -> np.ndarray:
    """A place on each of a few. A mask's rim, or a target that saturated away, would mislead."""
    places = []
    for number in random.permutation(np.unique(truth.cores[truth.cores > 0]))[:_MOST_TARGETS]:
        inside = np.argwhere(truth.cores == number)[:, ::-1]
        contrast = abs(planes.contrast[*inside.T[::-1]])
        if contrast.max() < _LEAST_CONTRAST:
            continue
        is_large = planes.is_shrunk or np.ptp(inside, axis=0).max() > _SPOT_SIDE
        if (
            config.trial.large_targets
            and is_large
            and not _stands_out(planes, truth.cores == number)
        ):
            continue
        own = proposals[truth.owners(proposals) == number]
        if not len(own := own[abs(planes.contrast[*own.T[::-1]]) > 0.3 * contrast.max()]):
            own = inside[[contrast.argmax()]]
        # One proposal is enough to find a target, and from its rim it looks like any edge.
        own = own[np.argsort(np.linalg.norm(own - inside.mean(axis=0), axis=1), kind="stable")]
        places.append(own[int(len(own) * random.random() ** 4)])
    return np.array(places, int).reshape(-1, 2)


def _stands_out(planes: Planes, target: np.ndarray) -> bool:
    """A large target that is lost in clutter would teach that such clutter is a target."""
    near, far = (max_filter(target.view(np.uint8), side) for side in (3, 11))
    if not (ring := planes.grey[far > near]).size:
        return False
    floor, high = np.quantile(ring, [0.5, 0.9])
    return bool(np.quantile(planes.grey[target], 0.8) - floor > _CLEARANCE * max(high - floor, 1))


def _is_plain(planes: Planes, places: np.ndarray, above: float, step: int) -> np.ndarray:
    """No one could tell these from targets. A stuck pixel, with no bright neighbour, is not one."""
    near = squares(planes.grey, places, 4 * _RING * step + 1)[:, ::step, ::step]
    away = abs(np.indices(near.shape[1:]) - 2 * _RING).max(axis=0)
    low, floor, high = np.quantile(near[:, away >= _RING], [0.02, 0.5, 0.98], axis=1)
    return near[:, away == 1].max(axis=1) - floor > above * np.maximum((high - low) / 2, 1)


def _within(plane: np.ndarray, places: np.ndarray, side: int) -> np.ndarray:
    """Zero beyond the plane, as tiles are."""
    return squares(np.pad(plane, 1), places + 1, side)
