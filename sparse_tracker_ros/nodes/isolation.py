"""A private ROS network on this machine, for the demo, the benchmark and the tests."""

import fcntl
import os
import tempfile
from pathlib import Path

from sparse_tracker_ros.nodes.environment import (
    PROFILE_NAMES,
    config_folder,
    large_image_environment,
)

# Linux keeps the ports of these domains clear of ephemeral ones, and robots seldom use them.
_DOMAINS = range(215, 233)


def isolate() -> None:
    """Keep this process and its children on loopback, in a domain that no other such run has.

    They also get the launch file's settings for large images. Call it before `rclpy.init`.
    """
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", *PROFILE_NAMES):
        os.environ.pop(name, None)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    os.environ["ROS_DOMAIN_ID"] = str(_claim_domain())
    os.environ.update(large_image_environment(os.environ, config_folder()))


def _claim_domain() -> int:
    for domain in _DOMAINS:
        path = Path(tempfile.gettempdir(), f"sparse_tracker_ros_domain_{domain}.lock")
        try:
            lock = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o644)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # Held until the process ends.
        except OSError:
            continue
        return domain
    raise RuntimeError(f"ROS domains {_DOMAINS[0]} to {_DOMAINS[-1]} are all in use by other runs")
