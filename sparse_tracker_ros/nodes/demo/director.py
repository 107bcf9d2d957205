"""Starts the demo's nodes, sends the box, and reports what comes back."""

import contextlib
import json
import math
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import rclpy
from geometry_msgs.msg import Twist
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image, RegionOfInterest
from std_msgs.msg import String
from vision_msgs.msg import Detection2DArray

from sparse_tracker_ros.nodes.messages import detection_box
from sparse_tracker_ros.nodes.subscriptions import LATCHED
from sparse_tracker_ros.offline.video_writer import AnnotatedVideo
from sparse_tracker_ros.settings import Value
from sparse_tracker_ros.vision.boxes import Box
from sparse_tracker_ros.vision.encodings import Decoder

_START_TIMEOUT, _TIMEOUT = 600.0, 60.0
_HIDDEN_FROM, _HIDDEN_UNTIL = 2.5, 4.5
_LINES_A_SECOND = 4


class Plan(NamedTuple):
    source: str
    path: str
    roi: Box
    algorithm: str
    follow: bool
    fps: float
    seconds: float | None


class _Finished(Exception):
    """The footage has ended, or the user has had enough."""


class Director:
    def __init__(self, plan: Plan, video: AnnotatedVideo) -> None:
        self._plan, self._video = plan, video
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._interrupted = self._playing = False
        self._state, self._frames, self._seen, self._was_seen = "", 0, 0, True
        self._command = Twist()
        node = self._node = rclpy.create_node("demo")
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self._roi = node.create_publisher(RegionOfInterest, "tracker/roi", 1)
        self._camera = node.create_client(SetParameters, "camera/set_parameters")
        node.create_subscription(String, "tracker/state", self._on_state, LATCHED)
        node.create_subscription(Detection2DArray, "tracker/detections", self._on_detections, 100)
        node.create_subscription(Image, "tracker/debug/image", self._on_picture, 30)
        node.create_subscription(Twist, "cmd_vel", self._on_command, 1)

    def run(self) -> None:
        """Raises RuntimeError if a node fails. No node outlives this call."""
        try:
            with contextlib.suppress(_Finished):
                self._prepare()
                self._play()
        finally:
            for process in self._processes.values():
                process.terminate()
            for process in self._processes.values():
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(5)
                process.kill()
        print(f"The target was seen in {self._seen} of {self._frames} frames.")

    def interrupt(self) -> None:
        self._interrupted = True

    def _prepare(self) -> None:
        plan = self._plan
        print("Starting the nodes. The first run compiles the tracker, in up to a minute.")
        self._start("camera", source=plan.source, path=plan.path, paused=True)
        self._start("tracker_node", algorithm=plan.algorithm)
        if plan.follow:
            self._start("follower")
        self._wait(lambda: self._state != "", "the tracker", _START_TIMEOUT)
        self._wait(lambda: self._roi.get_subscription_count() > 0, "the tracker")
        self._wait(self._camera.service_is_ready, "the camera")
        x, y, width, height = map(int, plan.roi)
        self._roi.publish(RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height))
        self._wait(lambda: self._state != "idle", "the tracker to accept the box")
        if plan.follow:  # Nodes find each other at their own pace.
            self._wait(lambda: self._command != Twist(), "the follower to drive")

    def _play(self) -> None:
        end = self._plan.seconds or math.inf
        self._playing = True
        self._set_camera("paused", False)
        if self._plan.follow and end > _HIDDEN_UNTIL:
            self._play_until(_HIDDEN_FROM)
            print("A screen hides the target: the robot must stop.")
            self._set_camera("hidden", True)
            self._play_until(_HIDDEN_UNTIL)
            print("The screen is gone.")
            self._set_camera("hidden", False)
        self._play_until(end)

    def _play_until(self, seconds: float) -> None:
        while (frames := self._frames) < seconds * self._plan.fps:
            self._wait(lambda: self._frames > frames, "a frame")

    def _start(self, executable: str, **parameters: Value) -> None:
        code = f"from sparse_tracker_ros.nodes.start import {executable}; {executable}()"
        command = [sys.executable, "-c", code, "--ros-args"]
        for name, value in parameters.items():  # JSON is YAML, and keeps any file name as text.
            command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        self._processes[executable] = subprocess.Popen(command)

    def _set_camera(self, name: str, value: bool) -> None:
        parameter = Parameter(name, value=value).to_parameter_msg()
        answer = self._camera.call_async(SetParameters.Request(parameters=[parameter]))
        self._wait(answer.done, "the camera")

    def _wait(self, condition: Callable[[], bool], what: str, timeout: float = _TIMEOUT) -> None:
        deadline = time.monotonic() + timeout
        while not condition():
            self._executor.spin_once(timeout_sec=0.05)
            ended = {name: each.poll() for name, each in self._processes.items()}
            if self._interrupted or ended["camera"] == 0:
                raise _Finished
            for name, status in ended.items():
                if status is not None:
                    raise RuntimeError(f"{name} ended with status {status}")
            if time.monotonic() > deadline:
                raise RuntimeError(f"gave up waiting for {what}")

    def _on_state(self, message: String) -> None:
        self._state = message.data

    def _on_command(self, message: Twist) -> None:
        self._command = message

    def _on_picture(self, message: Image) -> None:
        if self._playing:
            self._video.add_picture(Decoder().decode(message))

    def _on_detections(self, message: Detection2DArray) -> None:
        if not self._playing:
            return
        seen = bool(message.detections)
        if (
            seen != self._was_seen
            or self._frames % math.ceil(self._plan.fps / _LINES_A_SECOND) == 0
        ):
            line = f"frame {self._frames:4d}  {_describe(message)}"
            if self._plan.follow:
                speed, turn_rate = self._command.linear.x, self._command.angular.z
                line = f"{line:<78}  cmd_vel {speed:.2f} m/s {turn_rate:+.2f} rad/s"
            print(line, flush=True)
        self._frames, self._seen, self._was_seen = self._frames + 1, self._seen + seen, seen


def _describe(message: Detection2DArray) -> str:
    if not message.detections:
        return "not seen"
    detection = message.detections[0]
    result = detection.results[0]
    text = "box {:4.0f} {:4.0f} {:4.0f} {:4.0f}".format(*detection_box(detection))
    text += f"  score {result.hypothesis.score:.2f}"
    point = result.pose.pose.position
    if point.z > 0:
        bearing = -math.degrees(math.atan2(point.x, point.z))
        text += f"  {math.hypot(point.x, point.z):.2f} m at {bearing:+5.1f} degrees"
    return text
