"""CourtNet as a trial: the prosecution accuses, and each accused region is heard by itself."""

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from jaxir.courtnet.config import CourtNetConfig
from jaxir.courtnet.region_jury import RegionJury
from jaxir.courtnet.transformer import Segmenter
from jaxir.courtnet.verdict import verdict, verdict_weights
from jaxir.imaging.survey import SURROUNDINGS, Evidence
from jaxir.numerics.objective import Variables
from jaxir.numerics.precision import Precision

# Brings the arcsinh of the brightest targets' contrast down to about 2.
_SPREAD = 3.0
# What 8-bit images reach. Past these, a furnace in view would make every target look faint.
_WIDEST_RANGE, _MOST_OUTSHONE = 255.0, 15.0
APPEAL_MARGIN = 1.5
"""Log odds below the bar from which a second hearing could still convict."""
UPSIDE_DOWN = 3


class Ruling(NamedTuple):
    """One row for each region, in NumPy or JAX arrays."""

    claims: Any
    """The prosecution's mask and the defendant's."""
    weights: Any
    log_odds: Any
    """That the accused is a target: the mean of the jury's and the defendant's."""


def after_appeal(first: Ruling, second: Ruling) -> Ruling:
    """The mean of a ruling and of one on the same evidence turned `UPSIDE_DOWN`."""
    rims = [(0, 0), (0, 0), (1, 0), (1, 0)]
    upright = second.claims.__array_namespace__().pad(
        second.claims[..., :0:-1, :0:-1], rims, "edge"
    )
    pairs = zip(first, second._replace(claims=upright), strict=True)
    return Ruling(*((one + other) / 2 for one, other in pairs))


def sentence(ruling: Ruling, doubt: float, outline_at: float) -> Any:
    """Eq. 1 outlines each accused, and its guilt caps that."""
    xp = ruling.claims.__array_namespace__()
    # Against its own core, a doubtful target's outline is no smaller than a certain one's.
    relative = ruling.claims / (core_of(ruling.claims)[..., None, None] + 1e-6)
    outlines = 0.5 + (relative - outline_at) / (2 * min(outline_at, 1 - outline_at))
    guilt = (1 + xp.tanh((ruling.log_odds - doubt) / 2)) / 2
    return xp.minimum(verdict(outlines.clip(0, 1), ruling.weights), guilt[:, None, None])


def _exhibits(evidence: Evidence) -> tuple[Array, Array, Array]:
    """Each level twice: against the accused pixel for shape, and against clutter for strength."""
    middle = evidence.close_up.shape[1] // 2
    peak = jnp.maximum(evidence.close_up[:, middle, middle], 2.0)[:, None, None]

    def relative(levels: Array, peak: Array, gain: float) -> Array:
        return compress(gain * (levels / peak).clip(-_MOST_OUTSHONE, _MOST_OUTSHONE))

    strength = compress(evidence.close_up.clip(-_WIDEST_RANGE, _WIDEST_RANGE)) / _SPREAD
    close_up = jnp.stack([relative(evidence.close_up, peak, 2), strength], axis=-1)
    height = jnp.log(peak[:, 0].clip(max=_WIDEST_RANGE))
    rivals = jnp.log(evidence.extremes.clip(1, _WIDEST_RANGE)) - height
    standing = jnp.concatenate([rivals, height - _SPREAD], axis=-1)
    return close_up, relative(evidence.surroundings, peak[..., None], 4), standing


def compress(x: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """Shaped like arcsinh, in a fraction of its time."""
    return jnp.sign(x) * jnp.log(1 + jnp.abs(x))


def core_of(masks: Float[Array, "*batch size size"]) -> Float[Array, "*batch"]:
    """A mask's highest value at the accused pixel or next to it."""
    middle = masks.shape[-1] // 2
    return masks[..., middle - 1 : middle + 2, middle - 1 : middle + 2].max(axis=(-2, -1))


class Trial(nn.Module):
    config: CourtNetConfig
    precision: Precision = "float32"

    def setup(self) -> None:
        config, networks = self.config, self.config.networks
        assert config.trial
        self.prosecution = Segmenter(config, networks["prosecution"], self.precision)
        self.defendant = Segmenter(config.close_up, networks["defendant"], self.precision)
        self.jury = RegionJury(config.trial, self.precision)

    def accuse(self, tiles: Float[Array, "tiles side side"]) -> Float[Array, "tiles size size"]:
        """The prosecution's logits, from tiles of contrast."""
        return self.prosecution(compress(tiles))

    def defend(self, evidence: Evidence) -> Float[Array, "regions size size"]:
        """The defendant's logits for the accused object alone, whatever else is in the region."""
        return self.defendant(_exhibits(evidence)[0])

    def study(self, evidence: Evidence) -> Float[Array, "regions features"]:
        return self.jury.study(*_exhibits(evidence))

    def weigh(
        self, notes: Float[Array, "regions features"], claims: Float[Array, "2 regions size size"]
    ) -> Float[Array, "2 regions"]:
        return self.jury.weigh(notes, claims)

    def find(self, notes: Float[Array, "regions features"]) -> Float[Array, " regions"]:
        return self.jury.find(notes)

    def __call__(self, evidence: Evidence) -> Ruling:
        plea, notes = self.defend(evidence), self.study(evidence)
        claims = jnp.stack([evidence.charge, jax.nn.sigmoid(plea)])
        weights = verdict_weights(jax.nn.sigmoid(self.weigh(notes, claims)))
        return Ruling(claims.swapaxes(0, 1), weights.T, (self.find(notes) + core_of(plea)) / 2)


def initialize_trial(config: CourtNetConfig, key: PRNGKeyArray) -> Variables:
    tile, region = config.view, config.close_up.view

    def everything(model: Trial) -> None:
        model.accuse(jnp.zeros((1, tile.padded_size, tile.padded_size)))
        close_up = jnp.zeros((1, region.padded_size, region.padded_size))
        surroundings = jnp.zeros((1, SURROUNDINGS, SURROUNDINGS, 2))
        model(
            Evidence(
                close_up, surroundings, close_up[:, region.inner, region.inner], jnp.ones((1, 2))
            )
        )

    return dict(Trial(config).init(key, method=everything))
