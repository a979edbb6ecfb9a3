"""Eqs. 5 to 8 for a trial."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax.lax import stop_gradient
from jaxtyping import Array, Float, Int, PRNGKeyArray
from pydantic import NonNegativeFloat, PositiveInt

from jaxir.courtnet.losses import jury_loss, overlap, persuasion_loss
from jaxir.courtnet.objective import CourtLossConfig, balance_losses, own_terms
from jaxir.courtnet.trial.model import Trial
from jaxir.imaging.regions import Regions
from jaxir.numerics.objective import Outcome, Variables


class TrialLossConfig(CourtLossConfig):
    miss_weight: NonNegativeFloat = 1.0
    """How many false pixels a missed one costs the prosecution."""
    overlap_weight: NonNegativeFloat = 0.0
    """Weight of the defendant's 1 - F1."""
    objectness_weight: NonNegativeFloat = 1.0
    """Weight of the defendant's own objectness."""
    jury_multiple: PositiveInt = 1
    """The two networks take every nth example, and the cheaper jury takes all."""


def _overlay(
    mined: Float[Array, "size size"], fresh: Float[Array, "tile tile"], corner: Int[Array, "2"]
) -> Float[Array, "size size"]:
    """The mined proposal map, with the prosecution's fresh mask of a tile at x, y in the region."""
    rim = len(fresh)
    laid = jax.lax.dynamic_update_slice(jnp.pad(mined, rim), fresh, corner[::-1] + rim)
    return laid[rim:-rim, rim:-rim]


def _regions(batch: Mapping[str, Array]) -> Regions:
    return Regions(*(batch[name] for name in Regions._fields))


def trial_objective(
    model: Trial,
    config: TrialLossConfig,
    variables: Variables,
    batch: Mapping[str, Array],
    key: PRNGKeyArray,
) -> Outcome:
    """L_P + L_D + L_J, on what `regions.augment` makes. Each network learns from its own."""
    del key
    court: Any = model.bind(variables)
    features, believed = court.screen(_regions(batch))
    objectness = jury_loss(believed, batch["truth"].any(axis=(1, 2))).mean()

    batch, features = jax.tree.map(lambda x: x[:: config.jury_multiple], (batch, features))
    regions, truth = _regions(batch), batch["truth"]
    proposing = court.propose(batch["tile"], regions.detail.any(axis=(1, 2)))
    outlining, defended = court.outline(regions)
    proposed = jax.nn.sigmoid(proposing)
    masks = jnp.stack(
        [
            jax.vmap(_overlay)(regions.proposal_map, proposed, batch["corner"]),
            jax.nn.sigmoid(outlining),
        ]
    )
    is_target = truth.any(axis=(1, 2))

    def among_targets(values: Array) -> Array:
        return (values * is_target).sum(axis=-1) / (is_target.sum() + 1e-6)

    def mask_loss(logits: Array, truth: Array, miss_weight: float) -> Array:
        entropy = optax.sigmoid_binary_cross_entropy(logits, truth)
        entropy *= 1 + (miss_weight - 1) * truth
        balance = balance_losses(jax.nn.sigmoid(logits), truth, config.gamma)
        return config.balance_weight * balance + config.pixel_weight * entropy.mean(axis=(1, 2))

    # Where objectness has a head of its own, clutter's empty masks would only blur the outlines.
    over_outlines = among_targets if model.config.defendant.is_convolutional else jnp.mean
    fits = jax.vmap(jax.vmap(overlap), in_axes=(0, None))(masks, truth)
    frozen: Any = model.bind(stop_gradient(variables))
    persuasion = among_targets(persuasion_loss(frozen.jury.weigh(stop_gradient(features), masks)))
    confidence = court.jury.weigh(stop_gradient(features), stop_gradient(masks))
    metrics = {
        "prosecution": mask_loss(proposing, batch["tile_truth"], config.miss_weight).mean()
        + config.persuasion_weight * persuasion[0],
        "defendant": over_outlines(mask_loss(outlining, truth, 1.0))
        + config.overlap_weight * among_targets(1 - fits[1])
        + config.objectness_weight * jury_loss(defended, is_target).mean()
        + config.persuasion_weight * persuasion[1],
        "jury": objectness + among_targets(jury_loss(confidence, fits == fits.max(axis=0))).mean(),
    }
    metrics |= own_terms(config, [(proposing, batch["tile_truth"]), (outlining, truth)])
    shown = {"outline_f1": among_targets(fits[1]), "objectness": objectness}
    return Outcome(jnp.stack(list(metrics.values())).sum(), metrics | shown, {})
