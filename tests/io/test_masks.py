import cv2
import numpy as np
import pytest
from PIL import Image

from jaxir.data.synthetic import synthetic_scene
from jaxir.errors import JaxirError
from jaxir.io.images import write_png
from jaxir.io.masks import read_mask
from tests.helpers import metrics

OBJECTS = np.zeros((40, 48), np.uint8)
OBJECTS[5:8, 5:8], OBJECTS[20:23, 20:23], OBJECTS[20:23, 23:26] = 1, 2, 3
MASK = OBJECTS > 0
WHITE, OPAQUE = MASK * np.uint8(255), np.full_like(OBJECTS, 255)
RING = (cv2.dilate(WHITE, None) > 0) & ~MASK
STRIP = np.pad(np.ones((1, 5), bool), [(4, 35), (4, 39)])
COLORS = np.uint8([[0, 0, 0], [0, 0, 64], [255, 0, 0], [0, 128, 0]])


def saved(tmp_path, pixels, name="m.png", **options):
    Image.fromarray(pixels).save(tmp_path / name, **options)
    return tmp_path / name


@pytest.mark.parametrize("name", ["m.png", "m.tif"])
@pytest.mark.parametrize(
    "stored",
    [
        MASK,
        MASK * np.uint8(1),
        np.where(MASK, 255, 90).astype(np.uint8),
        OBJECTS,
        OBJECTS * np.uint8(85),
        OBJECTS * np.uint16(1000),
        COLORS[OBJECTS],
        WHITE + RING * np.uint8(90),
        WHITE + RING * np.uint8(6),
        WHITE + np.pad(np.uint8([[1]]), [(35, 4), (40, 7)]),
        np.dstack([OPAQUE] * 3 + [WHITE]),
        np.dstack([0 * OPAQUE] * 3 + [WHITE]),
        np.dstack([OPAQUE, WHITE + RING * np.uint8(90)]),
        np.dstack([COLORS[OBJECTS], MASK * np.uint8(100)]),
        np.dstack([WHITE] * 3 + [OPAQUE]),
        np.dstack([WHITE] * 3 + [OPAQUE * ~STRIP]),
    ],
    ids=[
        "1-bit", "0/1", "grey background", "numbered", "spread numbers", "16-bit numbers",
        "a colour each", "grey edge", "faint edge", "a stray pixel", "white in alpha",
        "black in alpha", "soft alpha", "translucent colours", "opaque", "partly transparent",
    ],
)  # fmt: skip
def test_every_spelling_gives_the_targets(tmp_path, stored, name):
    mask = read_mask(saved(tmp_path, stored, name))
    np.testing.assert_array_equal(mask.targets, MASK)
    assert mask.void is None


@pytest.mark.parametrize("quality", [60, 85, 100])
def test_a_mask_that_was_once_a_jpeg(tmp_path, quality):
    for seed in range(10):
        mask = synthetic_scene(seed, (64, 64), targets=3).mask
        jpeg = saved(tmp_path, mask * np.uint8(255), "m.jpg", quality=quality)
        decoded = np.array(Image.open(jpeg))
        for path in (jpeg, saved(tmp_path, decoded)):
            np.testing.assert_array_equal(read_mask(path).targets, decoded > decoded.max() / 2)


@pytest.mark.parametrize("method", [cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_LANCZOS4])
@pytest.mark.parametrize("scale", [0.7, 1.5, 4])
def test_a_resampled_mask_is_cut_at_half(tmp_path, method, scale):
    soft = cv2.resize(WHITE, None, fx=scale, fy=scale, interpolation=method)
    np.testing.assert_array_equal(read_mask(saved(tmp_path, soft)).targets, soft > soft.max() / 2)


@pytest.mark.parametrize("void", [STRIP, RING])
@pytest.mark.parametrize("form", ["0/1", "numbered", "VOC palette", "-1"])
def test_void_is_no_target(tmp_path, void, form):
    stored = np.where(void, 255, MASK if form == "0/1" else OBJECTS).astype(np.uint8)
    picture, path = Image.fromarray(stored), tmp_path / ("m.npy" if form == "-1" else "m.png")
    if form == "VOC palette":
        picture.putpalette([*COLORS.flat, *[0] * 753, 224, 224, 192])
    np.save(path, stored.view(np.int8)) if form == "-1" else picture.save(path)
    mask = read_mask(path)
    np.testing.assert_array_equal([mask.targets, mask.void], [MASK, void])


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (255 - WHITE, "invert it"),
        (np.dstack([0 * OPAQUE, 255 - WHITE]), "transparent holes"),
        (synthetic_scene(0, (40, 48), targets=1).image // 2 + np.uint8(WHITE // 2), "mask"),
    ],
)
def test_what_is_no_mask_is_named(tmp_path, stored, message):
    with pytest.raises(JaxirError, match=f"m.png .*{message}"):
        read_mask(saved(tmp_path, stored))


@pytest.mark.parametrize(
    ("truth", "result"),
    [
        (OBJECTS, WHITE),
        (WHITE, OBJECTS),
        (WHITE, np.dstack([OPAQUE, WHITE])),
        (OBJECTS + RING * np.uint8(255), (MASK | RING) * np.uint8(255)),
    ],
)
def test_a_perfect_result_scores_one(tmp_path, jaxir, truth, result):
    for folder, pixels in (("truth", truth), ("mine", result)):
        (tmp_path / folder).mkdir()
        saved(tmp_path / folder, pixels)
    jaxir("score", "masks", tmp_path / "mine", "--truth", tmp_path / "truth", "--out", tmp_path)
    assert (metrics(tmp_path)["iou"], metrics(tmp_path)["fa"]) == (1, 0)


def test_white_alone_is_ambiguous_where_others_mark_void(tmp_path, refused):
    for name, objects in (("a", OBJECTS), ("b", 0 * OBJECTS)):
        write_png(tmp_path / f"masks/{name}.png", objects + STRIP * np.uint8(255))
        write_png(tmp_path / f"images/{name}.png", WHITE)
    for words in (
        ["score", "masks", tmp_path / "images", "--truth", tmp_path, "--out", tmp_path / "out"],
        ["train", "--config", "courtnet_trial", f"data.root={tmp_path}", f"workdir={tmp_path}/r"],
    ):
        assert "255 marks void in the mask of a, so it may be void or target" in refused(*words)


def test_irstd_1ks_grey_edges_are_cut_at_half(data):
    for path in (data / "irstd-1k/IRSTD1k_Label").iterdir():
        np.testing.assert_array_equal(read_mask(path).targets, cv2.imread(str(path), 0) > 127)
