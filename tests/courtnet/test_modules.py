from functools import partial

import chex
import jax
import numpy as np
import pytest
from absl.testing import parameterized
from scipy.special import erf, softmax

from jaxir.courtnet.attention import CoarseAttention, FineAttention
from jaxir.courtnet.config import CourtNetConfig, JuryConfig
from jaxir.courtnet.importing import RELEASE
from jaxir.courtnet.jury import Jury
from jaxir.courtnet.layers import Linear, Mlp, gelu
from jaxir.courtnet.mae import MaeConfig, MaskedAutoencoders, initialize_mae
from jaxir.courtnet.model import CourtNet, initialize
from jaxir.courtnet.transformer import Block, Encoder, Segmenter
from tests.helpers import normal, random_variables, size_of, small_court

COURT = small_court()
TILED = small_court(view={"mode": "tiles", "size": 8, "margin": 2, "channels": 1})
MAE = MaeConfig(decoder=COURT.defendant)


def run(module, *inputs):
    variables = random_variables(module.init, *inputs)
    return module.apply(variables, *inputs), variables["params"]


class ShapeTest(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    @parameterized.named_parameters(
        ("linear", Linear(5), [(2, 17, 8)], (2, 17, 5)),
        ("mlp", Mlp(7, 5), [(2, 17, 8)], (2, 17, 5)),
        ("coarse", CoarseAttention(2), [(2, 17, 8)], (2, 17, 8)),
        ("coarse_bfloat16", CoarseAttention(2, "bfloat16"), [(2, 17, 8)], (2, 17, 8)),
        ("fine", FineAttention(2), [(2, 16, 4)], (2, 16, 4)),
        ("dense_block", Block(COURT.prosecution, 16), [(2, 17, 8)], (2, 17, 12)),
        ("vit_block", Block(COURT.defendant, 16), [(2, 17, 8)], (2, 17, 8)),
        ("encoder", Encoder(COURT, COURT.prosecution), [(2, 8, 8)], (2, 16, 12)),
        ("prosecution", Segmenter(COURT, COURT.prosecution), [(2, 8, 8)], (2, 8, 8)),
        ("defendant_with_margin", Segmenter(TILED, COURT.defendant), [(2, 12, 12)], (2, 8, 8)),
        ("jury", Jury(COURT.jury), [(2, 8, 8)] * 2, (2, 1)),
        ("release_jury", Jury(JuryConfig(size=4, output="three_way")), [(2, 8, 8)] * 2, (2, 3)),
    )
    def test_module(self, module, shapes, expected):
        inputs = [normal(*shape) for shape in shapes]
        output = self.variant(module.apply)(random_variables(module.init, *inputs), *inputs)
        chex.assert_shape(output, expected)
        chex.assert_type(output, np.float32)

    @chex.variants(with_jit=True, without_jit=True)
    @parameterized.named_parameters(
        ("whole", {}, {"prosecution", "defendant", "jury"}),
        ("no_jury", {"jury": None}, {"prosecution", "defendant"}),
        ("prosecution_alone", {"defendant": None}, {"prosecution"}),
        ("vit_alone", {"prosecution": None}, {"defendant"}),
    )
    def test_court(self, changes, parts):
        config = small_court(**changes)
        variables = random_variables(partial(initialize, config))
        masks, confidence = self.variant(CourtNet(config).apply)(variables, normal(2, 8, 8))
        assert set(variables["params"]) == parts
        chex.assert_shape(masks, (len(parts - {"jury"}), 2, 8, 8))
        chex.assert_shape(confidence, (len(masks), 2))
        assert (confidence == 1).all() == ("jury" not in parts)

    @chex.variants(with_jit=True, without_jit=True)
    def test_mae_sees_no_hidden_pixel(self):
        model = MaskedAutoencoders(TILED, MAE)
        guess = partial(self.variant(model.apply), random_variables(partial(initialize_mae, model)))
        views, visible = normal(1, 12, 12), np.array([[0, 5]])
        hidden, shown = views.copy(), views.copy()
        hidden[0, 2:4, 4:6] += 5  # patch 1, which borders on both visible ones
        shown[0, 2:4, 2:4] += 5
        chex.assert_shape(guess(views, visible)["prosecution"], (1, 16, 4))
        chex.assert_trees_all_equal(guess(views, visible), guess(hidden, visible))
        assert not np.allclose(
            guess(views, visible)["defendant"], guess(shown, visible)["defendant"]
        )


def test_paper_parameter_counts():
    params = jax.eval_shape(partial(initialize, RELEASE), jax.random.key(0))["params"]
    counts = {name: size_of(tree) for name, tree in params.items()}
    assert counts == {"prosecution": 34_743_104, "defendant": 85_995_520, "jury": 151_276}


def test_no_fine_attention_has_the_size_in_table_2():
    config = CourtNetConfig(prosecution={"fine_attention": False}, defendant=None)
    shapes = jax.eval_shape(partial(initialize, config), jax.random.key(0))
    assert size_of(shapes) / 1e6 == pytest.approx(32.79, abs=0.005)


def test_dense_block_passes_its_input_on_unchanged():
    x = normal(2, 17, 8)
    np.testing.assert_array_equal(run(Block(COURT.prosecution, 16), x)[0][..., :8], x)


def attention_by_loops(x, params, heads):
    query, key, value = np.split(x @ params["qkv"]["kernel"] + params["qkv"]["bias"], 3, axis=1)
    mixed = [
        softmax(q @ k.T / np.sqrt(q.shape[1]), axis=1) @ v
        for q, k, v in zip(*(np.split(a, heads, axis=1) for a in (query, key, value)), strict=True)
    ]
    return np.hstack(mixed) @ params["out"]["kernel"] + params["out"]["bias"]


def test_coarse_attention_is_equation_3():
    output, params = run(CoarseAttention(2), x := normal(2, 17, 8))
    np.testing.assert_allclose(output[1], attention_by_loops(x[1], params, 2), atol=1e-5)


def test_fine_attention_is_equation_4():
    output, params = run(FineAttention(2), x := normal(2, 16, 4))
    expected = attention_by_loops(x[1].T, params["transposed"], 2).T
    np.testing.assert_allclose(output[1], expected, atol=1e-5)


def test_gelu_is_exact():
    x = np.linspace(-4, 4, 17, dtype=np.float32)
    np.testing.assert_allclose(gelu(x), x * (1 + erf(x / np.sqrt(2))) / 2, atol=1e-6)


def test_bfloat16_follows_float32_in_both_directions():
    x = normal(2, 17, 8)
    variables = random_variables(CoarseAttention(2).init, x)

    def gradient(precision):
        return jax.jit(jax.grad(lambda v: (CoarseAttention(2, precision).apply(v, x) ** 2).mean()))(
            variables
        )

    exact, rounded = gradient("float32"), gradient("bfloat16")
    chex.assert_trees_all_close(exact, rounded, atol=5e-3)
    assert not np.array_equal(exact["params"]["qkv"]["kernel"], rounded["params"]["qkv"]["kernel"])
