import io
import os
import struct
import threading
from fractions import Fraction

import numpy as np
import pytest

from jaxir.data.datasets.sequences import open_sequences
from jaxir.errors import JaxirError
from jaxir.io.box_files import write_boxes
from jaxir.io.frames import open_recording
from tests.helpers import encode_video, frames_of

FRAMES = [np.full((32, 48), 10 + 5 * number, np.uint8) for number in range(40)]


class Unseekable:
    def __init__(self):
        self.data = bytearray()
        self.write = lambda chunk: self.data.extend(chunk) or len(chunk)


def assert_whole(path, numbers=range(40), times=None):
    recording = open_recording(path)
    assert (recording.rate, recording.count()) == (25, len(numbers))
    expected = np.arange(len(numbers)) / 25 if times is None else times
    np.testing.assert_allclose([frame.time for frame in recording.frames()], expected, atol=1e-3)
    assert [round((frame.mean() - 10) / 5) for frame in frames_of(recording)] == list(numbers)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        *((f"a.{kind}", "libx264") for kind in ("avi", "ts", "mp4", "mkv")),
        ("a.avi", "mjpeg"), ("a.avi", "mpeg4"), ("a.ts", "mpeg2video"),
    ],
)  # fmt: skip
def test_times_rate_and_count(tmp_path, name, codec):
    assert_whole(encode_video(tmp_path / name, FRAMES, codec))


def test_an_avi_whose_clock_ticks_faster_than_its_frames(tmp_path):
    assert_whole(encode_video(tmp_path / "a.avi", FRAMES, time_base=Fraction(1, 600)))


def test_an_avi_that_was_written_to_a_pipe(tmp_path):
    (tmp_path / "a.avi").write_bytes(encode_video(Unseekable(), FRAMES, "mjpeg", format="avi").data)
    assert_whole(tmp_path / "a.avi")


@pytest.mark.parametrize(("name", "codec"), [("a.avi", "mjpeg"), ("a.ts", "libx264")])
def test_frames_that_the_camera_dropped_leave_a_gap_in_time(tmp_path, name, codec):
    ticks = [*range(30), *range(37, 47)]
    assert_whole(encode_video(tmp_path / name, FRAMES, codec, ticks), times=np.divide(ticks, 25))


def test_a_capture_that_begins_between_key_frames(tmp_path):
    data = encode_video(io.BytesIO(), FRAMES, format="mpegts").getvalue()
    packets = [data[start : start + 188] for start in range(0, len(data), 188)]
    starts = [n for n, packet in enumerate(packets) if packet[1:3] == b"\x41\x00"]
    (tmp_path / "a.ts").write_bytes(b"".join(packets[: starts[0]] + packets[starts[4] :]))
    assert_whole(tmp_path / "a.ts", range(10, 40))
    write_boxes(tmp_path / "a.txt", np.tile([2.0, 3, 4, 5], (30, 1)))
    assert open_sequences(tmp_path)[0].recording().count() == 30


def test_time_goes_on_where_two_streams_were_joined(tmp_path):
    halves = (encode_video(io.BytesIO(), FRAMES[n : n + 20], format="mpegts") for n in (0, 20))
    (tmp_path / "a.ts").write_bytes(b"".join(half.getvalue() for half in halves))
    assert_whole(tmp_path / "a.ts")


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, -1), lambda picture: np.rot90(picture, 2)),
        ((0, 1, -1, 0), lambda picture: np.rot90(picture, 3)),
        ((0, 1, 1, 0), np.transpose),
    ],
)
def test_the_display_matrix_mirrors_and_turns(tmp_path, matrix, shown):
    def packed(a, b, c, d):
        return struct.pack(">9i", a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30)

    picture = np.zeros((32, 48), np.uint8)
    picture[:8, :16] = 255
    data = encode_video(tmp_path / "a.mp4", [picture] * 2).read_bytes()
    before, _, after = data.rpartition(packed(1, 0, 0, 1))
    (tmp_path / "a.mp4").write_bytes(before + packed(*matrix) + after)
    frame = frames_of(open_recording(tmp_path / "a.mp4"))[1]
    np.testing.assert_array_equal(frame[..., 0] > 128, shown(picture) > 128)


@pytest.mark.parametrize("container", ["mpegts", "matroska", "avi"])
def test_a_fifo_gives_every_frame_once(tmp_path, container):
    os.mkfifo(fifo := tmp_path / "camera")
    data = encode_video(Unseekable(), FRAMES, format=container).data
    threading.Thread(target=fifo.write_bytes, args=[data], daemon=True).start()
    recording = open_recording(fifo)
    assert [round((frame.mean() - 10) / 5) for frame in frames_of(recording)] == list(range(40))
    with pytest.raises(JaxirError, match="only once"):
        frames_of(recording)
