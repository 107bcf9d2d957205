"""How the tracker is doing, and why nothing comes out, on /diagnostics and in the log."""

import re
import statistics
import time
from collections import deque
from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from sparse_tracker_ros.nodes.running import steady_timer
from sparse_tracker_ros.nodes.subscriptions import MatchedSubscription
from sparse_tracker_ros.tracking.session import Session

# All in seconds.
_PERIOD = 1.0
_SILENCE = 2.0
_DISCOVERY = 4.0
_WARN_AGAIN = 10.0


class Diagnostics:
    """`extras` gives further values to show. `is_warming` says whether kernels are on their way."""

    def __init__(
        self,
        node: Node,
        camera: MatchedSubscription,
        session: Session,
        is_warming: Callable[[], bool],
        extras: Callable[[], dict[str, str]],
    ) -> None:
        self.last_end = self.last_refusal = ""
        self._node, self._camera, self._session = node, camera, session
        self._is_warming, self._extras = is_warming, extras
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._started = self._reported_at = time.monotonic()
        self._heard_at: float | None = None
        self._heard = self._received_before = self._malformed = 0
        self._frame_error = self._logged_silence = ""
        self._warned: dict[str, float] = {}
        self._ages: deque[float] = deque(maxlen=1000)
        self._durations: deque[float] = deque(maxlen=1000)
        steady_timer(node, _PERIOD, self._report)

    def frame_heard(self) -> None:
        self._heard_at = time.monotonic()
        self._heard += 1
        self._frame_error = ""

    def frame_refused(self, reason: str) -> None:
        """Warn once for each kind of fault, until it has stayed away for a while."""
        self._malformed += 1
        self._frame_error = reason
        now, kind = time.monotonic(), re.sub(r"\b\d+\b", "", reason)
        self._warned = {each: at for each, at in self._warned.items() if now - at < _WARN_AGAIN}
        if kind not in self._warned:
            self._node.get_logger().warning(f"Dropped a frame on {self._camera.topic}: {reason}")
        self._warned[kind] = now

    def frame_answered(self, age_ns: int | None) -> None:
        """`age_ns` is the time since the frame's stamp, if it has one."""
        self._durations.append(time.monotonic() - (self._heard_at or 0.0))
        if age_ns is not None:
            self._ages.append(age_ns / 1e9)

    def clear_throttles(self) -> None:
        self._warned.clear()
        self._logged_silence = ""

    def _report(self) -> None:
        now = time.monotonic()
        silence = self._explain_silence(now)
        if now - self._started > _DISCOVERY and silence != self._logged_silence:
            self._logged_silence = silence
            if silence:
                self._node.get_logger().warning(f"The camera is silent: {silence}")
        level, message = (DiagnosticStatus.ERROR, silence) if silence else self._summarise()
        status = DiagnosticStatus(
            level=level,
            name=self._node.get_fully_qualified_name().lstrip("/"),
            message=message,
            hardware_id=self._camera.topic,
            values=[
                KeyValue(key=key, value=str(value)) for key, value in self._values(now).items()
            ],
        )
        array = DiagnosticArray(status=[status])
        array.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(array)

    def _explain_silence(self, now: float) -> str:
        topic = self._camera.topic
        if self._heard_at is not None and now - self._heard_at < _SILENCE:
            return ""
        if topic.endswith("/compressed") and not self._camera.is_compressed:
            return f"no frames: {topic} needs image_transport:=compressed"
        if self._camera.publishers:
            return f"no frames on {topic}, though it has a publisher"
        if self._node.count_publishers(f"{topic}/compressed"):
            return (
                f"no publisher on {topic}; for {topic}/compressed use image_transport:=compressed"
            )
        return f"no publisher on {topic}"

    def _summarise(self) -> tuple[bytes, str]:
        if self._frame_error:
            return DiagnosticStatus.ERROR, f"bad frames: {self._frame_error}"
        state = "" if self._session.awaits_tracker else self._session.state
        if state == "tracking":
            return DiagnosticStatus.OK, "tracking"
        if state == "lost":
            return DiagnosticStatus.WARN, "lost: searching for the target"
        if self._is_warming():
            return DiagnosticStatus.WARN, "starting: compiling or loading kernels"
        if self._session.has_work:
            return DiagnosticStatus.OK, "catching up with the camera"
        if self.last_refusal:
            return DiagnosticStatus.WARN, f"no box: the last one was refused: {self.last_refusal}"
        if self.last_end:
            return DiagnosticStatus.OK, f"no box: the last track ended: {self.last_end}"
        return DiagnosticStatus.OK, "no box yet: send one to ~/roi or ~/target"

    def _values(self, now: float) -> dict[str, object]:
        """Rates and times cover the period since the last call."""
        session, elapsed = self._session, now - self._reported_at
        received = self._heard + self._camera.skipped
        values = {
            "state": session.state,
            "id": session.target.id if session.target else "",
            "score": f"{session.score:.3f}",
            "input_rate_hz": f"{(received - self._received_before) / elapsed:.1f}",
            "output_rate_hz": f"{len(self._durations) / elapsed:.1f}",
            "frames_received": received,
            "frames_dropped": self._camera.skipped + session.overtaken,
            "frames_malformed": self._malformed,
            "latency_ms": _median_ms(self._ages),
            "processing_ms": _median_ms(self._durations),
            "last_end": self.last_end,
            "last_refusal": self.last_refusal,
            **self._extras(),
        }
        self._reported_at, self._received_before = now, received
        self._ages.clear()
        self._durations.clear()
        return values


def _median_ms(seconds: deque[float]) -> str:
    return f"{1000 * statistics.median(seconds):.2f}" if seconds else ""
