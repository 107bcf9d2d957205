"""Diagnostics for a moment that a whole node shows only during a long compile."""

from unittest.mock import Mock

from diagnostic_msgs.msg import DiagnosticArray
from sample_frames import stamp_of, view

from sparse_tracker_ros import Tracker
from sparse_tracker_ros.nodes.diagnostics import Diagnostics
from sparse_tracker_ros.nodes.subscriptions import subscribe_to_camera
from sparse_tracker_ros.tracking.session import LiveFrame, Session, Target


def test_a_box_that_waits_for_new_kernels_is_not_reported_as_tracking(ros):
    session = Session(listener=Mock())
    session.use(Tracker())
    session.add_frame(LiveFrame(view(0).image, stamp_of(0)))
    session.request(Target(view(0).box))
    session.use(None)
    camera = subscribe_to_camera(ros.node, "raw", print)
    diagnostics = Diagnostics(ros.node, camera, session, is_warming=lambda: True, extras=dict)
    arrays = ros.listen(DiagnosticArray, "/diagnostics")

    def says(text):
        diagnostics.frame_heard()
        statuses = [array.status[0] for array in arrays]
        return any(each.hardware_id == camera.topic and text in each.message for each in statuses)

    ros.wait_for(lambda: says("tracking"), "the old track to go on")
    arrays.clear()
    session.request(Target(view(0).box))
    ros.wait_for(lambda: says("compiling"), "the reason for the silence")
