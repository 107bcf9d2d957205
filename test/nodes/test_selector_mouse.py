"""Every way of drawing a box, over DDS, in a namespace."""

import math

import numpy as np
import pytest
from geometry_msgs.msg import Point, PointStamped
from selector_rig import DISPLAYS, FIXED_FRAME, MARKERS, RECORDING, Desk, recorded
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from visualization_msgs.msg import InteractiveMarkerFeedback as Feedback
from visualization_msgs.msg import InteractiveMarkerUpdate
from visualization_msgs.srv import GetInteractiveMarkers

from sparse_tracker_ros.nodes.messages import detection_box

BOXES = [name for name in RECORDING["gestures"] if name not in ("menu", "click with no drag")]


@pytest.fixture(scope="module")
def desk(module_ros):
    return Desk(module_ros, parameters={"corner_timeout": 600, "picture_rate": 20}).watch()


def corners_of(target):
    x, y, width, height = detection_box(target)
    return np.array([[x, y], [x + width, y + height]])


def draw_a_known_box(desk):
    """Also shows that nothing before it sent a box or left a corner behind."""
    desk.show(desk.frame())
    desk.click(10, 20)
    desk.click(110, 70)
    assert detection_box(desk.target()) == (20, 40, 200, 100)


@pytest.mark.parametrize("gesture", BOXES)
@pytest.mark.parametrize("size", [RECORDING["camera_size"], [1920, 1080]], ids=str)
def test_what_rviz_sent_gives_the_box_under_the_mouse(desk, gesture, size):
    header = desk.show(desk.frame(*size))
    desk.replay(*recorded(gesture))
    target = desk.target()

    origin, extent = np.reshape(RECORDING["frame_on_screen"], (2, 2))
    mouse = np.array(RECORDING["gestures"][gesture]["mouse"]) + 0.5
    expected = np.sort(np.clip((mouse - origin) / extent, 0, 1), axis=0) * size
    picture_pixel = size[0] / 320
    assert corners_of(target) == pytest.approx(expected, abs=picture_pixel)
    assert target.header == header


def test_the_picture_freezes_under_a_live_band_and_the_box_has_its_stamp(desk):
    frozen = desk.show(desk.frame(1280, 720, colour=(10, 20, 30)))
    *drag, release = recorded("drag down and right")
    desk.replay(*drag[:2])
    dot = desk.ros.wait_for(lambda: desk.band, "the first corner")
    later = desk.frame(1280, 720, colour=(200, 0, 0))
    desk.send("image", later)
    desk.replay(*drag[2:])
    desk.ros.wait_for(lambda: desk.band[2] > dot[2] + 50, "the band to follow the mouse")
    desk.ros.spin_for(0.3)
    band = desk.band
    assert desk.image.header == frozen
    assert tuple(desk.pixels[120, 300]) == (10, 20, 30)

    desk.replay(release)
    target = desk.target()
    assert target.header == frozen
    assert np.reshape(band, (2, 2)) == pytest.approx(corners_of(target) / 4 + [0, 30], abs=1.5)
    desk.ros.wait_for(lambda: desk.image.header == later.header, "the live picture")


def test_an_unstamped_camera_is_not_frozen_since_the_tracker_cannot_go_back(desk):
    first, second = desk.frame(), desk.frame(colour=(1, 2, 3))
    first.header = second.header = Header(frame_id="cam")
    desk.show(first)
    desk.first_corner(10, 20)
    desk.send("image", second)
    desk.ros.wait_for(lambda: desk.band and tuple(desk.pixels[99, 99]) == (1, 2, 3), "a new frame")
    desk.click(110, 70)
    target = desk.target()
    assert (detection_box(target), target.header) == ((20, 40, 200, 100), first.header)


