"""`follower`: turns the tracker's detections into velocity commands. It avoids no obstacles."""

import dataclasses
import time

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header, String
from vision_msgs.msg import Detection2D, Detection2DArray

from sparse_tracker_ros.nodes.messages import detection_box, nanoseconds
from sparse_tracker_ros.nodes.parameters import declare_settings
from sparse_tracker_ros.nodes.running import run_node, steady_timer
from sparse_tracker_ros.nodes.subscriptions import MatchedSubscription, subscribe_to_camera
from sparse_tracker_ros.settings import setting
from sparse_tracker_ros.tracking.following import Following, FollowSettings, Sighting
from sparse_tracker_ros.vision.encodings import Decoder

_PERIOD = 0.02
_SHORTEST_RESTART = 0.5
# Waiting for a lost detection to be sent again would hold up the newer ones behind it.
_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_FAREWELL = Duration(seconds=0.5)


@dataclasses.dataclass(frozen=True)
class FollowerSettings(FollowSettings):
    stamped: bool = setting(False, "Publish TwistStamped instead of Twist.")
    frame_id: str = setting("base_link", "The frame of a TwistStamped: x forward, z up.")
    image_transport: str = setting(
        "raw", "How to read `image`, for its size.", choices=("raw", "compressed")
    )


class Follower(Node):
    def __init__(self) -> None:
        super().__init__("follower")
        fixed = ("stamped", "frame_id", "image_transport")
        self._settings = declare_settings(self, FollowerSettings(), self._apply, fixed)
        self._following = Following(self._settings)
        kind = TwistStamped if self._settings.stamped else Twist
        self._publisher = self.create_publisher(kind, "cmd_vel", 10)
        self._heard_at, self._tracker_state, self._track_id = 0.0, "", ""
        self._breaks = 0  # After each, an id that has been seen before may be another target's.
        self._image_size: tuple[int, int] | None = None
        self._camera: MatchedSubscription | None = None
        self._logged = ""
        self.create_subscription(
            Detection2DArray, "tracker/detections", self._on_detections, _NEWEST
        )
        self.create_subscription(String, "tracker/state", self._on_state, 10)
        steady_timer(self, _PERIOD, self._on_tick)

    def stop_robot(self) -> None:
        if self._following.silent:
            return
        self._following.stop("shutting down")
        while not self._following.silent:
            self._command()
        self._publisher.wait_for_all_acked(_FAREWELL)

    def _apply(self, settings: FollowerSettings) -> None:
        self._settings = self._following.settings = settings

    def _on_state(self, message: String) -> None:
        # Leaving idle counts too, since the old track's last detection may come after its end.
        self._breaks += "idle" in (self._tracker_state, message.data)
        self._tracker_state = message.data

    def _on_detections(self, message: Detection2DArray) -> None:
        now = time.monotonic()
        # A tracker that has restarted gives its old ids to other targets.
        self._breaks += now - self._heard_at > max(_SHORTEST_RESTART, self._settings.timeout)
        self._heard_at = now
        if not message.detections:
            self._following.stop("the target is not seen")
            return
        detection = message.detections[0]
        position, track_id = _position(detection), f"{self._breaks}/{detection.id}"
        if track_id != self._track_id:  # A change of image size always ends a track.
            self._track_id, self._image_size = track_id, None
        # A detection does not say where the middle of its image is. One frame will.
        if position is None and self._image_size is None and self._camera is None:
            self._camera = subscribe_to_camera(self, self._settings.image_transport, self._on_image)
        age = (self.get_clock().now().nanoseconds - nanoseconds(message.header.stamp)) / 1e9
        sighting = Sighting(track_id, detection_box(detection), position, self._image_size, age)
        self._following.see(sighting, now)

    def _on_image(self, message: Image | CompressedImage) -> None:
        try:
            height, width = Decoder().decode(message).shape[:2]
        except ValueError:
            return  # The tracker reports bad frames.
        self._image_size = (width, height)
        if self._camera is not None:
            self._camera.close()
            self._camera = None

    def _on_tick(self) -> None:
        self._command()
        if self._following.status != self._logged:
            self._logged = self._following.status
            self.get_logger().info(self._logged)

    def _command(self) -> None:
        command = self._following.command(time.monotonic())
        if command is None:
            return
        twist = Twist()
        twist.linear.x, twist.angular.z = command
        if self._settings.stamped:
            # Now, not the frame's time: controllers drop a command that looks old.
            header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self._settings.frame_id)
            self._publisher.publish(TwistStamped(header=header, twist=twist))
        else:
            self._publisher.publish(twist)


def _position(detection: Detection2D) -> tuple[float, float, float] | None:
    if not detection.results:
        return None
    point = detection.results[0].pose.pose.position
    return None if point.z <= 0 else (point.x, point.y, point.z)  # NaN passes, to be refused.


def main() -> None:
    run_node(Follower, before_shutdown=Follower.stop_robot)
