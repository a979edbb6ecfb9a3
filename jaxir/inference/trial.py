"""A trial of one image: every tile is swept, and only what is accused is heard."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from einops import rearrange

from jaxir.courtnet.trial import APPEAL_MARGIN, UPSIDE_DOWN, Ruling, Trial, after_appeal, sentence
from jaxir.errors import JaxirError
from jaxir.imaging.survey import Evidence, Survey, accusations, gather_evidence, survey
from jaxir.imaging.views import to_views
from jaxir.inference.calls import in_calls
from jaxir.inference.detection import Hearing
from jaxir.numerics.objective import Variables

_TILES_PER_CALL, _TILES_IN_CACHE, _REGIONS_PER_CALL = 32, 8, 4
_REGIONS_IN_MEMORY = 1024
MAX_SUSPECTS = 200_000


@cache
def _programs(model: Trial) -> tuple[Callable[..., Any], Callable[..., Any]]:
    def accuse(variables: Variables, tiles: jax.Array) -> jax.Array:
        some = partial(model.apply, variables, method=Trial.accuse)
        groups = tiles.reshape(-1, _TILES_IN_CACHE, *tiles.shape[1:])
        return jax.nn.sigmoid(jnp.concatenate(jax.lax.map(some, groups)))

    return jax.jit(accuse), jax.jit(model.apply)


class Court:
    def __init__(self, model: Trial, variables: Variables) -> None:
        self.model, self.variables = model, variables
        self._accuse, self._rule = _programs(model)
        self._region, self._compiled = model.config.close_up.view, False

    def views(self, image: np.ndarray, black_hot: bool) -> np.ndarray:
        return to_views(survey(image, black_hot).contrast, self.model.config.view)

    def sweep(self, planes: Survey) -> np.ndarray:
        """The prosecution's probability for every pixel."""
        view, (height, width) = self.model.config.view, planes.contrast.shape
        tiles = to_views(planes.contrast, view)
        rows, columns = tiles.shape[:2]
        charge = np.empty((rows * view.size, columns * view.size), np.float32)
        by_tile = rearrange(charge, "(r y) (c x) -> r c y x", r=rows, c=columns)

        def begin(indices: np.ndarray) -> jax.Array:
            return self._accuse(self.variables, tiles[np.divmod(indices, columns)])

        for indices, masks in in_calls(rows * columns, _TILES_PER_CALL, begin):
            by_tile[np.divmod(indices, columns)] = masks
        return charge[:height, :width]

    def rule(self, evidence: Evidence) -> Ruling:
        count, size = len(evidence.charge), self._region.size
        shapes = ((count, 2, size, size), (count, 2), (count,))
        rulings = Ruling(*(np.empty(shape, np.float32) for shape in shapes))

        def begin(indices: np.ndarray) -> Ruling:
            return self._rule(self.variables, Evidence(*(part[indices] for part in evidence)))

        for indices, ruling in in_calls(count, _REGIONS_PER_CALL, begin):
            for whole, part in zip(rulings, ruling, strict=True):
                whole[indices] = part
        return rulings

    def hear(self, image: np.ndarray, black_hot: bool, each_network: bool) -> Hearing:
        trial, planes = self.model.config.trial, survey(image, black_hot)
        assert trial
        charge = self.sweep(planes) if self._compiled else self._first_sweep(planes)
        accused = accusations(planes, charge, trial.accuse_above)
        if len(accused) > MAX_SUSPECTS:
            raise JaxirError(
                f"the image has {len(accused):,} spots that could be targets, and the limit is "
                f"{MAX_SUSPECTS:,}; cut it into parts"
            )
        doubt = trial.doubt_for(charge.size)
        verdict, weights = np.zeros(charge.shape, np.float32), np.full(2, 1e-9)
        masks = {"prosecution": charge, "defendant": verdict.copy()} if each_network else {}
        for start in range(0, len(accused), _REGIONS_IN_MEMORY):
            places = accused[start : start + _REGIONS_IN_MEMORY]
            ruling = self._rule_with_appeals(planes, charge, places, doubt - APPEAL_MARGIN)
            regions = sentence(ruling, doubt, trial.outline_at)
            _lay(verdict, regions, places)
            weights += regions.max(axis=(1, 2)) @ ruling.weights
            if each_network:
                _lay(masks["defendant"], ruling.claims[:, 1], places)
        shares = (weights / weights.sum()).tolist()
        return Hearing(masks, dict(zip(self.model.config.networks, shares, strict=True)), verdict)

    def _first_sweep(self, planes: Survey) -> np.ndarray:
        """The hearing compiles meanwhile, and so not later, on the first frame with a target."""
        blank, corner = np.zeros((1, 1), np.float32), np.zeros((1, 2), int)
        evidence = gather_evidence(planes, blank, corner, self._region.size, self._region.margin)
        with ThreadPoolExecutor(1) as other:
            hearing = other.submit(self.rule, evidence.turned(0))
            charge = self.sweep(planes)
            hearing.result()
        self._compiled = True
        return charge

    def _rule_with_appeals(
        self, planes: Survey, charge: np.ndarray, places: np.ndarray, bar: float
    ) -> Ruling:
        """Regions above the bar are heard again, upside down, and the two rulings are averaged."""
        evidence = gather_evidence(planes, charge, places, self._region.size, self._region.margin)
        ruling = self.rule(evidence.turned(0))
        appeals = np.flatnonzero(ruling.log_odds > bar)
        again = self.rule(Evidence(*(part[appeals] for part in evidence)).turned(UPSIDE_DOWN))
        settled = after_appeal(Ruling(*(part[appeals] for part in ruling)), again)
        for whole, part in zip(ruling, settled, strict=True):
            whole[appeals] = part
        return ruling


def _lay(whole: np.ndarray, regions: np.ndarray, places: np.ndarray) -> None:
    for region, (left, top) in zip(regions, places - regions.shape[-1] // 2, strict=True):
        y, x = max(top, 0), max(left, 0)
        under = whole[y : top + len(region), x : left + len(region)]
        np.maximum(under, region[y - top :, x - left :][: len(under), : under.shape[1]], out=under)
