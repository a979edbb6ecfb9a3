"""Images as cameras really save them, through `jaxir detect` and through `Detector`."""

import cv2
import numpy as np
import pytest
import tifffile

from jaxir import Detector
from jaxir.data.synthetic import spot, synthetic_scene
from jaxir.imaging.blobs import find_blobs
from jaxir.io.images import write_png
from tests.helpers import normal, read_csv, write_lossless_video

IMAGE, MASK = synthetic_scene(15, (150, 200), targets=2)
CENTERS = find_blobs(MASK).centers


@pytest.fixture(params=["python", "command"])
def detect(request, tmp_path, jaxir):
    def centers(source, black_hot=False):
        if request.param == "python":
            return Detector.load(black_hot=black_hot)(source).centers
        if isinstance(source, np.ndarray):
            np.save(tmp_path / "array.npy", source)
            source = tmp_path / "array.npy"
        jaxir("detect", source, *["--black-hot"] * black_hot, "--out", tmp_path / "out")
        rows = read_csv(tmp_path / "out/detections.csv")
        return np.array([[row["center_x"], row["center_y"]] for row in rows], float).reshape(-1, 2)

    return centers


def assert_same_places(found, expected, within=1.0):
    assert len(found) == len(expected)
    assert np.abs(found[:, None] - expected).max(axis=-1).min(axis=0).max() < within


def narrow_band():
    deep = IMAGE.astype(np.uint16) * 3 + 8000
    deep[3, 3], deep[90, 7], deep[20:22, 100] = 0, 16383, 16383
    return deep


def kelvin_with_gaps():
    kelvin = 285 + IMAGE.astype(np.float32) / 40
    kelvin[5, 9], kelvin[140:144, 20:26], kelvin[:, 0] = np.nan, np.nan, np.nan
    return kelvin


@pytest.mark.parametrize(
    "make",
    [
        lambda: IMAGE,
        narrow_band,
        kelvin_with_gaps,
        lambda: (IMAGE + 2 * normal(1, 200) + 5000).round().astype(np.uint16),
        lambda: np.dstack([IMAGE] * 3 + [np.full_like(IMAGE, 255)]),
    ],
    ids=["8-bit", "narrow band", "kelvin", "column stripes", "RGBA"],
)
def test_every_form_of_a_scene_gives_its_targets(detect, make):
    assert_same_places(detect(make()), CENTERS)


@pytest.mark.parametrize("name", ["熱 é.PNG", "a.TIFF"])
def test_sixteen_bit_files(detect, tmp_path, name):
    (tmp_path / name).write_bytes(cv2.imencode(name[name.index(".") :], narrow_band())[1])
    assert_same_places(detect(tmp_path / name), CENTERS)


@pytest.mark.parametrize(
    ("kind", "fill"),
    [
        ("f4", -9999),
        ("f4", -32767),
        ("f4", -3.4e38),
        ("f8", -1.7e308),
        ("f4", 9.97e36),
        ("i2", -32768),
    ],
)
def test_a_fill_value_is_treated_as_nan_is(detect, kind, fill):
    filled, blank = IMAGE.astype(kind), IMAGE.astype(np.float32)
    for image, value in ((filled, fill), (blank, np.nan)):
        image[:6], image[:, -9:], image[100:104, 20:26] = value, value, value
    found = detect(filled)
    assert_same_places(found, CENTERS)
    np.testing.assert_allclose(found, detect(blank), atol=0.01 if kind != "i2" else 0.5)


@pytest.mark.parametrize("form", ["grey and alpha", "planar", "float64 RGB", "no-data rim"])
def test_tiffs_of_a_scene_give_its_targets(detect, tmp_path, form):
    deep = narrow_band()
    stored, options = {
        "grey and alpha": (np.dstack([deep, deep * 0 + 65535]), {"extrasamples": [2]}),
        "planar": (np.stack([deep] * 3), {"photometric": "rgb", "planarconfig": "separate"}),
        "float64 RGB": (np.dstack([IMAGE / 7] * 3), {"photometric": "rgb"}),
        "no-data rim": (
            np.pad(deep, (0, 9), constant_values=7),
            {"extratags": [(42113, "s", 0, "7")]},
        ),
    }[form]
    tifffile.imwrite(tmp_path / "a.tif", stored, **{"photometric": "minisblack"} | options)
    assert_same_places(detect(tmp_path / "a.tif"), CENTERS)


