"""Between ROS messages and the package's own values."""

import numpy as np
from builtin_interfaces.msg import Time
from sensor_msgs.msg import Image, RegionOfInterest
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, ObjectHypothesisWithPose

from sparse_tracker_ros.vision.boxes import Box


def nanoseconds(stamp: Time) -> int:
    return stamp.sec * 10**9 + stamp.nanosec


def stamp_message(nanoseconds: int) -> Time:
    seconds, rest = divmod(nanoseconds, 10**9)
    return Time(sec=seconds, nanosec=rest)


def image_message(header: Header, pixels: np.ndarray, encoding: str = "") -> Image:
    """Wrap an array. Unless it is given, the encoding is mono8 or bgr8, by the array's shape."""
    pixels = np.ascontiguousarray(pixels)
    message = Image(header=header, height=pixels.shape[0], width=pixels.shape[1])
    message.encoding = encoding or ("mono8" if pixels.ndim == 2 else "bgr8")
    message.step = pixels[0].nbytes
    # Assigning to `data` would check every byte in Python.
    message.data.frombytes(pixels.data.cast("B"))
    return message


def detection_message(
    header: Header, box: Box, score: float = 1.0, track_id: str = "", class_id: str = ""
) -> Detection2D:
    message = Detection2D(header=header, id=track_id)
    bbox = message.bbox
    bbox.center.position.x, bbox.center.position.y = map(float, box.centre)
    bbox.size_x, bbox.size_y = float(box.width), float(box.height)
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = class_id, float(score)
    message.results.append(result)
    return message


def detection_box(message: Detection2D) -> Box:
    bbox = message.bbox
    return Box.around(bbox.center.position.x, bbox.center.position.y, bbox.size_x, bbox.size_y)


def detection_class(message: Detection2D) -> str:
    """The class of the likeliest hypothesis, or "" if there is none."""
    hypotheses = [result.hypothesis for result in message.results]
    return max(hypotheses, key=lambda each: each.score).class_id if hypotheses else ""


def roi_box(message: RegionOfInterest) -> Box:
    return Box(message.x_offset, message.y_offset, message.width, message.height)
