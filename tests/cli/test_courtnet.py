import csv
import json
import logging
import subprocess
import sys
import time

import chex
import jax
import numpy as np
import pytest

from jaxir import Detector
from jaxir.data.synthetic import synthetic_scene
from jaxir.experiments.config import load_experiment
from jaxir.experiments.periodicity import power_by_period
from jaxir.io.frames import open_recording
from jaxir.io.images import read_image, write_png
from jaxir.io.masks import read_mask
from jaxir.metrics.detection import count
from jaxir.storage.weights import load_weights
from jaxir.training.log import read_log
from tests.helpers import TINY_COURT, contents, write_lossless_video, write_pairs

IMAGE, MASK = synthetic_scene(5, (90, 130), targets=2)


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_weights(court_run, tmp_path, jaxir):
    words = [*TINY_COURT, f"workdir={tmp_path}"]
    with subprocess.Popen([sys.executable, "train.py", *words], stderr=subprocess.DEVNULL) as run:
        while not (tmp_path / "checkpoints/100").exists() and run.poll() is None:
            time.sleep(0.01)
        run.kill()
    assert "resuming at step" in jaxir("train", *words)
    resumed, unbroken = (load_weights(folder, "courtnet") for folder in (tmp_path, court_run))
    chex.assert_trees_all_equal(resumed.variables, unbroken.variables)
    logs = [
        [(e["step"], e["loss"]) for e in read_log(f / "log.jsonl")] for f in (tmp_path, court_run)
    ]
    assert logs[0] == logs[1]


def test_other_settings_are_refused_by_name_and_change_nothing(court_run, refused, tmp_path):
    before, words = contents(court_run), ["train", *TINY_COURT, f"workdir={court_run}"]
    message = refused(
        *words, "model.defendant.depth=2", "optimizer.learning_rate=1", "data.crops.gain=3"
    )
    for key in ("model.defendant.depth was 1, now 2", "optimizer.learning_rate", "data.crops.gain"):
        assert key in message
    assert "data (a hash" in refused(*words, f"data.root={write_pairs(tmp_path, 4)}")
    assert "multiple of 3" in refused(*words, "train.accumulate=3")
    assert contents(court_run) == before


def test_the_saved_config_reruns_it(court_run, jaxir):
    assert "already finished" in jaxir(
        "train", "--config", court_run / "config.yaml", "train.log_every=7"
    )


@pytest.mark.slow
def test_pretraining_starts_both_networks(tmp_path, jaxir, refused):
    images = write_pairs(tmp_path, 6) / "images"
    model = [word for word in TINY_COURT if word.startswith("model.")]
    model += [
        f"model.{n}.{change}"
        for n in ("prosecution", "defendant")
        for change in ("width=32", "depth=1")
    ]
    jaxir(
        "train",
        "--config",
        "courtnet_mae",
        *model,
        f"data.root={images}",
        f"workdir={tmp_path / 'mae'}",
        "train.steps=60",
        "train.log_every=20",
        "mae.decoder.depth=1",
        "optimizer.warmup_steps=0",
    )
    log = read_log(tmp_path / "mae/log.jsonl")
    assert all(log[-1][name] < log[0][name] for name in ("prosecution", "defendant"))
    assert "init_from" in refused(
        "detect", images, "--weights", tmp_path / "mae", "--out", tmp_path / "o"
    )

    recipe = load_experiment(
        "courtnet_synthetic", [*TINY_COURT[2:], f"init_from={tmp_path / 'mae'}"]
    ).recipe()
    started = recipe.warm_start(jax.eval_shape(recipe.initialize, jax.random.key(0)))["params"]
    for name, pretrained in load_weights(tmp_path / "mae", "mae").variables["params"].items():
        chex.assert_trees_all_equal(started[name]["encoder"], pretrained["encoder"])


def test_init_from_names_what_does_not_fit(court_run, tmp_path, refused):
    words = [
        *TINY_COURT,
        f"init_from={court_run}",
        f"workdir={tmp_path / 'new'}",
        "model.jury=null",
    ]
    assert "does not fit this model" in refused("train", *words)
    assert not (tmp_path / "new").exists()


