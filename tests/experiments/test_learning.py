"""The shipped recipes, cut down, learn from generated data. Each is judged on other scenes."""

from functools import partial

import cv2
import jax
import numpy as np
import pytest

import jaxir
from jaxir.data.synthetic import synthetic_scene
from jaxir.experiments.config_files import by_key
from jaxir.imaging.blobs import filled_boxes, find_blobs
from jaxir.metrics.detection import count, detection_ratios
from jaxir.metrics.ratios import scores
from jaxir.storage.weights import load_weights
from tests.helpers import TWO_SCALES, experiment

pytestmark = pytest.mark.slow

SMALL = [
    "model.view.size=16", "model.prosecution={width: 8, depth: 1}",
    "model.defendant={width: 16, depth: 1}",
    "model.trial={region: 20, jury_channels: [4, 4, 4], jury_features: 8}",
    "train.steps=200", "train.batch_size=24", "optimizer.warmup_steps=10", "data.split=trainval",
    "data.rounds={steps: 100, scenes: 60}",
]  # fmt: skip


def loose_boxes(mask):
    boxed = filled_boxes(find_blobs(mask).boxes, mask.shape)
    return cv2.dilate(boxed.view(np.uint8), None, iterations=2) > 0


def pairs(seeds, label):
    return [(s.image, label(s.mask)) for s in (synthetic_scene(n, (64, 64), 1) for n in seeds)]


def trained(config, changes, label, folder):
    own = {"data.provider": lambda: {"train": pairs(range(30), label)}, "workdir": folder}
    return jaxir.Detector.load(jaxir.train(config, dict(by_key(changes)) | own))


def held_out(detector, label):
    counts = [count(detector(image).mask, mask) for image, mask in pairs(range(100, 120), label)]
    return scores(detection_ratios(counts))


@pytest.mark.parametrize(
    ("config", "changes", "label"),
    [
        ("courtnet_trial", [], np.asarray),
        ("courtnet_trial", TWO_SCALES, np.asarray),
        ("courtnet_boxes", [], loose_boxes),
    ],
)
def test_a_trial_learns_masks_and_the_box_head_boxes(tmp_path, config, changes, label):
    found = held_out(trained(config, SMALL + changes, label, tmp_path), label)
    assert found["f1"] > 0.5
    assert found["pd"] > 0.6
    assert found["false_targets_per_image"] < 0.5


def test_fine_tuning_learns_another_outline(tmp_path):
    changes = ["train.steps=40", "train.batch_size=16", "optimizer.warmup_steps=5"]
    changes.append("data.rounds={steps: 40, scenes: 40}")
    tuned = trained("courtnet_finetune", changes, loose_boxes, tmp_path)
    before, after = (held_out(d, loose_boxes)["f1"] for d in (jaxir.Detector.load(), tuned))
    assert after > before + 0.08


def test_the_closed_cycle_learns_to_come_home(tmp_path):
    words = ["--config", "ucdt", "data.source=synthetic", "data.target=synthetic"]
    words += [
        "data.clips.count=32",
        "model.window.size=32",
        "model.features={hidden: 4, channels: 4}",
    ]
    learned = load_weights(
        jaxir.train(
            "ucdt", [*words[2:], "train.steps=80", "train.batch_size=8", f"workdir={tmp_path}"]
        ),
        "ucdt",
    ).variables
    recipe = experiment(words, "seed=1", "train.batch_size=64", f"workdir={tmp_path}").recipe()
    with recipe.open_batches() as batches:
        batch = next(batches(0, None))
    mirrored = {domain: clips._replace(shift=-clips.shift) for domain, clips in batch.items()}
    loss = jax.jit(lambda *given: partial(recipe.objective, key=None)(*given).loss)
    untrained = recipe.initialize(jax.random.key(0, impl="rbg"))
    assert loss(learned, batch) < 0.9 * loss(untrained, batch)
    assert loss(learned, batch) < 0.95 * loss(learned, mirrored)
