"""Each fault gives one line that names the file, and costs nothing else."""

import resource
import signal
import struct
from contextlib import contextmanager
from fractions import Fraction

import cv2
import numpy as np
import pytest
import tifffile

from jaxir.data.synthetic import synthetic_scene
from jaxir.imaging.drawing import to_display
from jaxir.io.images import write_png
from jaxir.io.video import video_writer
from jaxir.storage.checkpoints import Checkpoints
from tests.helpers import TINY_UCDT, read_csv, write_lossless_video

IMAGE = synthetic_scene(5, (150, 200), targets=2).image
FRAMES = [np.roll(IMAGE, shift, 1) for shift in range(20)]


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    return path


@contextmanager
def room_for(size):
    """Writing fails past this many bytes in a file, as it does on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.bmp", "a.npy"])
def test_a_truncated_image(tmp_path, refused, name):
    (np.save if name == "a.npy" else cv2.imwrite)(str(tmp_path / name), IMAGE)
    (line,) = refused("detect", cut_short(tmp_path / name), "--out", tmp_path / "out").splitlines()
    assert f"{name} is damaged" in line


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_truncated_video(tmp_path, refused, name):
    if name == "a.mp4":
        with (tmp_path / name).open("wb") as file, video_writer(file, Fraction(30)) as write:
            for frame in FRAMES:
                write(to_display(frame))
    else:
        write_lossless_video(tmp_path / name, FRAMES)
    words = ["track", cut_short(tmp_path / name), "--box", "9,9,20,20", "--out", tmp_path / "out"]
    (line,) = refused(*words).splitlines()
    assert name in line
    assert "cut short" in line
    assert name == "a.mp4" or len(read_csv(tmp_path / "out/a.csv")) > 10


def test_an_empty_folder(tmp_path, refused):
    for words in (["detect", tmp_path], ["track", tmp_path]):
        assert f"{tmp_path} holds no images or video" in refused(*words, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_weights_of_the_wrong_model(tmp_path, refused):
    write_png(tmp_path / "a.png", IMAGE)
    source = [tmp_path / "a.png", "--out", tmp_path / "out"]
    assert "ucdt weights, not courtnet" in refused("detect", *source, "--weights", "ucdt")
    assert "courtnet weights, not ucdt" in refused("track", *source, "--tracker", "courtnet")


@pytest.mark.parametrize("command", ["detect", "track"])
def test_a_full_disk(tmp_path, jaxir, refused, command):
    words = [command, write_lossless_video(tmp_path / "a.mkv", FRAMES), "--out", tmp_path / "out"]
    jaxir(*words)
    with room_for(1000):
        (line,) = refused(*words).splitlines()
    assert f"no room to write {tmp_path / 'out'}" in line


def test_a_disk_that_fills_in_a_save_costs_no_checkpoint(
    tmp_path, jaxir, monkeypatch, refused, caplog
):
    save, words = Checkpoints.save, ["train", *TINY_UCDT, f"workdir={tmp_path}"]

    def save_on_a_small_disk(self, step, *rest):
        with room_for(400 if step == 6 else 10**9):
            save(self, step, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(Checkpoints, "save", save_on_a_small_disk)
        assert "checkpoints/6 could not be written; free some disk space" in refused(*words)
    assert "Traceback" not in caplog.text
    assert "resuming at step 3" in jaxir(*words)


def test_an_image_past_the_limit_is_refused(tmp_path, refused):
    np.lib.format.open_memmap(tmp_path / "huge.npy", "w+", np.uint8, (20_000, 20_000))
    assert "268,435,456 pixels" in refused("detect", tmp_path / "huge.npy", "--out", tmp_path / "o")


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.bmp", "a.pgm", "a.tif"])
def test_an_oversized_image_is_refused_from_its_header(tmp_path, refused, name):
    """The file has too few pixels to decode, so only its header can give this message."""
    data = cv2.imencode(name[1:], IMAGE)[1].tobytes()
    if name == "a.tif":
        (tmp_path / name).write_bytes(data)
        with tifffile.TiffFile(tmp_path / name, mode="r+") as tiff:
            for tag in ("ImageWidth", "ImageLength"):
                tiff.pages[0].tags[tag].overwrite(20_000)
    else:
        form = {"a.png": ">II", "a.jpg": ">HH", "a.bmp": "<ii"}.get(name)
        sizes = [(150, 200) if name == "a.jpg" else (200, 150), (20_000, 20_000)]
        old, new = (struct.pack(form, *size) if form else b"%d %d" % size for size in sizes)
        (tmp_path / name).write_bytes(data.replace(old, new, 1))
    message = refused("detect", tmp_path / name, "--out", tmp_path / "out")
    assert f"{name} is 20000x20000, and an image needs 1 to 268,435,456 pixels" in message
