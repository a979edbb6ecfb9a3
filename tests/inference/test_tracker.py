import logging
from functools import partial

import cv2
import jax
import numpy as np
import pytest

import jaxir
from jaxir.data.datasets.sequences import open_sequences
from jaxir.data.synthetic.video import moving_scene
from jaxir.evaluation.running import run_sequence
from jaxir.experiments.converting import convert
from jaxir.metrics.tracking import curves, frame_errors, iou
from jaxir.storage.weights import save_weights
from jaxir.ucdt import tracking
from jaxir.ucdt.pursuit.step import Pursuit
from tests.helpers import BOX_TOLERANCE, frames_of

SCENE = moving_scene(3, 25)
FRAMES, BOX = frames_of(SCENE.recording()), SCENE.boxes[0]


@pytest.fixture(scope="module", params=["ucdt", "ucdt-paper"])
def tracker(request):
    smaller = {"window": {"size": 48}} if request.param == "ucdt-paper" else {}
    return jaxir.Tracker.load(request.param, smaller)


def boxes(tracker, frames, box=BOX):
    return np.array([result.box for result in tracker.track(frames, box)])


@pytest.mark.parametrize("weights", ["ucdt", "ucdt-paper", "raw-dcf"])
def test_follows_a_target(weights):
    results = list(jaxir.Tracker.load(weights).track(FRAMES, BOX))
    assert iou(SCENE.boxes[-1], BOX) < 0.3
    assert iou(np.array([result.box for result in results]), SCENE.boxes).min() > 0.6
    assert not any(result.lost for result in results)
    np.testing.assert_array_equal(results[0].box, BOX)


def test_pure_functions_under_scan_and_vmap_agree_with_the_tracker(tracker):
    config, params, starts = tracker.config, tracker.params, np.stack([BOX, BOX + 2])

    def follow(frames, box):
        state = tracking.init(config, params, frames[0], box)
        return jax.lax.scan(partial(tracking.update, config, params), state, frames[1:])[1].box

    together = jax.jit(jax.vmap(follow, (None, 0)))(np.stack(FRAMES[:8]), starts)
    for start, found in zip(starts, together, strict=True):
        np.testing.assert_allclose(found, boxes(tracker, FRAMES[:8], start)[1:], atol=BOX_TOLERANCE)


@pytest.mark.slow
def test_under_vmap_only_a_lost_target_is_searched_for(monkeypatch):
    tracker, searched, redetect = jaxir.Tracker.load(), [], Pursuit.redetect

    def counting(self, params, state, *rest):
        jax.debug.callback(searched.append, state.motion.first_size)
        return redetect(self, params, state, *rest)

    monkeypatch.setattr(Pursuit, "redetect", counting)
    model, starts = (tracker.config, tracker.params), np.float32([BOX, BOX + 1, BOX + 2])
    states = jax.vmap(partial(tracking.init, *model, FRAMES[0]))(starts)
    frames = np.stack([FRAMES[1], 0 * FRAMES[1], FRAMES[1]])
    _, found = jax.jit(jax.vmap(partial(tracking.update, *model)))(states, frames)
    assert found.lost.tolist() == [False, True, False]
    jax.effects_barrier()
    np.testing.assert_array_equal(searched, starts[1:2, 2:])


def test_several_boxes_are_followed_as_each_would_be_alone(tracker):
    starts = np.array([BOX, [90, 20, 24, 18], [30, 80, 12, 30], BOX + 1, BOX - 2])
    together = boxes(tracker, FRAMES[:6], starts)
    for row, start in enumerate(starts):
        np.testing.assert_allclose(together[:, row], boxes(tracker, FRAMES[:6], start), atol=0.01)


def test_the_box_grows_with_the_target(tracker):
    middle, large = tuple(4 * BOX[:2] + 2 * BOX[2:]), cv2.resize(FRAMES[0], (640, 512))
    zoom = [cv2.getRotationMatrix2D(middle, 0, 1.015**t) for t in range(20)]
    grown = boxes(tracker, [cv2.warpAffine(large, m, (640, 512)) for m in zoom], 4 * BOX)
    assert 1.1 < grown[-1, 2] / grown[0, 2] < 1.45


def test_a_state_can_be_used_twice(tracker):
    state = tracker.init(FRAMES[0], BOX)
    np.testing.assert_array_equal(*(tracker.update(state, FRAMES[2])[1].box for _ in range(2)))


def test_a_still_scene_does_not_drift(tracker):
    np.testing.assert_allclose(boxes(tracker, FRAMES[:1] * 30)[-1], BOX, atol=0.3)


def test_a_vanished_target_is_lost(tracker):
    assert tracker.update(tracker.init(FRAMES[0], BOX), 0 * FRAMES[0])[1].lost


def test_sixteen_bit_counts_in_a_narrow_band(tracker):
    deep = [frame.astype(np.uint16) * 2 + 7000 for frame in FRAMES]
    for frame in deep:
        frame[0, 0], frame[-1, 3] = 65535, 0
    assert iou(boxes(tracker, deep), SCENE.boxes).min() > 0.6


def test_frame_size_compiles_nothing(tracker, caplog):
    expected = boxes(tracker, FRAMES[:3])
    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        found = boxes(
            tracker, [np.pad(frame, ((0, 952), (0, 1760)), "edge") for frame in FRAMES[:3]]
        )
    assert "Compiling" not in caplog.text
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("box", [(10.5, 10.25, 2, 2), (-100, 50, 500, 10), (150, 120, 30, 30)])
def test_awkward_boxes_stay_finite(tracker, box):
    assert np.isfinite(boxes(tracker, FRAMES[:4], box)).all()


@pytest.mark.parametrize(
    ("box", "message"),
    [
        ((5, 5, 0, 9), "no area"),
        ((5, 5, np.nan, 9), "no area"),
        ((160, 5, 9, 9), "wholly outside the 160x128 frame"),
        ((-9, 5, 9, 9), "wholly outside"),
        ((1, 2, 3), "four numbers"),
    ],
)
def test_bad_boxes(tracker, box, message):
    with pytest.raises(jaxir.JaxirError, match=message):
        tracker.init(FRAMES[0], box)


def test_udt_weights_reach_the_reference_success(data, tmp_path):
    save_weights(tmp_path / "udt", convert([data / "reference/udt/UDT_Unsupervised.mat"]))
    tracker = jaxir.Tracker.load(tmp_path / "udt")
    success = {
        s.name: 100
        * curves(frame_errors(run_sequence(tracker, s).boxes, s.boxes))["success"].mean()
        for s in open_sequences(data / "tir-benchmarks")
    }
    assert success == pytest.approx({"airplane": 73.8, "horse": 72.4}, abs=2)
