import csv
import shutil
from functools import partial

import jax
import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import softmax

from jaxir.courtnet.model import CourtNet, initialize
from jaxir.courtnet.verdict import verdict, verdict_weights
from jaxir.experiments.detection import CourtNetExperiment
from jaxir.inference.detector import Detector
from tests.helpers import normal, random_variables, small_court


def test_the_paper_preset_equals_the_release(data, tmp_path, jaxir):
    torch = pytest.importorskip("torch")
    states = {}
    with (data / "reference/courtnet/tensors.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            noise = np.random.RandomState(int(row["seed"])).standard_normal(
                list(map(int, row["shape"].split(",")))
            )
            tensor = torch.from_numpy(float(row["mean"]) + float(row["std"]) * noise).float()
            states.setdefault(row["network"], {})[row["key"]] = tensor
    for name, state in states.items():
        torch.save({"model_state": state, "epoch": 3}, tmp_path / f"{name}.pth")
    jaxir("convert", *sorted(tmp_path.glob("*.pth")), "--out", tmp_path / "release.safetensors")

    detector = Detector.load(tmp_path / "release.safetensors")
    expected = np.load(data / "reference/courtnet/outputs.npz")

    def everything(court, images):
        arguments = court.segment(images)
        return arguments, court.judge(images, arguments.masks)

    apply = jax.jit(partial(CourtNet(detector.config).apply, method=everything))
    arguments, jury = jax.device_get(apply(detector.variables, expected["image"]))
    close = partial(np.testing.assert_allclose, atol=1e-3, rtol=0)
    for index, name in enumerate(("prosecution", "defendant")):
        close(arguments.logits[index], expected[name])
        close(softmax(jury[index], axis=-1), expected[f"jury_on_{name}"])
    for index, image in enumerate(expected["image"]):
        weights = verdict_weights(softmax(jury[:, index], axis=-1)[:, 0])
        close(verdict(arguments.masks[:, index], weights), expected["verdict"][index])
        in_bytes = ((image + 1) * 127.5).round().astype(np.uint8)
        close(detector.views(in_bytes)[0, 0], image, atol=1.01 / 255)
    shutil.rmtree(tmp_path)


def test_convert_names_what_is_wrong(tmp_path, refused):
    torch = pytest.importorskip("torch")
    files, out = [tmp_path / f"{n}.pth" for n in "abc"], tmp_path / "w.safetensors"
    for path in files:
        torch.save({"model_state": {"d_conv1.weight": torch.zeros(1)}}, path)
    assert "prosecution, defendant" in refused("convert", *files, "--out", out)
    torch.save({"model_state": {}, "extra": tmp_path}, files[1])
    assert "b.pth is damaged, or holds more than tensors" in refused(
        "convert", *files, "--out", out
    )
    assert not out.exists()


def test_the_defendant_starts_from_a_vit_mae(tmp_path):
    layers = {
        "embeddings.patch_embeddings.projection": (8, 1, 2, 2),
        "layernorm": (8,),
        **{f"encoder.layer.0.layernorm_{when}": (8,) for when in ("before", "after")},
        **{f"encoder.layer.0.attention.attention.{p}": (8, 8) for p in ("query", "key", "value")},
        "encoder.layer.0.attention.output.dense": (8, 8),
        "encoder.layer.0.intermediate.dense": (32, 8),
        "encoder.layer.0.output.dense": (8, 32),
    }
    tensors = {
        "vit.embeddings.cls_token": normal(1, 1, 8),
        "vit.embeddings.position_embeddings": normal(1, 17, 8),
    }
    for seed, (name, shape) in enumerate(layers.items()):
        tensors[f"vit.{name}.weight"] = normal(*shape, seed=seed)
        tensors[f"vit.{name}.bias"] = normal(shape[0], seed=seed)
    save_file(tensors, tmp_path / "model.safetensors")

    experiment = CourtNetExperiment(
        workdir="unused",
        model=small_court(),
        defendant_from=str(tmp_path),
        data={"root": "synthetic"},
    )
    started = experiment.recipe().warm_start(
        random_variables(partial(initialize, experiment.model))
    )
    block = started["params"]["defendant"]["encoder"]["block_0"]
    key = tensors["vit.encoder.layer.0.attention.attention.key.weight"]
    np.testing.assert_array_equal(block["coarse"]["qkv"]["kernel"][:, 8:16], key.T)
    np.testing.assert_array_equal(
        block["mlp_norm"]["scale"], tensors["vit.encoder.layer.0.layernorm_after.weight"]
    )
