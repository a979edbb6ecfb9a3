import math
from functools import partial

import chex
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxir.courtnet.jury import log_odds
from jaxir.courtnet.losses import adaptive_balance_loss, jury_loss, persuasion_loss, soft_rates
from jaxir.courtnet.model import CourtNet, initialize
from jaxir.courtnet.objective import CourtLossConfig, court_objective
from jaxir.courtnet.verdict import image_confidence, verdict, verdict_weights
from tests.helpers import normal, random_variables, small_court

MODEL = CourtNet(small_court())
VARIABLES = random_variables(partial(initialize, MODEL.config))
VIEWS, TRUTH = normal(4, 8, 8), (normal(4, 8, 8, seed=1) > 1).astype(np.float32)


class EquationTest(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_rates(self):
        rates, mask = self.variant(soft_rates), jnp.array([[0.8, 0.4], [0.3, 0.5]])
        np.testing.assert_allclose(rates(mask, jnp.array([[1.0, 1], [1, 0]])), [0.75, 0.5], 1e-5)
        np.testing.assert_allclose(rates(mask, jnp.zeros((2, 2))), [1 / 3, 1], 1e-5)

    @chex.variants(with_jit=True, without_jit=True)
    def test_equations_5_and_12(self):
        for gamma, expected in ((3, math.log(2) / 8 + 0.008 * math.log(1.25)), (0, math.log(2.5))):
            loss = self.variant(partial(adaptive_balance_loss, gamma=gamma))(0.5, 0.8)
            assert loss == pytest.approx(expected, rel=1e-5)

    @chex.variants(with_jit=True, without_jit=True)
    def test_jury_terms(self):
        four_in_five = jnp.log(4.0)
        assert self.variant(persuasion_loss)(four_in_five) == pytest.approx(-math.log(0.8))
        losses = self.variant(jury_loss)(four_in_five, jnp.array([True, False]))
        np.testing.assert_allclose(losses, [-math.log(0.8), -math.log(0.2)], 1e-6)
        assert self.variant(log_odds)(jnp.log(jnp.array([8.0, 1.5, 0.5]))) == pytest.approx(
            four_in_five
        )

    @chex.variants(with_jit=True, without_jit=True)
    def test_equation_1(self):
        rule = self.variant(lambda masks, confidence: verdict(masks, verdict_weights(confidence)))
        masks = jnp.array([[[1.0, 0.2]], [[0.0, 0.6]]])
        np.testing.assert_allclose(rule(masks, jnp.array([0.6, 0.2])), [[0.75, 0.3]], 1e-6)
        np.testing.assert_allclose(rule(masks, jnp.zeros(2)), [[0.5, 0.4]], 1e-6)


def test_empty_tiles_have_no_vote():
    confidence, claims = np.array([[0.9, 0.1], [0.3, 0.8]]), np.array([[1.0, 0], [0.2, 0]])
    np.testing.assert_allclose(image_confidence(confidence, claims), [0.9, 0.3], atol=1e-5)


def separate_losses(params):
    """Eqs. 6 to 8 written out plainly, with no routing of gradients."""
    variables = VARIABLES | {"params": params}
    masks = MODEL.apply(variables, VIEWS, method="segment").masks
    claims = jnp.concatenate([TRUTH[None], masks])
    logits, _ = MODEL.apply(variables, VIEWS, claims, True, method="judge", mutable=["batch_stats"])
    confidence = jax.nn.sigmoid(logits[..., 0])
    hits = (masks * TRUTH).sum((2, 3))
    rates = jnp.stack([hits / masks.sum((2, 3)), hits / TRUTH.sum((1, 2))])
    balance = -((1 - rates) ** 3 * jnp.log(rates)).sum(0)
    both = (10 * balance - jnp.log(confidence[1:])).mean(1)
    return both[0], both[1], -jnp.log(jnp.concatenate([confidence[:1], 1 - confidence[1:]])).mean()


def differentiate(config, model=MODEL):
    def loss(params, truth):
        outcome = court_objective(
            model, config, VARIABLES | {"params": params}, (VIEWS, truth), None
        )
        return outcome.loss, outcome

    return jax.jit(jax.grad(loss, has_aux=True))


@pytest.fixture
def float64():
    with jax.enable_x64(True):
        yield


def test_each_network_gets_the_gradient_of_its_own_loss_alone(float64):
    params = jax.tree.map(lambda leaf: np.asarray(leaf, np.float64), VARIABLES["params"])
    gradients, outcome = differentiate(CourtLossConfig())(params, TRUTH)
    values, jacobian = jax.jit(lambda p: (separate_losses(p), jax.jacrev(separate_losses)(p)))(
        params
    )
    own = dict(zip(("prosecution", "defendant", "jury"), jacobian, strict=True))
    for (name, gradient), value in zip(own.items(), values, strict=True):
        assert outcome.metrics[name] == pytest.approx(float(value), rel=1e-4)
        chex.assert_trees_all_close(gradients[name], gradient[name], rtol=1e-4, atol=1e-5)
    # Unrouted, each would have leaked into the other.
    assert abs(own["prosecution"]["jury"]["output"]["kernel"]).max() > 1e-4
    assert abs(own["jury"]["defendant"]["head"]["kernel"]).max() > 1e-4


def test_the_jury_alone_moves_both_networks():
    gradients, _ = differentiate(CourtLossConfig(balance_weight=0))(VARIABLES["params"], TRUTH)
    for name in MODEL.config.networks:
        assert abs(gradients[name]["encoder"]["embed"]["kernel"]).max() > 1e-4


def test_each_network_runs_forward_once():
    calls = []

    def record(method, arguments, keywords, context):
        if context.method_name == "__call__" and len(context.module.path) == 1:
            calls.append(context.module.name)
        return method(*arguments, **keywords)

    with nn.intercept_methods(record):
        jax.eval_shape(differentiate(CourtLossConfig()), VARIABLES["params"], TRUTH)
    assert sorted(calls) == ["defendant", "jury", "prosecution"]


@pytest.mark.parametrize("gamma", [0, 3])
def test_empty_masks_and_predictions_stay_finite(gamma):
    step = differentiate(CourtLossConfig(gamma=gamma, pixel_weight=1))
    for bias in (-200.0, 0.0, 200.0):
        params = jax.tree.map(np.copy, VARIABLES["params"])
        for name in MODEL.config.networks:
            params[name]["head"]["bias"][:] = bias
        for truth in (TRUTH, 0 * TRUTH):
            chex.assert_tree_all_finite(step(params, truth))
