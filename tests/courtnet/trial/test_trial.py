import chex
import jax
import numpy as np
import pytest

import jaxir
from jaxir.courtnet.trial.box_head import BoxHead
from jaxir.courtnet.trial.model import RegionOutputs
from jaxir.courtnet.trial.stages import UPSIDE_DOWN, Cuts, decode_masks, mean_with_flipped
from jaxir.data.synthetic import spot, synthetic_scene
from jaxir.experiments.train import train
from jaxir.imaging.blobs import find_blobs
from jaxir.imaging.regions import turned_about_middle
from jaxir.storage.weights import find_weights, load_weights, save_weights
from tests.helpers import TINY_TRIAL, experiment, losses, normal, random_variables, stop_at

SHIPPED = [
    f"courtnet{name}" for name in ("", "-sirst", "-halmstad", "-mfirst", "-nudt", "-irstd1k")
]


@pytest.mark.parametrize("name", [*SHIPPED, "ucdt", "ucdt-paper"])
def test_shipped_weights_are_small_and_are_their_configs_model(name):
    model = experiment(["--config", name.replace("-", "_")]).model
    assert (jaxir.Tracker if "ucdt" in name else jaxir.Detector).load(name).config == model
    assert find_weights(name, "").stat().st_size < (1e6 if name == "ucdt" else 5e6)


def test_a_target_looks_the_same_wherever_the_tiles_lie():
    glow = spot((160, 160), np.array([80.5, 80.5]), np.array([2.0, 1.4]), 0.5)
    scene = (80 + 2 * normal(160, 160) + 70 * glow / glow.max()).round().astype(np.uint8)
    detector = jaxir.Detector.load()
    # The target's middle lands in a tile, on an edge, and on a corner.
    masks = [
        detector(scene[y : y + 128, x : x + 128]).mask[72 - y : 88 - y, 72 - x : 88 - x]
        for y, x in ((0, 0), (0, 16), (16, 16), (17, 17), (15, 2))
    ]
    assert masks[0].sum() > 12
    assert max((mask != masks[0]).sum() for mask in masks) <= 2


def test_only_a_tile_with_no_contrast_is_skipped():
    image = np.full((32, 96), 80, np.uint8)
    image[16, [16, 80]] = 100, 60
    every, some = (
        jaxir.Detector.load("courtnet-sirst", {"trial.least_contrast": least}).hear(image)
        for least in (0, 3)
    )
    expected = every.masks["prosecution"].copy()
    assert expected[:, 32:64].any()
    expected[:, 32:64] = 0
    np.testing.assert_array_equal(some.masks["prosecution"], expected)


def test_doubt_by_area_in_older_weights_is_dropped_with_one_warning(tmp_path, caplog):
    saved = load_weights("courtnet", "courtnet")
    saved.config["trial"]["doubt_by_area"] = 0.4
    save_weights(tmp_path / "older.safetensors", saved)
    assert jaxir.Detector.load(tmp_path / "older.safetensors").config.trial.region == 32
    assert caplog.text.count("doubt_by_area is ignored") == 1


def test_too_many_proposals_are_refused_before_any_is_judged(monkeypatch):
    monkeypatch.setattr("jaxir.inference.host_detector.PROPOSAL_LIMIT", 1)
    with pytest.raises(jaxir.JaxirError, match="the limit is 1; cut it into parts"):
        jaxir.Detector.load()(synthetic_scene(5, (150, 200), targets=2).image)


def test_objectness_decides_whether_and_the_masks_decide_where():
    mask = np.zeros((8, 8), np.float32)
    mask[4, 3:7] = [0.1, 0.3, 0.2, 0.05]
    outputs = RegionOutputs(np.tile(mask, (2, 2, 1, 1)), np.full((2, 2), 0.5), np.array([2.0, 0.5]))
    kept, dropped = (
        decode_masks(outputs, Cuts(0, 0, 0, doubt=1, temperature=1, outline_at=0.5, lowered=1))
        > 0.5
    )
    assert np.argwhere(kept).tolist() == [[4, 4], [4, 5]]
    assert not dropped.any()


def test_a_flipped_region_is_turned_upright_again():
    wide = normal(1, 2, 9, 9)
    first, second = (
        RegionOutputs(turned_about_middle(wide, w), np.ones(2), np.ones(1))
        for w in (0, UPSIDE_DOWN)
    )
    np.testing.assert_allclose(
        mean_with_flipped(first, second).masks[..., 1:, 1:], wide[..., 1:8, 1:8]
    )


def test_the_box_head_draws_one_filled_box():
    head, tokens = BoxHead(grid=6, patch=4), normal(1, 36, 5)
    variables = jax.tree.map(np.zeros_like, random_variables(head.init, tokens))
    variables["params"]["votes"]["bias"][:] = [0, 0.5, -0.25, 0, 2 * np.log(0.5), 1]
    blobs = find_blobs(np.asarray(head.apply(variables, tokens)[0] > 0))
    assert (blobs.boxes.tolist(), blobs.areas.tolist()) == ([[8, 8, 6, 12]], [72])


@pytest.mark.slow
def test_a_run_resumes_exactly_from_anywhere_in_a_round(tmp_path, trial_run):
    resumed = experiment(TINY_TRIAL, f"workdir={tmp_path}", "train.checkpoint_every=1")
    for step in range(1, 6):
        with pytest.raises(KeyboardInterrupt):
            train(resumed, stop_at(step))
    train(resumed)
    assert losses(tmp_path) == losses(trial_run)
    chex.assert_trees_all_equal(
        *(load_weights(run, "courtnet").variables for run in (tmp_path, trial_run))
    )
