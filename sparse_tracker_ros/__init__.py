"""Follow any object from one box, with no training, weights or GPU."""

from sparse_tracker_ros.tracking.tracker import Result, Tracker
from sparse_tracker_ros.vision.boxes import Box

__all__ = ["Box", "Result", "Tracker"]
