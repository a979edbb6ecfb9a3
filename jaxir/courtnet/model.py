"""The three networks together."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from jaxir.courtnet.config import CourtNetConfig
from jaxir.courtnet.jury import Jury, log_odds
from jaxir.courtnet.transformer import Segmenter
from jaxir.numerics.objective import Variables
from jaxir.numerics.precision import Precision


class Segmentations(NamedTuple):
    """What the networks say of a batch of views, in the order of `config.networks`."""

    logits: Float[Array, "networks batch size size"]
    masks: Float[Array, "networks batch size size"]


class JudgedMasks(NamedTuple):
    masks: Float[Array, "networks batch size size"]
    confidence: Float[Array, "networks batch"]
    """All ones without a jury, which makes the verdict a plain mean."""


def compress(views: Float[Array, "*shape"], config: CourtNetConfig) -> Float[Array, "*shape"]:
    """Local contrast spans orders of magnitude; arcsinh keeps faint and bright targets in reach."""
    return jnp.arcsinh(views) if config.view.mode == "tiles" else views


def squash(logits: Float[Array, "*shape"], config: CourtNetConfig) -> Float[Array, "*shape"]:
    return jnp.clip(logits, 0, 1) if config.squash == "clamp" else jax.nn.sigmoid(logits)


class CourtNet(nn.Module):
    config: CourtNetConfig
    precision: Precision = "float32"

    def setup(self) -> None:
        config = self.config
        for name, network in config.networks.items():
            setattr(self, name, Segmenter(config, network, self.precision))
        if config.jury and config.has_jury:
            self.jury = Jury(config.jury)

    def __call__(self, views: Float[Array, "batch side side"]) -> JudgedMasks:
        masks = self.segment(views).masks
        if not self.config.has_jury:
            return JudgedMasks(masks, jnp.ones(masks.shape[:2]))
        return JudgedMasks(masks, jax.nn.sigmoid(log_odds(self.judge(views, masks))))

    def propose(self, views: Float[Array, "batch side side"]) -> Float[Array, "batch size size"]:
        return self.prosecution(compress(views, self.config))

    def segment(self, views: Float[Array, "batch side side"]) -> Segmentations:
        views = compress(views, self.config)
        logits = jnp.stack([getattr(self, name)(views) for name in self.config.networks])
        return Segmentations(logits, squash(logits, self.config))

    def judge(
        self,
        views: Float[Array, "batch side side"],
        masks: Float[Array, "masks batch size size"],
        training: bool = False,
    ) -> Float[Array, "masks batch classes"]:
        """The jury's logits on several masks of each view, in one pass."""
        inner = self.config.view.inner
        images = jnp.repeat(compress(views[:, inner, inner], self.config), len(masks), axis=0)
        # Views stay the outer axis, so a batch that is split over devices stays where it is.
        logits = self.jury(images, masks.swapaxes(0, 1).reshape(images.shape), training)
        return logits.reshape(len(views), len(masks), -1).swapaxes(0, 1)


def initialize(config: CourtNetConfig, key: PRNGKeyArray) -> Variables:
    side = config.view.padded_size
    return dict(CourtNet(config).init(key, jnp.zeros((1, side, side))))
