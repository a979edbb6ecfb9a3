from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from jax.test_util import check_grads

from jaxir.data.sampling.clips import ClipConfig, cut_clips, open_corpus
from jaxir.numerics.convolution import convolve, convolve_cells
from jaxir.ucdt.config import UcdtConfig
from jaxir.ucdt.dcf import gaussian_label, respond, solve_filter, to_spectrum
from jaxir.ucdt.losses import Cycle, alignment_loss, clip_weights, cycle_loss, pseudo_label
from jaxir.ucdt.model import initialize
from jaxir.ucdt.objective import CycleLossConfig, ucdt_objective
from tests.helpers import normal

CONFIG = UcdtConfig(features={"hidden": 4, "channels": 4}, window={"size": 16, "label_width": 0.2})


def moving_features():
    still = normal(3, 9, 9)
    return np.stack(
        [np.roll(still, (t, -2 * t), (1, 2)) + 0.3 * normal(3, 9, 9, seed=t + 1) for t in range(3)]
    )


@pytest.fixture(scope="module")
def batch():
    clips, random = ClipConfig(count=4), np.random.default_rng(0)
    corpora = {domain: open_corpus("synthetic", domain == "source", 2) for domain in CONFIG.domains}
    return {
        domain: np.stack(list(cut_clips(c, clips, 16, random))) for domain, c in corpora.items()
    }


@pytest.fixture(scope="module")
def params():
    return jax.jit(partial(initialize, CONFIG))(jax.random.key(0, impl="rbg"))["params"]


def outcome(params, batch, loss=CycleLossConfig()):  # noqa: B008
    return ucdt_objective(CONFIG, loss, "float32", {"params": params}, batch, None)


def test_cycle_loss_is_equation_4_hop_by_hop():
    spectra, shape = to_spectrum(moving_features()), (9, 9)

    def hop(source, label, to):
        return respond(solve_filter(spectra[source], label, 0.1), spectra[to], shape)

    start, middle, last = (gaussian_label(shape, 1.0, (-2 * t, t)) for t in range(3))
    forward = [start, hop(0, start, 1), hop(1, middle, 2)]
    backward = [hop(1, middle, 0), hop(2, last, 1), hop(2, last, 2)]
    cycle = jax.jit(cycle_loss)(moving_features(), 0.1, 1.0)
    assert cycle.loss == pytest.approx(
        np.sum((np.array(forward) - np.array(backward)) ** 2), rel=1e-4
    )
    assert cycle.motion == pytest.approx(
        float(np.sum((forward[1] - start) ** 2 + (forward[2] - middle) ** 2)), rel=1e-4
    )


def test_cycle_gradient_passes_a_numerical_check():
    with jax.enable_x64(True):
        loss = jax.jit(lambda features, ridge: cycle_loss(features, ridge, 1.0).loss)
        check_grads(loss, (moving_features().astype(float), 0.1), 1, ["rev"], atol=1e-6, rtol=1e-5)


def test_pseudo_labels_carry_no_gradient():
    assert not jax.grad(lambda response: (pseudo_label(response, 1.0) * normal(9, 9)).sum())(
        normal(9, 9)
    ).any()


def test_the_worst_clip_is_dropped_and_the_rest_weigh_by_motion():
    cycles = Cycle(loss=jnp.array([1.0, 9, 2, 3]), motion=jnp.array([1.0, 5, 1, 2]))
    np.testing.assert_allclose(clip_weights(cycles, 0.25), [0.25, 0, 0.25, 0.5], atol=1e-6)


def test_alignment_value_and_indifference_to_scale():
    source, target = jnp.array([[-1.0], [1]]), jnp.array([[0.0], [6]])  # variances 1 and 9
    for scale in (1, 1e-2):
        assert alignment_loss(scale * source, scale * target) == pytest.approx(
            9 / 5 + (8 / 5) ** 2, rel=1e-5
        )


def test_each_term_moves_its_own_lambda_and_the_shared_features(params, batch):
    def terms(params):
        return {
            name: outcome(params, batch).metrics[name] for name in ("source", "target", "alignment")
        }

    for name, gradient in jax.jit(jax.jacrev(terms))(params).items():
        assert {domain for domain, value in gradient["log_ridge"].items() if value} == {name} - {
            "alignment"
        }
        assert all(abs(layer["kernel"]).max() > 0 for layer in gradient["features"].values())


def test_strong_alignment_closes_the_gap_without_collapse(params, batch):
    loss, optimizer = CycleLossConfig(alignment_weight=100), optax.adam(3e-3)

    def step(carry, _):
        params, state = carry
        gradient, metrics = jax.grad(lambda p: outcome(p, batch, loss)[:2], has_aux=True)(params)
        updates, state = optimizer.update(gradient, state)
        return (optax.apply_updates(params, updates), state), metrics

    _, history = jax.lax.scan(step, (params, optimizer.init(params)), length=100)
    assert history["alignment"][-1] < 0.3 * history["alignment"][0]
    assert history["feature_deviation"].min() > 0.5 * history["feature_deviation"][0]


@pytest.mark.parametrize("side", [2, 3])
def test_a_cells_outputs_are_the_plain_convolutions(side):
    x, kernel = normal(2, 6, 12, 2), normal(3, 3, 2, 5, seed=1)
    plain = convolve(x, kernel)
    expected = [plain[:, i::side, j::side] for i, j in np.ndindex(side, side)]
    np.testing.assert_allclose(convolve_cells(x, kernel, side), expected, atol=1e-5)
