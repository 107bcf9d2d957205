"""Kernels are compiled or loaded before a tracker sees its first frame."""

import contextlib
import gc
import threading
from collections.abc import Callable

from rclpy.exceptions import InvalidHandle
from rclpy.node import Node

from sparse_tracker_ros.tracking.tracker import Tracker


class WarmUp:
    """Compiles a tracker's kernels on a thread, so that the node keeps listening meanwhile."""

    def __init__(self, node: Node, on_ready: Callable[[Tracker], None]) -> None:
        self._on_ready = on_ready
        self._done = node.create_guard_condition(self._finish)
        self._wanted: Tracker | None = None
        self._warming: Tracker | None = None
        self._is_first = True

    @property
    def is_busy(self) -> bool:
        return self._warming is not None

    def start(self, tracker: Tracker) -> None:
        """Of several trackers asked for at once, only the last reaches `on_ready`."""
        self._wanted = tracker
        if self._warming is None:
            self._warming = tracker
            threading.Thread(target=self._run, args=[tracker], daemon=True).start()

    def _run(self, tracker: Tracker) -> None:
        try:
            tracker.warm_up()
        finally:
            with contextlib.suppress(InvalidHandle):  # The node has ended meanwhile.
                self._done.trigger()

    def _finish(self) -> None:
        warmed, self._warming = self._warming, None
        assert self._wanted is not None
        if warmed is not self._wanted:
            self.start(self._wanted)
            return
        if self._is_first:
            self._is_first = False
            gc.freeze()  # A full collection over numba's objects would stall several frames.
        self._on_ready(self._wanted)
