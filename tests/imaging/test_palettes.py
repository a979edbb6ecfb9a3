import cv2
import jax
import numpy as np
import pytest
from matplotlib import colormaps

import jaxir
from jaxir.data.synthetic import synthetic_scene
from jaxir.imaging.palettes import GREY, UNKNOWN, palette_of, palettes, to_levels
from jaxir.imaging.pixels import to_grey
from jaxir.io.images import write_png
from tests.helpers import normal

SCENE = synthetic_scene(3, (96, 128), targets=2).image
WIDE = cv2.normalize(SCENE, np.empty(0), 0, 255, cv2.NORM_MINMAX)
# A patchwork of colours, as no palette gives.
PHOTO = (
    np.random.default_rng(0)
    .integers(256, size=(6, 8, 3), dtype=np.uint8)
    .repeat(16, 0)
    .repeat(16, 1)
)


def painted(name, levels=WIDE):
    return palettes()[name].round().astype(np.uint8)[levels]


@pytest.mark.parametrize("name", palettes())
def test_each_palette_gives_its_levels_back(name):
    assert abs(to_levels(painted(name)) - WIDE).mean() < 1


@pytest.mark.parametrize("name", ["jet", "rainbow", "turbo", "inferno", "gnuplot"])
@pytest.mark.parametrize("saved", [lambda x: x, lambda x: (65535 * x).astype(np.uint16)])
def test_so_do_matplotlibs_own_in_floats_and_in_16_bits(name, saved):
    assert abs(to_levels(saved(colormaps[name](WIDE)[..., :3])) - WIDE).mean() < 2


def test_jpeg_bars_and_text_do_not_hide_a_palette():
    image = np.pad(painted("jet"), [(40, 40), (0, 0), (0, 0)])
    cv2.putText(image, "36.5 C", (5, 20), 0, 0.5, (255, 255, 255))
    image = cv2.imdecode(cv2.imencode(".jpg", image[..., ::-1])[1], cv2.IMREAD_COLOR_RGB)
    assert abs(to_levels(image)[40:-40] - WIDE).mean() < 3


@pytest.mark.parametrize("grain", [12, 24])
def test_nor_does_jpeg_that_mixes_a_grainy_pictures_colours(grain):
    image = painted("rainbow", (WIDE + grain * normal(96, 128)).clip(0, 255).astype(np.uint8))
    image = cv2.imdecode(cv2.imencode(".jpg", image[..., ::-1])[1], cv2.IMREAD_COLOR_RGB)
    assert list(palettes())[palette_of(image)] == "rainbow"


@pytest.mark.parametrize(("name", "sky", "target"), [("rainbow", 30, 110), ("hot", 97, 193)])
def test_palettes_that_share_the_skys_colour_are_told_apart(name, sky, target):
    levels = np.full((64, 64), sky, np.uint8)
    levels[31:34, 31:34] = target
    np.testing.assert_allclose(to_levels(painted(name, levels)), levels, atol=1.5)


@pytest.mark.parametrize(("image", "kind"), [(np.dstack([SCENE] * 3), GREY), (PHOTO, UNKNOWN)])
def test_other_pictures_keep_their_brightness(image, kind):
    assert palette_of(image) == kind
    np.testing.assert_array_equal(to_levels(image), to_grey(image))


def test_jax_agrees():
    images = np.stack([painted("jet"), painted("ironbow"), PHOTO, np.dstack([SCENE] * 3)])
    expected = [to_levels(image) for image in images]
    np.testing.assert_allclose(jax.jit(jax.vmap(to_levels))(images), expected, atol=0.01)


@pytest.mark.parametrize("weights", [None, "top-hat"])
def test_a_detector_finds_the_same_in_false_colour(weights, caplog):
    detector = jaxir.Detector.load(weights)
    plain, coloured = detector(SCENE), detector(painted("jet", SCENE))
    assert len(plain) >= 2
    np.testing.assert_allclose(
        sorted(coloured.centers.tolist()), sorted(plain.centers.tolist()), atol=0.3
    )
    assert not caplog.messages


def test_unknown_colours_get_one_note_for_all_arrays_and_one_for_each_file(tmp_path, caplog):
    detector = jaxir.Detector.load("top-hat")
    write_png(path := tmp_path / "garden.png", PHOTO)
    for image in (PHOTO, PHOTO, path, path):
        detector(image)
    assert [note.partition(" is in colour")[0] for note in caplog.messages] == [
        "an image",
        str(path),
    ]