@pytest.mark.parametrize("size", [(640, 480), (480, 1280), (1600, 200), (64, 48), (333, 777)])
def test_a_box_round_a_patch_of_the_cloud_is_that_patch_at_any_aspect_ratio(desk, size):
    width, height = size
    left, top, right, bottom = width // 4, height // 8, width // 2, height * 3 // 4
    frame = desk.frame(width, height, colour=(0, 0, 0))
    np.asarray(frame.data).reshape(height, width, 3)[top:bottom, left:right] = (0, 0, 255)
    desk.show(frame)

    cloud = desk.cloud
    assert cloud.header.frame_id == FIXED_FRAME
    assert len(cloud.data) == cloud.width * cloud.height * cloud.point_step
    offsets = {field.name: field.offset for field in cloud.fields}
    layout = {"names": ["x", "y", "rgb"], "formats": ["<f4", "<f4", "<u4"]}
    layout.update(offsets=[offsets[name] for name in layout["names"]], itemsize=cloud.point_step)
    points = np.frombuffer(cloud.data, np.dtype(layout))
    red = points[(points["rgb"] >= 0x800000) & (points["rgb"] & 0xFFFF == 0)]
    reach = DISPLAYS["Picture"]["Size (m)"] / 2
    xs, ys = red["x"].astype(float), red["y"].astype(float)
    for x, y in (xs.min() - reach, ys.max() + reach), (xs.max() + reach, ys.min() - reach):
        desk.replay(PointStamped(header=Header(frame_id=FIXED_FRAME), point=Point(x=x, y=y)))

    picture_pixel = max(width / 320, height / 240)
    expected = np.array([[left, top], [right, bottom]])
    assert corners_of(desk.target()) == pytest.approx(expected, abs=picture_pixel)


def test_rqt_clicks_may_come_in_any_order_and_from_past_the_edge(desk):
    header = desk.show(desk.frame())
    desk.click(320, 260)
    desk.click(200, 100)
    target = desk.target()
    assert (detection_box(target), target.header) == ((400, 200, 240, 280), header)


def test_foxglove_clicks(desk):
    desk.show(desk.frame(1920, 1080))
    clicks = [PointStamped(point=Point(x=x, y=y)) for x, y in [(10.5, 40.0), (60.5, 130.0)]]
    desk.send("roi_selector/clicked_pixel", *clicks)
    assert detection_box(desk.target()) == (63, 60, 300, 540)


def test_navigation_clicks_start_nothing(desk):
    desk.show(desk.frame(1280, 720))
    for topic in ("/clicked_point", "clicked_point"):
        publisher = desk.ros.publisher(PointStamped, topic, wait=False)
        desk.ros.spin_for(0.3)
        for click in recorded("clicks down and right"):
            publisher.publish(click)
        assert publisher.get_subscription_count() == 0
    draw_a_known_box(desk)


def test_clicks_in_another_frame_are_refused(desk):
    desk.show(desk.frame())
    for click in recorded("clicks down and right"):
        click.header.frame_id = "map"
        desk.expect_log("frame 'map'; set Fixed Frame", lambda click=click: desk.replay(click))
    draw_a_known_box(desk)


def test_a_click_with_no_drag_is_refused_in_the_log_and_the_picture(desk):
    desk.show(desk.frame(1280, 720))
    desk.expect_log("at least 4 pixels", lambda: desk.replay(*recorded("click with no drag")))
    desk.ros.wait_for(lambda: desk.says("Box too small", "lost"), "the notice")
    draw_a_known_box(desk)


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ((100, 100), (101, 101), "1.0x1.0 pixels of the picture"),
        ((10, 2), (200, 20), "inside the 1920x1080 image"),
    ],
    ids=["a click that slips", "a box on the black bar"],
)
def test_a_box_with_too_little_in_it_is_refused(desk, first, second, reason):
    desk.show(desk.frame(1920, 1080))
    desk.click(*first)
    desk.expect_log(reason, lambda: desk.click(*second))
    draw_a_known_box(desk)


