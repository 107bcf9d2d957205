"""Starting, cameras that come and go, and stopping."""

import signal
from pathlib import Path

import psutil
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sample_frames import view
from sensor_msgs.msg import CompressedImage, Image, RegionOfInterest
from tracker_rig import Rig, as_text, box_in, header_at, whole
from vision_msgs.msg import Detection2D

from sparse_tracker_ros.nodes.messages import detection_box, image_message

EXECUTABLES = {
    "tracker_node": "tracker",
    "roi_selector": "roi_selector",
    "follower": "follower",
    "camera": "camera",
}


def test_any_camera_is_heard_however_late_and_silence_is_explained(ros):
    rig = Rig(ros, camera_qos=None)
    status, _ = rig.wait_for_status(f"no publisher on {ros.namespace}/image")
    assert status.level == DiagnosticStatus.ERROR
    ros.wait_for(lambda: "no publisher on" in rig.process.log)
    compressed = ros.publisher(CompressedImage, "image/compressed", wait=False)
    rig.wait_for_status("use image_transport:=compressed")
    ros.node.destroy_publisher(compressed)

    reliable, best_effort = ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT
    for number, reliability in enumerate([best_effort, reliable, best_effort]):
        camera = ros.publisher(Image, "image", QoSProfile(depth=5, reliability=reliability))
        if number == 0:
            rig.wait_for_status("no frames")

        def is_matched_and_heard(camera=camera, reliability=reliability, count=len(rig.arrays)):  # noqa: B008
            camera.publish(image_message(rig.next_header(), view(0).image))
            readers = ros.node.get_subscriptions_info_by_topic(camera.topic_name)
            matched = [each.qos_profile.reliability for each in readers] == [reliability]
            return matched and len(rig.arrays) > count

        ros.wait_for(is_matched_and_heard, f"a {reliability.name} camera to be heard")
        ros.node.destroy_publisher(camera)
        ros.spin_for(0.2)


@pytest.mark.parametrize("simulated", [True, False])
def test_initial_roi_applies_again_after_a_loop_only_on_simulated_time(ros, simulated):
    rig = Rig(ros, {"initial_roi": as_text(view(0).box), "use_sim_time": simulated})
    first = [rig.show(view(n).image, (10 + n) * 10**9) for n in range(3)]
    assert all(array.detections for array in first)
    again = rig.show(view(0).image, 10 * 10**9)
    assert "ended: time jumped back" in rig.process.log
    if simulated:
        assert box_in(again) == pytest.approx(view(0).box)
        assert again.detections[0].id != first[0].detections[0].id
    else:
        assert again.detections == []


def test_a_box_sent_while_kernels_compile_is_kept_and_they_are_cached(ros, tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    process = ros.start("tracker_node", {"preset": "paper"}, env=cache)
    detections = ros.listen(Detection2D, "tracker/detection")
    camera, boxes = ros.publisher(Image, "image"), ros.publisher(RegionOfInterest, "tracker/roi")
    x, y, width, height = whole(view(0).box)
    boxes.publish(RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height))
    assert "Ready" not in process.log
    ros.wait_for(lambda: "Ready" in process.log)
    compiled = sorted((tmp_path / "cache").rglob("*.nbc"))
    assert compiled
    for number in range(20):
        camera.publish(image_message(header_at(number + 1), view(number).image))
        ros.wait_for(lambda: len(detections) > number)  # noqa: B023
    assert detection_box(detections[-1]).iou(view(19).box) > 0.5
    assert sorted((tmp_path / "cache").rglob("*.nbc")) == compiled, "no frame waited for a compile"


def assert_ends_cleanly(process, how, statuses=(0,)):
    assert psutil.Process(process.pid).children() == []
    assert process.stop(how) in statuses
    assert "Traceback" not in process.log
    assert "KeyboardInterrupt" not in process.log


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_every_node_cleanly(ros, how):
    processes = [ros.start(executable) for executable in EXECUTABLES]
    names = {(name, ros.namespace) for name in EXECUTABLES.values()}
    ros.wait_for(lambda: names <= set(ros.node.get_node_names_and_namespaces()))
    ros.wait_for(lambda: "Ready" in processes[0].log)
    for process in processes:
        assert_ends_cleanly(process, how)


def test_ctrl_c_does_not_wait_for_the_compiler(ros, tmp_path):
    cache = tmp_path / "cache"
    process = ros.start("tracker_node", env={"NUMBA_CACHE_DIR": str(cache)})
    ros.wait_for(lambda: list(cache.rglob("*.nbc")), "the first kernel")
    assert_ends_cleanly(process, signal.SIGINT)
    assert "Ready" not in process.log


def test_ctrl_c_during_imports_prints_no_traceback(ros):
    process = ros.start("tracker_node")
    maps = Path(f"/proc/{process.pid}/maps")
    ros.wait_for(lambda: "numpy" in maps.read_text(), "NumPy to load")
    assert_ends_cleanly(process, signal.SIGINT, statuses=(0, -signal.SIGINT))
