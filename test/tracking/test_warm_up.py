"""No frame may wait for a kernel. Each check has its own process, where none is loaded yet."""

import gc
import multiprocessing

import pytest

from sparse_tracker_ros import Tracker
from sparse_tracker_ros.algorithms import ALGORITHMS
from sparse_tracker_ros.vision.scene import Scene


def loaded_kernels():
    kernels = (each for each in gc.get_objects() if type(each).__name__ == "CPUDispatcher")
    return {(each.__name__, str(types)) for each in kernels for types in each.signatures}


def kernels_before_and_after_a_pass_behind_the_pillar(algorithm):
    scene = Scene(320, 240)
    views = [scene.render(count / 15) for count in range(225)]
    tracker = Tracker(algorithm)
    before = loaded_kernels()
    tracker.warm_up()
    warm = loaded_kernels()
    tracker.init(views[0].image, views[0].box)
    states = {tracker.update(each.image).state for each in views[1:]}
    return warm - before, loaded_kernels() - warm, states


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_warming_up_leaves_no_kernel_to_load(algorithm):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        early, late, states = pool.apply(
            kernels_before_and_after_a_pass_behind_the_pillar, [algorithm]
        )
    assert early and not late
    assert states == {"tracking", "lost"}
