"""Subscriptions that hear any camera, whatever its quality of service."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage, Image

from sparse_tracker_ros.nodes.running import steady_timer

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_MATCH_PERIOD = 0.25
_QUEUE = 5


class MatchedSubscription:
    """Reliable while every publisher is, and best effort otherwise.

    Neither alone will do: a reliable subscriber hears nothing from a best-effort publisher, and a
    best-effort one loses most large images. With `hear_latched`, it also gets what was latched
    before it came, which suits a calibration but would make a frame stale.
    """

    def __init__(
        self,
        node: Node,
        kind: type,
        topic: str,
        callback: Callable[[Any], None],
        depth: int = 1,
        *,
        hear_latched: bool = False,
    ) -> None:
        self.topic: str = node.resolve_topic_name(topic)
        self.publishers = self.skipped = 0
        self._node, self._kind, self._callback, self._depth = node, kind, callback, depth
        # Subscribing applies the remappings, so it needs the name from before them.
        self._unresolved_topic, self._hear_latched = topic, hear_latched
        self._subscribe(self._wanted_qos())
        self._timer = steady_timer(node, _MATCH_PERIOD, self._match)

    @property
    def is_compressed(self) -> bool:
        return self._kind is CompressedImage

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        self._node.destroy_subscription(self._subscription)

    def _match(self) -> None:
        wanted = self._wanted_qos()
        if self.publishers and wanted != self._qos:
            self._node.destroy_subscription(self._subscription)
            self._subscribe(wanted)

    def _wanted_qos(self) -> QoSProfile:
        offers = [each.qos_profile for each in self._node.get_publishers_info_by_topic(self.topic)]
        self.publishers = len(offers)
        qos = QoSProfile(depth=self._depth)
        if any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if self._hear_latched and {offer.durability for offer in offers} == {LATCHED.durability}:
            qos.durability = LATCHED.durability
        return qos

    def _subscribe(self, qos: QoSProfile) -> None:
        self._qos = qos
        self._subscription: Subscription = self._node.create_subscription(
            self._kind, self._unresolved_topic, self._callback, qos
        )


class _NewestSubscription(MatchedSubscription):
    """Skips to the newest message, and counts those that it passes over.

    A queue of one would skip too, but unseen, and DDS gives up on a large message that is still
    arriving when the next one starts.
    """

    def __init__(self, node: Node, kind: type, topic: str, callback: Callable[[Any], None]) -> None:
        super().__init__(node, kind, topic, lambda first: callback(self._newest(first)), _QUEUE)

    def _newest(self, message: Any) -> Any:
        with (handle := self._subscription.handle):
            for _ in range(_QUEUE):
                if (taken := handle.take_message(self._kind, False)) is None:
                    break
                message = taken[0]
                self.skipped += 1
        return message


def subscribe_to_camera(
    node: Node, transport: str, callback: Callable[[Any], None]
) -> MatchedSubscription:
    """Hear the newest frame on `image`, or on `image/compressed` for that transport."""
    if transport == "compressed":
        # As in image_transport, a remapping of `image` carries its compressed topic along.
        topic = node.resolve_topic_name("image").removesuffix("/compressed") + "/compressed"
        return _NewestSubscription(node, CompressedImage, topic, callback)
    return _NewestSubscription(node, Image, "image", callback)
