"""Follow any object from one box, with no training, weights or GPU."""

import importlib
from typing import TYPE_CHECKING, Any

from sparse_tracker_ros.vision.boxes import Box

if TYPE_CHECKING:
    from sparse_tracker_ros.tracking.tracker import Result, Tracker

__all__ = ["Box", "Result", "Tracker"]


def __getattr__(name: str) -> Any:
    # Loaded late, so that an executable can limit thread pools before NumPy starts them.
    if name in __all__:
        return getattr(importlib.import_module("sparse_tracker_ros.tracking.tracker"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
