import json
import tracemalloc
from fractions import Fraction

import cv2
import numpy as np
import pytest

from jaxir.data.datasets.sequences import SCENARIOS, open_sequences
from jaxir.data.sampling.clips import ClipConfig, clip_store, cut_clips, open_corpus
from jaxir.data.synthetic.video import moving_scene
from jaxir.errors import JaxirError
from jaxir.io.box_files import write_boxes
from jaxir.io.frames import indexed, open_recording
from jaxir.io.images import write_png
from jaxir.io.video import video_writer
from tests.helpers import frames_of, write_file, write_lossless_video

DEEP = [np.full((16, 20), 7000 + number, np.uint16) for number in range(20)]
BOXES = np.tile([2.0, 3, 4, 5], (3, 1))


def write_frames(folder, frames=DEEP[:3], first=1):
    for number, frame in enumerate(frames, first):
        write_png(folder / f"{number}.png", frame)


@pytest.mark.parametrize("name", ["frames", "pages.tif", "stack.npy", "ffv1.mkv"])
def test_sixteen_bit_recordings_come_back_exactly(tmp_path, name):
    write_frames(tmp_path / "frames", DEEP)
    cv2.imwritemulti(str(tmp_path / "pages.tif"), DEEP)
    np.save(tmp_path / "stack.npy", DEEP)
    write_lossless_video(tmp_path / "ffv1.mkv", DEEP)
    recording = open_recording(tmp_path / name)
    assert recording.count() == 20
    np.testing.assert_array_equal(frames_of(recording), DEEP)
    picked = [(frame.number, frame.time, frame.load()[0, 0]) for frame in recording.frames(17, 18)]
    assert picked == [(17, pytest.approx(17 / (25 if name.endswith("mkv") else 30)), 7017)]


def test_tags_that_are_not_utf8_do_not_matter(tmp_path):
    path = write_lossless_video(tmp_path / "a.avi", DEEP[:2])
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe9vf"))
    assert open_recording(path).count() == 2


def test_odd_sized_video_is_written(tmp_path):
    with (tmp_path / "odd.mp4").open("wb") as file, video_writer(file, Fraction(10)) as write:
        for _ in range(3):
            write(np.full((31, 45, 3), [200, 40, 40], np.uint8))
    frames = frames_of(open_recording(tmp_path / "odd.mp4"))
    np.testing.assert_allclose(frames, np.full((3, 32, 46, 3), [200, 40, 40]), atol=4)


@pytest.mark.parametrize(
    ("name", "message"), [("a.mp4", "a.mp4 is damaged"), ("a.seq", "16-bit TIFF")]
)
def test_unreadable_recordings(tmp_path, name, message):
    (tmp_path / name).write_bytes(b"not video")
    with pytest.raises(JaxirError, match=message):
        open_recording(tmp_path / name)


@pytest.mark.parametrize(
    ("truth", "frames"),
    [
        ("tiranno/walk.txt", "tirsequences/walk/img"),
        ("anno/walk.txt", "sequences/walk/img"),
        ("walk/groundtruth_rect.txt", "walk/img"),
        ("walk/groundtruth.txt", "walk"),
        ("walk/groundtruth.txt", "walk/ir"),
        ("walk/infrared.txt", "walk/infrared"),
        ("walk/groundtruth_rect.txt", "walk/clip.mkv"),
        ("walk/walk.txt", "walk/walk.mkv"),
        ("walk.txt", "walk.mkv"),
    ],
)
def test_sequence_layouts(tmp_path, truth, frames):
    write_boxes(tmp_path / truth, BOXES)
    if frames.endswith(".mkv"):
        write_lossless_video(tmp_path / frames, DEEP[:3])
    else:
        write_frames(tmp_path / frames, first=300)
    (sequence,) = open_sequences(tmp_path)
    assert sequence.name == "walk"
    np.testing.assert_array_equal(sequence.boxes, BOXES)
    np.testing.assert_array_equal(frames_of(sequence.recording()), DEEP[:3])


@pytest.mark.parametrize(
    ("labels", "frames"),
    [("IR_label.json", "."), ("IR_label.json", "IR.mkv"), ("infrared.json", "infrared.mkv")],
)
def test_anti_uav(tmp_path, labels, frames):
    saved = {"exist": [1, 0, 1], "gt_rect": [[3, 4, 4, 5], [], [3, 4, 4, 5]]}
    write_file(tmp_path / "walk" / labels, json.dumps(saved))
    if frames == ".":
        write_frames(tmp_path / "walk")
    else:
        write_lossless_video(tmp_path / "walk" / frames, DEEP[:3])
        write_lossless_video(tmp_path / "walk/visible.mkv", DEEP[3:6])
    (sequence,) = open_sequences(tmp_path)
    np.testing.assert_array_equal(sequence.boxes, [BOXES[0], [np.nan] * 4, BOXES[0]])
    np.testing.assert_array_equal(frames_of(sequence.recording()), DEEP[:3])


