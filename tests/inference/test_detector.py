import json
import subprocess
import sys
from functools import partial

import jax
import numpy as np
import pytest

import jaxir as package
from jaxir import Detector, JaxirError, blocks
from jaxir.courtnet.model import initialize
from jaxir.data.synthetic import spot, synthetic_scene
from jaxir.io.images import write_png
from tests.helpers import (
    metrics,
    normal,
    on_cpu,
    random_variables,
    read_csv,
    small_court,
    write_pairs,
)

SHAPE = (70, 90)
ONE_SCALE = "courtnet-sirst"  # its pure function compiles in half the time
IMAGES = np.stack(
    [synthetic_scene(seed, SHAPE, targets).image for seed, targets in enumerate((3, 0, 2))]
)


def graded():
    """Spots that fade from plain to invisible."""
    scene = 80 + 2 * normal(96, 224)
    for number, height in enumerate((60, 22, 16, 13, 11, 10, 9, 8, 7, 6, 5, 4)):
        center = np.array([20.5 + 36 * (number % 6), 24.5 + 48 * (number // 6)])
        scene += height * spot(scene.shape, center, np.array([1.3, 1.3]))
    return scene.round().astype(np.uint8)


def random_court(mode, **settings):
    config = small_court(view={"size": 8, "channels": 1, "mode": mode, "contrast_window": 9})
    return Detector(config, random_variables(partial(initialize, config)), **settings)


def with_gaps(images):
    kelvin = 280 + images / np.float32(30)
    kelvin[:, :3], kelvin[:, :, -2:], kelvin[:, 30:34, 8:13] = np.nan, -9999, np.nan
    return kelvin


def assert_same(found, expected, boxes=True):
    np.testing.assert_allclose(found.probability, expected.probability, atol=2e-3)
    if boxes:
        assert (found.count, found.overflow) == (len(expected), False)
        np.testing.assert_array_equal(found.mask, expected.mask)
        np.testing.assert_array_equal(found.boxes[: found.count], expected.boxes)
        np.testing.assert_allclose(found.scores[: found.count], expected.scores, atol=2e-3)
        assert not found.boxes[found.count :].any()


@pytest.mark.parametrize(
    ("make", "images"),
    [
        (Detector.load, IMAGES),
        (partial(Detector.load, "courtnet-halmstad", black_hot=True), with_gaps(255 - IMAGES)),
        (partial(random_court, "tiles"), np.stack([IMAGES] * 3, axis=-1)),
        (partial(random_court, "resize"), IMAGES * np.uint16(3) + 7000),
    ],
    ids=["trial", "box head", "tiles", "resize"],
)
def test_the_pure_function_under_jit_and_vmap_equals_the_detector(make, images):
    detector = make()
    detect = partial(blocks.detect, detector.config, black_hot=detector.black_hot)
    found = jax.jit(jax.vmap(detect, (None, 0)))(detector.variables, images)
    # Random weights leave pixels within rounding of the threshold.
    is_trained = hasattr(detector.config, "trial")
    assert found.count[0] > 0 or not is_trained
    for row, image in enumerate(images):
        assert_same(jax.tree.map(lambda x, row=row: x[row], found), detector(image), is_trained)


@pytest.mark.slow
def test_a_detector_can_itself_be_jitted_and_a_tracker_says_what_to_use():
    detector = Detector.load(threshold=0.05)
    assert_same(jax.jit(detector)(graded()), detector(graded()))
    with pytest.raises(JaxirError, match=r"jaxir\.ucdt\.tracking"):
        jax.jit(package.Tracker.load().init)(IMAGES[0], np.ones(4))


@pytest.mark.parametrize("cap", ["max_proposals", "max_targets"])
@pytest.mark.slow
def test_overflow_is_reported(cap):
    detector = Detector.load(ONE_SCALE)
    detect = partial(blocks.detect, detector.config, detector.variables, **{cap: 2})
    found = jax.jit(jax.vmap(detect))(IMAGES[:2])
    assert len(detector(IMAGES[0])) == 3
    assert found.overflow.tolist() == [True, False]
    assert (found.scores[0] > 0).sum() == 2


SHARDED = """
from tests.inference.test_detector import *
from jax.sharding import AxisType, NamedSharding, PartitionSpec as P
detector, images = Detector.load(), IMAGES[[0, 1, 2, 0]]
detect = jax.vmap(partial(blocks.detect, detector.config), (None, 0))
kinds = (AxisType.Auto, AxisType.Explicit)
auto, explicit = (jax.make_mesh((2,), ("data",), (kind,)) for kind in kinds)
by_hand = jax.shard_map(detect, mesh=explicit, in_specs=(P(), P("data")), out_specs=P("data"))
for mesh, function in ((auto, detect), (explicit, detect), (explicit, by_hand)):
    spread = jax.device_put(images, NamedSharding(mesh, P("data")))
    found = jax.jit(function)(detector.variables, spread)
    assert found.probability.sharding.shard_shape(images.shape) == (2, *SHAPE)
    assert_same(jax.tree.map(lambda x: np.asarray(x)[2], found), detector(images[2]))
"""


@pytest.mark.slow
def test_the_pure_function_runs_sharded():
    subprocess.run([sys.executable, "-c", SHARDED], env=on_cpu(JAX_NUM_CPU_DEVICES="2"), check=True)


def test_a_lower_threshold_adds_targets_and_changes_none():
    found = {t: Detector.load(threshold=t)(graded()) for t in (0.85, 0.5, 0.3, 0.02)}
    counts = [len(each) for each in found.values()]
    assert 0 < counts[0] < counts[1] < counts[2] < counts[3]
    for threshold, each in found.items():
        assert each.scores.min() >= threshold
        assert each.mask.sum() <= each.boxes[:, 2:].prod(axis=1).sum()
        np.testing.assert_array_equal(each.boxes, found[0.02].boxes[: len(each)])


def test_screening_skips_only_regions_that_would_not_be_reported():
    image = np.hstack([graded(), synthetic_scene(3, (96, 224), 2).image])
    every, screened = (
        Detector.load(None, {"trial.screen_margin": margin, "trial.accuse_above": 0.05})(image)
        for margin in (None, 2)
    )
    np.testing.assert_array_equal(screened.mask, every.mask)
    assert 0 < np.count_nonzero(screened.probability) < np.count_nonzero(every.probability) / 2


def test_the_proposal_cut_follows_the_threshold():
    """At the saved cut this spot is no proposal, so no threshold alone could report it."""
    settings = {"trial.accuse_above": 0.99}
    strict, low = (
        Detector.load(None, settings, threshold=t).probability(graded()) for t in (0.5, 0.1)
    )
    assert ((strict == 0) & (low > 0.5)).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 1.5}, "from 0 to 1, not 1.5"),
        ({"threshold": float("nan")}, "from 0 to 1"),
        ({"settings": {"trial": {"dobt": 0}}}, "the nearest is 'doubt'"),
        ({"settings": {"defendant.width": 8}}, "does not fit"),
        ({"weights": "top-hat", "settings": {"patch": 2}}, "no model settings"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(JaxirError, match=message):
        Detector.load(**options)


def test_commands_take_the_threshold_and_model_overrides(tmp_path, jaxir, refused):
    write_pairs(tmp_path, 1)
    write_png(tmp_path / "images/000.png", graded())
    write_png(tmp_path / "masks/000.png", np.zeros(graded().shape, bool))
    evaluate = ["evaluate", "--config", "courtnet_trial", "--weights", "courtnet", "--split", "all"]
    evaluate += [f"data.root={tmp_path}", "--out", out := tmp_path / "out"]
    for words, options in (
        ([], {}),
        (["--threshold", 0.02], {"threshold": 0.02}),
        (["model.trial.doubt=-3"], {"settings": {"trial": {"doubt": -3}}}),
    ):
        jaxir(*evaluate, *words)
        expected = len(Detector.load(**options)(graded()))
        assert metrics(out)["false_targets_per_image"] == expected
        assert (expected > len(Detector.load()(graded()))) == bool(words)
    jaxir("detect", tmp_path / "images", "--threshold", 0.02, "--out", out)
    assert len(read_csv(out / "detections.csv")) == len(Detector.load(threshold=0.02)(graded()))
    assert "does not fit" in refused(*evaluate, "model.defendant.depth=5")
    assert json.loads((out / "metrics.json").read_text())["threshold"] == 0.5


@pytest.mark.parametrize("accelerator", [False, True])
@pytest.mark.slow
def test_a_batch_gives_each_images_own_result(tmp_path, monkeypatch, accelerator):
    write_png(tmp_path / "a.png", IMAGES[2])
    images = [IMAGES[0], graded(), tmp_path / "a.png", IMAGES[1]]
    detector = Detector.load(ONE_SCALE)
    expected = list(map(detector, images))
    if accelerator:
        monkeypatch.setattr("jaxir.inference.detector.runs_on_cpu", lambda: False)
        monkeypatch.delattr("jaxir.inference.detector.run_on_host")
    for found, each in zip(detector.batch(images), expected, strict=True):
        np.testing.assert_allclose(found.probability, each.probability, atol=2e-3)
        np.testing.assert_array_equal(found.boxes, each.boxes)
    assert detector.batch([]) == []
