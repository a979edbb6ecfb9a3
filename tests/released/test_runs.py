import json
import tarfile
from pathlib import Path

import chex
import pytest

import jaxir as package
from jaxir.storage.weights import load_weights
from tests.helpers import losses
from tests.released.runs import RUNS

WRITTEN = ["3ca1573/court", "3ca1573/ucdt", *(f"accc8dd/{name}" for name in RUNS)]


@pytest.mark.slow
@pytest.mark.parametrize("name", WRITTEN)
def test_a_released_run_opens_whole_and_resumes(tmp_path, jaxir, refused, name):
    with tarfile.open(Path(__file__).with_name("runs.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    run, (config, *changes) = tmp_path / name, RUNS[Path(name).name]
    is_tracker, before = config.startswith("ucdt"), losses(run)
    model = (package.Tracker if is_tracker else package.Detector).load(run)
    saved = load_weights(run, "courtnet", "ucdt").variables["params"]
    chex.assert_trees_all_equal(model.params if is_tracker else model.variables["params"], saved)

    words = ["train", "--config", config, *changes, f"workdir={run}"]
    newer = "data.clips.hardness=2" if is_tracker else "data.leave_out=[a]"
    assert newer.partition("=")[0] in refused(*words, newer)
    assert "loss.terms.mine" in refused(*words, "loss.terms.mine=numpy:mean")
    assert "resuming at step 2" in jaxir("train", "--config", run / "config.yaml", f"workdir={run}")
    if not name.endswith("trial"):  # whose rounds are now drawn from other seeds
        assert losses(run)[:3] == pytest.approx(before, rel=1e-3)
    assert json.loads((run / "run.json").read_text())["format_version"] == 2
    assert "already finished" in jaxir(*words)
