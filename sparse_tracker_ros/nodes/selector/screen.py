"""Shows the picture to rviz as a cloud, and to image viewers as an image."""

import time

from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Header

from sparse_tracker_ros.nodes.messages import image_message
from sparse_tracker_ros.nodes.selector.cloud import PictureCloud
from sparse_tracker_ros.nodes.selector.corners import Selection
from sparse_tracker_ros.nodes.selector.feed import Feed
from sparse_tracker_ros.nodes.selector.picture import Picture, compose

_NOTICE_SECONDS = 3.0
# At depth 1, a large message is replaced before its lost pieces can be sent again.
_QUEUE_DEPTH = 3


class Screen:
    def __init__(self, node: Node) -> None:
        self._node, self._cloud = node, PictureCloud()
        self._clouds = node.create_publisher(PointCloud2, "~/picture", _QUEUE_DEPTH)
        self._images = node.create_publisher(Image, "~/image", _QUEUE_DEPTH)
        self._notice, self._notice_end = "", 0.0

    @property
    def watched(self) -> bool:
        return any(each.get_subscription_count() for each in (self._clouds, self._images))

    def warn(self, notice: str, reason: object) -> None:
        """Put a few words under the picture, where the user is looking, and the rest in the log."""
        self._notice, self._notice_end = notice, time.monotonic() + _NOTICE_SECONDS
        self._node.get_logger().warning(f"{notice}: {reason}")

    def show(self, feed: Feed, selection: Selection | None) -> None:
        """Publish the frozen picture of a selection, or else the live one."""
        picture: Picture | None
        if selection is not None:
            self._notice_end = 0.0
            picture = selection.picture
            pixels = compose(picture, selection.band, "Now the opposite corner", "idle")
        else:
            picture = feed.picture
            noticing = time.monotonic() < self._notice_end
            caption, state = (self._notice, "lost") if noticing else feed.caption()
            pixels = compose(picture, None, caption, state)
        header = picture.header if picture else Header()
        if self._clouds.get_subscription_count():
            self._clouds.publish(self._cloud.message(pixels, header.stamp))
        if self._images.get_subscription_count():
            self._images.publish(image_message(header, pixels))
