"""Video as cameras really record it, through `jaxir track --box` and through `Tracker`."""

import cv2
import numpy as np
import pytest

from jaxir import Tracker
from jaxir.data.synthetic.video import moving_scene
from jaxir.io.images import write_png
from jaxir.metrics.tracking import iou
from tests.helpers import frames_of, normal, read_csv, write_lossless_video

SCENE = moving_scene(4, 50)
FRAMES, TRUTH = np.stack(frames_of(SCENE.recording())), SCENE.boxes
GAP = slice(15, 27)


@pytest.fixture(params=["python", "command"])
def track(request, tmp_path, jaxir):
    def boxes_and_lost(source, box=TRUTH[0]):
        if request.param == "python":
            results = list(Tracker.load().track(source, box))
            return np.array([r.box for r in results]), np.array([r.lost for r in results])
        if isinstance(source, np.ndarray):
            np.save(tmp_path / "clip.npy", source)
            source = tmp_path / "clip.npy"
        out = tmp_path / "out"
        jaxir("track", source, "--box", ",".join(map(str, box)), "--no-video", "--out", out)
        rows = np.array([list(row.values()) for row in read_csv(out / "clip.csv")], float)
        return rows[:, 2:6], rows[:, 7] > 0

    return boxes_and_lost


def deep():
    counts = FRAMES.astype(np.uint16) * 2 + 7000
    counts[:, ::23, ::31] = 16383
    return counts


def with_gain_change():
    frames = FRAMES.copy()
    frames[20:] = frames[20:] // 3 + 120
    return frames


def kelvin():
    frames = 280 + FRAMES.astype(np.float32) / 30
    frames[:, ::17, ::19] = np.nan
    return frames


def with_fill_values():
    frames = kelvin()
    frames[:, 40:44] = np.nan
    return np.nan_to_num(frames, nan=-9999)


@pytest.mark.parametrize(
    "make", [deep, with_gain_change, kelvin, with_fill_values, lambda: 255 - FRAMES]
)
def test_the_target_is_followed_in_any_units(track, make):
    boxes, lost = track(make())
    assert iou(boxes, TRUTH).min() > 0.6
    assert not lost.any()


def test_sixteen_bit_video(track, tmp_path):
    boxes, _ = track(write_lossless_video(tmp_path / "clip.mkv", deep()))
    assert iou(boxes, TRUTH).min() > 0.6


@pytest.mark.parametrize("name", ["{}.png", "{:04d}.png"])
def test_frames_go_in_the_order_of_their_numbers(track, tmp_path, name):
    for number, frame in enumerate(FRAMES[:14], 1 if name == "{}.png" else 300):
        write_png(tmp_path / "clip" / name.format(number), frame)
    assert iou(track(tmp_path / "clip")[0], TRUTH[:14]).min() > 0.6


def painted_out(frame, box):
    hole = np.zeros_like(frame)
    cv2.rectangle(hole, (box + np.array([-4, -4, 8, 8])).round().astype(int), 1, -1)
    return cv2.inpaint(frame, hole, 3, cv2.INPAINT_TELEA)


@pytest.mark.parametrize("gap", ["black", "frozen", "hidden"])
def test_a_gap_poisons_nothing_and_the_target_is_taken_up_again(track, gap):
    frames = FRAMES.copy()
    hidden = list(map(painted_out, FRAMES[GAP], TRUTH[GAP]))
    frames[GAP] = {"black": 0, "frozen": FRAMES[GAP.start - 1], "hidden": hidden}[gap]
    boxes, lost = track(frames)
    assert lost[GAP].all() == (gap != "frozen")
    np.testing.assert_allclose(boxes[GAP.stop - 1, 2:], boxes[GAP.start - 1, 2:], rtol=0.05)
    assert iou(boxes, TRUTH)[GAP.stop + 10 :].min() > 0.6
    assert not lost[GAP.stop + 10 :].any()


@pytest.mark.parametrize(
    "box", [TRUTH[0], (60.5, 50.25, 2, 2), (-100, 50, 500, 10), (150, 115, 30, 30)], ids=str
)
def test_no_box_drifts_in_a_still_scene(track, box):
    boxes, _ = track(FRAMES[0] + 0.3 * normal(60, *FRAMES[0].shape), box)
    assert (np.abs(boxes - box) < 1 + 0.01 * np.tile(box[2:], 2)).all()
