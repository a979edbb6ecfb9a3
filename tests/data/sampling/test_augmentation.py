import numpy as np
import pytest

from jaxir.data.labelled import LabelledImage
from jaxir.data.sampling.hard_clips import harden
from jaxir.data.sampling.pasting import cutouts
from jaxir.data.sampling.staging import StagingConfig, augment_scene
from jaxir.data.synthetic import spot
from jaxir.imaging.blobs import find_blobs
from tests.helpers import normal

GLOW = spot((60, 80), np.array([20.5, 40.5]), np.array([1.5, 1.5]))
IMAGE, MASK = (60 + normal(60, 80) + 100 * GLOW).round().astype(np.uint8), GLOW > 0.35
STOCK = cutouts(LabelledImage(IMAGE, MASK))


def staged(seed, **changes):
    scene = LabelledImage(IMAGE, MASK)
    return augment_scene(
        lambda _: scene, StagingConfig(**changes), STOCK, np.random.default_rng(seed)
    )


def test_nothing_is_changed_unasked():
    np.testing.assert_array_equal(staged(0).image, IMAGE)
    np.testing.assert_array_equal(staged(0).mask, MASK)


@pytest.mark.parametrize(
    "changes",
    [
        {"zoom_share": 1},
        {"enlarged_share": 1},
        {"sensor_share": 1},
        {"pasted": 3},
        {"pasted": 3, "drawn_share": 1},
    ],
    ids=str,
)
def test_the_mask_stays_on_what_is_bright(changes):
    scenes = [staged(seed, pasted_strength=(30, 40), **changes) for seed in range(8)]
    assert not all(np.array_equal(scene.image, IMAGE) for scene in scenes)
    for scene in scenes:
        blobs, excess = find_blobs(scene.mask), scene.image - np.median(scene.image)
        assert all(excess[blobs.labels == n + 1].max() > 20 for n in range(len(blobs)))
        assert excess[scene.mask].mean() > excess[~scene.mask].max() / 2
    assert (max(len(find_blobs(s.mask)) for s in scenes) > 1) == ("pasted" in changes)


def test_an_inverted_scene_has_no_target_and_its_dark_spot_is_void():
    scene = staged(0, negative_share=1)
    assert not scene.mask.any()
    assert scene.void.flat[scene.image.argmin()]


def test_a_mask_becomes_a_loose_box():
    (box,), blobs = find_blobs(MASK).boxes, find_blobs(staged(0, as_boxes=True).mask)
    assert blobs.boxes.tolist() == [(box + np.array([-1, -1, 2, 2])).tolist()]
    assert blobs.areas[0] == blobs.boxes[0, 2:].prod()


@pytest.mark.parametrize("seed", range(4))
def test_a_hard_clip_says_where_its_last_window_has_the_target(seed):
    glow = spot((48, 48), np.array([24.0, 24]), np.array([2.0, 2]))
    clip = harden(np.tile(glow[..., None], (3, 1, 1, 3)), 32, 0, np.random.default_rng(seed))
    for window, shift in ((clip.windows[0], 0), (clip.windows[3], clip.shift)):
        place = np.unravel_index(abs(window[..., 0]).argmax(), (32, 32))[::-1]
        np.testing.assert_allclose(place, 15.5 + 32 * shift, atol=0.6)


def test_a_group_is_many_separate_targets_and_a_large_one_is_large():
    plain = {"pasted": 2, "pasted_strength": (30, 40)}
    assert max(len(find_blobs(staged(n, group_share=1, **plain).mask)) for n in range(8)) > 12
    sides = [find_blobs(staged(n, large_share=1, **plain).mask).boxes[:, 2:] for n in range(8)]
    assert np.concatenate(sides).max() > 25
    short = [staged(n, large_share=1, large_side=(5, 8), **plain).mask for n in range(8)]
    assert max(len(find_blobs(mask)) for mask in short) > 1
    assert max(find_blobs(mask).boxes[:, 2:].max() for mask in short) < 16


@pytest.mark.parametrize("seed", range(4))
def test_a_target_is_brought_to_the_border(seed):
    scene = staged(seed, border_share=1)
    (center,) = find_blobs(scene.mask).centers
    assert min(*center, *(scene.mask.shape[::-1] - center)) < 6
    assert scene.mask.flat[scene.image.argmax()]


def test_the_border_does_not_cut_a_large_target():
    mask = spot((120, 160), np.array([50.5, 60.5]), np.array([12.0, 8.0])) > 0.35
    scene, config = (
        LabelledImage(np.uint8(60) + np.uint8(100) * mask, mask),
        StagingConfig(border_share=1),
    )
    for seed in range(6):
        cut = augment_scene(lambda _: scene, config, [], np.random.default_rng(seed)).mask
        assert cut.size < mask.size
        assert cut.sum() == mask.sum()


def test_an_enlarged_scene_says_by_how_much():
    assert staged(0).enlargement == 1
    for scene in (staged(seed, enlarged_share=1) for seed in range(4)):
        assert scene.image.shape[1] == 80 * scene.enlargement > 80


@pytest.mark.parametrize("change", ["cloud_share", "stuck_share", "obstructed_share", "jpeg_share"])
def test_an_artefact_is_no_target(change):
    scenes = [staged(seed, **{change: 1}) for seed in range(12)]
    assert sum(not np.array_equal(scene.image, IMAGE) for scene in scenes) >= 3
    for scene in scenes:
        assert not (scene.mask & ~MASK).any()
        assert abs(scene.image.astype(int) - IMAGE)[scene.mask].max(initial=0) < 25


def test_a_blended_scene_does_not_bring_its_target_along():
    for scene in (staged(seed, blend_share=1) for seed in range(8)):
        outside = scene.image[~(GLOW > 0.01)]
        assert outside.max() - np.median(outside) < 8
        assert 45 < scene.image.max() - np.median(outside) < 90
