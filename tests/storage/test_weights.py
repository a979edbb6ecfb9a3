import chex
import numpy as np
import pytest

from jaxir.errors import JaxirError
from jaxir.storage import weights as storage
from jaxir.storage.weights import Weights, load_weights, save_weights
from jaxir.storage.workdir import Identity, claim_workdir
from tests.helpers import normal

SAVED = Weights(
    "ucdt", {"a": 1}, {"params": {"turned": normal(2, 3).T, "scalar": np.array(2, "f")}}
)


def test_round_trip(tmp_path):
    save_weights(tmp_path / "weights.safetensors", SAVED)
    loaded = load_weights(tmp_path, "ucdt")
    assert loaded.config == {"a": 1}
    chex.assert_trees_all_equal(loaded.variables, SAVED.variables, strict=True)


def test_wrong_damaged_and_newer_weights(tmp_path, monkeypatch):
    save_weights(path := tmp_path / "w", SAVED)
    with pytest.raises(JaxirError, match="holds ucdt weights, not courtnet"):
        load_weights(path, "courtnet")
    monkeypatch.setattr(storage, "FORMAT_VERSION", 0)
    with pytest.raises(JaxirError, match="newer jaxir"):
        load_weights(path, "ucdt")
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(JaxirError, match="damaged"):
        load_weights(path, "ucdt")


def test_one_run_at_a_time(tmp_path):
    with (
        claim_workdir(tmp_path, Identity({}, {}), {}),
        pytest.raises(JaxirError, match="another run"),
    ):
        claim_workdir(tmp_path, Identity({}, {}), {}).__enter__()


def test_someone_elses_files_are_left_alone(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(JaxirError, match="not a run"):
        claim_workdir(tmp_path, Identity({}, {}), {}).__enter__()
    assert (tmp_path / "config.yaml").read_text() == "mine"
