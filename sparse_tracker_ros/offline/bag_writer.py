"""A ROS 2 bag of the detections that the node would publish."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from sparse_tracker_ros.offline.bags import UriPath
from sparse_tracker_ros.offline.sources import NANOSECONDS, SourceFrame
from sparse_tracker_ros.tracking.tracker import Result
from sparse_tracker_ros.vision.boxes import Box

# With no suffix the bag is a folder, in the storage that every ROS 2 can play.
STORAGES = {".mcap": StoragePlugin.MCAP, ".db3": StoragePlugin.SQLITE3, "": StoragePlugin.SQLITE3}
TRACK_ID = "1"

_VISION_MSGS = {
    "Point2D": ["float64 x", "float64 y"],
    "Pose2D": ["Point2D position", "float64 theta"],
    "BoundingBox2D": ["Pose2D center", "float64 size_x", "float64 size_y"],
    "ObjectHypothesis": ["string class_id", "float64 score"],
    "ObjectHypothesisWithPose": [
        "ObjectHypothesis hypothesis",
        "geometry_msgs/PoseWithCovariance pose",
    ],
    "Detection2D": [
        "std_msgs/Header header",
        "ObjectHypothesisWithPose[] results",
        "BoundingBox2D bbox",
        "string id",
    ],
    "Detection2DArray": ["std_msgs/Header header", "Detection2D[] detections"],
}
_TOPICS = {"/tracker/detection": "Detection2D", "/tracker/detections": "Detection2DArray"}


class DetectionBag:
    def __init__(self, path: Path, class_id: str) -> None:
        self._path, self._class_id, self._time = path, class_id, 0
        self._store = get_typestore(Stores.ROS2_HUMBLE)
        for name, fields in _VISION_MSGS.items():
            self._store.register(get_types_from_msg("\n".join(fields), f"vision_msgs/msg/{name}"))
        # rosbags writes folders only. A single file is moved out of one when it is complete.
        folder = path
        if path.suffix:
            folder = Path(tempfile.mkdtemp(prefix=f"{path.name}.", dir=path.parent), "bag")
        self._writer = Writer(folder, version=8, storage_plugin=STORAGES[path.suffix.lower()])
        self._writer.path = UriPath(folder)
        self._writer.open()
        self._one, self._array = (
            self._writer.add_connection(topic, f"vision_msgs/msg/{kind}", typestore=self._store)
            for topic, kind in _TOPICS.items()
        )

    def write(self, frame: SourceFrame, result: Result) -> None:
        stamp = self._new("builtin_interfaces/Time", *divmod(frame.stamp, NANOSECONDS))
        header = self._new("std_msgs/Header", stamp, frame.frame_id)
        found = [] if result.box is None else [self._detection(header, result.box, result.score)]
        array = self._new("vision_msgs/Detection2DArray", header, found)
        self._time = max(self._time, frame.stamp)  # Keeps the order if the stamps step back.
        for connection, message in [*((self._one, each) for each in found), (self._array, array)]:
            data = self._store.serialize_cdr(message, connection.msgtype)
            self._writer.write(connection, self._time, data)

    def close(self) -> None:
        self._writer.close()
        if self._path.suffix:
            (self._writer.path / f"bag{self._path.suffix.lower()}").replace(self._path)
            shutil.rmtree(self._writer.path.parent)

    def _detection(self, header: Any, box: Box, score: float) -> Any:
        new = self._new
        origin = new("geometry_msgs/Point", 0.0, 0.0, 0.0)
        pose = new(
            "geometry_msgs/Pose", origin, new("geometry_msgs/Quaternion", 0.0, 0.0, 0.0, 1.0)
        )
        hypothesis = new(
            "vision_msgs/ObjectHypothesisWithPose",
            new("vision_msgs/ObjectHypothesis", self._class_id, score),
            new("geometry_msgs/PoseWithCovariance", pose, np.zeros(36)),
        )
        centre = new("vision_msgs/Pose2D", new("vision_msgs/Point2D", *box.centre), 0.0)
        bbox = new("vision_msgs/BoundingBox2D", centre, box.width, box.height)
        return new("vision_msgs/Detection2D", header, [hypothesis], bbox, TRACK_ID)

    def _new(self, kind: str, *fields: Any) -> Any:
        return self._store.types[kind.replace("/", "/msg/")](*fields)