def test_detection_finds_the_same_targets_at_any_depth_or_polarity(court_run):
    detector = Detector.load(court_run)
    found = detector(IMAGE)
    assert count(found.mask, MASK).found_targets == 2
    assert list(found.scores) == sorted(found.scores, reverse=True)
    deep = IMAGE.astype(np.uint16) * 2 + 8000
    deep[3, 3], deep[50, 7] = 0, 16383
    np.testing.assert_allclose(detector(deep).centers, found.centers, atol=0.3)
    np.testing.assert_array_equal(
        Detector.load(court_run, black_hot=True)(255 - IMAGE).mask, found.mask
    )
    assert detector(np.full((50, 50), 9, np.uint8)).boxes.shape == (0, 4)


def test_any_size_compiles_nothing(court_run, caplog):
    detector = Detector.load(court_run)
    detector(IMAGE)
    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        for shape in ((1, 1), (17, 300), (333, 401)):
            assert detector(np.resize(IMAGE, shape)).probability.shape == shape
    assert "Compiling" not in caplog.text


def test_detect_on_a_mixed_folder(court_run, tmp_path, refused, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder, out = tmp_path / "=in", tmp_path / "out"
    write_png(folder / "a.png", IMAGE)
    np.save(folder / "a.npy", IMAGE[::-1])
    write_lossless_video(folder / "clip.mkv", [IMAGE] * 3)
    (folder / "0.png").write_bytes(b"damaged")
    message = refused("detect", "=in", "--weights", court_run, "--out", out)
    assert "0.png is damaged" in message
    assert "1 of 4 files" in message

    expected = Detector.load(court_run)(IMAGE)
    for name in ("a~2.png", "clip/000002.png"):
        np.testing.assert_array_equal(read_mask(out / "masks" / name).targets, expected.mask)
    assert open_recording(out / "overlays/clip.mp4").count() == 3
    rows = [
        r
        for r in csv.DictReader((out / "detections.csv").read_text().splitlines())
        if r["source"] == "'=in/a.png"
    ]
    assert [[int(row[key]) for key in "xywh"] for row in rows] == expected.boxes.tolist()


def test_detect_spares_a_data_sets_own_masks(tmp_path, refused):
    before = contents(write_pairs(tmp_path, 2))
    assert "another --out" in refused(
        "detect", tmp_path / "images", "--weights", "top-hat", "--out", tmp_path
    )
    assert contents(tmp_path) == before


@pytest.mark.parametrize("baseline", [False, True])
def test_detect_then_score_equals_evaluate(court_run, tmp_path, jaxir, baseline):
    root, weights = write_pairs(tmp_path / "set", 6), "top-hat" if baseline else court_run
    jaxir("detect", root / "images", "--weights", weights, "--probability", "--out", tmp_path / "d")
    jaxir("score", "masks", tmp_path / "d/probability", "--truth", root, "--out", tmp_path / "s")
    jaxir(
        "evaluate",
        *TINY_COURT[: 2 if baseline else None],
        "--weights",
        weights,
        "--split",
        "all",
        f"data.root={root}",
        "--out",
        tmp_path / "e",
    )
    scored, evaluated = (json.loads((tmp_path / f / "metrics.json").read_text()) for f in "se")
    assert scored["f1"] > 0.4
    assert list(scored["methods"].values()) == list(evaluated["methods"].values())


def test_explain(court_run, tmp_path, jaxir):
    hearing = Detector.load(court_run).hear(IMAGE)
    weighted = sum(weight * hearing.masks[name] for name, weight in hearing.weights.items())
    np.testing.assert_allclose(hearing.verdict, weighted, atol=1e-6)
    write_png(tmp_path / "a.png", IMAGE)
    printed = jaxir(
        "explain", tmp_path / "a.png", "--periodicity", "--weights", court_run, "--out", tmp_path
    )
    assert f"prosecution, weight {hearing.weights['prosecution']:.2f}" in printed
    assert read_image(tmp_path / "a_explained.png").std() > 0
    assert json.loads((tmp_path / "periodicity.json").read_text())["trained"]["frames"] == 16 * 9


def test_the_spectrum_finds_a_planted_period():
    periods, power = power_by_period(np.sin(2 * np.pi * np.arange(144) / 9)[:, None] + 5)
    assert (periods[power.argmax()], power.max()) == (9, pytest.approx(1))
