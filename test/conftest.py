import importlib.util
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from sparse_tracker_ros.nodes.start import limit_threads

limit_threads()

# No deadline, because an example may be the one that compiles a kernel.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Everything else runs without ROS. scripts/test makes sure that ROS is there.
collect_ignore = [] if importlib.util.find_spec("rclpy") else ["nodes"]


def pytest_report_header():
    return "no rclpy: test/nodes is left out" if collect_ignore else None


@pytest.fixture(scope="session")
def sequences():
    """The folder of real footage beside the checkout. Without it, the test is skipped."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "sequences"
    if not folder.is_dir():
        pytest.skip(f"no footage in {folder}")
    return folder
