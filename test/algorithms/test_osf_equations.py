"""OSF's parts against the paper's equations, written out directly."""

import numpy as np
import pytest
from scipy.stats import norm

from sparse_tracker_ros.algorithms.osf import Osf, channels
from sparse_tracker_ros.algorithms.osf.bayes import NaiveBayes
from sparse_tracker_ros.algorithms.osf.haar import Bags, random_features
from sparse_tracker_ros.algorithms.osf.selection import select
from sparse_tracker_ros.algorithms.osf.window import Grid
from sparse_tracker_ros.vision.boxes import Region

SETTINGS = Osf.presets["paper"].override({"pool_size": 60, "rectangle_size": 0.5})
GRID = Grid(SETTINGS, Region(0, 0, 60, 40))
POOL = random_features(SETTINGS, GRID, 1, np.random.default_rng(0))
NOISE_VARIANCE = 0.03**2


def random_cells(seed):
    blocks = np.random.default_rng(seed).uniform(0, 255, (1, 30, 30)).astype(np.float32)
    return blocks.repeat(4, axis=1).repeat(4, axis=2)[:, : GRID.rows, : GRID.columns]


def bags_of(cells):
    near, far = GRID.starts[GRID.distances < 0.05], GRID.starts[GRID.distances > 0.2][::20]
    return Bags(channels.plain_integrals(cells), np.concatenate([near, far]), len(near))


def moments(bags):
    values = POOL.measure(bags).astype(float)
    sides = values[:, : bags.positives], values[:, bags.positives :]
    return np.array([[v.mean(1), v.var(1) + NOISE_VARIANCE] for v in sides]).transpose(2, 0, 1)


def test_equation_1_a_feature_is_a_weighted_sum_of_two_to_four_rectangles_in_the_box():
    cells = random_cells(0)
    row, column = 3, 11
    box = cells[0, row : row + GRID.height, column : column + GRID.width] / 128 - 1
    ys, xs = np.divmod(POOL.corners, GRID.columns + 1)
    assert xs.max() == GRID.width and ys.max() == GRID.height
    assert set(np.count_nonzero(POOL.weights, axis=1)) == {2, 3, 4}
    expected = [
        sum(w * box[y[0] : y[3], x[0] : x[3]].sum() for w, y, x in zip(*feature))
        for feature in zip(POOL.weights, ys, xs)
    ]
    one = Bags(channels.plain_integrals(cells), GRID.starts[row, column : column + 1], 1)
    np.testing.assert_allclose(POOL.measure(one)[:, 0], expected, atol=1e-4)


def test_equation_3_selects_the_features_that_see_the_difference_between_the_bags():
    cells = np.full((1, GRID.rows, GRID.columns), 128, np.float32)
    cells[0, GRID.radius + 5 : GRID.radius + 9, GRID.radius + 5 : GRID.radius + 9] = 255
    bags = bags_of(cells)
    few, many = select(POOL, [bags], 2.0), select(POOL, [bags], 0.1)
    assert 0 < len(few.weights) < len(many.weights) < len(POOL.weights)
    on_the_spot = np.abs(few.measure(bags)[:, : bags.positives]).max(axis=1) > 1e-3
    in_the_pool = np.abs(POOL.measure(bags)[:, : bags.positives]).max(axis=1) > 1e-3
    assert on_the_spot.mean() > 0.7 and in_the_pool.mean() < 0.4


def test_nothing_is_selected_on_a_flat_patch():
    flat = np.full((1, GRID.rows, GRID.columns), 201.3, np.float32)
    assert len(select(POOL, [bags_of(flat)], 0.1).weights) == 0


@pytest.mark.parametrize(("floor", "limit"), [(0.0, 0.0), (0.5, 1.2)])
def test_equation_4_the_response_is_the_sum_of_gaussian_log_ratios(floor, limit):
    settings = SETTINGS.override({"spread_floor": floor, "vote_limit": limit})
    trained, seen = bags_of(random_cells(0)), bags_of(random_cells(0) + 0.1 * random_cells(1))
    votes = np.zeros(GRID.starts.max() + 1, np.float32)
    NaiveBayes(settings, POOL, trained, [trained]).add_votes(seen.integrals, votes)

    (mean_1, variance_1), (mean_0, variance_0) = moments(trained).transpose(1, 2, 0)
    values = POOL.measure(Bags(seen.integrals, GRID.starts.ravel(), 0)).T
    ratios = norm.logpdf(values, mean_1, np.sqrt(variance_1 + floor**2 * variance_0))
    ratios -= norm.logpdf(values, mean_0, np.sqrt(variance_0))
    expected = (np.clip(ratios, -limit, limit) if limit else ratios).sum(axis=1)
    np.testing.assert_allclose(votes[GRID.starts.ravel()], expected, rtol=1e-3, atol=1e-2)


def test_equation_6_updates_the_means_and_variances():
    first, second = bags_of(random_cells(0)), bags_of(random_cells(1))
    classifier = NaiveBayes(SETTINGS, POOL, first, [first])
    classifier.update(second, 0.85)
    old, new = moments(first), moments(second)
    expected = 0.85 * old + 0.15 * new
    expected[..., 1] += 0.85 * 0.15 * (old[..., 0] - new[..., 0]) ** 2
    np.testing.assert_allclose(classifier.gaussians, expected, atol=1e-5)


def test_a_new_classifier_trains_on_the_pooled_samples_of_the_recent_frames():
    first, *recent = (bags_of(random_cells(seed)) for seed in range(4))
    on_target = np.hstack([POOL.measure(bags)[:, : bags.positives] for bags in recent])
    means, variances = NaiveBayes(SETTINGS, POOL, first, recent).gaussians[:, 0].T
    np.testing.assert_allclose(means, on_target.mean(axis=1), atol=1e-5)
    np.testing.assert_allclose(variances, on_target.var(axis=1) + NOISE_VARIANCE, atol=1e-5)


def test_the_first_frame_keeps_its_share():
    first, later = bags_of(random_cells(0)), bags_of(random_cells(1))
    classifier = NaiveBayes(SETTINGS.override({"first_frame_weight": 0.2}), POOL, first, [later])
    for _ in range(50):
        classifier.update(later, 0.5)
    expected = 0.2 * moments(first) + 0.8 * moments(later)
    np.testing.assert_allclose(classifier.gaussians[..., 0], expected[..., 0], atol=1e-5)
