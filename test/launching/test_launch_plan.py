"""The launch file's decisions, which need no ROS."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from sparse_tracker_ros.nodes import environment
from sparse_tracker_ros.nodes.launch_plan import make_plan

CONFIG = environment.config_folder()
IMAGE, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
INFO, TF = "sensor_msgs/msg/CameraInfo", "tf2_msgs/msg/TFMessage"
RIG = {
    "/front/image": IMAGE,
    "/front/image/compressed": COMPRESSED,
    "/front/camera_info": INFO,
    "/front/depth": IMAGE,
    "/rear/camera_info": INFO,
    "/tf": TF,
    "/tf_static": TF,
}


def plan(topics=RIG, **arguments):
    return make_plan(arguments, CONFIG, lambda _: topics)


def played(plan):
    return plan.play_command[plan.play_command.index("--topics") + 1 :]


def test_with_no_arguments_only_the_tracker_starts_and_nothing_is_overridden():
    assert plan().parameters == {"tracker_node": {}}
    assert plan().parameter_files == [CONFIG / "tracker.yaml"]
    assert plan().play_command == []


def test_each_node_gets_the_arguments_that_concern_it():
    result = plan(
        image="/cam/raw/compressed",
        initial_roi="1,2,30,40",
        target_height="2",
        use_sim_time="False",
        rviz="True",
        follow="true",
        stamped="true",
    )
    camera = {"use_sim_time": False, "image_transport": "compressed"}
    tracker = {"initial_roi": "1,2,30,40", "target_height": 2.0, "require_loss_detection": True}
    assert result.parameters == {
        "tracker_node": {**camera, **tracker},
        "roi_selector": camera,
        "rviz2": {"use_sim_time": False},
        "follower": {**camera, "stamped": True},
    }
    assert result.remappings["camera_info"] == "/cam/camera_info"


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"follow": "true", "preset": "paper"}, "never reports a loss"),
        ({"follow": "true", "bag": "run"}, "must not drive a robot"),
        ({"follow": "maybe"}, "follow must be true or false"),
        ({"target_height": "1,7"}, "number of metres"),
        ({"params_file": "missing.yaml"}, "no file missing.yaml"),
        ({"bag": "run", "use_sim_time": "false"}, "simulated time"),
        ({"bag": "run"}, r"image:=TOPIC: /front/image \(Image\), /front/image/compressed"),
        ({"bag": "run", "image": "/side/image"}, "image:=TOPIC"),
        ({"bag": "run", "topics": {"/tf": TF}}, "no image topic"),
    ],
)
def test_a_refusal_names_its_cause(arguments, reason):
    with pytest.raises(ValueError, match=reason):
        plan(**arguments)


def test_a_bag_plays_only_the_chosen_camera_and_tf_on_simulated_time():
    result = plan(bag="run", image="image", depth="depth", namespace="front")
    assert played(result) == [
        "/front/image",
        "/front/camera_info",
        "/front/depth",
        "/tf",
        "/tf_static",
    ]
    assert "--clock" in result.play_command
    assert result.parameters["tracker_node"] == {"use_sim_time": True, "image_transport": "raw"}


def test_an_argument_cannot_make_a_bag_play_another_kind_of_topic():
    assert played(plan({"/image": IMAGE}, bag="run", depth="/cmd_vel")) == ["/image"]


@pytest.mark.parametrize(
    ("arguments", "topic"),
    [
        ({"topics": {"/jpeg": COMPRESSED}}, "/jpeg"),
        ({"image": "/front/image", "image_transport": "compressed"}, "/front/image/compressed"),
    ],
)
def test_a_bags_compressed_topic_reaches_the_tracker(arguments, topic):
    result = plan(bag="run", **arguments)
    assert played(result)[0] == topic
    assert result.parameters["tracker_node"]["image_transport"] == "compressed"
    subscribed = result.remappings["image"].removesuffix("/compressed") + "/compressed"
    assert result.remappings.get(subscribed, subscribed) == topic


@pytest.fixture
def added(monkeypatch):
    def with_room(given, free=2**30):
        monkeypatch.setattr(environment.shutil, "disk_usage", lambda _: SimpleNamespace(free=free))
        return environment.large_image_environment(given, CONFIG)

    return with_room


def test_the_profile_keeps_other_hosts_reachable_unless_the_user_has_shut_them_out(added):
    name = "FASTRTPS_DEFAULT_PROFILES_FILE"
    assert "<type>UDPv4" in Path(added({})[name]).read_text()
    assert "<type>UDP" not in Path(added({"ROS_LOCALHOST_ONLY": "1"})[name]).read_text()


def test_the_users_own_profile_and_allocator_settings_are_left_alone(added):
    own = {"FASTDDS_DEFAULT_PROFILES_FILE": "mine.xml", "MALLOC_TRIM_THRESHOLD_": "1"}
    assert list(added(own)) == ["MALLOC_MMAP_THRESHOLD_"]
    assert added({**own, "GLIBC_TUNABLES": "glibc.malloc.mmap_threshold=1"}) == {}


def test_the_profile_is_left_out_where_shared_memory_is_small(added):
    assert all(name.startswith("MALLOC") for name in added({}, free=64 * 2**20))


def test_the_launch_files_imports_need_only_the_standard_library():
    code = "import sparse_tracker_ros.nodes.launch_plan, sparse_tracker_ros.nodes.environment"
    subprocess.run([sys.executable, "-S", "-c", code], check=True, cwd=CONFIG.parent)