@pytest.mark.parametrize("value", [math.nan, math.inf, -1e300])
def test_a_nonsense_click_leaves_the_first_corner_standing(desk, value):
    desk.show(desk.frame())
    desk.first_corner(10, 20)
    desk.expect_log("nowhere near the picture", lambda: desk.click(value, 5))
    desk.click(110, 70)
    assert detection_box(desk.target()) == (20, 40, 200, 100)


def test_a_release_needs_its_own_press(desk):
    desk.show(desk.frame(1280, 720))
    drag = recorded("drag up and left")
    desk.replay(*[event for event in drag if event.event_type != Feedback.MOUSE_DOWN])
    stray = recorded("fast drag")[-1]
    stray.client_id = "another rviz"
    desk.replay(*drag[:-1], stray, drag[-1], drag[-1])
    assert detection_box(desk.target()) == pytest.approx((408, 147, 627, 470), abs=1)

    drag[1].mouse_point_valid = False
    desk.expect_log("nothing under the mouse", lambda: desk.replay(*drag))
    draw_a_known_box(desk)


def test_a_drag_is_right_before_rviz_has_put_the_sheet_back(desk):
    desk.show(desk.frame(1280, 720))
    drag = recorded("drag up and left")
    for event in drag:
        event.pose.position.x += 0.7
        event.pose.position.y -= 0.3
    desk.replay(*drag)
    assert detection_box(desk.target()) == pytest.approx((408, 147, 627, 470), abs=1)


def test_corners_from_two_programs_never_make_one_box(desk):
    desk.show(desk.frame())
    desk.replay(recorded("clicks up and left")[0])
    desk.ros.wait_for(lambda: desk.band, "the first corner")
    desk.click(10, 20)
    desk.click(110, 70)
    assert detection_box(desk.target()) == (20, 40, 200, 100)


@pytest.mark.parametrize("change", ["size", "time"])
def test_a_camera_that_changes_size_or_loops_drops_the_first_corner(desk, change):
    frame = desk.frame() if change == "time" else None
    desk.show(desk.frame())
    desk.first_corner(200, 200)
    desk.expect_log("Draw the box again", lambda: desk.show(frame or desk.frame(320, 240)))
    draw_a_known_box(desk)


def test_the_marker_protocol_counts_by_one_and_puts_the_sheet_back(desk):
    desk.show(desk.frame(1280, 720))
    updates = desk.ros.listen(InteractiveMarkerUpdate, f"{MARKERS}/update")
    service = f"{MARKERS}/get_interactive_markers"
    start = desk.ros.call(GetInteractiveMarkers, service)
    (marker,) = start.markers
    assert marker.header == Header(frame_id=FIXED_FRAME)
    assert marker.name == recorded("fast drag")[0].marker_name
    assert [(entry.id, entry.title) for entry in marker.menu_entries] == [
        (recorded("menu")[0].menu_entry_id, "Stop tracking")
    ]

    for _ in range(3):
        desk.replay(*recorded("fast drag"))
        desk.target()
    desk.ros.wait_for(lambda: len(updates) == 3, "an update for each release")
    assert [update.seq_num - start.sequence_number for update in updates] == [1, 2, 3]
    assert desk.ros.call(GetInteractiveMarkers, service).sequence_number == updates[-1].seq_num
    for update in updates:
        (pose,) = update.poses
        assert update.type == InteractiveMarkerUpdate.UPDATE
        assert (pose.name, pose.header, pose.pose) == (marker.name, marker.header, marker.pose)


def test_the_menu_stops_tracking_and_drops_a_first_corner(desk):
    desk.show(desk.frame())
    desk.first_corner(200, 200)
    desk.expect_log("tracker/reset", lambda: desk.replay(*recorded("menu")))
    draw_a_known_box(desk)

    calls = []
    desk.ros.node.create_service(
        Trigger, "tracker/reset", lambda request, response: calls.append(request) or response
    )

    def stopped():
        desk.replay(*recorded("menu"))
        desk.ros.spin_for(0.2)
        return calls

    desk.ros.wait_for(stopped, "a call of tracker/reset")
