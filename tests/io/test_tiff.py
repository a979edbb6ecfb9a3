import os
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from jaxir.errors import JaxirError
from jaxir.io.frames import is_still, open_recording
from jaxir.io.images import read_image
from tests.helpers import frames_of

STACK = np.random.default_rng(0).integers(9000, size=(20, 24, 32), dtype=np.uint16)
GREY, RGB = STACK[0], np.dstack(STACK[:3])


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (np.dstack([GREY, STACK[1]]), {"photometric": "minisblack", "extrasamples": [2]}, GREY),
        (STACK[:3], {"photometric": "rgb", "planarconfig": "separate"}, RGB),
        (RGB / 7, {"photometric": "rgb"}, RGB / 7),
        (GREY, {"compression": "lzw", "predictor": True}, GREY),
        (GREY, {"compression": "zstd", "tile": (16, 16), "bigtiff": True}, GREY),
        (GREY, {"byteorder": ">"}, GREY),
        (65535 - GREY, {"photometric": "miniswhite"}, GREY),
    ],
    ids=["grey and alpha", "planar", "float64 RGB", "LZW", "tiled", "big-endian", "white is 0"],
)
def test_every_layout_gives_the_picture(tmp_path, stored, options, expected):
    tifffile.imwrite(tmp_path / "a.tif", stored, **options)
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), expected)


@pytest.mark.parametrize("mode", ["P", "1"])
def test_palette_and_one_bit(tmp_path, mode):
    picture = Image.fromarray(RGB.astype(np.uint8)).convert(mode)
    picture.save(tmp_path / "a.tif")
    expected = picture.convert("RGB" if mode == "P" else "L")
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), expected)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(tmp_path, orientation):
    picture = Image.fromarray(GREY)
    tifffile.imwrite(tmp_path / "a.tif", GREY, extratags=[(274, "H", 1, orientation)])
    picture.getexif()[274] = orientation
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), ImageOps.exif_transpose(picture))


@pytest.mark.parametrize(
    ("kind", "text"), [("f4", "-3.4028235e38"), ("f4", "-77.7"), ("u2", "65535"), ("i2", "-5")]
)
def test_gdals_no_data_is_nan(tmp_path, kind, text):
    stored = GREY.astype(kind)
    stored[:3] = float(text)
    tifffile.imwrite(tmp_path / "a.tif", stored, extratags=[(42113, "s", 0, text)])
    image = read_image(tmp_path / "a.tif")
    assert np.isnan(image[:3]).all()
    np.testing.assert_array_equal(image[3:], GREY[3:])


def test_thumbnails_are_no_frames(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for step in (1, 2, 4):
            tiff.write(GREY[::step, ::step], subfiletype=int(step > 1))
    assert is_still(tmp_path / "a.tif")
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), GREY)


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True, "truncate": True, "byteorder": ">"},
        {"imagej": True},
        {"truncate": True},
        {"ome": True, "metadata": {"axes": "TYX"}},
        {"compression": "lzw"},
    ],
    ids=str,
)
def test_every_kind_of_stack(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", STACK, **options)
    recording = open_recording(tmp_path / "a.tif")
    assert recording.count() == 20
    np.testing.assert_array_equal(frames_of(recording), STACK)


def test_imagejs_frame_interval_gives_the_times(tmp_path):
    stated = {"axes": "TYX", "finterval": 0.02}
    tifffile.imwrite(tmp_path / "a.tif", STACK, imagej=True, metadata=stated)
    assert next(open_recording(tmp_path / "a.tif").frames(10)).time == 0.2


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True}, {}], ids=str)
def test_channels_are_not_taken_for_frames(tmp_path, options):
    stack = STACK.reshape(10, 2, 24, 32)
    tifffile.imwrite(tmp_path / "a.tif", stack, metadata={"axes": "TCYX"}, **options)
    with pytest.raises(JaxirError, match="hyperstack of 10 x 2"):
        frames_of(open_recording(tmp_path / "a.tif"))


@pytest.mark.parametrize("writer", ["libtiff", "pages", "imagej"])
def test_a_stack_that_is_cut_anywhere_gives_its_whole_pages_and_then_an_error(tmp_path, writer):
    path = tmp_path / "a.tif"
    if writer == "libtiff":
        cv2.imwritemulti(str(path), list(STACK), [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    elif writer == "imagej":
        tifffile.imwrite(path, STACK, imagej=True)
    else:
        for page in STACK:
            tifffile.imwrite(path, page, append=True, metadata=None)
    data = path.read_bytes()
    for length in range(len(data) // 2, len(data) * 11 // 20, 13):
        path.write_bytes(data[:length])
        frames = []
        with pytest.raises(JaxirError, match=r"cut short after (9|10|11|12) page"):
            frames.extend(frame.load() for frame in open_recording(path).frames())
        np.testing.assert_array_equal(frames, STACK[: max(len(frames), 9)])


def test_reading_takes_as_many_seeks_for_a_late_page_as_for_an_early_one(tmp_path, monkeypatch):
    seeks, seek = [], tifffile.FileHandle.seek
    monkeypatch.setattr(tifffile.FileHandle, "seek", lambda *a: seeks.append(1) or seek(*a))

    def seeks_for(pages):
        tifffile.imwrite(tmp_path / "a.tif", np.resize(STACK, (pages, 8, 8)))
        seeks.clear()
        assert len(frames_of(open_recording(tmp_path / "a.tif"))) == pages
        return len(seeks)

    assert 2000 <= seeks_for(2000) <= 11 * seeks_for(200)


def test_a_stack_under_another_suffix_is_not_cut_to_its_first_page(tmp_path):
    tifffile.imwrite(tmp_path / "a.dat", STACK)
    with pytest.raises(JaxirError, match="holds a TIFF"):
        open_recording(tmp_path / "a.dat")


def test_a_name_that_is_not_utf8(tmp_path, jaxir):
    path = tmp_path / Path(os.fsdecode(b"caf\xe9.tif"))
    tifffile.imwrite(path, STACK[:2])
    np.testing.assert_array_equal(frames_of(open_recording(path)), STACK[:2])
    for _ in range(2):
        jaxir("detect", path, "--weights", "top-hat", "--out", tmp_path / "out")
        assert "caf" in jaxir("track", path, "--box", "5,5,9,9", "--out", tmp_path / "out")
    assert len(list((tmp_path / "out/masks" / path.stem).iterdir())) == 2
