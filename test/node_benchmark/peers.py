"""The benchmark's other processes: a camera with its frames ready, and a node that only echoes."""

import itertools
import signal
import sys
import threading
import time

import rclpy
from rclpy.node import Node
from sample_frames import encode, view
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from sparse_tracker_ros.nodes.messages import stamp_message
from sparse_tracker_ros.nodes.running import run_node
from sparse_tracker_ros.nodes.subscriptions import subscribe_to_camera

CLIP = 24


def there_and_back(frames):
    """Endless smooth motion from a short clip."""
    return itertools.cycle([*frames, *frames[-2:0:-1]])


def clip(size, encoding):
    messages = []
    for number in range(CLIP):
        fields = vars(encode(view(number, size).image, encoding))
        data = fields.pop("data")
        messages.append(Image(**fields))
        messages[-1].data.frombytes(data)
    return messages


def camera(width, height, encoding, rate, count):
    """Each frame goes to the tracker, and half a period later to the echo node."""
    rclpy.init()
    node = rclpy.create_node("camera")
    publishers = [node.create_publisher(Image, topic, 5) for topic in ("image", "echo/image")]
    messages = clip((int(width), int(height)), encoding)
    # Unstamped frames until the listener has both answers: only then is every link connected.
    connected = threading.Event()
    signal.signal(signal.SIGUSR1, lambda *_: connected.set())
    while not connected.is_set():
        for publisher in publishers:
            publisher.publish(messages[0])
        time.sleep(0.1)
    due = time.monotonic() + 0.5
    for message in itertools.islice(there_and_back(messages), int(count)):
        for publisher in publishers:
            time.sleep(max(due - time.monotonic(), 0))
            message.header.stamp = stamp_message(time.time_ns())
            publisher.publish(message)
            due += 0.5 / float(rate)
    time.sleep(0.3)
    rclpy.shutdown()


def echo():
    node = Node("echo")
    publisher = node.create_publisher(Detection2DArray, "~/detections", 10)
    subscribe_to_camera(
        node, "raw", lambda image: publisher.publish(Detection2DArray(header=image.header))
    )
    return node


if __name__ == "__main__":
    if sys.argv[1] == "echo":
        run_node(echo)
    else:
        camera(*sys.argv[2:7])
