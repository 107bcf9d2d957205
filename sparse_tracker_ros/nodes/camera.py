"""`camera`: a video, an image folder, a device or the built-in scene, as an image topic."""

import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.nodes.camera_settings import LIVE, CameraSettings
from sparse_tracker_ros.nodes.messages import image_message
from sparse_tracker_ros.nodes.parameters import declare_settings
from sparse_tracker_ros.nodes.running import run_node, steady_timer
from sparse_tracker_ros.nodes.scene_feed import SceneFeed
from sparse_tracker_ros.offline.sources import open_source

SCENE_RATE = 30.0
_FAREWELL = Duration(seconds=1)
_DEVICE_POLL_RATE = 1000.0  # A read waits for the device. Reading less often would queue frames.


def is_device(source: str) -> bool:
    path = Path(source)
    return path.is_char_device() or (source.isdecimal() and not path.exists())


class Camera(Node):
    def __init__(self) -> None:
        super().__init__("camera")
        fixed = [spec.name for spec in CameraSettings.specs() if spec.name not in LIVE]
        self._settings = declare_settings(self, CameraSettings(), self._apply, fixed)
        self._publisher = self.create_publisher(Image, "image", 5)
        self._started = False
        source = self._settings.source
        if source == "scene":
            self._play_scene()
        elif is_device(source):
            self._play_device(source)
        else:
            self._play_recording(Path(source).expanduser())
        self.get_logger().info(f"{source} plays once {self._publisher.topic_name} has a subscriber")

    def _apply(self, settings: CameraSettings) -> None:
        self._settings = settings

    def _play_scene(self) -> None:
        feed, rate = SceneFeed(self, self._settings), self._settings.rate or SCENE_RATE
        number = -1

        def publish() -> None:
            nonlocal number
            number = max(number + (not self._settings.paused), 0)
            header = self._header()
            self._publish(header, feed.render(header, number / rate, self._settings))

        self._every(rate, publish)

    def _play_recording(self, path: Path) -> None:
        source = open_source(path)
        frames, frame = source.frames(), None

        def publish() -> None:
            nonlocal frames, frame
            if frame is None or not self._settings.paused:
                frame = next(frames, None)
            if frame is None and self._settings.loop:
                frames = source.frames()
                frame = next(frames, None)
            if frame is None:
                self.get_logger().info(f"{path} has ended")
                self._publisher.wait_for_all_acked(_FAREWELL)
                sys.exit()
            self._publish(self._header(), frame.image)

        self._every(self._settings.rate or source.fps, publish)

    def _play_device(self, name: str) -> None:
        device = cv2.VideoCapture(int(name) if name.isdecimal() else name, cv2.CAP_V4L2)
        if not device.isOpened():
            raise ValueError(
                f"cannot open camera {name}: is it plugged in, free, and are you in group video?"
            )
        device.set(cv2.CAP_PROP_FRAME_WIDTH, self._settings.width)
        device.set(cv2.CAP_PROP_FRAME_HEIGHT, self._settings.height)
        if self._settings.rate:
            device.set(cv2.CAP_PROP_FPS, self._settings.rate)

        def publish() -> None:
            received, image = device.read()
            if not received:
                raise ValueError(f"camera {name} has stopped giving frames")
            self._publish(self._header(), np.asarray(image))

        self._every(_DEVICE_POLL_RATE, publish)

    def _every(self, rate: float, publish: Callable[[], None]) -> None:
        def on_tick() -> None:
            # Wait for the first subscriber, whose box is meant for the first frame.
            self._started = self._started or self._publisher.get_subscription_count() > 0
            try:
                if self._started:
                    publish()
            except ValueError as error:
                self.get_logger().fatal(str(error))
                sys.exit(1)

        steady_timer(self, 1 / rate, on_tick)

    def _header(self) -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=self._settings.frame_id)

    def _publish(self, header: Header, image: Pixels) -> None:
        self._publisher.publish(image_message(header, image))


def main() -> None:
    run_node(Camera)
