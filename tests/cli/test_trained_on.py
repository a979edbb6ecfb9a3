"""A score on training data says so."""

import shutil

import cv2
import pytest

import jaxir as package
from jaxir.data.datasets.image_sets import open_split
from tests.helpers import TINY_COURT, metrics, write_file, write_pairs


@pytest.mark.slow
def test_a_model_knows_its_own_and_its_parents_images_under_any_name(tmp_path, jaxir, capsys):
    root, other = write_pairs(tmp_path / "set", 6), write_pairs(tmp_path / "other", 2, (44, 44))
    write_file(root / "test.txt", "004\n005\n")
    words = [*TINY_COURT, "train.steps=1", "data.split=trainval"]
    jaxir("train", *words, f"data.root={root}", f"workdir={tmp_path / 'a'}")
    jaxir(
        "train",
        *words,
        f"data.root={other}",
        f"init_from={tmp_path / 'a'}",
        f"workdir={tmp_path / 'b'}",
    )
    cv2.imwrite(str(root / "images/x.bmp"), cv2.imread(str(root / "images/000.png")))
    shutil.copy(root / "masks/000.png", root / "masks/x.png")

    words = ["evaluate", *TINY_COURT, f"data.root={root}", "--weights", tmp_path / "b"]
    said = "b was trained on 5 of these 7 images"
    assert said in jaxir(*words, "--split", "all", "--out", tmp_path / "out")
    assert said in (tmp_path / "out/report.html").read_text()
    assert "trained on" not in jaxir(*words, "--out", tmp_path / "out")
    found = package.evaluate(
        "courtnet", {"data.root": other}, weights=tmp_path / "b", split="all", out=tmp_path / "out"
    )
    assert "2 of these 2" in found["warnings"][0] in capsys.readouterr().err


@pytest.mark.parametrize(
    ("weights", "name", "split", "seen"),
    [
        ("courtnet", "sirst", "val", True),
        ("courtnet", "sirst", "test", False),
        ("courtnet", "nudt-sirst", "train", True),
        ("courtnet-sirst", "sirst", "train", True),
        ("courtnet-sirst", "nudt-sirst", "train", False),
        ("courtnet-irstd1k", "irstd-1k", "val", True),
        ("courtnet-irstd1k", "irstd-1k", "test", False),
        ("courtnet-nudt", "nudt-sirst", "val", True),
        ("courtnet-mfirst", "mfirst", "train", True),
    ],
)
def test_shipped_detectors(data, tmp_path, jaxir, weights, name, split, seen):
    pair = open_split(str(data / name), split)[1]
    for folder, path in zip(("images", "masks"), pair.files, strict=True):
        (tmp_path / folder).mkdir()
        shutil.copy(path, tmp_path / folder / "mine.png")
    words = ["--config", "courtnet", f"data.root={tmp_path}", "--weights", weights]
    printed = jaxir("evaluate", *words, "--split", "all", "--out", tmp_path / "out")
    assert (f"{weights} was trained on 1 of these 1 images" in printed) == seen


@pytest.mark.parametrize(
    ("words", "models"),
    [
        (["--config", "ucdt", "--weights", "ucdt", "data.val={}"], ["ucdt"]),
        (["--config", "tracks_halmstad", "data.root={}"], ["courtnet-halmstad", "ucdt"]),
    ],
)
def test_shipped_trackers(data, tmp_path, jaxir, words, models):
    for split in ("train", "val"):
        clip = min((data / "halmstad-ir" / split).iterdir())
        shutil.copytree(clip, tmp_path / "clips" / clip.name)
    jaxir("evaluate", *(word.format(tmp_path / "clips") for word in words), "--out", tmp_path)
    warned = [warning.partition(" sequences")[0] for warning in metrics(tmp_path)["warnings"]]
    assert warned == [f"{model} was trained on 1 of these 2" for model in models]
