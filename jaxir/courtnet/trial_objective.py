"""Eqs. 5 to 8 for a trial."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax.lax import stop_gradient
from jaxtyping import Array, Float, Int, PRNGKeyArray

from jaxir.courtnet.losses import jury_loss, overlap, persuasion_loss
from jaxir.courtnet.objective import CourtLossConfig, balance_losses, own_terms
from jaxir.courtnet.trial import Trial, core_of
from jaxir.imaging.survey import Evidence
from jaxir.numerics.objective import Outcome, Variables


def _overlay(
    charge: Float[Array, "size size"], fresh: Float[Array, "tile tile"], corner: Int[Array, "2"]
) -> Float[Array, "size size"]:
    """The charge on file, with what the prosecution now says of a tile at x, y in the region."""
    rim = len(fresh)
    laid = jax.lax.dynamic_update_slice(jnp.pad(charge, rim), fresh, corner[::-1] + rim)
    return laid[rim:-rim, rim:-rim]


def _evidence(batch: Mapping[str, Array]) -> Evidence:
    return Evidence(*(batch[name] for name in Evidence._fields))


def trial_objective(
    model: Trial,
    config: CourtLossConfig,
    variables: Variables,
    batch: Mapping[str, Array],
    key: PRNGKeyArray,
) -> Outcome:
    """L_P + L_D + L_J, on what `data.cases.present` makes. Each network learns from its own."""
    del key
    court: Any = model.bind(variables)
    notes = court.study(_evidence(batch))
    finding = jury_loss(court.find(notes), batch["truth"].any(axis=(1, 2))).mean()

    batch, notes = jax.tree.map(lambda x: x[:: config.jury_multiple], (batch, notes))
    evidence, truth = _evidence(batch), batch["truth"]
    accusing, plea = court.accuse(batch["tile"]), court.defend(evidence)
    charged = jax.nn.sigmoid(accusing)
    claims = jnp.stack(
        [jax.vmap(_overlay)(evidence.charge, charged, batch["corner"]), jax.nn.sigmoid(plea)]
    )
    guilty = truth.any(axis=(1, 2))

    def among_guilty(values: Array) -> Array:
        return (values * guilty).sum(axis=-1) / (guilty.sum() + 1e-6)

    def mask_loss(logits: Array, truth: Array, miss_weight: float) -> Array:
        entropy = optax.sigmoid_binary_cross_entropy(logits, truth)
        entropy *= 1 + (miss_weight - 1) * truth
        balance = balance_losses(jax.nn.sigmoid(logits), truth, config.gamma)
        return config.balance_weight * balance.mean() + config.pixel_weight * entropy.mean()

    fits = jax.vmap(jax.vmap(overlap), in_axes=(0, None))(claims, truth)
    audience: Any = model.bind(stop_gradient(variables))
    persuasion = among_guilty(persuasion_loss(audience.weigh(stop_gradient(notes), claims)))
    confidence = court.weigh(stop_gradient(notes), stop_gradient(claims))
    metrics = {
        "prosecution": mask_loss(accusing, batch["tile_truth"], config.miss_weight)
        + config.persuasion_weight * persuasion[0],
        "defendant": mask_loss(plea, truth, 1.0)
        + config.overlap_weight * among_guilty(1 - fits[1])
        + jury_loss(core_of(plea), guilty).mean()
        + config.persuasion_weight * persuasion[1],
        "jury": finding + among_guilty(jury_loss(confidence, fits == fits.max(axis=0))).mean(),
    }
    metrics |= own_terms(config, [(accusing, batch["tile_truth"]), (plea, truth)])
    shown = {"outline_f1": among_guilty(fits[1]), "finding": finding}
    return Outcome(jnp.stack(list(metrics.values())).sum(), metrics | shown, {})
