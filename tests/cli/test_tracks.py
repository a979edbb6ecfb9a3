import json
import logging
import re
import signal
import subprocess
import sys
import time

import jax
import numpy as np
import pytest

from jaxir import MultiTracker
from jaxir.data.synthetic import spot
from jaxir.data.synthetic.video import crossing_scene
from jaxir.io.frames import open_recording
from jaxir.io.images import read_image
from jaxir.io.track_files import format_tracks, read_tracks
from tests.helpers import frames_of, normal, read_csv, write_lossless_video


def sky(*paths, shape=(120, 200)):
    """A frame for each row of the paths. A NaN hides the target."""
    frames = 60 + 1.5 * normal(len(paths[0]), *shape)
    for path in paths:
        for frame, center in zip(frames, path, strict=True):
            if np.isfinite(center).all():
                frame += 90 * spot(shape, center, np.array([2.5, 2.0]), 0)
    return frames.round().astype(np.uint8)


def identities_near(results, path):
    return [
        int(t.ids[gaps.argmin()])
        for t, center in zip(results, path, strict=True)
        if len(t)
        and (gaps := np.abs(t.boxes[:, :2] + t.boxes[:, 2:] / 2 - center).max(1)).min() < 3
    ]


def test_identities_last_through_a_crossing():
    paths = np.linspace([20, 30], [180, 90], 80), np.linspace([180, 32], [20, 92], 80)
    results = list(MultiTracker.load().track(sky(*paths)))
    first, second = (
        identities_near(results[:35] + results[45:], np.r_[p[:35], p[45:]]) for p in paths
    )
    assert min(len(first), len(second)) > 60
    assert sorted([*set(first), *set(second)]) == [1, 2]


def test_a_track_outlasts_a_gap_and_ends_when_its_target_leaves(caplog):
    staying, leaving = np.linspace([20, 30], [150, 40], 90), np.linspace([140, 90], [320, 90], 90)
    shown, arriving = staying.copy(), np.linspace([-110, 80], [70, 80], 90)
    shown[35:50] = np.nan
    finder, frames = MultiTracker.load(), sky(shown, leaving, arriving)
    list(finder.track([frames[0], frames[1], frames[2]]))
    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        results = list(finder.track(frames))
    assert "Compiling" not in caplog.text
    assert identities_near(results[30:31], staying[30:31]) == identities_near(
        results[-1:], staying[-1:]
    )
    assert [len(results[number]) for number in (10, 45, 89)] == [2, 0, 2]
    assert identities_near(results[-1:], arriving[-1:]) == [3]


def test_clutter_gives_no_track():
    frames = frames_of(crossing_scene(1, 0, 60, (128, 160)).recording())
    assert not any(map(len, MultiTracker.load().track(frames)))


def test_track_then_score_equals_evaluate(tmp_path, jaxir):
    path, folder = np.linspace([20, 30], [100, 60], 40), tmp_path / "set/clip"
    write_lossless_video(folder / "video.mkv", sky(path))
    boxes = np.hstack([path - 5, np.full((40, 2), 10)])
    rows = (format_tracks(n, [7], box[None], [1]) for n, box in enumerate(boxes))
    (folder / "gt.txt").write_text("".join(rows))
    assert "detector: courtnet-halmstad" in jaxir("track", folder, "--out", tmp_path / "t")
    table = read_csv(tmp_path / "t/clip.csv")
    assert list(table[0]) == ["frame", "time", "id", "x", "y", "w", "h", "score"]
    assert open_recording(tmp_path / "t/clip.mp4").count() == 40
    np.testing.assert_allclose(
        [[float(row[key]) for key in "xywh"] for row in table],
        read_tracks(tmp_path / "t/clip.txt").boxes,
        atol=0.01,
    )
    jaxir(
        "score", "tracks", tmp_path / "t", "--truth", folder, "--iou", 0.3, "--out", tmp_path / "s"
    )
    jaxir("evaluate", "--config", "tracks_halmstad", f"data.root={folder}", "--out", tmp_path / "e")
    scored, evaluated = (json.loads((tmp_path / f / "metrics.json").read_text()) for f in "se")
    assert scored["idf1"] > 0.9
    assert list(scored["methods"].values()) == list(evaluated["methods"].values())


def test_scores_of_a_switch_half_way(tmp_path, jaxir):
    (tmp_path / "clip").mkdir()
    (tmp_path / "clip/gt.txt").write_text("".join(f"{n},1,5,5,9,9\n" for n in range(1, 11)))
    (tmp_path / "mine.txt").write_text("".join(f"{n},{n // 7},5,5,9,9\n" for n in range(1, 11)))
    jaxir("score", "tracks", tmp_path / "mine.txt", "--truth", tmp_path / "clip", "--out", tmp_path)
    scores = json.loads((tmp_path / "metrics.json").read_text())
    assert [scores[name] for name in ("idf1", "mota", "hota")] == pytest.approx(
        [0.6, 0.9, (0.6**2 + 0.4**2) ** 0.5]
    )


@pytest.mark.slow
def test_an_interrupted_run_leaves_whole_files(tmp_path):
    np.save(tmp_path / "a.npy", np.repeat(sky(np.array([[30.0, 30]]), shape=(64, 64)), 20_000, 0))
    table = tmp_path / "out/a.csv"
    command = [sys.executable, "-m", "jaxir", "track", tmp_path / "a.npy", "--out", table.parent]
    with subprocess.Popen(command) as run:
        while not (table.exists() and table.stat().st_size) and run.poll() is None:
            time.sleep(0.02)
        run.send_signal(signal.SIGTERM)
    frames = [int(row["frame"]) for row in read_csv(table)]
    assert run.returncode == 130
    assert frames == read_tracks(table.with_suffix(".txt")).frames.tolist()
    assert len(frames_of(open_recording(table.with_suffix(".mp4")))) == frames[-1] + 1


@pytest.mark.slow
def test_the_demo_scores_itself(tmp_path, jaxir):
    assert float(re.search(r"IDF1 (\S+),", jaxir("demo", "--out", tmp_path))[1]) > 0.8
    assert np.ptp(read_image(tmp_path / "tracks.png"), axis=2).max() > 100
