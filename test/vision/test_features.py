"""The feature kernels, each against a plain version of the same arithmetic."""

import cv2
import numpy as np
import pytest

from sparse_tracker_ros.vision.boxes import Region
from sparse_tracker_ros.vision.frame import Frame
from sparse_tracker_ros.vision.gradients import hog, orientation_cells
from sparse_tracker_ros.vision.matching import match_template, peak_offset

IMAGE = np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8)


@pytest.mark.parametrize("centre", [(40.3, 29.6), (2, 57)])
@pytest.mark.parametrize("angle", [0, 0.7])
def test_sampling_agrees_with_opencv(centre, angle):
    sampled = Frame(IMAGE).sample(Region(*centre, 30, 20, angle), 40, 24)
    across, down = np.meshgrid((np.arange(40) - 19.5) * 30 / 40, (np.arange(24) - 11.5) * 20 / 24)
    places = (across + 1j * down) * np.exp(1j * angle) + complex(*centre) - (0.5 + 0.5j)
    xs, ys = places.real.astype("f4"), places.imag.astype("f4")
    expected = cv2.remap(IMAGE, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    # OpenCV 4 rounds places to a 32nd of a pixel.
    assert np.abs(sampled.transpose(1, 2, 0) - expected).max() < 8


@pytest.mark.parametrize("side", [40, 130, 200])
def test_shrinking_keeps_the_place(side):
    ramp = np.broadcast_to(np.arange(256, dtype=np.uint8)[:, None], (256, 256))
    expected = 127.2 + (np.arange(10) - 4.5) * side / 10
    region = Region(127.7, 127.7, side, side)
    assert Frame(ramp).sample(region, 10, 10)[0, :, 0] == pytest.approx(expected, abs=0.01)
    assert Frame(ramp.T).sample(region, 10, 10)[0, 0] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("direction", range(18))
def test_a_ramp_falls_into_its_own_direction(direction):
    angle = 2 * np.pi * (direction + 0.3) / 18
    ys, xs = np.mgrid[:24, :24]
    cells = orientation_cells((xs * np.cos(angle) + ys * np.sin(angle)).astype("f4")[None], 4)
    # Sixteen pixels to a cell, each with a central difference of two.
    assert cells[:, 2, 3] == pytest.approx(32 * np.eye(18)[direction], abs=1e-3)


def test_hog_is_felzenszwalbs_normalisation():
    planes = IMAGE.transpose(2, 0, 1).astype("f4", order="C")
    cells = orientation_cells(planes, 4)
    both = np.concatenate([cells, cells[:9] + cells[9:]])
    energy = np.pad((both[18:] ** 2).sum(axis=0), 1, mode="edge")
    blocks = energy[:-1, :-1] + energy[1:, :-1] + energy[:-1, 1:] + energy[1:, 1:]
    norms = [blocks[y : y + 15, x : x + 20] for y in (0, 1) for x in (0, 1)]
    clipped = np.array([np.minimum(both / np.sqrt(norm + 0.1), 0.2) for norm in norms])
    expected = np.concatenate([clipped.sum(axis=0) / 2, clipped[:, :18].sum(axis=1) * 0.2357])
    assert np.allclose(hog(planes), expected, atol=1e-4)


def test_a_batch_gives_what_each_image_gives_alone():
    batch = np.random.default_rng(1).uniform(0, 255, (3, 4, 16, 24)).astype("f4")
    for index in range(4):
        assert np.allclose(hog(batch)[:, index], hog(batch[:, index].copy()), atol=1e-5)


def test_template_scores():
    planes = IMAGE.transpose(2, 0, 1).astype("f4", order="C")
    template = planes[:, 20:26, 30:38].copy()
    scores = match_template(planes, template)
    assert np.unravel_index(scores.argmax(), scores.shape) == (20, 30)
    assert scores.max() == pytest.approx(1, abs=0.01)
    mean = template.mean(axis=(1, 2), keepdims=True)
    wanted, seen = template - mean, planes[:, -6:, -8:] - mean
    energy = (wanted**2).sum() + (seen**2).sum() - 0.75 * 48 * (seen.mean(axis=(1, 2)) ** 2).sum()
    assert scores[-1, -1] == pytest.approx(2 * (wanted * seen).sum() / energy, abs=1e-3)


def test_a_peak_is_placed_between_pixels():
    ys, xs = np.mgrid[:5, :5]
    scores = -((xs - 2.3) ** 2) - (ys - 0.8) ** 2
    assert peak_offset(scores, 1, 2) == pytest.approx((0.3, -0.2))
    assert peak_offset(np.zeros((3, 3)), 1, 1) == (0, 0)
