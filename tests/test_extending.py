import json
import subprocess
import sys
from dataclasses import replace

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
import pytest

import jaxir
from examples import variant
from jaxir import api, blocks
from jaxir.cli import main
from jaxir.data.synthetic import synthetic_scene
from jaxir.data.synthetic.video import moving_scene
from jaxir.evaluation.report.sweep import SWEEP_FILES, Trained, write_sweep
from jaxir.experiments.config_files import by_key
from jaxir.io.images import write_png
from jaxir.io.outputs import Outputs
from jaxir.storage.weights import load_weights, save_weights
from jaxir.training.log import read_log
from tests.helpers import TINY_COURT, TINY_UCDT, frames_of, losses, read_csv, stop_at


class Threshold(nn.Module):
    @nn.compact
    def __call__(self, views):
        return nn.Conv(1, (9, 9), padding="VALID")(views)[..., 0] - 4


class Shrinking(nn.Module):
    def __call__(self, x):
        return x[..., :1]


class Edges(nn.Module):
    @nn.compact
    def __call__(self, windows):
        return nn.Conv(2, (3, 3))(windows / 100)


def soft_recall(logits, truth):
    return 1 - blocks.soft_rates(nn.sigmoid(logits[0]), truth[0])[1]


def scenes(first=0):
    pairs = [synthetic_scene(seed, (48, 48), targets=1) for seed in range(first, first + 24)]
    return {"train": pairs[:20], "test": [(image, 255 * mask) for image, mask in pairs[20:]]}


def videos():
    made = [moving_scene(seed, 8) for seed in range(3)]
    source, target, val = (frames_of(scene.recording()) for scene in made)
    return {"source": [source], "target": [np.stack(target)], "val": [(val, made[2].boxes)]}


OWN_COURT = dict(by_key(TINY_COURT[2:])) | {
    "model.prosecution.module": Threshold,
    "model.defendant": None,
    "loss.terms.recall": soft_recall,
    "data.provider": scenes,
    "train.steps": 200,
}


@pytest.mark.slow
def test_the_example_trains_resumes_reloads_and_compares(tmp_path, capsys, monkeypatch):
    detector = [*TINY_COURT[2:], "train.steps=20", "train.checkpoint_every=5", "model.jury=null"]
    arguments = (tmp_path, range(1), [*detector, "model.defendant=null"], TINY_UCDT[2:])
    train = api.training.train
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(
            api.training, "train",
            lambda run, _: train(run, stop_at(12 if "gated" in run.workdir else None)),
        )  # fmt: skip
        variant.compare(*arguments)
    variant.compare(*arguments)
    printed = capsys.readouterr()
    assert "already finished" in printed.err
    assert "resuming at step 10" in printed.err
    assert "| gated | " in printed.out
    assert "the tracker stays at [20. 20. 30. 30.]" in printed.out

    gated = tmp_path / "courtnet_synthetic/gated/seed_0"
    block = load_weights(gated, "courtnet").variables["params"]["prosecution"]["encoder"]["block_0"]
    assert list(block["fine"]) == ["Dense_0"]
    plain, added = (
        read_log(tmp_path / f"ucdt_synthetic/{name}/seed_0/log.jsonl")[0]
        for name in ("baseline", "decorrelated")
    )
    assert added["terms.decorrelation"] > 0
    assert added["loss"] == pytest.approx(plain["loss"] + added["terms.decorrelation"])

    write_png(tmp_path / "a.png", synthetic_scene(0).image)
    detect = ["detect", tmp_path / "a.png", "--weights", gated, "--out", tmp_path / "out"]
    command = [sys.executable, "-m", "jaxir", *detect]
    assert (
        "--import examples.variant"
        in subprocess.run(command, capture_output=True, text=True).stderr
    )
    subprocess.run([*command, "--import", "examples.variant"], check=True)


