"""No command replaces a file that it did not write, or leaves a stale one of its own."""

import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import jaxir as package
from jaxir.data.synthetic.video import moving_scene
from jaxir.errors import JaxirError
from jaxir.io.box_files import write_boxes
from jaxir.io.images import write_png
from jaxir.io.outputs import Outputs
from tests.helpers import (
    TINY_COURT,
    TINY_UCDT,
    contents,
    encode_video,
    frames_of,
    metrics,
    read_csv,
    write_file,
    write_lossless_video,
    write_pairs,
)

SCENE = moving_scene(3, 12)
FRAMES, BOX = frames_of(SCENE.recording()), ",".join(map(str, SCENE.boxes[0]))


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_pairs(tmp_path / "set", 3)
    write_lossless_video(tmp_path / "clips/s.mkv", FRAMES)
    write_boxes(tmp_path / "clips/s.txt", SCENE.boxes)
    return tmp_path


def visible(folder):
    return {p.relative_to(folder).as_posix() for p in contents(folder) if ".jaxir" not in p.parts}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *((f"track clips/s.mkv --box {BOX}", f"s.{kind}") for kind in ("txt", "csv", "mp4")),
        ("detect set/images", "masks/001.png"),
        ("detect set/images", "masks/001_pixels0.png"),
        ("detect clips/s.mkv", "masks/s/000007.png"),
        ("score masks set/masks --truth set", "images.csv"),
        ("score boxes clips --truth clips --matlab", "matlab/s_clips.mat"),
        ("evaluate --config courtnet --weights top-hat data.root=set", "report.html"),
        ("evaluate --config ucdt --weights ucdt data.val=clips", "results/s.txt"),
        ("evaluate --config tracks_halmstad data.root=clips", "results/s.txt"),
        ("sweep --config ucdt_synthetic", "table.tex"),
        ("explain set/images/000.png", "000_explained.png"),
        ("export", "tracker_init.jaxexport"),
        ("convert udt.mat", "weights.safetensors"),
        ("demo", "tracks.mp4"),
    ],
)
def test_a_file_of_the_users_is_named_and_nothing_changes(here, refused, command, name):
    write_file(here / "out" / name, "mine")
    before = contents(here)
    assert f"out/{name} was not written by this" in refused(*command.split(), "--out", "out")
    assert contents(here) == before


def test_labels_beside_a_folder_of_frames_survive(tmp_path, refused):
    for number, frame in enumerate(FRAMES[:3]):
        write_png(tmp_path / f"s1/img/{number}.png", frame)
    write_file(tmp_path / "s1.txt", "9,21,8,8\n" * 3)
    assert "s1.txt" in refused("track", tmp_path / "s1", "--box", BOX, "--out", tmp_path)
    assert (tmp_path / "s1.txt").read_text() == "9,21,8,8\n" * 3


def test_a_corrected_mask_survives_even_with_its_old_size_and_date(here, jaxir, refused):
    words = ["detect", "set/images", "--weights", "top-hat", "--out", "out"]
    jaxir(*words)
    status = (mask := here / "out/masks/001.png").stat()
    mask.write_bytes(mask.read_bytes()[::-1])
    os.utime(mask, ns=(status.st_atime_ns, status.st_mtime_ns))
    before = contents(here)
    assert "out/masks/001.png was changed since" in refused(*words)
    assert contents(here) == before
    (here / "set/images/001.png").unlink()
    assert "they were changed: masks/001.png" in jaxir(*words)
    assert mask.read_bytes() == before[mask]


