import numpy as np

from jaxir.inference.multi.association import AssociationConfig, Track, associate, mark_hidden

CONFIG = AssociationConfig()


def track(x, identity=1, side=8.0, score=0.99):
    return Track.detected(np.array([x, 20, side, side]), score)._replace(identity=identity)


def after(tracks, *detections):
    rows = np.array(detections, float).reshape(-1, 3)
    boxes = np.c_[rows[:, 0], np.full(len(rows), 20), rows[:, 1], rows[:, 1]]
    return associate(tracks, boxes, rows[:, 2], CONFIG)


def places(tracks):
    return [(t.identity, round(t.center[0])) for t in tracks]


def test_the_best_pairing_wins_over_the_nearest_pair():
    assert places(after([track(10), track(20, 2)], (28, 8, 0.9), (17, 8, 0.9))) == [
        (1, 21),
        (2, 32),
    ]


def test_a_far_detection_begins_a_track_only_if_it_is_sure():
    assert places(after([track(10)], (60, 8, 0.9), (90, 8, 0.6))) == [(1, 14), (0, 64)]


def test_a_weak_detection_keeps_a_track():
    assert places(after([track(10)], (12, 8, 0.55))) == [(1, 16)]


def test_misses_end_an_unconfirmed_track_at_once_and_a_confirmed_one_later():
    tracks, lives = [track(10), track(60, identity=0)], []
    for _ in range(4):
        lives.append(len(tracks := after(tracks)))
    assert lives == [1, 1, 1, 0]


def test_one_blob_over_two_touching_targets_moves_neither_and_begins_nothing():
    tracks = mark_hidden([track(10), track(17, 2)])
    assert [t.hidden for t in tracks] == [True, True]
    assert places(after(tracks, (10, 15, 0.99))) == [(1, 14), (2, 21)]


def test_a_target_that_dwarfs_its_neighbour_is_not_hidden_by_it():
    assert [t.hidden for t in mark_hidden([track(10, side=30), track(38, 2, 4)])] == [False, True]


def test_a_doubtful_track_is_confirmed_only_by_moving_against_the_scene():
    def confirmed(x, pan, score):
        start = track(10, 0, score=score).panned(np.array([pan, 0]))
        return after([start], (x, 8, score))[0].is_credible(CONFIG)

    assert [confirmed(10, 0, 0.9), confirmed(16, 0, 0.9)] == [False, True]
    assert [confirmed(16, 6, 0.9), confirmed(10, 0, 0.99)] == [False, True]
