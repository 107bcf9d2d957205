"""tracker.launch.py under the real `ros2 launch`, which only a ROS install has."""

import shutil
import subprocess

import psutil
import pytest
from sample_frames import view
from sensor_msgs.msg import Image
from tracker_rig import as_text, header_at
from vision_msgs.msg import Detection2D

from sparse_tracker_ros.nodes.launch_plan import READY
from sparse_tracker_ros.nodes.messages import image_message

LAUNCH = ["ros2", "launch", "--noninteractive", "sparse_tracker_ros", "tracker.launch.py"]


@pytest.fixture(scope="module", autouse=True)
def _needs_an_install():
    if not shutil.which("ros2") or subprocess.run([*LAUNCH, "-s"], capture_output=True).returncode:
        pytest.skip("needs `ros2 launch` and a sourced colcon install of the package")


def launch(ros, tmp_path, parameters=None, **arguments):
    if parameters:
        arguments["params_file"] = tmp_path / "parameters.yaml"
        arguments["params_file"].write_text(parameters)
    given = [f"{name}:={value}" for name, value in arguments.items()]
    return ros.run([*LAUNCH, f"namespace:={ros.namespace}", *given])


@pytest.mark.parametrize(
    "keys", [["/**"], ["/**/tracker"], ["/**", "NS/tracker"], ["NS/tracker", "/**"]]
)
def test_arguments_override_the_file_and_the_file_overrides_the_preset(ros, tmp_path, keys):
    values = "{ros__parameters: {algorithm: lc_ksvd, preset: paper, osf: {detect_loss: true}}}"
    text = "".join(f"'{key.replace('NS', ros.namespace)}': {values}\n" for key in keys)
    process = launch(ros, tmp_path, text, algorithm="osf")
    ros.wait_for(lambda: READY in process.log)
    names = ["algorithm", "preset", "osf.detect_loss", "osf.estimate_shape"]
    assert [ros.get_parameter("tracker", name) for name in names] == ["osf", "paper", True, False]


def test_it_tracks_a_remapped_camera_and_leaves_no_child_behind(ros, tmp_path):
    roi = as_text(view(0).box)
    process = launch(ros, tmp_path, image="cam/raw", initial_roi=roi, pose="goal", follow=True)
    ros.wait_for(lambda: READY in process.log)
    detections = ros.listen(Detection2D, "tracker/detection")
    camera = ros.publisher(Image, "cam/raw")
    frame = image_message(header_at(0), view(0).image)
    ros.wait_for(lambda: camera.publish(frame) or detections)
    assert "must report a loss" in ros.set_parameters("tracker", {"preset": "paper"}).reason

    ros.wait_for(lambda: ros.node.count_publishers("goal"), "the remapped pose")

    children = psutil.Process(process.pid).children()
    assert len(children) == 2
    assert process.stop() == 0
    assert not any(child.is_running() for child in children)


def test_follow_is_refused_when_the_file_asks_for_the_paper_preset(ros, tmp_path):
    process = launch(ros, tmp_path, "/**: {ros__parameters: {preset: paper}}", follow=True)
    ros.wait_for(lambda: process.poll() is not None)
    assert process.returncode != 0
    assert "must report a loss" in process.log
