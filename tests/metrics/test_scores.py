import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from jaxir.evaluation.comparison import compare
from jaxir.metrics.detection import count, detection_ratios
from jaxir.metrics.ratios import scores
from jaxir.metrics.tracking import frame_errors, iou, stack_curves, tracking_ratios

BOX = [10.0, 10, 10, 10]


def mask(*boxes):
    drawn = np.zeros((20, 20), bool)
    for x, y, w, h in boxes:
        drawn[y : y + h, x : x + w] = True
    return drawn


def detection(*pairs):
    return scores(detection_ratios([count(*pair) for pair in pairs]))


def tracking(*pairs, rules=False):
    errors = [
        frame_errors(np.array(boxes, float), np.array(truth, float), rules)
        for boxes, truth in pairs
    ]
    return scores(tracking_ratios(stack_curves(errors), rules))


def test_detection_scores_worked_by_hand():
    half_right = (mask((3, 2, 2, 2), (12, 12, 2, 2)), mask((2, 2, 2, 2)))  # equal areas: both count
    missed, empty = (mask(), mask((5, 5, 3, 1))), (mask((0, 0, 1, 1)), mask())
    assert detection(half_right, missed, empty) == pytest.approx(
        {
            "precision": 1 / 8, "recall": 1 / 4, "f1": 1 / 6, "iou": 2 / 14, "niou": 1 / 10,
            "pooled_f1": 4 / 16, "pd": 1 / 2, "fa": 5 / 1200, "false_targets_per_image": 2 / 3,
        }
    )  # fmt: skip


def test_a_match_is_under_three_pixels_and_used_once():
    assert detection((mask((8, 5, 1, 1)), mask((5, 5, 1, 1))))["pd"] == 0
    assert detection((mask((7, 5, 1, 1)), mask((5, 5, 1, 1), (9, 5, 1, 1))))["pd"] == 0.5


def test_a_set_with_no_target_still_has_fa():
    found = detection((mask((0, 0, 2, 1)), mask()))
    assert (found["fa"], found["pd"], found["f1"]) == (2 / 400, None, None)


@given(arrays(bool, (8, 8)).filter(np.any))
def test_the_truth_scores_perfectly(truth):
    found = detection((truth, truth))
    assert (found["f1"], found["iou"], found["pd"], found["fa"]) == (1, 1, 1, 0)


@given(arrays(float, (5, 4), elements=st.floats(0.5, 500)))
def test_a_perfect_tracker_gets_twenty_in_twenty_one(truth):
    assert tracking((truth, truth)) == pytest.approx(
        {"success": 20 / 21, "precision": 1, "normalized_precision": 1}
    )


def test_tracking_scores_worked_by_hand():
    shifted = [13, 10, 10, 10]
    assert iou(np.array(shifted), np.array(BOX)) == pytest.approx(7 / 13)
    # The first is replaced by the truth, and the NaN by the one before it.
    boxes = [[90, 90, 5, 5], shifted, [np.nan] * 4, [31, 10, 10, 10]]
    expected = {
        "success": (20 + 11 + 11) / 84,
        "precision": 3 / 4,
        "normalized_precision": (51 + 21 + 21) / 204,
    }
    assert tracking((boxes, [BOX] * 4)) == pytest.approx(expected)


def test_benchmark_rules_apply_to_benchmarks_alone():
    at_edge, absent = [-1, 10, 10, 10], [-1, -1, 0, 0]
    pair = ([BOX, at_edge, [99, 99, 5, 5]], [BOX, at_edge, absent])
    assert tracking(pair)["success"] == pytest.approx(20 / 21)
    assert tracking(pair, rules=True) == pytest.approx(
        {"success": 20 / 63, "precision": 1, "normalized_precision": 1}
    )
    all_zero = ([at_edge], [at_edge])
    assert tracking(pair, all_zero, rules=True)["success"] == pytest.approx(20 / 63)


def test_intervals_match_theory_and_differences_are_paired():
    values = np.random.default_rng(1).normal(0.5, 0.1, 400)
    methods = {
        name: {"s": np.stack([values + gain, np.ones(400)], 1)}
        for name, gain in (("a", 0.001), ("b", 0))
    }
    comparison = compare(methods)
    low, high = comparison.scores["b"]["s"].interval
    assert high - low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.08)
    assert comparison.differences[0].scores["s"].interval == pytest.approx((0.001, 0.001))


@given(arrays(bool, (7, 9)), arrays(bool, (7, 9)).filter(np.any))
def test_detection_scores_agree_with_each_other_and_with_a_mirror(found, truth):
    plain, mirrored = (
        scores(detection_ratios([count(found[::way], truth[::way])])) for way in (1, -1)
    )
    assert plain["iou"] == pytest.approx((found & truth).sum() / (found | truth).sum())
    assert plain["f1"] == pytest.approx(2 * plain["iou"] / (1 + plain["iou"]))
    assert mirrored["f1"] == plain["f1"]
    assert plain["fa"] <= found.mean()


@given(*[arrays(float, (5, 4), elements=st.integers(1, 60).map(float))] * 2)
def test_overlap_is_symmetric_and_the_same_at_any_scale(a, b):
    assert ((iou(a, b) >= 0) & (iou(a, b) <= 1)).all()
    np.testing.assert_allclose(iou(a, b), iou(4 * b, 4 * a))
