import pytest
import rclpy
from rclpy.signals import SignalHandlerOptions
from ros_harness import Ros

from sparse_tracker_ros.nodes.isolation import isolate


@pytest.fixture(scope="session")
def ros_context():
    isolate()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    yield
    rclpy.shutdown()


@pytest.fixture
def ros(ros_context, tmp_path):
    with Ros(tmp_path) as harness:
        yield harness


@pytest.fixture(scope="module")
def module_ros(ros_context, tmp_path_factory):
    """For a node that several tests share, which saves its start-up each time."""
    with Ros(tmp_path_factory.mktemp("ros")) as harness:
        yield harness
