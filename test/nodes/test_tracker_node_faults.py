"""What goes wrong in the field, one kind a test, against one long-lived node."""

import math
import random

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from sample_frames import encode, stamp_of, view
from sensor_msgs.msg import RegionOfInterest
from std_srvs.srv import Trigger
from tracker_rig import Rig, box_in, header_at, whole

from sparse_tracker_ros import Box, Tracker
from sparse_tracker_ros.nodes.messages import detection_message, image_message, nanoseconds
from sparse_tracker_ros.vision.encodings import ENCODINGS


@pytest.fixture(scope="module")
def shared_rig(module_ros):
    return Rig(module_ros)


@pytest.fixture
def rig(shared_rig):
    shared_rig.show(view(0).image)
    shared_rig.reset()
    return shared_rig


def test_while_idle_each_frame_gets_an_empty_array(rig):
    detections = len(rig.detections)
    assert rig.show(view(0).image).detections == []
    status, values = rig.wait_for_status("no box")
    assert (status.level, values["state"]) == (DiagnosticStatus.OK, "idle")
    assert len(rig.detections) == detections


def test_reset_ends_the_track(rig):
    track_id = rig.start_track()
    rig.wait_for_state("tracking")
    response = rig.reset()
    assert (response.success, response.message) == (True, f"ended track {track_id}")
    assert rig.show(view(1).image).detections == []


def test_a_bad_box_is_refused_and_the_track_goes_on(rig):
    track_id = rig.start_track()
    for box in [(100, 100, 0, 0), (100, 100, 1, 1), (100, 100, 3, 3), (700, 500, 40, 40)]:
        rig.send_roi(box, logs="at least 4 pixels")
    rig.send_target((math.nan, 10, 40, 40), logs="at least 4 pixels")
    rig.send_target(view(0).box, stamp_of(rig.number) - 60 * 10**9, logs="older than")
    array = rig.show(view(1).image)
    assert array.detections[0].id == track_id
    assert box_in(array).iou(view(1).box) > 0.7


def test_a_box_is_clipped_and_its_corners_may_come_in_any_order(rig):
    rig.show(np.roll(view(0).image, (220, 300), (0, 1)))
    rig.send_roi((600, 440, 80, 80), logs="started on box 600,440,40,40")
    rig.send_target((640, 480, -50, -60), logs="started on box 590,420,50,60")


def test_a_second_box_is_a_fresh_tracker_with_a_new_id(rig):
    first_id = rig.start_track()
    for number in range(1, 6):
        rig.show(view(number).image)
    fresh, box = Tracker(), whole(view(5).box)._replace(width=50)
    rig.send_roi(box)
    fresh.init(view(5).image, box)
    for number in range(6, 12):
        array = rig.show(view(number).image)
        assert box_in(array) == pytest.approx(fresh.update(view(number).image).box, abs=1e-6)
        assert array.detections[0].id != first_id


def test_a_hidden_target_is_lost_and_found_again_with_its_id(rig):
    track_id = rig.start_track()
    for _ in range(5):
        rig.show(view(0, hidden=True).image)
    rig.wait_for_state("lost")
    status, _ = rig.wait_for_status("lost")
    assert status.level == DiagnosticStatus.WARN
    detections = len(rig.detections)
    assert [rig.show(view(0, hidden=True).image).detections for _ in range(10)] == [[]] * 10
    assert len(rig.detections) == detections
    found = [array for _ in range(30) if (array := rig.show(view(0).image)).detections]
    assert found[-1].detections[0].id == track_id
    assert box_in(found[-1]).iou(view(0).box) > 0.6
    rig.wait_for_state("tracking")


def test_a_track_lost_for_lost_timeout_ends_even_with_no_more_frames(rig):
    rig.start_track()
    for _ in range(5):
        rig.show(view(0, hidden=True).image)
    rig.wait_for_state("lost")
    rig.ros.set_parameters("tracker", {"lost_timeout": 1})
    rig.wait_for_state("idle")
    rig.ros.set_parameters("tracker", {"lost_timeout": 30})
    assert "ended: the target was lost for 1 s" in rig.process.log
    assert rig.show(view(0).image).detections == []


def test_a_flood_of_frames_is_dropped_and_counted_and_the_newest_wins(rig):
    rig.start_track()
    _, before = rig.wait_for_status()
    answered, sent = len(rig.arrays), 0
    for _ in range(10):
        burst = [image_message(rig.next_header(), view(0).image) for _ in range(4)]
        with rig.process.paused():
            for message in burst:
                rig.camera.publish(message)
        sent += len(burst)
        rig.ros.wait_for(lambda: rig.arrays[-1].header == burst[-1].header, "the newest")  # noqa: B023
    _, after = rig.wait_for_status()
    dropped = int(after["frames_dropped"]) - int(before["frames_dropped"])
    assert 0 < dropped == sent - (len(rig.arrays) - answered)


