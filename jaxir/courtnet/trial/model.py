"""A trial's three networks."""

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from jaxir.courtnet.transformer import Segmenter
from jaxir.courtnet.trial.box_head import BoxSegmenter
from jaxir.courtnet.trial.config import RegionConfig, TrialConfig
from jaxir.courtnet.trial.convolutions import ConvolutionalDefendant
from jaxir.courtnet.trial.jury import RegionJury
from jaxir.courtnet.verdict import verdict_weights
from jaxir.imaging.regions import SURROUNDINGS, Regions
from jaxir.numerics.objective import Variables
from jaxir.numerics.precision import Precision

# Brings the arcsinh of the brightest targets' contrast down to about 2.
_SPREAD = 3.0
# What 8-bit images reach. Past these, a furnace in view would make every target look faint.
_WIDEST_RANGE, _MOST_OUTSHONE = 255.0, 15.0
_LEAST_SHARPNESS = 0.005


class Screening(NamedTuple):
    """What the jury makes of regions before any is outlined. One row for each."""

    features: Any
    objectness: Any


class RegionOutputs(NamedTuple):
    """One row for each region, in NumPy or JAX arrays."""

    masks: Any
    """The prosecution's and the defendant's."""
    weights: Any
    objectness: Any
    """Log odds that the proposal is a target: the mean of the jury's and the defendant's."""


def _inputs(config: RegionConfig, regions: Regions) -> tuple[Array, Array, Array]:
    """Each level twice: against the middle pixel for shape, and against clutter for strength."""
    middle = regions.close_up.shape[1] // 2
    peak = jnp.maximum(regions.close_up[:, middle, middle], 2.0)[:, None, None]

    def relative(levels: Array, peak: Array, gain: float) -> Array:
        return compress(gain * (levels / peak).clip(-_MOST_OUTSHONE, _MOST_OUTSHONE))

    strength = compress(regions.close_up.clip(-_WIDEST_RANGE, _WIDEST_RANGE)) / _SPREAD
    planes = [relative(regions.close_up, peak, 2), strength]
    if config.large_targets:
        share = (regions.detail / peak).clip(_LEAST_SHARPNESS, 4)
        planes.append((regions.detail > 0) * (0.25 + jnp.log(share / _LEAST_SHARPNESS) / _SPREAD))
    height = jnp.log(peak[:, 0].clip(max=_WIDEST_RANGE))
    rivals = jnp.log(regions.extremes.clip(1, _WIDEST_RANGE)) - height
    standing = jnp.concatenate([config.sees_rivals * rivals, height - _SPREAD], axis=-1)
    return jnp.stack(planes, axis=-1), relative(regions.surroundings, peak[..., None], 4), standing


def compress(x: Float[Array, "*shape"]) -> Float[Array, "*shape"]:
    """Shaped like arcsinh, in a fraction of its time."""
    return jnp.sign(x) * jnp.log(1 + jnp.abs(x))


def core_of(masks: Float[Array, "*batch size size"]) -> Float[Array, "*batch"]:
    """A mask's highest value at the proposal or next to it."""
    middle = masks.shape[-1] // 2
    return masks[..., middle - 1 : middle + 2, middle - 1 : middle + 2].max(axis=(-2, -1))


class Trial(nn.Module):
    config: TrialConfig
    precision: Precision = "float32"

    def setup(self) -> None:
        config = self.config
        self.prosecution = Segmenter(config, config.networks["prosecution"], self.precision)
        outliner = BoxSegmenter if config.defendant.box_head else Segmenter
        self.defendant = (
            ConvolutionalDefendant(config, self.precision)
            if config.defendant.is_convolutional
            else outliner(config.sized_for("defendant"), config.defendant, self.precision)
        )
        self.jury = RegionJury(config.trial, self.precision)

    def propose(
        self, tiles: Float[Array, "tiles side side"], shrunk: ArrayLike = False
    ) -> Float[Array, "tiles size size"]:
        """The prosecution's logits, from tiles of contrast.

        Contrast is around 0, so an offset can say that a tile is `shrunk` at no cost.
        """
        return self.prosecution(compress(tiles) - jnp.reshape(shrunk, (-1, 1, 1)))

    def outline(self, regions: Regions) -> tuple[Float[Array, "regions size size"], Array]:
        """The defendant's logits for the proposed object alone, and its objectness."""
        said = self.defendant(_inputs(self.config.trial, regions)[0])
        return said if isinstance(said, tuple) else (said, core_of(said))

    def screen(self, regions: Regions) -> Screening:
        features = self.jury.embed(*_inputs(self.config.trial, regions))
        return Screening(features, self.jury.objectness(features))

    def __call__(self, regions: Regions, screening: Screening) -> RegionOutputs:
        logits, objectness = self.outline(regions)
        masks = jnp.stack([regions.proposal_map, jax.nn.sigmoid(logits)])
        weights = verdict_weights(jax.nn.sigmoid(self.jury.weigh(screening.features, masks)))
        if self.config.defendant.is_convolutional:  # it outlines clutter too
            masks = masks.at[1].multiply(jax.nn.sigmoid(objectness)[:, None, None])
        objectness = (screening.objectness + objectness) / 2
        return RegionOutputs(masks.swapaxes(0, 1), weights.T, objectness)


def blank_regions(config: TrialConfig, count: int) -> Regions:
    view = config.region_view
    sides = [(view.padded_size,) * 2, (SURROUNDINGS, SURROUNDINGS, 2), (view.size,) * 2, (2,)]
    return Regions(*(jnp.zeros((count, *shape)) for shape in [*sides, sides[0]]))


def initialize_trial(config: TrialConfig, key: PRNGKeyArray) -> Variables:
    def both_stages(model: Trial) -> None:
        model.propose(jnp.zeros((1, config.view.padded_size, config.view.padded_size)))
        model(regions := blank_regions(config, 1), model.screen(regions))

    return dict(Trial(config).init(key, method=both_stages))
