"""The `roi_selector` node: shows the camera, and sends the tracker the box that a user draws."""

import dataclasses
import time

from geometry_msgs.msg import Point, PointStamped
from rclpy.node import Node
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D

from sparse_tracker_ros.nodes.messages import detection_message
from sparse_tracker_ros.nodes.parameters import declare_settings
from sparse_tracker_ros.nodes.running import run_node, steady_timer
from sparse_tracker_ros.nodes.selector.cloud import FRAME_ID, spot_at
from sparse_tracker_ros.nodes.selector.corners import Corners, Gesture, Selection
from sparse_tracker_ros.nodes.selector.drag_marker import DragMarker
from sparse_tracker_ros.nodes.selector.feed import Feed
from sparse_tracker_ros.nodes.selector.picture import Spot
from sparse_tracker_ros.nodes.selector.screen import Screen
from sparse_tracker_ros.settings import Settings, setting


@dataclasses.dataclass(frozen=True)
class SelectorSettings(Settings):
    image_transport: str = setting(
        "raw", "Read `image` itself, or `image/compressed`.", choices=("raw", "compressed")
    )
    picture_rate: float = setting(15.0, "Pictures a second, while someone watches.", 1.0, 60.0)
    corner_timeout: float = setting(
        8.0,
        "Seconds after which a first corner is forgotten. With a live camera, keep it under the "
        "ten seconds of the tracker's history.",
        0.1,
        600.0,
    )


class RoiSelector(Node):
    def __init__(self) -> None:
        super().__init__("roi_selector")
        self._settings = declare_settings(self, SelectorSettings())
        self._corners, self._screen = Corners(), Screen(self)
        self._feed: Feed | None = None
        self._targets = self.create_publisher(Detection2D, "tracker/target", 10)
        self._reset = self.create_client(Trigger, "tracker/reset")
        self._marker = DragMarker(self, self._on_mouse, self._stop_tracking)
        self.create_subscription(PointStamped, "~/clicked_point", self._on_rviz_click, 10)
        self.create_subscription(Point, "~/image_mouse_left", self._on_rqt_click, 10)
        self.create_subscription(PointStamped, "~/clicked_pixel", self._on_foxglove_click, 10)
        steady_timer(self, 1 / self._settings.picture_rate, self._tick)

    def _tick(self) -> None:
        if not self._screen.watched:
            if self._feed is not None:
                self._feed.close()
                self._feed = None
                self._corners.cancel()
            return
        if self._feed is None:
            self._feed = Feed(self, self._settings.image_transport)
        if self._feed.refresh() and self._corners.cancel():
            self._screen.warn("Draw the box again", "the camera changed size or went back in time")
        self._corners.refresh(self._feed.picture)
        timeout = self._settings.corner_timeout
        if self._corners.cancel(placed_before=time.monotonic() - timeout):
            self._screen.warn("First corner forgotten", f"no second came within {timeout:g} s")
        self._screen.show(self._feed, self._corners.pending)

    def _on_rviz_click(self, click: PointStamped) -> None:
        if click.header.frame_id == FRAME_ID:
            self._on_mouse("click", "Publish Point", spot_at(click.point))
        else:
            reason = f"it is in frame {click.header.frame_id!r}; set Fixed Frame to {FRAME_ID!r}"
            self._screen.warn("Click ignored", reason)

    def _on_rqt_click(self, click: Point) -> None:
        self._on_mouse("click", "rqt_image_view", (click.x, click.y))

    def _on_foxglove_click(self, click: PointStamped) -> None:
        self._on_mouse("click", "Foxglove", (click.point.x, click.point.y))

    def _on_mouse(self, gesture: Gesture, source: str, spot: Spot) -> None:
        picture = self._feed.picture if self._feed else None
        try:
            finished = self._corners.follow(gesture, source, spot, picture, time.monotonic())
        except ValueError as error:
            self._screen.warn("Click ignored", error)
        else:
            if finished is not None:
                self._send(finished)

    def _send(self, selection: Selection) -> None:
        try:
            box = selection.camera_box()
        except ValueError as error:
            self._screen.warn("Box too small", error)
            return
        self._targets.publish(detection_message(selection.picture.header, box))
        if self._targets.get_subscription_count():
            self.get_logger().info("Chose the box {:.0f},{:.0f},{:.0f},{:.0f}".format(*box))
        else:
            self._screen.warn("No tracker", f"nothing subscribes to {self._targets.topic_name}")

    def _stop_tracking(self) -> None:
        self._corners.cancel()
        if self._reset.service_is_ready():
            self._reset.call_async(Trigger.Request())
        else:
            service = self.resolve_service_name(self._reset.srv_name)
            self._screen.warn("No tracker", f"nothing serves {service}")


def main() -> None:
    run_node(RoiSelector)
