from pathlib import Path

import pytest

from jaxir.courtnet.config import CourtNetConfig
from jaxir.errors import JaxirError
from jaxir.experiments.config import load_experiment


@pytest.mark.parametrize("path", sorted(Path("configs").glob("*.yaml")), ids=lambda path: path.stem)
def test_every_config_loads_by_path_and_by_name(path):
    assert load_experiment(path) == load_experiment(path.stem)


@pytest.mark.parametrize("pair", [("mae", "compact"), ("paper_mae", "paper_sirst")])
def test_pretraining_fits_the_model_it_is_for(pair):
    pretrained, trained = (load_experiment(f"courtnet_{name}").model for name in pair)
    assert pretrained == trained


def test_the_paper_configs_are_paper_size():
    assert load_experiment("courtnet_paper_mfirst").model == CourtNetConfig()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_bases_and_overrides(tmp_path, encoding):
    text = "base: courtnet_compact\r\nworkdir: 007\r\noptimizer: {learning_rate: 1e-4}\r\n"
    (tmp_path / "mine.yaml").write_bytes(text.encode(encoding))
    overrides = [
        "model.jury=null",
        "loss.gamma=0",
        "model.prosecution.fine_attention=false",
        "data.root=a=#1",
    ]
    experiment = load_experiment(tmp_path / "mine.yaml", overrides)
    assert (experiment.workdir, experiment.data.root) == ("007", "a=#1")
    assert (experiment.optimizer.learning_rate, experiment.optimizer.name) == (1e-4, "muon")
    assert (experiment.model.jury, experiment.loss.gamma) == (None, 0)
    assert experiment.model.prosecution.dense_connection
    assert not experiment.model.prosecution.fine_attention


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("train.stepz=3", "unknown key 'stepz'; the nearest is 'steps'"),
        ("train.steps=0", "train.steps: .*greater than 0"),
        ("train.steps", "key=value"),
        ("model.patch=5", "patch must divide"),
        ("model.defendant.heads=7", "heads must divide"),
    ],
)
def test_bad_overrides(override, message):
    with pytest.raises(JaxirError, match=message):
        load_experiment("courtnet_compact", [override])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("base: a.yaml", "its own base"),
        ("a: 1\n\tb: 2", "line 2"),
        ("a: 1\na: 2", "set twice"),
        ("", "key: value"),
    ],
)
def test_bad_files(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(JaxirError, match=message):
        load_experiment(tmp_path / "a.yaml")