def test_diagnostics_give_rates_latency_state_and_score(rig):
    track_id = rig.start_track()
    timer = rig.ros.node.create_timer(
        0.05, lambda: rig.camera.publish(image_message(rig.next_header(), view(0).image))
    )
    rig.wait_for_status("tracking")
    status, values = rig.wait_for_status("tracking")
    rig.ros.node.destroy_timer(timer)
    rig.ros.wait_for(lambda: nanoseconds(rig.arrays[-1].header.stamp) == stamp_of(rig.number))
    assert (status.level, values["state"], values["id"]) == (
        DiagnosticStatus.OK,
        "tracking",
        track_id,
    )
    assert 0 < float(values["input_rate_hz"]) < 60
    assert float(values["score"]) > 0.5
    assert 0 < float(values["processing_ms"]) < float(values["latency_ms"])
    assert "camera_info" in values["pose"]


def test_a_step_back_in_time_ends_the_track_and_clears_the_history(rig):
    image = view(0).image
    rig.show(image, 10 * 10**9)
    rig.send_roi(view(0).box)
    assert all(rig.show(image, seconds * 10**9).detections for seconds in (11, 12))
    assert rig.show(image, 10 * 10**9).detections == []
    rig.wait_for_state("idle")
    assert "ended: time jumped back by 2.000 s" in rig.process.log
    rig.send_target(view(0).box, 9 * 10**9, logs="0.000 s of history")


@pytest.mark.parametrize("stamp", [0, 5 * 10**9])
def test_frames_with_one_stamp_are_tracked(rig, stamp):
    rig.show(view(0).image, stamp)
    rig.send_target(view(0).box, stamp)
    for number in range(1, 15):
        assert box_in(rig.show(view(number).image, stamp)).iou(view(number).box) > 0.6


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_same_track(rig, encoding):
    def show(number):
        encoded = encode(view(number).image, encoding, padding=10, big_endian=number % 2)
        return box_in(rig.answer(rig.wrap(encoded)))

    show(0)
    rig.send_roi(view(0).box)
    for number in (3, 6, 9, 12):
        assert show(number).iou(view(number).box) > 0.75


def test_an_unknown_encoding_is_named_once(rig):
    encoded = encode(view(0).image, "bgr8")
    encoded.encoding = "hsv8"
    for _ in range(4):
        rig.camera.publish(rig.wrap(encoded))
        rig.ros.spin_for(0.02)
    status, _ = rig.wait_for_status("hsv8")
    assert status.level == DiagnosticStatus.ERROR
    assert rig.process.log.count("hsv8") == 1


@pytest.mark.parametrize(
    ("fault", "warning"),
    [
        ({"width": 1920, "step": 3840}, "step of at least 5760 bytes, not 3840"),
        ({"data": bytes(1000)}, "needs 921600 bytes, not 1000"),
        ({"width": 2**31, "height": 2**31}, "4 to 8192 pixels"),
    ],
)
def test_a_malformed_frame_is_dropped_and_the_track_goes_on(rig, fault, warning):
    track_id = rig.start_track()
    encoded = encode(view(1).image, "rgb8")
    vars(encoded).update(fault)
    rig.expect_log(warning, lambda: rig.camera.publish(rig.wrap(encoded)))
    assert rig.show(view(1).image).detections[0].id == track_id


def test_a_change_of_size_ends_the_track(rig):
    rig.start_track()
    assert rig.show(view(1, (320, 240)).image).detections == []
    rig.wait_for_state("idle")
    assert "ended: the image size changed from 640x480 to 320x240" in rig.process.log


def test_boxes_resets_and_parameter_changes_may_come_in_any_order(rig):
    x, y, width, height = box = whole(view(0).box)
    choose = random.Random(0).choice
    actions = [
        lambda: rig.roi.publish(
            RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height)
        ),
        lambda: rig.target.publish(detection_message(header_at(stamp_of(rig.number - 3)), box)),
        lambda: rig.target.publish(detection_message(header_at(0), Box(0, 0, 1, 1))),
        lambda: rig.ros.call(Trigger, "tracker/reset"),
        lambda: rig.ros.set_parameters("tracker", {"seed": choose(range(5))}),
        lambda: rig.ros.set_parameters("tracker", {"algorithm": choose(["osf", "sparse_cf"])}),
        *[lambda: rig.camera.publish(image_message(rig.next_header(), view(0).image))] * 4,
    ]
    for _ in range(5):
        rig.show(view(0).image)
    detections = len(rig.detections)
    for _ in range(150):
        choose(actions)()
        rig.ros.spin_for(0.005)
    assert rig.ros.set_parameters("tracker", {"algorithm": "osf", "seed": 0}).successful
    rig.send_target(box, track_id="last", logs="Track last started")
    rig.camera.publish(image_message(header := rig.next_header(), view(0).image))
    rig.ros.wait_for(lambda: rig.detections and rig.detections[-1].header == header)
    assert rig.detections[-1].id == "last"
    stamps = [nanoseconds(each.header.stamp) for each in rig.detections[detections:]]
    assert stamps == sorted(set(stamps))
