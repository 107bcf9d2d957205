"""Each measure against a case worked out on paper."""

import numpy as np
import pytest

from sparse_tracker_ros.offline.benchmark import metrics

BOX, GONE, UNLABELLED = [0, 0, 10, 10], [np.nan] * 4, [0] * 4


def accuracy(track, truth):
    return metrics.accuracy(np.array(track, float), np.array(truth, float))


def test_a_perfect_track_fails_only_the_last_threshold():
    boxes = [[0.1, 0.2, 10.3, 7.7]] * 3
    assert accuracy(boxes, boxes) == pytest.approx((20 / 21, 1, 1, 1, 0, 1))


def test_overlaps_of_one_a_third_and_none():
    score = accuracy([BOX, [5, 0, 10, 10], [15, 20, 10, 10]], [BOX] * 3)
    assert score == pytest.approx(((20 + 7) / 63, 2 / 3, 1 / 3, 4 / 9, (5 + 25) / 3, 2 / 3))


def test_the_last_box_counts_during_a_loss_but_not_in_f():
    assert accuracy([BOX, GONE, GONE], [BOX] * 3) == pytest.approx((20 / 21, 1, 1, 1, 0, 2 / 4))


def test_a_box_on_a_hidden_target_costs_f_and_an_unlabelled_frame_costs_nothing():
    assert accuracy([BOX, BOX], [BOX, GONE]) == pytest.approx((20 / 21, 1, 1, 1, 0, 2 / 3))
    assert accuracy([BOX, GONE], [BOX, GONE]).f == 1
    assert accuracy([BOX, [50, 50, 5, 5]], [BOX, UNLABELLED]) == accuracy([BOX], [BOX])


def test_ghost_and_recovery_look_at_their_own_frames():
    truth = np.array([BOX] * 100, float)
    track = truth.copy()
    track[36:73] = GONE
    track[97:] = [5, 0, 10, 10]
    assert metrics.ghost(track) == pytest.approx(3 / 27)
    assert metrics.recovery(track, truth) == pytest.approx(24 / 30)
