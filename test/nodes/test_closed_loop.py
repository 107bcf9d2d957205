"""Camera, tracker and follower as three processes, with the scene's truth as the judge."""

import math
import signal

import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from vision_msgs.msg import Detection2DArray

from sparse_tracker_ros.nodes.messages import nanoseconds
from sparse_tracker_ros.vision.scene import PATHS, Scene

SIZE = {"width": 320, "height": 240}
DISTANCE = 1.0
START = math.hypot(*PATHS["still"][0][1:])


def start(ros, path, **camera):
    """Return the tracker's process and the truth."""
    box = Scene(**SIZE, path=PATHS[path]).render(0).box
    ros.start("camera", {**SIZE, "path": path, "depth_holes": 1 / 3, **camera})
    tracker = ros.start(
        "tracker_node", {"initial_roi": ",".join(map(str, box)), "lost_timeout": 60}
    )
    return tracker, ros.listen(Detection2DArray, "camera/truth")


def xyz(point):
    return np.array([point.x, point.y, point.z])


def position(truth):
    return xyz(truth.detections[0].results[0].pose.pose.position)


def seconds(message):
    return nanoseconds(message.header.stamp) / 1e9


class Loop:
    def __init__(self, ros):
        self.ros = ros
        ros.start("follower", {"stamped": True, "distance": DISTANCE})
        self.tracker, self.truths = start(ros, "still", stamped=True)
        self.commands = ros.listen(TwistStamped, "cmd_vel")

    def wait_until_driving(self):
        def driving():
            has_moved = self.truths[4:] and np.linalg.norm(position(self.truths[-1])) < START - 0.02
            return has_moved and self.commands and self.commands[-1].twist.linear.x > 0.1

        self.ros.wait_for(driving, "the robot to drive")

    def wait_until_at_rest(self):
        def at_rest():
            silent = seconds(self.truths[-1]) - seconds(self.commands[-1]) > 0.7
            still = np.array_equal(position(self.truths[-5]), position(self.truths[-1]))
            return self.commands[-1].twist == Twist() and silent and still

        self.ros.wait_for(at_rest, "the robot to rest")

    def time_to_stop(self, since):
        """Until the zero command that followed the last motion."""
        self.wait_until_at_rest()
        last = max(index for index, each in enumerate(self.commands) if each.twist != Twist())
        return seconds(self.commands[last + 1]) - since

    def now(self):
        return self.ros.node.get_clock().now().nanoseconds / 1e9


def test_it_stops_while_the_target_is_hidden_then_resumes_and_settles(ros):
    loop = Loop(ros)
    loop.wait_until_driving()
    ros.set_parameters("camera", {"hidden": True})

    def first_hidden():
        return next((t for t in loop.truths if t.detections[0].results[0].hypothesis.score == 0), 0)

    delay = loop.time_to_stop(seconds(ros.wait_for(first_hidden, "the screen")))
    assert delay < 0.3
    assert np.linalg.norm(position(loop.truths[-1])) > 1.15 * DISTANCE

    def errors():
        right, _, ahead = position(loop.truths[-1])
        return abs(math.hypot(right, ahead) / DISTANCE - 1), math.degrees(abs(right / ahead))

    ros.set_parameters("camera", {"hidden": False})
    ros.wait_for(lambda: errors()[0] < 0.1 and errors()[1] < 5, "the approach")
    loop.wait_until_at_rest()
    print("stopped after {:.3f} s; settled within {:.1%}, {:.1f} degrees".format(delay, *errors()))
    assert errors()[0] < 0.1
    assert errors()[1] < 5


def test_it_stops_when_the_tracker_is_killed(ros):
    loop = Loop(ros)
    loop.wait_until_driving()
    loop.tracker.stopped = True
    loop.tracker.send_signal(signal.SIGKILL)
    delay = loop.time_to_stop(loop.now())
    print(f"stopped after {delay:.3f} s")
    assert delay < 0.3
    assert np.linalg.norm(position(loop.truths[-1])) > 1.15 * DISTANCE


@pytest.mark.parametrize("encoding", ["16UC1", "32FC1"])
def test_the_pose_is_within_2_percent_with_a_third_of_depth_invalid(ros, encoding):
    _, truths = start(ros, "tour", paused=True, depth_encoding=encoding)
    poses = ros.listen(PoseStamped, "tracker/pose")
    ros.wait_for(lambda: poses, "a pose")
    ros.set_parameters("camera", {"paused": False})
    ros.wait_for(lambda: truths and position(truths[-1])[2] < 2.22, "the target to come near")
    truth_at = {seconds(truth): position(truth) for truth in truths}
    pairs = [(xyz(p.pose.position), truth_at[seconds(p)]) for p in poses if seconds(p) in truth_at]
    errors = [np.linalg.norm(found - true) / np.linalg.norm(true) for found, true in pairs]
    print(f"{len(errors)} poses: median error {np.median(errors):.2%}, worst {max(errors):.2%}")
    assert np.ptp([true[2] for _, true in pairs]) > 0.5
    assert max(errors) < 0.02
