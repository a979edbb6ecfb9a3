"""All three losses from one forward pass of each network."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float, PRNGKeyArray
from pydantic import Field, NonNegativeFloat, NonNegativeInt

from jaxir.courtnet.jury import log_odds
from jaxir.courtnet.losses import adaptive_balance_loss, jury_loss, persuasion_loss, soft_rates
from jaxir.courtnet.model import CourtNet
from jaxir.numerics.objective import Outcome, Tree, Variables
from jaxir.numerics.own_code import OwnFunction
from jaxir.settings import Settings


class CourtLossConfig(Settings):
    gamma: NonNegativeInt = 3
    balance_weight: NonNegativeFloat = 10.0
    persuasion_weight: NonNegativeFloat = 1.0
    pixel_weight: NonNegativeFloat = 0.0
    """Weight of the mean pixel cross-entropy, which the paper does not have."""
    terms: dict[str, OwnFunction] = Field(default={})
    """Each takes a network's (batch, size, size) logits and the truth, and adds to its loss."""


def balance_losses(
    masks: Float[Array, "batch size size"], truth: Float[Array, "batch size size"], gamma: int
) -> Float[Array, " batch"]:
    return jax.vmap(lambda *pair: adaptive_balance_loss(*soft_rates(*pair), gamma=gamma))(
        masks, truth
    )


def own_terms(config: CourtLossConfig, pairs: list[tuple[Array, Array]]) -> dict[str, Array]:
    """Each term, summed over the networks' logits and truths."""
    return {
        f"terms.{name}": jnp.stack([jnp.mean(term(*pair)) for pair in pairs]).sum()
        for name, term in config.terms.items()
    }


class _JuryLogits(NamedTuple):
    """The same logits twice: the gradient of each goes one way only."""

    to_jury: Array
    to_masks: Array
    updated: Variables


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _judge(judge: Callable[..., Any], params: Tree, masks: Array, fixed: Tree) -> _JuryLogits:
    return _judge_forward(judge, params, masks, fixed)[0]


def _judge_forward(
    judge: Callable[..., Any], params: Tree, masks: Array, fixed: Tree
) -> tuple[_JuryLogits, Any]:
    logits, pull_back, updated = jax.vjp(partial(judge, fixed), params, masks, has_aux=True)
    return _JuryLogits(logits, logits, updated), pull_back


def _judge_backward(_: Any, pull_back: Any, cotangent: _JuryLogits) -> tuple[Tree, Array, None]:
    # Batch norm ties the masks together, so each network's term is pulled back by itself.
    to_masks = cotangent.to_masks
    own = [
        pull_back(jnp.zeros_like(to_masks).at[row].set(to_masks[row]))[1][row]
        for row in range(1, len(to_masks))
    ]
    return pull_back(cotangent.to_jury)[0], jnp.stack([jnp.zeros_like(own[0]), *own]), None


_judge.defvjp(_judge_forward, _judge_backward)


def court_objective(
    model: CourtNet,
    config: CourtLossConfig,
    variables: Variables,
    batch: tuple[Float[Array, "batch side side"], Float[Array, "batch size size"]],
    key: PRNGKeyArray,
) -> Outcome:
    """L_P + L_D + L_J (Eqs. 6 to 8). Each network gets the gradient of its own loss alone."""
    del key
    views, truth = batch
    outputs: Any = model.apply(variables, views, method=CourtNet.segment)

    balances = jax.vmap(lambda masks: balance_losses(masks, truth, config.gamma))(outputs.masks)
    losses = config.balance_weight * balances.mean(axis=1)
    if config.pixel_weight:
        entropy = optax.sigmoid_binary_cross_entropy(outputs.logits, truth)
        losses += config.pixel_weight * entropy.mean(axis=(1, 2, 3))

    metrics = own_terms(config, [(logits, truth) for logits in outputs.logits])
    updated: Variables = {}
    if model.config.has_jury:

        def judge(fixed: Tree, params: Tree, masks: Array) -> Any:
            stats, views = fixed
            jury = {"params": {"jury": params}, "batch_stats": stats}
            return model.apply(
                jury, views, masks, True, method=CourtNet.judge, mutable=["batch_stats"]
            )

        masks = jnp.concatenate([truth[None], outputs.masks])
        fixed = (variables["batch_stats"], views)
        to_jury, to_masks, updated = _judge(judge, variables["params"]["jury"], masks, fixed)
        losses += config.persuasion_weight * persuasion_loss(log_odds(to_masks[1:])).mean(axis=1)
        is_truth = jnp.arange(len(masks))[:, None] == 0
        metrics["jury"] = jury_loss(log_odds(to_jury), is_truth).mean()

    metrics |= dict(zip(model.config.networks, losses, strict=True))
    return Outcome(jnp.stack(list(metrics.values())).sum(), metrics, updated)
