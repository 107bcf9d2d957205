"""The tracker as a ROS node: messages into a Session, and its results out."""

import os

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image, RegionOfInterest
from std_msgs.msg import String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D, Detection2DArray

from sparse_tracker_ros.nodes import messages
from sparse_tracker_ros.nodes.diagnostics import Diagnostics
from sparse_tracker_ros.nodes.launch_plan import READY
from sparse_tracker_ros.nodes.pose_publisher import PosePublisher
from sparse_tracker_ros.nodes.running import run_node, steady_timer
from sparse_tracker_ros.nodes.subscriptions import LATCHED, subscribe_to_camera
from sparse_tracker_ros.nodes.tracker_parameters import TrackerParameters
from sparse_tracker_ros.nodes.warm_up import WarmUp
from sparse_tracker_ros.tracking.configuration import Configuration
from sparse_tracker_ros.tracking.session import LiveFrame, Session, Target
from sparse_tracker_ros.tracking.tracker import Result, Tracker
from sparse_tracker_ros.vision.drawing import annotate
from sparse_tracker_ros.vision.encodings import Decoder


class TrackerNode(Node):
    def __init__(self) -> None:
        super().__init__("tracker")
        self._options = TrackerParameters(self, self._reconfigure)
        configuration = self._options.configuration
        self._decoder = Decoder()
        self._session = Session(self)
        self._session.lost_timeout = configuration.node.lost_timeout
        self._poses = PosePublisher(self)
        self._warm_up = WarmUp(self, self._on_ready)
        self._work_soon = self.create_guard_condition(self._work)
        steady_timer(self, 0.25, self._session.expire)

        self._detection = self.create_publisher(Detection2D, "~/detection", 10)
        self._detections = self.create_publisher(Detection2DArray, "~/detections", 10)
        self._state = self.create_publisher(String, "~/state", LATCHED)
        self._debug_image = self.create_publisher(Image, "~/debug/image", 1)
        self._debug_model = self.create_publisher(Image, "~/debug/model", 1)
        self.create_service(Trigger, "~/reset", self._on_reset)
        self.create_subscription(RegionOfInterest, "~/roi", self._on_roi, 10)
        self.create_subscription(Detection2D, "~/target", self._on_target, 10)
        camera = subscribe_to_camera(self, configuration.node.image_transport, self._on_image)
        self._diagnostics = Diagnostics(
            self,
            camera,
            self._session,
            is_warming=lambda: self._warm_up.is_busy,
            extras=lambda: {"pose": self._poses.status},
        )

        self._request_initial_box()
        self.get_logger().info(f"Listening on {camera.topic}. The first start compiles kernels.")
        self._warm_up.start(configuration.make_tracker())

    def _on_image(self, message: Image | CompressedImage) -> None:
        self._diagnostics.frame_heard()
        try:
            image = self._decoder.decode(message, rescale=self._session.is_free)
        except ValueError as error:
            self._diagnostics.frame_refused(str(error))
            return
        stamp = messages.nanoseconds(message.header.stamp)
        self._session.add_frame(LiveFrame(image, stamp, message.header))
        self._schedule_work()

    def _on_roi(self, message: RegionOfInterest) -> None:
        self._request(Target(messages.roi_box(message)))

    def _on_target(self, message: Detection2D) -> None:
        box, stamp = messages.detection_box(message), messages.nanoseconds(message.header.stamp)
        self._request(Target(box, stamp, message.id, messages.detection_class(message)))

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        target = self._session.target
        self._session.end("reset was called")
        response.success = True
        response.message = f"ended track {target.id}" if target else "there was no track"
        return response

    def _on_ready(self, tracker: Tracker) -> None:
        self.get_logger().info(f"{READY} with {tracker.algorithm} ({tracker.preset})")
        self.on_state(self._session.state)
        self._session.use(tracker)
        self._schedule_work()

    def _reconfigure(self, old: Configuration, new: Configuration) -> None:
        self._session.lost_timeout = new.node.lost_timeout
        if not new.tracks_like(old):
            self._session.use(None)
            self._warm_up.start(new.make_tracker())
        if new.node.initial_roi != old.node.initial_roi:
            self._request_initial_box()

    def _request_initial_box(self) -> None:
        if box := self._options.configuration.node.initial_box():
            self._request(Target(box))

    def _request(self, target: Target) -> None:
        self._session.request(target)
        self._schedule_work()

    def _work(self) -> None:
        self._session.work()
        self._schedule_work()

    def _schedule_work(self) -> None:
        if self._session.has_work:
            self._work_soon.trigger()

    # The session's listener.

    def on_result(self, frame: LiveFrame, result: Result) -> None:
        header, target = frame.header, self._session.target
        pose = self._poses.report(header, result.box, frame.size)
        array = Detection2DArray(header=header)
        if result.box and target:
            detection = messages.detection_message(
                header, result.box, result.score, target.id, target.class_id
            )
            if pose is not None:
                detection.results[0].pose = pose
            self._detection.publish(detection)
            array.detections.append(detection)
        self._detections.publish(array)
        self._diagnostics.frame_answered(self.now() - frame.stamp if frame.stamp else None)

        if self._debug_image.get_subscription_count():
            name = target.id if target else ""
            picture = annotate(frame.image, result.box, result.score, self._session.state, name)
            self._debug_image.publish(messages.image_message(header, picture))
        if target and self._debug_model.get_subscription_count():
            self._debug_model.publish(messages.image_message(header, self._session.draw_model()))

    def on_state(self, state: str) -> None:
        self._state.publish(String(data=state))

    def on_start(self, target: Target) -> None:
        self._poses.clear()
        self._diagnostics.last_refusal = ""
        box = "{:.0f},{:.0f},{:.0f},{:.0f}".format(*target.box)
        self.get_logger().info(f"Track {target.id} started on box {box}")

    def on_end(self, target: Target, reason: str) -> None:
        self._poses.clear()
        self._diagnostics.last_end, self._diagnostics.last_refusal = reason, ""
        self.get_logger().info(f"Track {target.id} ended: {reason}")

    def on_refusal(self, reason: str) -> None:
        self._diagnostics.last_refusal = reason
        self.get_logger().warning(f"Refused a box: {reason}")

    def on_time_jump(self) -> None:
        self._poses.clear()
        self._diagnostics.clear_throttles()
        # A bag has looped. On a robot it is a clock step, and that must start nothing.
        if self.get_parameter("use_sim_time").value:
            self._request_initial_box()

    def now(self) -> int:
        return self.get_clock().now().nanoseconds


def main() -> None:
    try:
        run_node(TrackerNode)
    except SystemExit as ending:
        # Python's own exit would tear LLVM down under a warm-up that is still compiling.
        os._exit(int(ending.code or 0))
