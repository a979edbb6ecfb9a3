import numpy as np
import pytest

from jaxir import MultiTracker
from jaxir.data.synthetic import spot
from jaxir.inference.multi import slots
from tests.helpers import normal

STARTS = np.mgrid[30:330:60, 30:270:60].reshape(2, -1).T.astype(float)


def flock(number):
    """Ten targets, and from frame 5 on twenty: more than the first slots."""
    frame = 60 + 1.5 * normal(270, 340, seed=number)
    for start in STARTS[: 10 if number < 5 else 20]:
        frame += 90 * spot(frame.shape, start + number * np.array([1, 0.4]), np.array([2.5, 2.0]))
    return frame.round().astype(np.uint8)


@pytest.fixture(scope="module")
def frames():
    return list(map(flock, range(19)))


def test_all_targets_advance_in_one_call_and_keep_their_identities_as_slots_grow(frames):
    finder, calls = MultiTracker.load(settings={"still_above": 0}), []
    follow = finder._slots._follow
    finder._slots._follow = lambda *given: calls.append(given[2]) or follow(*given)
    results = list(finder.track(frames))
    assert calls == [10] * 6 + [20] * 12
    early, last = results[7], results[-1]
    assert (early.ids.tolist(), last.ids.tolist()[:10], len(last)) == (
        [*range(1, 11)],
        [*range(1, 11)],
        20,
    )
    moved = (last.boxes[:10, :2] + last.boxes[:10, 2:] / 2) - (
        early.boxes[:, :2] + early.boxes[:, 2:] / 2
    )
    np.testing.assert_allclose(moved, np.tile([11, 4.4], (10, 1)), atol=1)


def test_an_accelerators_vmap_gives_what_the_cpus_loop_gives(frames, monkeypatch):
    looped = list(MultiTracker.load().track(frames[:6]))[-1]
    monkeypatch.setattr(slots, "runs_on_cpu", lambda: False)
    monkeypatch.setattr(slots, "_programs", slots._programs.__wrapped__)
    np.testing.assert_allclose(
        list(MultiTracker.load().track(frames[:6]))[-1].boxes, looped.boxes, atol=0.01
    )


def test_a_state_can_be_used_twice(frames):
    finder = MultiTracker.load()
    state = finder.init()
    for frame in frames[:3]:
        state, _ = finder.update(state, frame)
    first, second = (finder.update(state, frames[3])[1].boxes for _ in range(2))
    assert len(first) > 0
    np.testing.assert_array_equal(first, second)
