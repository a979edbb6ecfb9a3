import numpy as np
import pytest

from jaxir import Tracker
from jaxir.data.datasets.videos import unlabelled_videos
from jaxir.data.synthetic import synthetic_scene
from jaxir.errors import JaxirError
from jaxir.io.frames import open_recording
from jaxir.io.images import write_png
from tests.helpers import frames_of, normal, write_lossless_video


def write_frames(folder, names):
    for number, name in enumerate(names.split()):
        write_png(folder / (name if name[-4:] == ".jpg" else f"{name}.png"), np.uint8([[number]]))


@pytest.mark.parametrize(
    "names",
    [
        "1.05 1.1 1.15 1.2 1.25",
        "t=0.95s t=1s t=1.125s t=1.5s t=10.0s",
        "1699999999.9 1700000000.033 1700000000.07 1700000000.1",
        "0.000 0.040 0.080 0.120",
        "take1.8 take1.9 take1.10 take1.11",
        "2026.01.04_09.59.59 2026.01.04_10.00.00",
        "1_c9f 2_a41b 10_77e",
        "a b c",
        "1 2.jpg 3",
    ],
)
def test_frames_come_in_time_order(tmp_path, names):
    write_frames(tmp_path, names)
    assert np.ravel(frames_of(open_recording(tmp_path))).tolist() == list(range(len(names.split())))


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("1 1.jpg 2 2.jpg", "1.(jpg|png) and 1.(jpg|png) stand for the same frame"),
        ("1 01 2", "stand for the same frame"),
        ("1_ir 1_rgb 2_ir 2_rgb", "1_ir.png and 1_rgb.png stand for the same frame"),
        ("f1 f1_mask f2 f2_mask", "stand for the same frame"),
        ("left1 left2 right1 right2", "more than one series"),
        ("1 2 preview", "1.png and preview.png"),
        ("1.05 1.9 1.10", "fractions .* or by counts"),
    ],
)
def test_an_ambiguous_folder_is_named(tmp_path, names, message):
    write_frames(tmp_path, names)
    with pytest.raises(JaxirError, match=message):
        open_recording(tmp_path)
    assert unlabelled_videos(tmp_path)[0].recording().count() == len(names.split())


def test_a_video_beside_images(tmp_path):
    write_lossless_video(tmp_path / "clip.mkv", [np.zeros((8, 8), np.uint8)] * 3)
    write_frames(tmp_path, "s1")
    assert open_recording(tmp_path).files == [tmp_path / "clip.mkv"]
    write_frames(tmp_path, "s1 s2")
    with pytest.raises(JaxirError, match=r"2 images and also clip\.mkv"):
        open_recording(tmp_path)
    write_frames(tmp_path, "s1 s2 s3")
    assert len(open_recording(tmp_path).files) == 3


def test_a_frame_of_another_size_is_named(tmp_path):
    write_frames(tmp_path, "1 2")
    write_png(tmp_path / "3.png", np.zeros((4, 6), np.uint8))
    with pytest.raises(JaxirError, match=r"3\.png: frame 2 is 6x4, after frames of 1x1"):
        list(open_recording(tmp_path).decoded())


def scenes(frames, height, width):
    return synthetic_scene(0, (height, width)).image + normal(frames, height, width)


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (normal, (20, 48, 64)), (normal, (40, 48, 64)), (normal, (20, 64, 48)),
        (scenes, (20, 48, 64)), (scenes, (100, 48, 64)), (scenes, (70, 64, 64)),
    ],
)  # fmt: skip
def test_an_array_with_time_last_is_refused_with_the_fix(tmp_path, make, shape):
    stack = make(*shape)
    np.save(tmp_path / "a.npy", np.moveaxis(stack, 0, -1))
    with pytest.raises(JaxirError, match=r"\(height, width, frames\)"):
        open_recording(tmp_path / "a.npy")
    for saved in (stack, stack[..., None]):
        np.save(tmp_path / "a.npy", saved)
        np.testing.assert_array_equal(frames_of(open_recording(tmp_path / "a.npy")), stack)


@pytest.mark.parametrize(("shape", "message"), [((48, 64, 20), "axes"), ((48, 64, 3), "one image")])
def test_so_is_one_in_memory(shape, message):
    with pytest.raises(JaxirError, match=message):
        next(Tracker.load().track(normal(*shape), (1, 1, 2, 2)))
