from functools import partial

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax.test_util import check_grads
from scipy.io import loadmat

from jaxir.experiments.converting import convert
from jaxir.numerics.convolution import convolve
from jaxir.ucdt.config import FeatureConfig
from jaxir.ucdt.dcf import gaussian_label, peak_shift, respond, solve_filter, to_spectrum
from jaxir.ucdt.features import FeatureNetwork, local_response_norm
from tests.helpers import normal, random_variables


class FilterTest(chex.TestCase):
    @chex.variants(with_jit=True, without_jit=True)
    def test_equals_dense_ridge_regression(self):
        channels, height, width, ridge = 3, 5, 7, 0.05
        features, search = (normal(channels, height, width, seed=seed) for seed in (0, 1))
        label = normal(height, width, seed=2)

        def every_shift(x):
            shifts = np.ndindex(height, width)
            return np.stack([np.roll(x, (-i, -j), (1, 2)).ravel() for i, j in shifts]).astype(float)

        rows, penalty = every_shift(features), ridge * features.size * np.eye(features.size)
        weights = np.linalg.solve(rows.T @ rows + penalty, rows.T @ label.ravel())

        @self.variant
        def by_fft(features, search):
            return respond(
                solve_filter(to_spectrum(features), label, ridge), to_spectrum(search), label.shape
            )

        np.testing.assert_allclose(
            by_fft(features, search).ravel(), every_shift(search) @ weights, atol=1e-5
        )

    @chex.variants(with_jit=True, without_jit=True)
    def test_peak_follows_a_shift(self):
        features, shape = normal(4, 15, 17), (15, 17)
        fitted = solve_filter(to_spectrum(features), gaussian_label(shape, 1.0), 1e-4)
        moved = to_spectrum(np.roll(features, (-7, 8), (1, 2)))
        response = self.variant(partial(respond, shape=shape))(fitted, moved)
        assert peak_shift(response).tolist() == [8, -7]
        np.testing.assert_allclose(response, gaussian_label(shape, 1.0, (8, -7)), atol=1e-2)

    @chex.variants(with_jit=True, without_jit=True)
    def test_feature_shape(self):
        network, x = FeatureNetwork(FeatureConfig(hidden=4, channels=6)), normal(2, 9, 11, 3)
        chex.assert_shape(
            self.variant(network.apply)(random_variables(network.init, x), x), (2, 9, 11, 6)
        )


def test_label_wraps_around():
    np.testing.assert_allclose(
        gaussian_label((1, 5), 2.0)[0], np.exp(-np.array([0, 1, 4, 4, 1]) / 8), 1e-6
    )


def test_normalisation_spans_five_channels():
    expected = 100 / (1 + 0.2 * np.array([3, 4, 5, 5, 4, 3])) ** 0.75
    np.testing.assert_allclose(local_response_norm(jnp.full((1, 6), 100.0)).ravel(), expected, 1e-6)


def test_normalisation_gradient():
    with jax.enable_x64(True):
        check_grads(local_response_norm, (100 * normal(3, 7).astype(float),), 1, ["rev"])


def test_convolution_gradient():
    check_grads(
        jax.jit(convolve), (normal(2, 5, 6, 3), normal(3, 3, 3, 4, seed=1)), 1, ["rev"], eps=0.1
    )


def test_features_equal_the_published_activations(data):
    path = data / "reference/udt/DCFNet_net_param.mat"
    activations = loadmat(path, simplify_cells=True)["res"]
    params = convert([path]).variables["params"]["features"]
    features = FeatureNetwork(FeatureConfig()).apply({"params": params}, activations[0][None])
    np.testing.assert_allclose(features[0], activations[-1], atol=1e-5, rtol=0)