@pytest.mark.slow
def test_own_network_term_and_images(tmp_path):
    own = OWN_COURT | {"workdir": tmp_path}
    jaxir.train("courtnet_synthetic", own)
    log = read_log(tmp_path / "log.jsonl")
    assert log[-1]["terms.recall"] < log[0]["terms.recall"]
    scores = jaxir.evaluate("courtnet_synthetic", own, out=tmp_path / "out")
    assert (scores["images"], scores["pd"]) == (4, 1)
    assert scores["f1"] == json.loads((tmp_path / "out/metrics.json").read_text())["f1"]
    with pytest.raises(jaxir.JaxirError, match=r"loss.terms.other was None, now .*soft_recall"):
        jaxir.train("courtnet_synthetic", own | {"loss.terms.other": soft_recall})
    with pytest.raises(jaxir.JaxirError, match="a hash of its files"):
        jaxir.train("courtnet_synthetic", own | {"data.provider": lambda: scenes(1)})


@pytest.mark.slow
def test_own_features_and_video(tmp_path):
    own = dict(by_key(TINY_UCDT[2:])) | {"model.features.module": Edges, "data.provider": videos}
    weights = jaxir.train("ucdt_synthetic", own | {"workdir": tmp_path})
    assert np.isfinite(losses(tmp_path)).all()
    scores = jaxir.evaluate("ucdt_synthetic", own, weights=weights, out=tmp_path / "out")
    assert scores["sequences"] == 1
    assert scores["success"] > 0.6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model.prosecution.module": Shrinking}, r"Shrinking turns \(1, 24, 24, 1\) into"),
        ({"model.prosecution.module": jnp.sum}, "subclass of Module"),
        ({"model.prosecution.module": "no_such_file:Net"}, "'no_such_file' cannot be imported"),
        ({"data.provider": lambda: [1]}, "keys are among: train, val, test"),
        ({"data.provider": lambda: {"train": [1, 2]}}, "must be a pair"),
    ],
)
def test_own_parts_that_do_not_fit(tmp_path, change, message):
    with pytest.raises(jaxir.JaxirError, match=message):
        jaxir.train("courtnet_synthetic", OWN_COURT | change | {"workdir": tmp_path / "run"})
    assert not (tmp_path / "run").exists()


def test_opening_weights_imports_nothing(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "unasked.py").write_text("raise SystemExit")
    shipped = load_weights("ucdt", "ucdt")
    config = shipped.config | {"features": shipped.config["features"] | {"module": "unasked:Net"}}
    save_weights(tmp_path / "w", replace(shipped, config=config))
    with pytest.raises(jaxir.JaxirError, match="import unasked first"):
        jaxir.Tracker.load(tmp_path / "w")


@pytest.mark.slow
def test_the_sweep_command_crosses_variants_and_skips_what_is_done(tmp_path):
    words = ["sweep", *TINY_UCDT, f"workdir={tmp_path}", "--seeds", "1", "--out", str(tmp_path)]
    words += ["--variant", "plain", "--grid", "data.clips.gap=1,2"]
    assert main(words) == 0
    names = [row["variant"] for row in read_csv(tmp_path / "runs.csv")]
    assert names == ["plain data.clips.gap=1", "plain data.clips.gap=2"]
    files = [*tmp_path.glob("*/seed_0/weights.*"), *tmp_path.glob("*/seed_0/*/metrics.json")]
    stamps = [path.stat().st_mtime_ns for path in files]
    assert main(words) == 0
    assert (len(files), stamps) == (4, [path.stat().st_mtime_ns for path in files])


def test_tables_give_mean_and_spread_and_keep_names_as_text(tmp_path):
    log = [{"step": 1, "loss": 2.0}]
    runs = [
        Trained(n, {"f1": f1}, {"parameters": 1234}, log, [])
        for n, f1 in enumerate((0.5, 0.6, 0.7))
    ]
    with Outputs(tmp_path, "sweep", SWEEP_FILES) as out:
        markdown = write_sweep({"a|b_1 & 5%": runs}, out, "val")
    assert r"| a\|b_1 \& 5% | 0.600 ± 0.100 | 1,234 |" in markdown
    latex = (tmp_path / "table.tex").read_text(encoding="utf-8")
    assert r"a\textbar{}b\_1 \& 5\% & 0.600 $\pm$ 0.100 & 1,234 \\" in latex
