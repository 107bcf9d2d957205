"""The install space that colcon made. Outside `colcon test` there is none to look at."""

import subprocess
from pathlib import Path

import pytest
from ament_index_python.packages import PackageNotFoundError, get_package_prefix

PACKAGE = "sparse_tracker_ros"
SOURCE = Path(__file__).parents[2]


@pytest.fixture
def prefix():
    try:
        found = Path(get_package_prefix(PACKAGE))
    except (PackageNotFoundError, OSError):
        found = None
    if found is None or not (found / "lib" / PACKAGE).is_dir():
        pytest.skip("needs a colcon install space")
    return found


def test_the_launch_file_and_its_config_are_installed(prefix):
    for path in [SOURCE / "launch" / "tracker.launch.py", *SOURCE.glob("config/*")]:
        installed = prefix / "share" / PACKAGE / path.relative_to(SOURCE)
        assert installed.read_bytes() == path.read_bytes()


def test_ros2_run_finds_the_offline_command(prefix):
    command = [prefix / "lib" / PACKAGE / "sparse-tracker", "--help"]
    assert "benchmark" in subprocess.check_output(command, text=True, cwd=prefix)


@pytest.mark.parametrize(
    ("executable", "name"),
    [
        ("tracker_node", "tracker"),
        *((each, each) for each in ("roi_selector", "follower", "camera")),
    ],
)
def test_ros2_run_finds_each_node(prefix, ros, executable, name):
    command = [prefix / "lib" / PACKAGE / executable, "--ros-args", "-r", f"__ns:={ros.namespace}"]
    process = ros.run(command)
    ros.wait_for(lambda: (name, ros.namespace) in ros.node.get_node_names_and_namespaces(), name)
    assert process.stop() == 0
