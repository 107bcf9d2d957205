"""The camera node's parameters."""

import dataclasses

from sparse_tracker_ros.settings import Settings, setting
from sparse_tracker_ros.vision.frame import MAX_IMAGE_SIDE
from sparse_tracker_ros.vision.scene import PATHS

LIVE = ("paused", "hidden", "depth_holes", "depth_encoding", "loop")
"""The settings that may change while the node runs."""


@dataclasses.dataclass(frozen=True)
class CameraSettings(Settings):
    source: str = setting("scene", "scene, a video, an image folder, or a device: 0, /dev/video0.")
    rate: float = setting(0.0, "Frames a second. 0: the source's own, 30 for the scene.", 0, 1000)
    loop: bool = setting(False, "Start a video or folder again at its end, instead of exiting.")
    paused: bool = setting(False, "Repeat the current frame. A device ignores it.")
    frame_id: str = setting("camera_optical_frame", "The frame in each header.")
    width: int = setting(640, "Of the scene; asked of a device.", 32, MAX_IMAGE_SIDE)
    height: int = setting(480, "Of the scene; asked of a device.", 32, MAX_IMAGE_SIDE)
    path: str = setting("tour", "How the scene's target moves.", choices=tuple(PATHS))
    hidden: bool = setting(False, "Stand a screen in front of the scene's target.")
    depth_encoding: str = setting("16UC1", "Of the scene's depth.", choices=("16UC1", "32FC1"))
    depth_holes: float = setting(0.0, "The share of the scene's depth that is invalid.", 0, 1)
    stamped: bool = setting(False, "The scene's cmd_vel is TwistStamped instead of Twist.")
