"""When the tracker node gives a pose, and what it says when it cannot."""

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray

from sparse_tracker_ros.nodes.messages import image_message, stamp_message
from sparse_tracker_ros.nodes.subscriptions import LATCHED
from sparse_tracker_ros.vision.scene import PATHS, TARGET_HEIGHT, Scene

SCENE = Scene(320, 240, PATHS["still"])
VIEW = SCENE.render(0)


def header(seconds):
    return Header(stamp=stamp_message(round(seconds * 1e9)), frame_id="optical")


def xyz(pose):
    return pose.position.x, pose.position.y, pose.position.z


class Rig:
    def __init__(self, ros, image="image", info=None):
        self.ros, self.time = ros, 100.0
        box = ",".join(map(str, VIEW.box))
        ros.start("tracker_node", {"initial_roi": box, "lost_timeout": 600}, {"image": image})
        self.poses = ros.listen(PoseStamped, "tracker/pose")
        self._arrays = ros.listen(Detection2DArray, "tracker/detections")
        self._diagnostics = ros.listen(DiagnosticArray, "/diagnostics")
        self._image, self._depth = ros.publisher(Image, image), ros.publisher(Image, "depth")
        self._info = info or ros.publisher(CameraInfo, "camera_info")

    def calibrate(self, **changes):
        fields = {"width": 320, "height": 240, "k": SCENE.pinhole.matrix.ravel(), **changes}
        self._info.publish(CameraInfo(**fields))

    def depth(self, seconds, metres=VIEW.depth, encoding="32FC1"):
        self._depth.publish(image_message(header(seconds), metres, encoding))

    def frame(self, image=VIEW.image, step=1.0):
        """Return the pose and covariance in its detection, or None if there is no detection."""
        self.time += step
        self._arrays.clear()
        self._image.publish(image_message(header(self.time), image))
        self.ros.wait_for(lambda: self._arrays, "an answer")
        detections = self._arrays[0].detections
        return detections[0].results[0].pose if detections else None

    def wait_for_diagnosis(self, words, meanwhile):
        def said():
            meanwhile()
            return any(words in str(message) for message in self._diagnostics)

        self._diagnostics.clear()
        self.ros.wait_for(said, f"diagnostics to say {words!r}")

    def frame_with_depth(self, lead=0.0, step=1.0, **depth):
        self.depth(self.time + step - lead, **depth)
        self.ros.spin_for(0.03)
        return self.frame(step=step)

    def wait_for_pose(self, frame):
        return self.ros.wait_for(lambda: (pose := frame()).pose.position.z and pose, "a pose")


def test_a_pose_needs_calibration_and_a_range_and_diagnostics_name_what_is_missing(ros):
    rig = Rig(ros)
    rig.wait_for_diagnosis("no camera_info", rig.frame)
    rig.calibrate()
    rig.wait_for_diagnosis("and no target_height", rig.frame)
    rig.wait_for_diagnosis("depth_tolerance", lambda: rig.frame_with_depth(lead=0.15))
    holes = np.full_like(VIEW.depth, np.nan)
    rig.wait_for_diagnosis("valid depth", lambda: rig.frame_with_depth(metres=holes))
    rig.wait_for_diagnosis("'bgr8'", lambda: rig.frame_with_depth(metres=VIEW.image, encoding=""))
    assert rig.frame().pose.position.z == 0
    assert not rig.poses

    rig.depth(rig.time)  # Late, but of this very frame.
    ros.wait_for(lambda: rig.poses, "the pose that was owed")
    assert rig.poses[0].header == header(rig.time)

    found = rig.wait_for_pose(lambda: rig.frame_with_depth(lead=0.05))
    assert xyz(found.pose) == pytest.approx(VIEW.position, abs=0.02)
    assert 0 < found.covariance[14] < 0.05**2
    ros.wait_for(lambda: rig.poses[-1] == PoseStamped(header=header(rig.time), pose=found.pose))

    assert ros.set_parameters("tracker", {"target_height": TARGET_HEIGHT}).successful
    found = rig.frame()
    assert xyz(found.pose) == pytest.approx(VIEW.position, rel=0.05, abs=0.02)
    assert found.covariance[14] > 0.1**2

    hidden = SCENE.render(0, hidden=True)
    ros.wait_for(lambda: rig.frame(hidden.image) is None, "the loss")
    lost_at = rig.time
    rig.depth(lost_at, hidden.depth)
    ros.spin_for(0.3)
    assert rig.poses[-1].header.stamp.sec < lost_at


def test_a_rectified_topic_uses_p_and_frozen_stamps_do_not_keep_old_depth_alive(ros):
    rig = Rig(ros, image="image_rect_color")
    rig.calibrate(k=np.eye(3).ravel(), p=(SCENE.pinhole.matrix @ np.eye(3, 4)).ravel())
    found = rig.wait_for_pose(lambda: rig.frame_with_depth(step=0))
    assert xyz(found.pose) == pytest.approx(VIEW.position, abs=0.02)
    assert [rig.frame(step=0) for _ in range(10)][-1].pose.position.z == 0


def test_a_target_that_returns_is_not_given_depth_from_long_before_with_frozen_stamps(ros):
    rig = Rig(ros)
    rig.calibrate()
    rig.wait_for_pose(lambda: rig.frame_with_depth(step=0))
    hidden = SCENE.render(0, hidden=True).image
    ros.wait_for(lambda: rig.frame(hidden, step=0) is None, "the loss")
    rig.depth(rig.time)
    ros.spin_for(0.1)
    for _ in range(10):
        rig.frame(hidden, step=0)
    found = ros.wait_for(lambda: rig.frame(step=0), "the target's return")
    assert found.pose.position.z == 0


def test_a_calibration_that_was_latched_before_the_tracker_started_is_heard(ros):
    info = ros.publisher(CameraInfo, "camera_info", LATCHED, wait=False)
    info.publish(CameraInfo(width=320, height=240, k=SCENE.pinhole.matrix.ravel()))
    rig = Rig(ros, info=info)
    found = rig.wait_for_pose(rig.frame_with_depth)
    assert xyz(found.pose) == pytest.approx(VIEW.position, abs=0.02)
