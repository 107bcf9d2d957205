"""LC-KSVD's parts against the paper's formulas, written out plainly."""

import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from sample_frames import view

from sparse_tracker_ros.algorithms.lc_ksvd.codebook import Codebook
from sparse_tracker_ros.algorithms.lc_ksvd.discriminative_template import _credit, _score_shifts
from sparse_tracker_ros.algorithms.lc_ksvd.histogram_template import HistogramTemplate
from sparse_tracker_ros.algorithms.lc_ksvd.particles import filter_particles
from sparse_tracker_ros.algorithms.lc_ksvd.patches import GreyPatches
from sparse_tracker_ros.algorithms.lc_ksvd.settings import PRESETS
from sparse_tracker_ros.sparse.omp import MatchingPursuit
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame

PAPER = PRESETS["paper"]
FRAME, TARGET = Frame(view(0).image), Region.of(view(0).box)


def paper_model(**overrides):
    settings = PAPER.override(overrides)
    codebook = Codebook(settings, np.random.default_rng(0), FRAME, TARGET)
    return codebook, HistogramTemplate(settings, codebook, FRAME, TARGET)


def histograms(codebook, region):
    """Each patch's histogram, its M, and whether it is occluded."""
    atoms, _, classifier = codebook.dictionary
    patches = codebook.patches.cut(FRAME, np.array([region]), (14, 14)).reshape(196, 36)
    codes = MatchingPursuit(atoms, 3, positive=True).encode(patches).dense(100)
    occluded = np.square(patches - codes @ atoms).sum(axis=1) > PAPER.occlusion_error
    shares = np.abs(codes) / (np.abs(codes).sum(axis=1, keepdims=True) + 1) * ~occluded[:, None]
    scores = codes @ classifier
    return shares, np.maximum(scores[:, 0] / np.linalg.norm(scores, axis=1), 0), occluded


def equation_2(codebook, template, region):
    shares, foreground, _ = histograms(codebook, region)
    centres = np.arange(14) * 2 + 3 - 16
    kernel = np.exp(-np.add.outer(centres**2, centres**2) / (2 * (32 * PAPER.kernel_width) ** 2))
    return np.sum(kernel.ravel() * foreground * np.minimum(shares, template).sum(axis=1))


def test_patches_are_the_196_windows_of_the_template():
    template = FRAME.sample(TARGET, 32, 32, grey=True)[0].astype(float)
    windows = sliding_window_view(template, (6, 6))[::2, ::2].swapaxes(2, 3).reshape(196, 36)
    windows = windows - 0.8 * windows.mean(axis=1, keepdims=True) - 0.2 * template.mean()
    expected = windows / np.sqrt(np.square(windows).sum(axis=1, keepdims=True) + 200)
    patches = GreyPatches().cut(FRAME, np.array([TARGET]), (14, 14))
    np.testing.assert_allclose(patches.reshape(196, 36), expected, atol=2e-3)


def test_the_classifier_tells_the_target_from_its_border():
    codebook, _ = paper_model()
    foreground = codebook.encode(FRAME, np.array([TARGET]), (20, 20)).foreground.reshape(20, 20)
    inside = np.pad(np.ones((14, 14), bool), 3)
    assert foreground[inside].mean() > foreground[~inside].mean() + 0.3


@pytest.mark.parametrize(
    "overrides",
    [{}, {"adaptive_mu": False, "mu": 0.1}, {"adaptive_mu": False, "mu": 0.9}],
    ids=["adaptive", "0.1", "0.9"],
)
def test_likelihoods_follow_equation_2_before_and_after_equation_3(overrides):
    codebook, template = paper_model(**overrides)
    regions = [TARGET, TARGET.moved(2, 1), TARGET.scaled(1.1), TARGET.moved(30, 0)]
    first = histograms(codebook, TARGET)[0]

    def check(psi):
        expected = np.array([equation_2(codebook, psi, region) for region in regions])
        expected /= equation_2(codebook, first, TARGET)
        np.testing.assert_allclose(
            template.likelihoods(FRAME, np.array(regions)), expected, atol=2e-3
        )

    check(first)
    for region in regions[1:3]:
        latest, _, occluded = histograms(codebook, region)
        assert 0 < occluded.mean() < 0.8
        mu = overrides.get("mu", math.exp(occluded.mean() / 0.8 - 1))
        template.update(FRAME, region)
        check(mu * first + (1 - mu) * latest)


def test_an_occluded_view_leaves_the_template_alone():
    _, template = paper_model()
    noise = Frame(np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8))
    template.update(noise, TARGET)
    assert template.likelihoods(FRAME, np.array([TARGET]))[0] == pytest.approx(1)


def test_particles_climb_the_likelihood_in_all_six_dimensions():
    start = Region(100.0, 100.0, 40.0, 40.0)
    goal = Region(108.0, 95.0, 44.0, 42.0, 0.1, 0.02)
    tolerance = np.array([1, 1, 0.8, 0.8, 0.02, 0.006])
    settings = PAPER.override({"aspect_spread": 0.01, "shear_spread": 0.005})
    random, region = np.random.default_rng(0), start

    def likelihood(regions):
        return 1 / (1 + np.square((regions - goal) / tolerance).sum(axis=1))

    for _ in range(15):
        cloud = filter_particles(settings, random, region, region, likelihood)
        region = cloud.estimate
    assert cloud.particles.shape == (100, 6)
    assert (np.abs(np.subtract(region, goal)) < tolerance).all()


def test_shared_votes_equal_scoring_each_shift_alone_and_credit_is_their_transpose():
    random = np.random.default_rng(0)
    atoms = random.integers(0, 7, (2, 9, 9), np.uint32)
    votes, weights = random.random((2, 9, 9), np.float32), random.random((7, 24), np.float32)
    scores = _score_shifts(atoms, votes, weights, 4)

    codes = np.einsum("tyx,tyxk->kyx", votes, np.eye(7)[atoms])
    candidates = sliding_window_view(np.pad(codes, ((0, 0), (5, 5), (3, 3))), (6, 4), axis=(1, 2))
    expected = np.einsum("kyxab,kab->yx", candidates, weights[:, ::-1].reshape(7, 6, 4))
    np.testing.assert_allclose(scores, expected, rtol=1e-5)

    errors, gradient = random.random(scores.shape, np.float32), np.zeros_like(weights)
    _credit(atoms, votes, errors, 4, gradient)
    expected = np.einsum("kyxab,yx->kab", candidates, errors).reshape(7, 24)[:, ::-1]
    np.testing.assert_allclose(gradient, expected, rtol=1e-5)
