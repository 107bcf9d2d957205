"""The sparse correlation filter, and the shape filter and centring that all algorithms share."""

import math

import cv2
import numpy as np
import pytest
import scipy.fft

from sparse_tracker_ros.algorithms.centring import Centring
from sparse_tracker_ros.algorithms.shape import ShapeFilter
from sparse_tracker_ros.algorithms.sparse_cf import SparseCf
from sparse_tracker_ros.algorithms.sparse_cf.filter import SparseFilter
from sparse_tracker_ros.algorithms.sparse_cf.settings import SparseCfSettings
from sparse_tracker_ros.algorithms.sparse_cf.window import CELLS
from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame

BLOBS = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
FRAME = Frame(cv2.resize(BLOBS, (500, 400), interpolation=cv2.INTER_CUBIC))
REGION = Region(250, 200, 50, 70)


def spectrum(channels):
    return scipy.fft.rfft2(channels).astype(np.complex64)


def peak(response):
    return np.unravel_index(response.argmax(), response.shape)


def test_the_response_moves_with_the_window():
    channels = np.random.default_rng(1).normal(size=(8, CELLS, CELLS))
    trained = SparseFilter(SparseCfSettings(), 8, 10, spectrum(channels))
    moved = spectrum(np.roll(channels, (3, -5), axis=(1, 2)))
    assert peak(trained.respond(moved)) == (CELLS + 6, CELLS - 10)


def test_learning_off_centre_keeps_the_target_centred():
    first, second = np.random.default_rng(1).normal(size=(2, 8, CELLS, CELLS))
    trained = SparseFilter(SparseCfSettings(), 8, 10, spectrum(first))
    for _ in range(10):
        trained.learn(spectrum(np.roll(second, (3, -2), axis=(1, 2))), (-2, 3))
    assert peak(trained.respond(spectrum(second))) == (CELLS, CELLS)


def test_the_lasso_keeps_the_cells_that_tell_most():
    channels = np.random.default_rng(1).normal(size=(8, CELLS, CELLS))
    channels[:, :, CELLS // 2 :] *= 0.1
    settings = SparseCfSettings(support_size=1.0, support_share=0.5)
    kept = SparseFilter(settings, 10, 10, spectrum(channels)).energy() > 1e-6
    assert kept[:, :5].all() and not kept[:, 5:].any()


@pytest.mark.parametrize("offset", [(0.4, -0.7), (-9.3, 4.5), (55, -30)])
@pytest.mark.parametrize("angle", [0, 1.0])
def test_it_finds_the_target_to_a_fraction_of_a_cell(offset, angle):
    region = REGION._replace(angle=angle)
    algorithm = SparseCf(SparseCfSettings(), None, FRAME, region)
    found = algorithm.locate(FRAME, region.moved(*offset)).region
    assert math.dist(found[:2], region[:2]) < 1


@pytest.mark.parametrize("angle", [0, 1.0])
def test_it_learns_the_region_that_it_is_given_not_the_one_that_it_found(angle):
    region = REGION._replace(angle=angle)
    algorithm, wanted = SparseCf(SparseCfSettings(), None, FRAME, region), region.moved(4, -3)
    for _ in range(200):
        algorithm.locate(FRAME, region)
        algorithm.learn(FRAME, wanted)
    assert math.dist(algorithm.locate(FRAME, region).region[:2], wanted[:2]) < 1


@pytest.mark.parametrize("angle", [0, 1.0])
def test_centring_returns_to_the_first_box_even_if_the_colours_lay_off_its_centre(angle):
    image = np.full((400, 500, 3), 90, np.uint8)
    frame = Frame(cv2.circle(image, (255, 190), 16, (0, 0, 255), cv2.FILLED))
    first = REGION._replace(angle=angle)
    centring, region = Centring(0.1, frame, first), first.moved(9, -7)
    for _ in range(60):
        region = centring.refine(frame, region)
    assert math.dist(region[:2], first[:2]) < 3  # One of its samples.


def test_centring_stays_put_when_the_colours_are_gone():
    image = np.full((400, 500, 3), 90, np.uint8)
    centring = Centring(
        0.1, Frame(cv2.circle(image.copy(), (255, 190), 16, (0, 0, 255), -1)), REGION
    )
    assert centring.refine(Frame(image, colour=True), REGION) == pytest.approx(REGION, abs=0.01)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_shape_filter_undoes_a_wrong_size_aspect_and_angle(sign):
    shape = ShapeFilter(FRAME, REGION)
    region = REGION.scaled(1.12**sign, 1.04**sign)._replace(angle=0.2 * sign)
    for _ in range(40):
        region = shape.refine(FRAME, region)
    assert region[2:4] == pytest.approx(REGION[2:4], rel=0.02)
    assert region.angle == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("error", [0.08, -0.08])
def test_one_step_undoes_about_half_of_a_wrong_size(error):
    region = ShapeFilter(FRAME, REGION).refine(FRAME, REGION.scaled(math.exp(error)))
    assert math.log(region.size / REGION.size) / error == pytest.approx(0.5, abs=0.2)
