import pytest
from rcl_interfaces.srv import DescribeParameters
from sample_frames import view
from tracker_rig import Rig, box_in

from sparse_tracker_ros import Tracker
from sparse_tracker_ros.tracking.configuration import Configuration


@pytest.fixture(scope="module")
def rig(module_ros):
    return Rig(module_ros, {"lost_timeout": 20, "lc_ksvd": {"estimate_shape": True}})


def change(rig, values):
    rig.expect_log("Ready to track", lambda: rig.ros.set_parameters("tracker", values))


def test_every_setting_is_a_parameter_with_a_description_and_a_range(rig):
    specs = list(Configuration({}).parameters())
    request = DescribeParameters.Request(names=[spec.name for spec in specs])
    response = rig.ros.call(DescribeParameters, "tracker/describe_parameters", request)
    for spec, descriptor in zip(specs, response.descriptors, strict=True):
        assert descriptor.description == spec.description != ""
        ranges = [*descriptor.integer_range, *descriptor.floating_point_range]
        expected = [(spec.minimum, spec.maximum)] if spec.kind in (int, float) else []
        assert [(each.from_value, each.to_value) for each in ranges] == expected


def test_a_whole_number_is_accepted_for_a_float(rig):
    assert rig.ros.get_parameter("tracker", "lost_timeout") == 20.0
    assert rig.ros.set_parameters("tracker", {"lost_timeout": 25}).successful
    assert rig.ros.set_parameters("tracker", {"lost_timeout": 20.0}).successful


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"lost_timeout": -1}, "from 0.0 to 86400.0"),
        ({"lost_timeout": -1.0}, "out of range"),
        ({"lost_timeout": float("nan")}, "lost_timeout"),
        ({"seed": 1.5}, "whole number"),
        ({"seed": None}, "whole number"),
        ({"seed": 4, "algorithm": "kcf"}, "one of osf"),
        ({"seed": 4, "target_height": "tall"}, "target_height must be"),
        ({"algorithm": "sparse_cf", "preset": "paper"}, "preset must be tuned"),
        ({"initial_roi": "1,2"}, "four numbers"),
        ({"image_transport": "compressed"}, "read-only"),
    ],
)
def test_a_bad_value_is_refused_with_the_reason_and_changes_nothing(rig, values, reason):
    before = [rig.ros.get_parameter("tracker", name) for name in values]
    result = rig.ros.set_parameters("tracker", values)
    assert not result.successful
    assert reason in result.reason
    rig.start_track()
    assert [rig.ros.get_parameter("tracker", name) for name in values] == before
    assert rig.process.log.count("Ready to track") == 1


def test_a_new_preset_shows_in_the_parameters_that_the_user_has_not_set(rig):
    for preset in ("paper", "tuned"):
        change(rig, {"preset": preset})
        assert rig.ros.get_parameter("tracker", "osf.detect_loss") == (preset == "tuned")
        assert rig.ros.get_parameter("tracker", "lc_ksvd.estimate_shape") is True


def test_a_change_of_algorithm_restarts_from_the_current_box_with_the_same_id(rig):
    track_id = rig.start_track()
    box = box_in(rig.show(view(1).image))
    change(rig, {"algorithm": "sparse_cf"})
    fresh = Tracker("sparse_cf")
    fresh.init(view(1).image, box)
    for number in range(2, 6):
        array = rig.show(view(number).image)
        assert box_in(array) == pytest.approx(fresh.update(view(number).image).box, abs=1e-3)
        assert array.detections[0].id == track_id


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ({"osf": {"detect_los": False}}, "try detect_loss"),
        ({"require_loss_detection": True, "preset": "paper"}, "must report a loss"),
    ],
)
def test_a_bad_value_at_start_ends_the_node_with_the_reason(ros, parameters, reason):
    process = ros.start("tracker_node", parameters)
    ros.wait_for(lambda: process.poll() is not None)
    assert process.returncode == 2
    assert reason in process.log
