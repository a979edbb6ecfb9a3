import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

from jaxir.data.synthetic import spot, synthetic_scene
from jaxir.errors import JaxirError
from jaxir.imaging import filters
from jaxir.imaging.blobs import find_blobs
from jaxir.imaging.contrast import local_contrast
from jaxir.imaging.pixels import as_image, to_grey
from jaxir.imaging.views import ViewConfig, crop, from_views, to_views
from jaxir.imaging.windows import cut_windows
from tests.helpers import normal

TILES = ViewConfig(mode="tiles", size=8, margin=2)


@given(arrays(bool, (9, 11)))
def test_blobs_are_numbered_as_scipy_numbers_them(mask):
    np.testing.assert_array_equal(find_blobs(mask).labels, ndimage.label(mask, np.ones((3, 3)))[0])


def test_blob_geometry():
    mask = np.zeros((6, 9), bool)
    mask[1:3, 4:7] = True
    blobs = find_blobs(mask)
    assert (blobs.boxes.tolist(), blobs.centers.tolist()) == ([[4, 1, 3, 2]], [[5.5, 2.0]])


@given(st.integers(1, 30), st.integers(1, 30))
def test_tiles_go_back_together_and_match_training_crops(height, width):
    plane = np.arange(height * width, dtype=np.float32).reshape(height, width)
    views = to_views(plane, TILES)
    inner = views[:, :, TILES.inner, TILES.inner].reshape(-1, 8, 8)
    np.testing.assert_array_equal(from_views(inner, len(views), plane.shape, TILES), plane)
    np.testing.assert_array_equal(views[-1, 0], crop(plane, 8 * (len(views) - 1) - 2, -2, 12))


@pytest.mark.parametrize(
    "convert", [lambda x: x.astype(np.uint16) * 3 + 30000, lambda x: x / 20 + 280]
)
def test_contrast_ignores_gain_offset_and_depth(convert):
    image = synthetic_scene(1).image
    np.testing.assert_allclose(
        local_contrast(convert(image), 31), local_contrast(image, 31), atol=0.02
    )


def test_dead_pixels_and_gaps_are_mended_and_a_point_target_is_not():
    scene = (300 + 9 * spot((20, 20), np.array([10.5, 10.5]), np.array([0.6, 0.6]))).astype(
        np.float32
    )
    damaged = scene.copy()
    damaged[2, 3], damaged[15, 3], damaged[4:6, 15] = 0, 9000, np.nan
    np.testing.assert_allclose(to_grey(damaged), scene)


def test_a_window_the_size_of_its_box_is_the_box():
    frame = synthetic_scene(0).image
    window = cut_windows(frame, np.array([24.0, 14]), np.array([8.0, 8]), 8)
    np.testing.assert_array_equal(window[..., 0], frame[10:18, 20:28])


@pytest.mark.parametrize(
    "array",
    [
        np.zeros(5),
        np.zeros((0, 5)),
        np.zeros((3, 9, 9)),
        np.broadcast_to(0, (20000, 20000)),
        [["a"]],
    ],
)
def test_arrays_that_are_not_images(array):
    with pytest.raises(JaxirError, match="an image"):
        as_image(array)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("median_filter", [3]), ("median_filter", [5]), ("max_filter", [7]), ("max_pool", [4]),
        ("max_of_neighbours", []), ("local_mean", [9]), ("local_mean", [6]), ("local_mean", [31]),
        ("tiles", [8, 4]),
        *(("resize", [shape]) for shape in ((3, 5), (48, 80), (7, 9), (14, 14), (17, 17))),
        ("paste_max", [abs(normal(3, 6, 6)), np.array([[0, 1], [19, 11], [3, 2]])]),
    ],
    ids=lambda value: str(value)[:14],
)  # fmt: skip
def test_each_filter_is_the_same_in_opencv_and_in_jax(name, arguments):
    plane, apply = abs(normal(12, 20)), getattr(filters, name)
    in_jax = jax.jit(lambda plane: apply(plane, *arguments))(plane)
    np.testing.assert_allclose(in_jax, apply(plane, *arguments), atol=1e-5)


GREY_IN_JAX = jax.jit(to_grey)


@given(arrays(bool, (7, 9)))
def test_gaps_are_filled_alike_in_numpy_and_in_jax(gaps):
    plane = np.where(gaps, np.nan, 1 + normal(7, 9))
    filled = to_grey(plane)
    np.testing.assert_array_equal(GREY_IN_JAX(plane), filled)
    assert gaps.all() or np.isin(filled, plane[~gaps]).all()
