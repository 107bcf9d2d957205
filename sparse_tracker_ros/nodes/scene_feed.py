"""The built-in scene as topics: depth, calibration, ground truth, and a base to drive."""

import math
import time

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray

from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.nodes.camera_settings import CameraSettings
from sparse_tracker_ros.nodes.messages import detection_message, image_message
from sparse_tracker_ros.vision.scene import PATHS, Scene, View

# Seconds. Publishing can stall when a subscriber is killed, and no stop is heard meanwhile.
_LONGEST_STEP = 0.25


class SceneFeed:
    def __init__(self, node: Node, settings: CameraSettings) -> None:
        self._scene = Scene(settings.width, settings.height, PATHS[settings.path])
        self._random = np.random.default_rng(0)
        self._info = node.create_publisher(CameraInfo, "camera_info", 5)
        self._depth = node.create_publisher(Image, "depth", 5)
        self._truth = node.create_publisher(Detection2DArray, "~/truth", 100)
        self._velocity, self._driven_at = (0.0, 0.0), time.monotonic()
        kind = TwistStamped if settings.stamped else Twist
        node.create_subscription(kind, "cmd_vel", self._on_command, 10)

    def render(self, header: Header, seconds: float, settings: CameraSettings) -> Pixels:
        """Publish all that goes with the frame at this time, and return the frame."""
        self._drive()
        view = self._scene.render(seconds, hidden=settings.hidden)
        self._info.publish(self._info_message(header))
        if self._depth.get_subscription_count():
            self._depth.publish(self._depth_message(header, view, settings))
        self._truth.publish(_truth_message(header, view))
        return view.image

    def _on_command(self, message: Twist | TwistStamped) -> None:
        twist = message.twist if isinstance(message, TwistStamped) else message
        velocity = (twist.linear.x, twist.angular.z)
        self._drive()
        self._velocity = velocity if all(map(math.isfinite, velocity)) else (0.0, 0.0)

    def _drive(self) -> None:
        # The worst kind of base: it obeys its last command for ever.
        now = time.monotonic()
        self._scene.drive(*self._velocity, min(now - self._driven_at, _LONGEST_STEP))
        self._driven_at = now

    def _info_message(self, header: Header) -> CameraInfo:
        (width, height), matrix = self._scene.size, self._scene.pinhole.matrix
        info = CameraInfo(header=header, width=width, height=height)
        info.distortion_model, info.d = "plumb_bob", [0.0] * 5
        info.k, info.r, info.p = matrix.ravel(), np.eye(3).ravel(), (matrix @ np.eye(3, 4)).ravel()
        return info

    def _depth_message(self, header: Header, view: View, settings: CameraSettings) -> Image:
        depth = view.depth
        if settings.depth_holes:
            depth[self._random.random(depth.shape, np.float32) < settings.depth_holes] = np.nan
        if settings.depth_encoding == "32FC1":
            return image_message(header, depth, "32FC1")
        millimetres = np.where(depth < 65, depth * 1000 + 0.5, 0).astype(np.uint16)
        return image_message(header, millimetres, "16UC1")


def _truth_message(header: Header, view: View) -> Detection2DArray:
    message = Detection2DArray(header=header)
    if view.box is not None:
        detection = detection_message(header, view.box, view.visible)
        point = detection.results[0].pose.pose.position
        point.x, point.y, point.z = view.position
        message.detections.append(detection)
    return message
