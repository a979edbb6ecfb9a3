import json

import av
import chex
import numpy as np
import pytest

from jaxir.data.synthetic.video import moving_scene
from jaxir.experiments.train import train
from jaxir.io.box_files import read_boxes, write_boxes
from jaxir.metrics.tracking import iou
from jaxir.storage.weights import load_weights
from jaxir.training.log import read_log
from tests.helpers import TINY_UCDT, experiment, frames_of, read_csv, stop_at, write_lossless_video


@pytest.fixture
def videos(tmp_path):
    for name, seed in (("a", 3), ("b", 4)):
        scene = moving_scene(seed, 12)
        write_lossless_video(tmp_path / f"set/{name}.mkv", frames_of(scene.recording()))
        write_boxes(tmp_path / f"set/{name}.txt", scene.boxes)
    return tmp_path / "set"


def box_of(videos, name, frame=0):
    return ",".join(map(str, read_boxes(videos / f"{name}.txt")[frame]))


def test_training_validates_by_tracking_and_resumes_exactly(tmp_path, jaxir):
    with pytest.raises(KeyboardInterrupt):
        train(experiment(TINY_UCDT, f"workdir={tmp_path / 'a'}"), stop_at(4))
    assert "resuming at step 3" in jaxir("train", *TINY_UCDT, f"workdir={tmp_path / 'a'}")
    jaxir("train", *TINY_UCDT, f"workdir={tmp_path / 'b'}")
    chex.assert_trees_all_equal(*(load_weights(tmp_path / run, "ucdt").variables for run in "ab"))
    logs = [read_log(tmp_path / run / "log.jsonl") for run in "ab"]
    assert [entry["loss"] for entry in logs[0]] == [entry["loss"] for entry in logs[1]]
    assert logs[0][-1]["val"]["success"] > 0.5


def test_source_only_needs_no_thermal_video(tmp_path, videos, jaxir, refused):
    words = [
        "train",
        *TINY_UCDT,
        "model.cross_domain=false",
        "data.target=null",
        f"data.source={videos}",
    ]
    assert "frames leak" in refused(*words, f"data.val={videos}", f"workdir={tmp_path / 'r'}")
    jaxir(*words, "data.val=null", f"workdir={tmp_path / 'r'}")
    assert set(load_weights(tmp_path / "r", "ucdt").variables["params"]["log_ridge"]) == {"source"}


def test_track_writes_a_table_boxes_and_video(videos, tmp_path, jaxir):
    jaxir(
        "track",
        videos / "a.mkv",
        "--box",
        box_of(videos, "a", 2),
        "--start",
        2,
        "--end",
        9,
        "--out",
        tmp_path,
    )
    rows = read_csv(tmp_path / "a.csv")
    assert [(int(r["frame"]), float(r["time"])) for r in rows] == [(n, n / 25) for n in range(2, 9)]
    boxes = np.array([[float(row[key]) for key in "xywh"] for row in rows])
    assert iou(boxes, read_boxes(videos / "a.txt")[2:9]).min() > 0.7
    np.testing.assert_allclose(
        np.loadtxt(tmp_path / "a.txt", delimiter=",") - boxes, [[1, 1, 0, 0]] * 7, atol=2e-3
    )
    with av.open(str(tmp_path / "a.mp4")) as video:
        assert video.streams.video[0].codec_context.name == "h264"
        frames = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]
    assert [(frame[..., 1] - frame[..., 0]).max() > 60 for frame in frames] == [True] * 7


def test_track_refuses_before_writing(videos, tmp_path, refused):
    source, out = videos / "a.mkv", ["--out", tmp_path / "out"]
    assert "wholly outside" in refused("track", source, "--box", "-50,0,9,9", *out)
    assert "no area" in refused("track", source, "--box", "5,5,0,9", *out)
    assert "fractions of the frame" in refused("track", source, "--box", "0.4,0.5,0.1,0.1", *out)
    assert "has 12 frames" in refused("track", source, "--box", "5,5,9,9", "--start", 12, *out)
    assert "a.txt was not written" in refused("track", source, "--box", "5,5,9,9", "--out", videos)
    assert not (tmp_path / "out").exists()


def test_track_then_score_equals_evaluate(videos, tmp_path, jaxir):
    for name in "ab":
        jaxir(
            "track", videos / f"{name}.mkv", "--box", box_of(videos, name), "--out", tmp_path / "t"
        )
    jaxir("score", "boxes", tmp_path / "t", "--truth", videos, "--out", tmp_path / "s")
    jaxir(
        "evaluate",
        "--config",
        "ucdt",
        f"data.val={videos}",
        "--weights",
        "ucdt",
        "--out",
        tmp_path / "e",
    )
    scored, evaluated = (json.loads((tmp_path / f / "metrics.json").read_text()) for f in "se")
    assert scored["success"] > 0.7
    assert scored["methods"]["t"] == evaluated["methods"]["ucdt"]


def test_evaluation_goes_on_from_where_it_stopped(videos, tmp_path, jaxir):
    words = [
        "evaluate",
        "--config",
        "ucdt_paper",
        f"data.val={videos}",
        "--weights",
        "raw-dcf",
        "--out",
        tmp_path,
    ]
    jaxir(*words)
    done, undone = (tmp_path / f"results/{name}.txt" for name in "ab")
    written, boxes = done.stat().st_mtime_ns, undone.read_text()
    undone.unlink()
    jaxir(*words)
    assert (done.stat().st_mtime_ns, undone.read_text()) == (written, boxes)
    jaxir(*words, "model.tracking.update_rate=0.5")
    assert undone.read_text() != boxes