@pytest.mark.parametrize(
    ("name", "flags"),
    [("absence.label", "0\n1\n0\n"), ("cover.label", "8\n0\n3\n"), ("out_of_view.txt", "0,1,0")],
)
def test_flags_mark_a_target_absent(tmp_path, name, flags):
    write_boxes(tmp_path / "a/groundtruth.txt", BOXES)
    write_file(tmp_path / "list.txt", "a\n")
    write_file(tmp_path / "a" / name, flags)
    assert np.isnan(open_sequences(tmp_path)[0].boxes[:, 0]).tolist() == [False, True, False]
    write_file(tmp_path / "a" / name, flags[:-2])
    with pytest.raises(JaxirError, match=f"{name} must hold a number for each of the 3"):
        open_sequences(tmp_path)


@pytest.mark.parametrize(
    ("name", "frames", "first", "last"),
    [
        ("David", 770, 300, 770), ("Diving", 231, 1, 215), ("Football1", 81, 1, 74),
        ("Freeman3", 474, 1, 460), ("Freeman4", 297, 1, 283),
    ],
)  # fmt: skip
def test_otb_sequences_that_label_a_range(tmp_path, name, frames, first, last):
    write_frames(tmp_path / name / "img", [np.uint16([[n]]) for n in range(1, frames + 1)])
    write_boxes(tmp_path / name / "groundtruth_rect.txt", np.resize(BOXES, (last - first + 1, 4)))
    numbers = np.ravel(frames_of(open_sequences(tmp_path)[0].recording()))
    assert numbers.tolist() == list(range(first, last + 1))


def test_a_differing_row_count_gives_both_numbers(tmp_path):
    write_boxes(tmp_path / "a/groundtruth.txt", BOXES)
    write_frames(tmp_path / "a", DEEP[:5])
    with pytest.raises(JaxirError, match="5 frames, but its box file has 3 rows"):
        open_sequences(tmp_path)[0].recording()


def test_every_benchmark_annotation_and_attribute_file(data):
    ptb, lsotb = (open_sequences(data / "reference" / name) for name in ("ptb-tir", "lsotb-tir"))
    assert (len(ptb), len(lsotb)) == (60, 120)
    assert all(len(s.boxes) > 10 and s.attributes for s in ptb + lsotb)
    assert ptb[0].boxes[0].tolist() == [419, 135, 53, 130]
    assert {"deformation", "motion blur", "thermal crossover"} < ptb[0].attributes
    for sequence in lsotb:  # a name's middle letter is its scenario
        assert sequence.attributes & set(SCENARIOS) == {
            SCENARIOS["VDSH".index(sequence.name.split("_")[-2])]
        }


def test_clips_are_every_second_frame_and_read_no_label(tmp_path):
    ramp = [np.full((40, 40), 10 * number, np.uint8) for number in range(12)]
    write_lossless_video(tmp_path / "a/a.mkv", ramp)
    write_frames(tmp_path / "b/img", ramp)
    (tmp_path / "a/groundtruth_rect.txt").write_text("not boxes")
    corpus = open_corpus(str(tmp_path), False, 2)
    random = np.random.default_rng(0)
    with clip_store(cut_clips(corpus, ClipConfig(count=7), 8, random), 8, tmp_path) as (
        read,
        count,
    ):
        steps = [
            np.diff(read(index, random).astype(float).mean(axis=(1, 2, 3)))
            for index in range(count)
        ]
    assert list(corpus.values()) == [12, 12]
    np.testing.assert_allclose(steps, np.full((7, 2), 20))


def test_cutting_takes_no_more_memory_for_a_larger_corpus(tmp_path):
    frame = next(moving_scene(0).recording().frames()).load()

    def peak(scale):
        corpus = {
            indexed("r", [], 50 * scale, lambda _: frame.copy()): 50 * scale for _ in range(scale)
        }
        tracemalloc.start()
        clips = cut_clips(corpus, ClipConfig(count=30 * scale), 48, np.random.default_rng(0))
        with clip_store(clips, 48, tmp_path):
            most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(10) < 1.3 * peak(1)
