"""Which places of a scene are learned, and as what."""

from functools import partial

import cv2
import numpy as np
import pytest

from jaxir.courtnet.trial.model import Screening, Trial
from jaxir.data.labelled import LabelledImage
from jaxir.data.synthetic import spot
from jaxir.experiments import region_samples
from jaxir.imaging.contrast import to_planes
from tests.helpers import TINY_TRIAL, TWO_SCALES, experiment, normal

MODEL = Trial(experiment(TINY_TRIAL, *TWO_SCALES).model)
TARGET, CLUTTER = 0, 1
spot_at = partial(spot, (96, 96))


@pytest.fixture
def kinds(monkeypatch):
    """Of the samples, when the one proposal is the image's middle."""

    def mine(scene, plain_above=None):
        proposed = np.zeros(scene.mask.shape, np.float32)
        proposed[len(proposed) // 2, len(proposed) // 2] = 1
        monkeypatch.setattr(region_samples, "proposal_map_of", lambda *_: proposed)
        monkeypatch.setattr(
            region_samples,
            "screen_regions",
            lambda *given: Screening(None, 0 * given[2].extremes[:, 0]),
        )
        planes, random = to_planes(scene.image), np.random.default_rng(0)
        return region_samples.mine_scale(MODEL, {}, scene, planes, plain_above, random)[0].tolist()

    return mine


def unlabelled(glow, enlargement=1):
    image = (60 + normal(96, 96) + 80 * glow).round().astype(np.uint8)
    image = cv2.resize(image, None, fx=enlargement, fy=enlargement, interpolation=cv2.INTER_CUBIC)
    return LabelledImage(image, np.zeros(image.shape, bool), enlargement=enlargement)


@pytest.mark.parametrize("enlargement", [1, 4])
def test_an_unlabelled_spot_is_clutter_only_among_others(kinds, enlargement):
    lone = spot_at(np.array([48.0, 48]), np.ones(2))
    beside_a_wall = lone + (np.arange(96) > 56)
    assert CLUTTER in kinds(unlabelled(lone, enlargement))
    assert CLUTTER not in kinds(unlabelled(lone, enlargement), plain_above=3)
    assert CLUTTER in kinds(unlabelled(beside_a_wall, enlargement), plain_above=3)


@pytest.mark.parametrize(("clutter", "is_learned"), [(1, True), (25, False)])
def test_a_large_target_is_learned_only_if_it_stands_out(kinds, clutter, is_learned):
    mask = spot_at(np.array([48.0, 48]), np.full(2, 6.0)) > 1 / 3
    image = 100 + 40 * mask + clutter * normal(96, 96) * ~mask
    image[48, 48] = 255
    assert (TARGET in kinds(LabelledImage(image.round().astype(np.int32), mask))) == is_learned
