"""An invisible sheet over the picture, served as an interactive marker.

rviz lets the mouse slide the sheet and reports how far it went: that is the drag. The protocol is
small enough to speak directly, which spares a dependency on `interactive_markers` and its tf2.
"""

import math
from collections.abc import Callable

from geometry_msgs.msg import Point, Quaternion, Vector3
from rclpy.node import Node
from std_msgs.msg import Header
from visualization_msgs.msg import (
    InteractiveMarker,
    InteractiveMarkerControl,
    InteractiveMarkerPose,
    InteractiveMarkerUpdate,
    Marker,
    MenuEntry,
)
from visualization_msgs.msg import InteractiveMarkerFeedback as Feedback
from visualization_msgs.srv import GetInteractiveMarkers

from sparse_tracker_ros.nodes.selector.cloud import FRAME_ID, METRES_PER_PIXEL, spot_at
from sparse_tracker_ros.nodes.selector.corners import Gesture
from sparse_tracker_ros.nodes.selector.picture import WIDTH, Spot

_NAME = "sheet"
_STOP_ENTRY = 1
# rviz's own depth. It sends events in bursts, and a shorter queue loses the press.
_QUEUE_DEPTH = 100


class DragMarker:
    """Calls `on_drag(gesture, source, spot)` for the mouse and `on_stop()` for the menu."""

    def __init__(
        self,
        node: Node,
        on_drag: Callable[[Gesture, str, Spot], None],
        on_stop: Callable[[], None],
    ) -> None:
        self._node, self._on_drag, self._on_stop = node, on_drag, on_stop
        self._press: Feedback | None = None
        self._sequence_number = 0
        self._updates = node.create_publisher(InteractiveMarkerUpdate, "~/update", _QUEUE_DEPTH)
        node.create_subscription(Feedback, "~/feedback", self._on_feedback, _QUEUE_DEPTH)
        node.create_service(GetInteractiveMarkers, "~/get_interactive_markers", self._describe)

    def _describe(
        self, _: GetInteractiveMarkers.Request, response: GetInteractiveMarkers.Response
    ) -> GetInteractiveMarkers.Response:
        response.sequence_number = self._sequence_number
        response.markers = [_sheet()]
        return response

    def _on_feedback(self, event: Feedback) -> None:
        if event.marker_name != _NAME:
            return
        if event.event_type == Feedback.MENU_SELECT and event.menu_entry_id == _STOP_ENTRY:
            self._on_stop()
        elif event.event_type == Feedback.MOUSE_DOWN:
            self._press = event if event.mouse_point_valid else None
            if self._press is None:
                self._node.get_logger().warning("rviz found nothing under the mouse; press again")
            self._report("press", event)
        elif event.event_type == Feedback.POSE_UPDATE:
            self._report("move", event)
        elif event.event_type == Feedback.MOUSE_UP:
            self._report("release", event)
            self._put_sheet_back()

    def _report(self, gesture: Gesture, event: Feedback) -> None:
        # rviz also sends releases with no press, as the sheet gains or loses the mouse.
        press = self._press
        if press is None or press.client_id != event.client_id:
            return
        if gesture == "release":
            self._press = None
        # A release has a mouse point too, but it can lag the sheet's pose by many pixels.
        start, now = press.pose.position, event.pose.position
        point = Point(
            x=press.mouse_point.x + now.x - start.x, y=press.mouse_point.y + now.y - start.y
        )
        self._on_drag(gesture, f"drag in {event.client_id}", spot_at(point))

    def _put_sheet_back(self) -> None:
        self._sequence_number += 1  # rviz starts over at any other step.
        self._updates.publish(
            InteractiveMarkerUpdate(
                server_id=self._node.get_fully_qualified_name(),
                seq_num=self._sequence_number,
                type=InteractiveMarkerUpdate.UPDATE,
                poses=[InteractiveMarkerPose(header=Header(frame_id=FRAME_ID), name=_NAME)],
            )
        )


def _sheet() -> InteractiveMarker:
    # Far larger than the view, so that a press beside the picture does not turn the camera.
    reach = 5 * WIDTH * METRES_PER_PIXEL
    corners = [(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)]
    quad = Marker(
        type=Marker.TRIANGLE_LIST,
        scale=Vector3(x=1.0, y=1.0, z=1.0),
        points=[Point(x=x * reach, y=y * reach, z=0.02) for x, y in corners],
    )
    control = InteractiveMarkerControl(
        name="drag",
        description="Drag a box round the target",
        # A control's plane is normal to its x axis, which this turns upright.
        orientation=Quaternion(w=math.sqrt(0.5), y=math.sqrt(0.5)),
        interaction_mode=InteractiveMarkerControl.MOVE_PLANE,
        always_visible=True,
        markers=[quad],
    )
    return InteractiveMarker(
        header=Header(frame_id=FRAME_ID),
        name=_NAME,
        scale=1.0,
        controls=[control],
        menu_entries=[MenuEntry(id=_STOP_ENTRY, title="Stop tracking")],
    )