def test_a_rerun_clears_only_what_it_makes_stale(here, jaxir):
    write_file(here / "first/notes.txt", "mine")
    jaxir(
        "detect",
        "set/images",
        "clips/s.mkv",
        "--weights",
        "top-hat",
        "--probability",
        "--out",
        "first",
    )
    shutil.copy("clips/s.mkv", "clips/t.mkv")
    for name in "st":
        jaxir("track", f"clips/{name}.mkv", "--box", BOX, "--out", "first")
    jaxir("score", "boxes", "clips", "--truth", "clips", "--matlab", "--out", "first")
    shutil.copytree("first", "out", copy_function=shutil.copy)  # elsewhere, and with new dates
    jaxir("detect", "set/images/000.png", "--weights", "top-hat", "--no-overlays", "--out", "out")
    jaxir("track", "clips/s.mkv", "--box", BOX, "--no-video", "--out", "out")
    jaxir("score", "masks", "set/masks", "--truth", "set", "--out", "out")
    assert visible(here / "out") == {
        "notes.txt", "detections.csv", "masks/000.png", "s.csv", "s.txt", "t.csv", "t.txt", "t.mp4",
        "metrics.json", "report.html", "images.csv", "precision_recall.pdf", "pd_fa.pdf",
    }  # fmt: skip
    assert not (here / "out/overlays").exists()


def test_bad_input_costs_no_earlier_results_and_inputs_are_never_replaced(here, jaxir, refused):
    detect, track = ["--weights", "top-hat", "--out", "out"], ["--box", BOX, "--out", "out"]
    jaxir("detect", "set/images", *detect)
    jaxir("track", "clips/s.mkv", *track)
    write_file(here / "bad.png", "damaged")
    before = contents(here)
    assert "damaged" in refused("detect", "bad.png", *detect)
    assert "overwrite the input" in refused("detect", "out/overlays", *detect)
    assert "overwrite the input" in refused("track", "out/s.mp4", *track)
    assert "is not a folder" in refused("track", "clips/s.mkv", *track, "--out", "bad.png/out")
    assert contents(here) == before


def test_links_and_a_second_run_are_refused(tmp_path):
    (tmp_path / "a.txt").symlink_to(tmp_path / "elsewhere.txt")
    with pytest.raises(JaxirError, match=r"a\.txt was not written"):
        Outputs(tmp_path, "job", ["a.txt"])
    first, second = (Outputs(tmp_path, "job", ["b.txt", "c.txt"]) for _ in range(2))
    with first, second:
        first.write("b.txt", "first")
        with pytest.raises(JaxirError, match="another run"):
            second.write("b.txt", "second")
        write_file(tmp_path / "c.txt", "mine")
        with pytest.raises(JaxirError, match="appeared during the run"):
            first.write("c.txt", "first")
    assert [(tmp_path / f"{name}.txt").read_text() for name in "bc"] == ["first", "mine"]


@pytest.mark.parametrize("edited", [False, True])
def test_after_a_kill_a_half_written_file_is_known_unless_it_was_edited(tmp_path, edited):
    program = (
        "import os, sys, time; from jaxir.io.outputs import Outputs\n"
        "with Outputs(sys.argv[1], 'job', ['a']) as out, out.stream('a') as file:\n"
        "    time.sleep(0.02); file.write(bytes(99_999)); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", program, tmp_path], check=True)
    assert (tmp_path / "a").stat().st_size > 0
    if edited:
        write_file(tmp_path / "a", "mine")
        with pytest.raises(JaxirError, match="was changed since"):
            Outputs(tmp_path, "job", ["a"])
    else:
        with Outputs(tmp_path, "job", ["a"]) as out:
            out.write("a", "again")
    assert (tmp_path / "a").read_text() == ("mine" if edited else "again")


def write_sequence(folder, frames):
    """As .npy, so that other pixels leave the files' names and sizes the same."""
    write_boxes(folder / "s/groundtruth_rect.txt", SCENE.boxes)
    for number, frame in enumerate(frames):
        np.save(folder / f"s/{number}.npy", frame)


