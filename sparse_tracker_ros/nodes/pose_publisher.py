"""The tracker node's third dimension: from a box, `camera_info` and `depth` to `~/pose`."""

import dataclasses
import re
from collections import deque
from typing import NamedTuple

from geometry_msgs.msg import PoseStamped, PoseWithCovariance
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from sparse_tracker_ros.nodes.messages import nanoseconds
from sparse_tracker_ros.nodes.parameters import declare_settings
from sparse_tracker_ros.nodes.subscriptions import MatchedSubscription
from sparse_tracker_ros.settings import Settings, setting
from sparse_tracker_ros.vision.boxes import Box
from sparse_tracker_ros.vision.camera_model import CameraModel
from sparse_tracker_ros.vision.depth import Range, target_depth
from sparse_tracker_ros.vision.position import Placement, place, range_from_height

_DEPTH_FRAMES_KEPT, _BOXES_KEPT = 6, 64
_FRAMES_PER_DEPTH = 3


@dataclasses.dataclass(frozen=True)
class PoseSettings(Settings):
    target_height: float = setting(
        0.0, "Metres. Gives a range from the box when depth gives none. 0 if unknown.", 0, 1000
    )
    depth_tolerance: float = setting(
        0.1, "Seconds by which the stamps of a frame and its depth may differ.", 0, 1
    )
    calibration: str = setting(
        "auto",
        "Whether frames are raw (K and D apply) or rectified (P applies). "
        "auto: rectified if the image topic's name has the word rect.",
        choices=("auto", "raw", "rectified"),
    )


class _Seen(NamedTuple):
    header: Header
    box: Box
    image_size: tuple[int, int]


class PosePublisher:
    def __init__(self, node: Node) -> None:
        self._settings = declare_settings(node, PoseSettings(), self._apply)
        self._publisher = node.create_publisher(PoseStamped, "~/pose", 10)
        self._named_rectified = bool(
            re.search(r"[/_]rect(ified)?([/_]|$)", node.resolve_topic_name("image"))
        )
        self._info: CameraInfo | None = None
        self._depths: deque[Image] = deque(maxlen=_DEPTH_FRAMES_KEPT)
        self._boxes: deque[_Seen] = deque(maxlen=_BOXES_KEPT)
        self._frames_since_depth = 0
        self._last_header: Header | None = None
        self._pose_owed = False
        self._outcome = ""
        self._info_input = MatchedSubscription(
            node, CameraInfo, "camera_info", self._on_info, hear_latched=True
        )
        self._depth_input = MatchedSubscription(node, Image, "depth", self._on_depth)

    @property
    def status(self) -> str:
        """Where the range comes from, or what is missing."""
        if self._info is None:
            return f"no pose: no camera_info on {self._info_input.topic}"
        if not self._depths and not self._settings.target_height:
            return f"no pose: no depth on {self._depth_input.topic}, and no target_height"
        return self._outcome or "no pose: the target is not seen"

    def report(
        self, header: Header, box: Box | None, image_size: tuple[int, int]
    ) -> PoseWithCovariance | None:
        """Publish and return the pose for this frame's box, if there is one."""
        self._frames_since_depth += 1
        stamps_frozen = self._last_header is not None and _apart(self._last_header, header) == 0
        self._last_header = header
        if stamps_frozen and self._frames_since_depth > _FRAMES_PER_DEPTH:
            self._depths.clear()  # Nothing else would show that depth has stopped.
        if box is None:
            self.clear()
            return None
        self._boxes.append(_Seen(header, box, image_size))
        return self._publish()

    def clear(self) -> None:
        """Forget the target: a track has started or ended, or the target is lost."""
        self._boxes.clear()
        self._pose_owed, self._outcome = False, ""

    def _apply(self, settings: PoseSettings) -> None:
        self._settings = settings

    def _on_info(self, message: CameraInfo) -> None:
        self._info = message

    def _on_depth(self, message: Image) -> None:
        self._depths.append(message)
        self._frames_since_depth = 0
        # Depth often trails its frame. The detection has not waited, but the pose can follow.
        if self._pose_owed:
            self._publish()

    def _publish(self) -> PoseWithCovariance | None:
        if self._info is None:
            return None
        header, box, image_size = self._boxes[-1]
        choice = self._settings.calibration
        rectified = self._named_rectified if choice == "auto" else choice == "rectified"
        try:
            camera = CameraModel.from_info(self._info, image_size, rectified)
            measured, source = self._range(camera)
            pose = _pose_message(place(camera, box, measured))
        except ValueError as error:
            self._pose_owed, self._outcome = True, f"no pose: {error}"
            return None
        self._pose_owed, self._outcome = False, f"from {source}"
        self._publisher.publish(PoseStamped(header=header, pose=pose.pose))
        return pose

    def _range(self, camera: CameraModel) -> tuple[Range, str]:
        try:
            return self._range_from_depth(), "depth"
        except ValueError as error:
            if not self._settings.target_height:
                raise
            measured = range_from_height(camera, self._boxes[-1].box, self._settings.target_height)
            return measured, f"target_height ({error})"

    def _range_from_depth(self) -> Range:
        if not self._depths:
            raise ValueError(f"no depth on {self._depth_input.topic}")
        header = self._boxes[-1].header
        depth = min(reversed(self._depths), key=lambda each: _apart(each.header, header))
        if (gap := _apart(depth.header, header)) > self._settings.depth_tolerance:
            raise ValueError(f"the nearest depth is {gap:.3f} s off, more than depth_tolerance")
        # Read the depth where the target was at the depth's own time.
        seen = min(reversed(self._boxes), key=lambda each: _apart(each.header, depth.header))
        return target_depth(depth, seen.box, seen.image_size)


def _apart(first: Header, second: Header) -> float:
    return abs(nanoseconds(first.stamp) - nanoseconds(second.stamp)) / 1e9


def _pose_message(placement: Placement) -> PoseWithCovariance:
    message = PoseWithCovariance(covariance=placement.covariance.ravel())
    point, turn = message.pose.position, message.pose.orientation
    point.x, point.y, point.z = placement.position
    turn.x, turn.y, turn.z, turn.w = placement.orientation
    return message
