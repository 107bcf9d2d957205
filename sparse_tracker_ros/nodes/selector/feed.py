"""The live picture: the camera's newest frame, and what the tracker says of it."""

import math
import time
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String
from vision_msgs.msg import Detection2DArray

from sparse_tracker_ros.nodes.messages import detection_box, nanoseconds
from sparse_tracker_ros.nodes.selector.picture import Picture
from sparse_tracker_ros.nodes.subscriptions import LATCHED, subscribe_to_camera
from sparse_tracker_ros.vision.boxes import Box
from sparse_tracker_ros.vision.encodings import Decoder

# Seconds between arrivals rather than stamps, which some cameras leave at zero.
_BOX_LIFE = 0.5
_CAMERA_SILENCE = 2.0


class Feed:
    """Listens from its creation until `close`. Frames are decoded only by `refresh`."""

    def __init__(self, node: Node, image_transport: str) -> None:
        self.picture: Picture | None = None
        self._node, self._decoder = node, Decoder()
        self._frame: Any = None
        self._box: Box | None = None
        self._frame_time = self._box_time = -math.inf
        self._state = self._logged = ""
        self._changed = self._unreadable = False
        self._camera = subscribe_to_camera(node, image_transport, self._on_frame)
        self._tracker = [
            node.create_subscription(Detection2DArray, "tracker/detections", self._on_boxes, 1),
            node.create_subscription(String, "tracker/state", self._on_state, LATCHED),
        ]

    def close(self) -> None:
        self._camera.close()
        for subscription in self._tracker:
            self._node.destroy_subscription(subscription)

    def refresh(self) -> bool:
        """Bring `picture` up to date. True if the camera has changed size or gone back in time."""
        if self._frame is None or not self._changed:
            return False
        self._changed = False
        try:
            image = self._decoder.decode(self._frame, rescale=True)
        except ValueError as error:
            self._report(f"Dropped a frame from {self._camera.topic}: {error}")
            return False
        self._unreadable = False
        old, self.picture = self.picture, Picture(image, self._frame.header, self._fresh_box())
        return old is not None and (
            old.camera_size != self.picture.camera_size
            or nanoseconds(old.header.stamp) > nanoseconds(self.picture.header.stamp)
        )

    def caption(self) -> tuple[str, str]:
        """One line on how things stand, and the tracker state whose colour suits it."""
        if self._unreadable:
            return "Cannot read the camera: see the log", "lost"
        if self.picture is None:
            return f"Waiting for {self._camera.topic}", "idle"
        if time.monotonic() - self._frame_time > _CAMERA_SILENCE:
            return "No new frames from the camera", "idle"
        if self._fresh_box() is not None:
            return "Tracking", "tracking"
        if self._state == "lost":
            return "Target lost", "lost"
        return "Draw a box round the target", "idle"

    def _report(self, fault: str) -> None:
        self._unreadable = True
        logger = self._node.get_logger()
        if fault != self._logged and logger.warning(fault, throttle_duration_sec=1.0):
            self._logged = fault

    def _fresh_box(self) -> Box | None:
        return self._box if self._frame_time - self._box_time < _BOX_LIFE else None

    def _on_frame(self, message: Any) -> None:
        self._frame, self._frame_time, self._changed = message, time.monotonic(), True

    def _on_boxes(self, message: Detection2DArray) -> None:
        self._set_box(detection_box(message.detections[0]) if message.detections else None)

    def _on_state(self, message: String) -> None:
        self._state = message.data
        if self._state != "tracking":  # A paused bag brings no empty array to say so.
            self._set_box(None)

    def _set_box(self, box: Box | None) -> None:
        self._box, self._box_time, self._changed = box, time.monotonic(), True
