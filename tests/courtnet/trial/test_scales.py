from functools import partial

import cv2
import jax
import numpy as np
import pytest

import jaxir
from jaxir.courtnet.trial.stages import Cuts, found_cells, kept_apart, merge_scales, without_repeats
from jaxir.data.synthetic import spot, synthetic_scene
from jaxir.imaging.blobs import find_targets
from jaxir.imaging.contrast import shrink, to_planes
from jaxir.imaging.regions import list_proposals
from jaxir.inference.loading import initialize_detector
from tests.helpers import TINY_TRIAL, TWO_SCALES, experiment, normal, random_variables

CONFIG = experiment(TINY_TRIAL, *TWO_SCALES, "model.trial.large_doubt=-2").model
DISC = spot((240, 240), np.array([120.0, 120]), np.array([34.0, 34])) > 1 / 3


def test_a_disc_of_100_px_keeps_its_contrast_only_when_shrunk():
    planes = to_planes((60 + normal(240, 240) + 50 * DISC).round().astype(np.uint8))
    assert abs(planes.contrast[120, 120]) < 5
    assert shrink(planes).contrast[30, 30] > 40


def test_the_shrunk_image_tells_a_sharp_edge_from_a_soft_one():
    def sharpest(blur):
        image = 60 + 100 * cv2.GaussianBlur(DISC.astype(np.float32), (0, 0), blur)
        shrunk = shrink(to_planes(image.round().astype(np.uint8)))
        return shrunk.detail.max() / shrunk.contrast.max()

    assert sharpest(0.5) > 10 * sharpest(4)


def test_a_large_target_is_proposed_at_its_middle():
    planes, flat = shrink(to_planes(np.zeros((240, 240), np.uint8))), DISC[2::4, 2::4]
    proposals = list_proposals(planes, 0.9 * flat.astype(np.float32), 0.5)
    assert len(proposals)
    assert abs(proposals - 29.5).max() < 2


def test_a_shrunk_mask_is_dropped_only_if_it_is_small_and_was_found_before():
    masks, finer = np.zeros((3, 16, 16), np.float32), np.zeros((64, 160), np.float32)
    masks[:2, 7:10, 7:10], masks[2, 7:9, 3:14], finer[33, [33, 129]] = 0.9, 0.9, 0.8
    kept = without_repeats(masks, np.array([[8, 8], [20, 8], [32, 8]]), found_cells(finer))
    assert kept.any(axis=(1, 2)).tolist() == [False, True, True]


def test_a_shrunk_mask_lands_on_its_own_pixels():
    shrunk = np.zeros((6, 8), np.float32)
    shrunk[2:4, 3:6] = 1
    rows, columns = np.nonzero(merge_scales([np.zeros((22, 31), np.float32), shrunk]) > 0.5)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (8, 15, 12, 23)


def test_clutter_under_a_lowered_threshold_does_not_touch_a_target():
    probability = np.full((7, 9), 0.2, np.float32)
    probability[2:4, 3:6] = 0.9
    _, blobs, scores = find_targets(kept_apart(probability, 0.1), 0.1)
    assert blobs.boxes[scores.argmax()].tolist() == [3, 2, 3, 2]


def test_a_region_that_a_temperature_leaves_reportable_is_flipped():
    config = experiment(TINY_TRIAL, "model.trial.temperature=3", "model.trial.doubt=0").model
    assert Cuts.of(config, 0.1, shrunk=False).flip < 3 * np.log(0.1 / 0.9)


@pytest.mark.slow
def test_the_pure_function_and_the_host_agree_on_both_scales():
    variables = random_variables(lambda key: initialize_detector(CONFIG, key))
    image = synthetic_scene(1, (70, 90), targets=2).image
    both = jaxir.Detector(CONFIG, variables, threshold=0.01)
    pure = jax.jit(partial(both.pure, variables))(image)
    np.testing.assert_allclose(pure.probability, both.probability(image), atol=2e-3)

    sceptical = experiment(TINY_TRIAL, *TWO_SCALES, "model.trial.large_doubt=50").model
    fine_only = jaxir.Detector(sceptical, variables, threshold=0.01).probability(image)
    assert fine_only.max() > 0.01
    assert (pure.probability - fine_only).max() > 0.01
