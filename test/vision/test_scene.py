import math

import numpy as np
import pytest

from sparse_tracker_ros.vision.scene import PATHS, TARGET_HEIGHT, Scene


@pytest.mark.parametrize("size", [(320, 240), (641, 363), (1920, 1080)])
def test_the_truth_is_where_the_target_is_drawn(size):
    scene = Scene(*size, PATHS["still"])
    scene.drive(0.3, 0.2, 1.0)
    view = scene.render(0)
    x, y, z = view.position
    fx, fy, cx, cy = scene.pinhole
    column, row = fx * x / z + cx, fy * y / z + cy
    assert view.depth[round(row), round(column)] == pytest.approx(z, rel=1e-3)

    blue, _, red = np.moveaxis(view.image.astype(int), 2, 0)
    rows, columns = np.nonzero(red - blue > 120)
    drawn = (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)
    assert drawn == pytest.approx(tuple(view.box), abs=1 + 0.03 * view.box.height)
    assert view.box.height == pytest.approx(fy * TARGET_HEIGHT / z, rel=0.03)


def test_on_the_tour_the_target_moves_changes_size_and_passes_behind_the_pillar():
    scene = Scene(320, 240)
    views = [scene.render(tenth / 10) for tenth in range(150)]
    assert all(view.visible > 0.95 for view in views[:60])
    assert [views[tenth].visible > 0.95 for tenth in (73, 90)] == [False, True]
    assert views[73].visible == 0
    heights = [view.box.height for view in views]
    assert max(heights) > 1.5 * min(heights)
    assert np.ptp([view.box.x for view in views]) > 160
    assert Scene(320, 240, pillar=False).render(7.3).visible > 0.95


def test_a_frame_depends_only_on_time_and_viewpoint():
    scene = Scene(160, 120)
    scene.render(3, hidden=True).image[:] = 0
    assert np.array_equal(scene.render(1).image, Scene(160, 120).render(1).image)
    assert scene.render(1, hidden=True).visible == 0


def test_driving_follows_an_arc_and_any_viewpoint_renders():
    scene = Scene(160, 120)
    scene.drive(1.0, math.pi / 2, 1.0)
    assert scene.viewpoint == pytest.approx((2 / math.pi, 2 / math.pi, math.pi / 2))
    assert scene.render(0).box is None
    for _ in range(60):  # A circle through the walls.
        scene.drive(1.0, 0.15, 0.7)
        assert (scene.render(0).depth > 0).all()
