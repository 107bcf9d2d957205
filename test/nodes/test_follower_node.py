"""The follower alone, fed by the test."""

import signal

import numpy as np
import pytest
from geometry_msgs.msg import Twist, TwistStamped
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String
from vision_msgs.msg import Detection2DArray

from sparse_tracker_ros.nodes.messages import (
    detection_message,
    image_message,
    nanoseconds,
    stamp_message,
)
from sparse_tracker_ros.nodes.subscriptions import LATCHED
from sparse_tracker_ros.vision.boxes import Box


class Rig:
    def __init__(self, ros, **parameters):
        self.ros, self.follower = ros, ros.start("follower", parameters)
        self.commands = ros.listen(TwistStamped if parameters.get("stamped") else Twist, "cmd_vel")
        self._detections = ros.publisher(Detection2DArray, "tracker/detections")
        self.age, self.depth, self.seen, self.track = 0.0, 4.0, True, "1"
        self.box = Box(100, 80, 40, 40)
        self.feed = ros.node.create_timer(0.03, self._publish)

    @property
    def last(self):
        command = self.commands[-1] if self.commands else Twist()
        return getattr(command, "twist", command)

    def wait_until_moving(self):
        self.ros.wait_for(lambda: self.last.linear.x > 0.05, "the robot to move")

    def wait_until_stopped_and_silent(self):
        self.ros.wait_for(lambda: self.commands[-3:] == [Twist()] * 3, "a stop")
        self.ros.spin_for(0.2)
        count = len(self.commands)
        self.ros.spin_for(0.3)
        assert len(self.commands) == count
        assert self.last == Twist()

    def _publish(self):
        now = self.ros.node.get_clock().now().nanoseconds
        header = Header(stamp=stamp_message(now - round(self.age * 1e9)))
        detection = detection_message(header, self.box, track_id=self.track)
        detection.results[0].pose.pose.position.z = self.depth
        self._detections.publish(
            Detection2DArray(header=header, detections=[detection] * self.seen)
        )


def test_it_stops_and_falls_silent_on_loss_staleness_and_silence(ros):
    rig = Rig(ros)
    for name, bad in (("seen", False), ("age", 1.0)):
        rig.wait_until_moving()
        good = getattr(rig, name)
        setattr(rig, name, bad)
        ros.wait_for(lambda: rig.last == Twist(), "a stop")
        rig.wait_until_stopped_and_silent()
        setattr(rig, name, good)
    rig.wait_until_moving()
    rig.feed.cancel()
    rig.wait_until_stopped_and_silent()
    assert "max_age" in rig.follower.log
    assert "silent" in rig.follower.log


def test_silence_stops_it_while_simulated_time_stands_still(ros):
    rig = Rig(ros, use_sim_time=True)
    rig.feed.cancel()
    detection = detection_message(Header(), Box(100, 80, 40, 40))
    detection.results[0].pose.pose.position.z = 4.0
    publisher = ros.publisher(Detection2DArray, "tracker/detections")
    message = Detection2DArray(detections=[detection])
    ros.wait_for(lambda: publisher.publish(message) or rig.last.linear.x > 0, "the robot to move")
    rig.wait_until_stopped_and_silent()


@pytest.fixture
def hangups_heard():
    """Under nohup a node would inherit an ignored SIGHUP, and rightly go on ignoring it."""
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    yield
    signal.signal(signal.SIGHUP, before)


@pytest.mark.usefixtures("hangups_heard")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_its_last_word_is_stop(ros, how):
    # With so long a timeout, only the shutdown can be what stops it.
    rig = Rig(ros, timeout=2, max_age=2, stamped=True, frame_id="tool")
    rig.wait_until_moving()
    assert rig.follower.stop(how) == 0
    ros.wait_for(lambda: rig.last == Twist(), "a stop", timeout=20)
    assert rig.commands[0].header.frame_id == "tool"


def test_stamped_commands_carry_the_present_time_not_the_frames(ros):
    rig = Rig(ros, max_age=2, stamped=True)
    rig.age, began = 1.0, ros.node.get_clock().now().nanoseconds
    rig.wait_until_moving()
    assert nanoseconds(rig.commands[0].header.stamp) > began


def test_with_no_pose_it_centres_the_target_in_each_tracks_image(ros):
    rig = Rig(ros)
    rig.depth = 0.0
    camera = ros.publisher(Image, "image", wait=False)
    for rig.track, width, sign in (("1", 640, 1), ("2", 160, -1)):
        frame = image_message(Header(), np.zeros((240, width), np.uint8))
        ros.wait_for(lambda f=frame, s=sign: camera.publish(f) or s * rig.last.angular.z > 0.1)
        ros.wait_for(lambda: camera.get_subscription_count() == 0, "it to let go of the camera")
    assert all(command.linear.x == 0 for command in rig.commands)

    assert not ros.set_parameters("follower", {"max_turn_rate": -1.0}).successful
    assert ros.set_parameters("follower", {"max_turn_rate": 0.05}).successful
    ros.wait_for(lambda: rig.last.angular.z == -0.05, "the new limit")


def test_a_restarted_trackers_target_is_not_held_to_the_old_ones_size(ros):
    rig = Rig(ros)
    rig.depth = 0.0
    camera = ros.publisher(Image, "image", wait=False)
    frame = image_message(Header(), np.zeros((240, 640), np.uint8))
    ros.wait_for(lambda: camera.publish(frame) or rig.last.angular.z > 0.1, "a turn")
    rig.feed.cancel()
    rig.wait_until_stopped_and_silent()
    ros.spin_for(0.3)
    rig.box = Box(100, 80, 10, 10)
    rig.feed.reset()
    ros.wait_for(lambda: camera.publish(frame) or rig.last.angular.z > 0.3, "another turn")
    assert all(command.linear.x == 0 for command in rig.commands)


def test_a_new_track_with_the_old_id_has_its_own_image_and_first_size(ros):
    rig = Rig(ros, timeout=2, max_age=2)  # So that no pause is taken for a restart.
    rig.depth = 0.0
    states = ros.publisher(String, "tracker/state", LATCHED)
    camera = ros.publisher(Image, "image", wait=False)
    wide, narrow = (image_message(Header(), np.zeros((240, n), np.uint8)) for n in (640, 160))
    ros.wait_for(lambda: camera.publish(wide) or rig.last.angular.z > 0.1, "a turn to the left")
    rig.seen = False
    states.publish(String(data="idle"))
    rig.wait_until_stopped_and_silent()
    states.publish(String(data="tracking"))
    rig.box, rig.seen = Box(100, 80, 10, 10), True
    ros.wait_for(lambda: camera.publish(narrow) or rig.last.angular.z < -0.1, "a turn to the right")
    assert all(command.linear.x == 0 for command in rig.commands)


def test_a_range_of_nan_stops_it(ros):
    rig = Rig(ros)
    rig.wait_until_moving()
    rig.depth = float("nan")
    ros.wait_for(lambda: "malformed" in rig.follower.log, "the reason")
    rig.wait_until_stopped_and_silent()
