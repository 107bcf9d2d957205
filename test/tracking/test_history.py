import numpy as np
import pytest
from sample_frames import view

from sparse_tracker_ros.tracking.history import MAX_BYTES, MAX_FRAMES, History

SECOND = 10**9


def kept(history):
    frames = [history.oldest]
    while frame := history.after(frames[-1].stamp):
        frames.append(frame)
    return frames


@pytest.mark.parametrize(
    ("size", "rate", "largest_gap"),
    [
        ((640, 480), 30, 0.07),
        ((640, 480), 120, 0.08),
        ((1920, 1080), 30, 0.07),
        ((8, 8), 500, 0.04),
    ],
)
def test_ten_seconds_fit_in_the_budget(size, rate, largest_gap):
    history, image = History(), np.zeros((size[1], size[0], 3), np.uint8)
    for number in range(12 * rate + 1):
        history.add(number * SECOND // rate, image)
    frames = kept(history)
    assert sum(frame.slot.nbytes for frame in frames) <= MAX_BYTES == 128 * 2**20
    assert len(frames) <= MAX_FRAMES
    stamps = np.array([frame.stamp for frame in frames]) / SECOND
    assert stamps[-1] == 12
    assert 2 - largest_gap <= stamps[0] <= 2
    assert np.diff(stamps).max() <= largest_gap
    if rate == 30:
        assert (stamps > 7).sum() == 150, "every frame of the last five seconds is there"


def test_frames_that_are_still_needed_are_thinned_instead_of_dropped():
    history, image = History(), np.zeros((480, 640), np.uint8)
    for number in range(45 * 30):
        history.add(number * SECOND // 30, image, keep_from=0)
    stamps = np.array([frame.stamp for frame in kept(history)]) / SECOND
    assert stamps[0] == 0
    assert np.diff(stamps).max() < 0.6
    history.add(45 * SECOND, image)
    assert history.oldest.stamp > 34 * SECOND


@pytest.mark.parametrize("shape", [(480, 640), (4, 8192), (8192, 4), (5, 7), (4, 4)])
@pytest.mark.parametrize("planes", [(), (3,)])
def test_any_frame_comes_back_as_a_copy_with_its_planes(shape, planes):
    history, image = History(), np.full((*shape, *planes), 90, np.uint8)
    history.add(1, image)
    image[:] = 0
    recalled = history.oldest.image()
    assert recalled.shape[2:] == planes
    assert min(recalled.shape[:2]) >= 4
    assert np.abs(recalled.astype(int) - 90).max() <= 1


def test_a_colour_frame_keeps_its_look():
    history = History()
    history.add(1, view(0).image)
    assert np.abs(history.oldest.image().astype(int) - view(0).image).mean() < 3


def test_each_stamp_keeps_its_own_picture_as_memory_is_reused():
    history = History()
    for number in range(2000):
        history.add(number * SECOND // 100, np.full((6, 8), number % 256, np.uint8))
    for frame in kept(history):
        assert (frame.image() == round(frame.stamp * 100 / SECOND) % 256).all()


def test_frames_are_found_by_stamp_and_a_repeated_stamp_is_kept_once():
    history = History()
    assert history.nearest(5) is None
    for stamp in (10, 20, 20, 19, 30):
        history.add(stamp, np.zeros((4, 4), np.uint8))
    assert [frame.stamp for frame in kept(history)] == [10, 20, 30]
    assert [history.nearest(stamp).stamp for stamp in (0, 14, 16, 20, 99)] == [10, 10, 20, 20, 30]