def test_saved_results_are_reused_only_for_the_same_frames(tmp_path, jaxir):
    def success(data, out="out"):
        words = ["--config", "ucdt", "--weights", "ucdt", f"data.val={tmp_path / data}"]
        jaxir("evaluate", *words, "--out", tmp_path / out)
        return metrics(tmp_path / out)["success"]

    write_sequence(tmp_path / "clean", FRAMES)
    clean, saved = success("clean"), (tmp_path / "out/results/s.txt").stat().st_mtime_ns
    (tmp_path / "clean").rename(tmp_path / "moved")
    assert (success("moved"), (tmp_path / "out/results/s.txt").stat().st_mtime_ns) == (clean, saved)
    write_sequence(tmp_path / "moved", FRAMES[:1] + [0 * FRAMES[0]] * 11)
    assert success("moved") == success("moved", "fresh") < clean


@pytest.mark.slow
def test_a_sweep_scores_again_when_the_scored_images_change(here, jaxir, refused):
    write_pairs(here / "set", 6)
    write_file(here / "set/test.txt", "005")
    words = ["sweep", *TINY_COURT, "train.steps=2", "data.root=set", "workdir=runs", "--seeds", 1]
    words += ["--split", "test"]
    scores = here / "runs/base/seed_0/scores_test"
    jaxir(*words)
    saved = (scores / "metrics.json").stat().st_mtime_ns
    jaxir(*words)
    assert (scores / "metrics.json").stat().st_mtime_ns == saved
    write_png(here / "set/masks/005.png", np.zeros((40, 48), bool))
    jaxir(*words)
    assert metrics(scores)["images_without_target"] == 1


def test_a_run_does_not_resume_on_other_pixels_in_files_of_the_same_size(tmp_path, jaxir, refused):
    write_sequence(tmp_path / "val", FRAMES)
    words = ["train", *TINY_UCDT, f"data.val={tmp_path / 'val'}", f"workdir={tmp_path / 'run'}"]
    jaxir(*words)
    write_sequence(tmp_path / "val", FRAMES[::-1])
    assert "data (a hash of its contents)" in refused(*words)


def test_an_address_is_not_taken_for_a_folder(here, refused):
    before = sorted(here.iterdir())
    for words in (
        ["train", *TINY_UCDT, "workdir=gs://bucket/run"],
        ["sweep", *TINY_UCDT, "workdir=gs://bucket/run"],
        ["detect", "set/images", "--out", "gs://bucket/run"],
        ["convert", "udt.mat", "--out", "gs://bucket/run.safetensors"],
    ):
        assert "is the address gs://bucket/run" in refused(*words)
    with pytest.raises(JaxirError, match="is the address s3:"):
        package.evaluate("courtnet", {"data.root": "set"}, weights="top-hat", out="s3://b/out")
    assert sorted(here.iterdir()) == before


@pytest.mark.slow
def test_a_pipe_gives_every_frame(tmp_path):
    data = encode_video(tmp_path / "a.ts", FRAMES * 30).read_bytes()
    words = ["-m", "jaxir", "track", "/dev/stdin", "--box", BOX, "--no-video", "--out", tmp_path]
    subprocess.run([sys.executable, *words], input=data, check=True)
    assert len(read_csv(tmp_path / "stdin.csv")) == 360


@pytest.mark.slow
@pytest.mark.parametrize("command", ["track", "detect"])
def test_a_stalled_fifo_does_not_outlast_sigterm(tmp_path, command):
    os.mkfifo(fifo := tmp_path / "camera")
    words = [sys.executable, "-m", "jaxir", command, fifo, "--out", out := tmp_path / "out"]
    with (
        subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as run,
        fifo.open("wb") as camera,
    ):
        camera.write(encode_video(tmp_path / "a.ts", FRAMES * 20).read_bytes())
        camera.flush()
        while not any(out.glob("*.csv")) and run.poll() is None:
            time.sleep(0.05)
        time.sleep(2)
        run.send_signal(signal.SIGTERM)
        try:
            assert (run.communicate(timeout=60)[1], run.returncode) == ("interrupted\n", 130)
        finally:
            run.kill()
