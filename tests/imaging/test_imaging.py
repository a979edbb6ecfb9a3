import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import ndimage

from jaxir.data.synthetic import spot, synthetic_scene
from jaxir.errors import JaxirError
from jaxir.imaging.blobs import find_blobs
from jaxir.imaging.contrast import local_contrast
from jaxir.imaging.pixels import as_image, to_grey
from jaxir.imaging.views import ViewConfig, crop, from_views, to_views
from jaxir.imaging.windows import cut_windows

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
    window = cut_windows(frame, np.array([24.0, 14]), np.array([[8.0, 8]]), 8, (0.0, 255.0))
    np.testing.assert_array_equal(window[0, ..., 0], frame[10:18, 20:28])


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