def sky_with(places, shape=(120, 160)):
    glows = sum(spot(shape, place, np.array([1.4, 1.2])) for place in places)
    sky = 70 + np.linspace(0, 25, shape[0])[:, None] + 1.5 * normal(*shape)
    return (sky + 90 * glows).round().astype(np.uint8)


LONE = np.array([[70.5, 50.5]])


@pytest.mark.parametrize("place", [(2.5, 50.5), (70.5, 117.5), (157.5, 2.5)])
def test_a_target_two_pixels_from_the_border(detect, place):
    assert_same_places(detect(sky_with(np.array([place]))), np.array([place]))


@pytest.mark.parametrize("method", [cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC])
def test_a_frame_enlarged_four_times(detect, method):
    enlarged = cv2.resize(sky_with(LONE), None, fx=4, fy=4, interpolation=method)
    assert_same_places(detect(enlarged), 4 * LONE, within=3)


@pytest.mark.parametrize("palette", [cv2.COLORMAP_RAINBOW, cv2.COLORMAP_JET])
def test_a_false_colour_picture(detect, palette):
    assert_same_places(detect(cv2.applyColorMap(sky_with(LONE), palette)[..., ::-1]), LONE)


def test_stuck_pixels_in_eight_bits_are_no_targets(detect):
    image = sky_with(LONE)
    image[[10, 30, 75, 100, 111], [20, 140, 90, 33, 120]] = 255
    assert_same_places(detect(image), LONE)


def test_a_swarm_of_120(detect):
    places = 48 * (np.argwhere(np.ones((12, 10))) + 1) + 5 * normal(120, 2)
    assert_same_places(detect(sky_with(places, (528, 640))), places)


@pytest.mark.parametrize("pitch", [8, 12, 24])
def test_a_formation_of_25(detect, pitch):
    places = 12.3 + pitch * np.argwhere(np.ones((5, 5)))
    assert_same_places(detect(sky_with(places)), places)


def test_a_large_target_is_found_whole(detect):
    body = cv2.ellipse(np.zeros((256, 320), np.float32), ((150, 120), (70, 30), 20), 1, -1)
    image = 70 + 1.5 * normal(256, 320) + 100 * cv2.GaussianBlur(body, (0, 0), 1)
    assert_same_places(detect(image.round().astype(np.uint8)), np.array([[150.5, 120.5]]), 3)


def test_black_hot(detect):
    assert_same_places(detect(255 - IMAGE, black_hot=True), CENTERS)


def test_a_faint_target_beside_a_furnace(detect):
    glow = spot((128, 160), np.array([70.5, 60.5]), np.array([1.3, 1.3]), 0)
    scene = 7000 + normal(128, 160) + 20 * glow / glow.max()
    scene[30:100, 100:] += 10_000
    assert_same_places(detect(scene.round().astype(np.uint16)), np.array([[70.5, 60.5]]))


@pytest.mark.parametrize(
    "frame",
    [
        np.zeros((64, 80), np.uint8),
        np.full((64, 80), 300.0, np.float32),
        (128 + 20 * normal(512, 640)).clip(0, 255).astype(np.uint8),
        (8000 + 3 * normal(512, 640, seed=1)).astype(np.uint16),
        np.random.default_rng(0).integers(256, size=(256, 256)).astype(np.uint8),
    ],
    ids=["black", "flat", "noise", "16-bit noise", "uniform noise"],
)
def test_nothing_is_found_in_nothing(detect, frame):
    assert len(detect(frame)) == 0


def test_recordings_and_a_folder_with_litter(tmp_path, jaxir):
    folder, frames = tmp_path / "in", [narrow_band()] * 2
    write_lossless_video(folder / "video.mkv", frames)
    np.save(folder / "stack.npy", frames)
    cv2.imwritemulti(str(folder / "pages.tif"), frames)
    write_png(folder / "still.png", IMAGE)
    for litter in ("Thumbs.db", ".DS_Store", "._still.png", "still.xml"):
        (folder / litter).write_bytes(b"\0")
    assert "detector: courtnet\n14 target(s) in 4 file(s)" in jaxir(
        "detect", folder, "--out", tmp_path / "out"
    )
