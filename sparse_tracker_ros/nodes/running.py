"""A node's life, from `rclpy.init` to a clean end on Ctrl-C or SIGTERM."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.timer import Timer

_Node = TypeVar("_Node", bound=Node)


def run_node(
    create: Callable[[], _Node], before_shutdown: Callable[[_Node], None] | None = None
) -> None:
    """Spin on this thread until SIGINT, SIGTERM, SIGHUP or a callback's SystemExit.

    `before_shutdown` runs however the spin ends, while the node can still publish. A ValueError
    from `create` is a mistake in the configuration: it is logged, and the exit status is 2.
    """
    signals = _catch_signals()
    # rclpy's own handlers would close the context before the node has had its last word.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        try:
            node = create()
        except ValueError as error:
            get_logger("sparse_tracker_ros").fatal(str(error))
            sys.exit(2)
        try:
            _spin(node, signals)
        finally:
            if before_shutdown is not None:
                before_shutdown(node)
            node.destroy_node()
    finally:
        rclpy.try_shutdown()


def steady_timer(node: Node, period: float, callback: Callable[[], None]) -> Timer:
    """A timer that ignores clock steps, and runs on while simulated time stands still."""
    return node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def _catch_signals() -> int:
    """Turn each signal to stop into a byte on a pipe, and return the end to read.

    A Python handler would not do: it cannot run while the executor waits inside C.
    """
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # A closed terminal, unless under nohup.
        signal.signal(signal.SIGHUP, lambda *_: None)
    return reading


def _spin(node: Node, signals: int) -> None:
    stop = node.create_guard_condition(sys.exit)

    def await_signal() -> None:
        os.read(signals, 1)
        with contextlib.suppress(InvalidHandle):  # The node has already ended by itself.
            stop.trigger()

    threading.Thread(target=await_signal, daemon=True).start()
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while True:
        executor.spin_once()
