"""A user's side of `roi_selector`: rviz's names come from the shipped config."""

import itertools
import json
from pathlib import Path

import numpy as np
import yaml
from geometry_msgs.msg import Point, PointStamped
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D
from visualization_msgs.msg import InteractiveMarkerFeedback

from sparse_tracker_ros.nodes.messages import image_message, stamp_message
from sparse_tracker_ros.nodes.selector.picture import BAND_COLOUR, FRAME_ROWS, compose

HERE = Path(__file__).parent
RECORDING = json.loads((HERE / "data" / "rviz_mouse.json").read_text())
RVIZ = yaml.safe_load((HERE.parents[1] / "config" / "tracker.rviz").read_text())
MANAGER = RVIZ["Visualization Manager"]
DISPLAYS = {display["Name"]: display for display in MANAGER["Displays"]}
TOOLS = {tool["Class"].split("/")[1]: tool for tool in MANAGER["Tools"]}
FIXED_FRAME = MANAGER["Global Options"]["Fixed Frame"]
MARKERS = DISPLAYS["Drag"]["Interactive Markers Namespace"]


def recorded(gesture):
    """The messages that rviz sent for one gesture."""
    kind = PointStamped if gesture.startswith("clicks") else InteractiveMarkerFeedback
    return [_filled(kind(), fields) for fields in RECORDING["gestures"][gesture]["messages"]]


def _filled(message, fields):
    for name, value in fields.items():
        nested = isinstance(value, dict)
        setattr(message, name, _filled(getattr(message, name), value) if nested else value)
    return message


def outline(pixels, colour):
    """The left, top, right and bottom of the picture's pixels of this colour, or None."""
    rows, columns = np.nonzero((pixels[:FRAME_ROWS] == colour).all(axis=2))
    return (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) if rows.size else None


class Desk:
    """Starts a selector, and watches it as rviz and rqt_image_view do."""

    def __init__(self, ros, parameters=None, remap=None, listen=True):
        self.ros, self.process = ros, ros.start("roi_selector", parameters, remap)
        self.cloud = self.image = None
        self._viewers, self._publishers, self._stamps = [], {}, itertools.count(10**11, 10**8)
        self.targets = ros.listen(Detection2D, "tracker/target") if listen else []

    def watch(self):
        subscribe, clouds = self.ros.node.create_subscription, DISPLAYS["Picture"]["Topic"]["Value"]
        self._viewers = [
            subscribe(PointCloud2, clouds, lambda new: setattr(self, "cloud", new), 1),
            subscribe(
                Image,
                "roi_selector/image",
                lambda new: setattr(self, "image", new),
                qos_profile_sensor_data,
            ),
        ]
        self.ros.wait_for(lambda: self.cloud and self.image, "the first picture")
        return self

    def look_away(self):
        for viewer in self._viewers:
            self.ros.node.destroy_subscription(viewer)
        self.cloud = self.image = None

    @property
    def pixels(self):
        return np.asarray(self.image.data).reshape(self.image.height, self.image.width, 3)

    @property
    def band(self):
        return outline(self.pixels, BAND_COLOUR)

    def says(self, caption, state):
        return np.array_equal(
            self.pixels[FRAME_ROWS:], compose(None, None, caption, state)[FRAME_ROWS:]
        )

    def send(self, topic, *messages, qos=100):
        if topic not in self._publishers:
            self._publishers[topic] = self.ros.publisher(type(messages[0]), topic, qos)
        for message in messages:
            self._publishers[topic].publish(message)

    def header(self):
        return Header(stamp=stamp_message(next(self._stamps)), frame_id="cam")

    def frame(self, width=640, height=480, colour=(90, 60, 30)):
        return image_message(self.header(), np.full((height, width, 3), colour, np.uint8))

    def show(self, frame, topic="image"):
        """Publish a frame until it is the picture, and return its header."""

        def shown():
            self.send(topic, frame, qos=1)
            self.ros.spin_for(0.1)
            return self.image.header == frame.header and self.cloud.header.stamp == stamp

        stamp = frame.header.stamp
        self.ros.wait_for(shown, "the frame in the picture")
        return frame.header

    def replay(self, *messages):
        clicks = isinstance(messages[0], PointStamped)
        topic = TOOLS["PublishPoint"]["Topic"]["Value"] if clicks else f"{MARKERS}/feedback"
        self.send(topic, *messages)

    def click(self, x, y):
        """A click in rqt_image_view."""
        self.send("roi_selector/image_mouse_left", Point(x=float(x), y=float(y)))

    def first_corner(self, x, y):
        self.click(x, y)
        self.ros.wait_for(lambda: self.band, "the first corner")

    def target(self):
        """The one box sent since the last call."""
        self.ros.wait_for(lambda: self.targets, "a box")
        self.ros.wait_for(lambda: not self.band, "the picture to thaw")
        (target,) = self.targets
        self.targets.clear()
        return target

    def expect_log(self, text, action):
        start = len(self.process.log)
        action()
        self.ros.wait_for(lambda: text in self.process.log[start:], f"{text!r} in the log")
