"""The main job, end to end: frames and a box in, detections out."""

import cv2
import numpy as np
import pytest
from ros_harness import Ros
from sample_frames import compress, stamp_of, view
from sensor_msgs.msg import Image
from tracker_rig import Rig, as_text, box_in, whole
from vision_msgs.msg import Detection2D, Detection2DArray

from sparse_tracker_ros import Box, Tracker
from sparse_tracker_ros.algorithms import ALGORITHMS
from sparse_tracker_ros.nodes.messages import nanoseconds
from sparse_tracker_ros.offline.ground_truth import read_ground_truth
from sparse_tracker_ros.vision.encodings import Decoder


@pytest.fixture(scope="module", params=list(ALGORITHMS))
def rig(request, ros_context, tmp_path_factory):
    with Ros(tmp_path_factory.mktemp("ros")) as ros:
        yield Rig(ros, {"algorithm": request.param})


def share_followed(rig, images, truths):
    rig.show(images[0])
    rig.send_roi(truths[0])
    boxes = [box_in(rig.show(image)) for image in images[1:]]
    return np.mean([bool(box) and box.iou(truth) > 0.3 for box, truth in zip(boxes, truths[1:])])


def test_follows_the_built_in_scene(rig):
    views = [view(number) for number in range(0, 180, 2)]
    assert views[0].box.iou(views[45].box) < 0.3, "standing still must not pass"
    assert share_followed(rig, [each.image for each in views], [each.box for each in views]) >= 0.8


def test_follows_real_footage(rig, sequences):
    folder = sequences / "Crossing"
    images = [cv2.imread(str(path)) for path in sorted(folder.rglob("*.jpg"))]
    truths = [Box(*row) for row in read_ground_truth(folder / "groundtruth_rect.txt")]
    assert len(images) == len(truths) == 120
    assert share_followed(rig, images, truths) >= 0.8


def test_every_output_carries_the_frames_header_once(rig):
    pictures = rig.ros.listen(Image, "tracker/debug/image")
    models = rig.ros.listen(Image, "tracker/debug/model")
    rig.start_track()
    rig.ros.wait_for(lambda: rig.show(view(0).image) and pictures and models, "debug images")
    rig.show(view(0).image, 123_456_000_000)
    rig.show(view(1).image, 123_500_000_000)
    for output in (rig.arrays, rig.detections, pictures, models):
        rig.ros.wait_for(lambda: nanoseconds(output[-1].header.stamp) == 123_500_000_000)  # noqa: B023
        matching = [each for each in output if nanoseconds(each.header.stamp) == 123_456_000_000]
        assert [each.header.frame_id for each in matching] == ["cam"]
    assert rig.arrays[-1].detections == [rig.detections[-1]]
    assert 0.5 < rig.detections[-1].results[0].hypothesis.score <= 1

    left, top, _, height = whole(box_in(rig.arrays[-1]))
    drawn = (Decoder().decode(pictures[-1]) != view(1).image).any(axis=2)
    assert drawn[top + 2 : top + height - 2, left - 1 : left + 2].any(axis=1).all()
    assert drawn.mean() < 0.05
    assert Decoder().decode(models[-1]).std() > 0


def test_a_box_on_an_old_full_hd_frame_ends_up_on_the_moving_target(rig):
    size, base = (1920, 1080), stamp_of(10_000)
    stamps = [base + number * 10**9 // 30 for number in range(153)]
    for number in range(0, 151, 2):
        rig.show(view(number, size).image, stamps[number])
    assert view(0, size).box.iou(view(151, size).box) < 0.3
    answered = len(rig.arrays)
    rig.send_target(view(0, size).box, stamps[0], "7", "parcel")
    array = rig.show(view(151, size).image, stamps[151])
    assert len(rig.arrays) == answered + 1, "old frames publish nothing"
    assert box_in(array).iou(view(151, size).box) > 0.6
    assert (array.detections[0].id, array.detections[0].results[0].hypothesis.class_id) == (
        "7",
        "parcel",
    )


@pytest.mark.parametrize("algorithm", ["osf", "lc_ksvd"])
def test_the_paper_preset_gives_the_python_classs_boxes(ros, algorithm):
    box = view(0).box
    parameters = {"algorithm": algorithm, "preset": "paper", "seed": 3}
    rig = Rig(ros, {**parameters, "initial_roi": as_text(box)})
    tracker = Tracker(**parameters)
    assert box_in(rig.show(view(0).image)) == pytest.approx(tracker.init(view(0).image, box).box)
    for number in range(1, 30):
        image = view(number).image
        assert box_in(rig.show(image)) == pytest.approx(tracker.update(image).box, abs=1e-6)


def test_compressed_frames_are_tracked_and_a_corrupt_one_is_dropped(ros):
    rig = Rig(ros, {"image_transport": "compressed", "initial_roi": as_text(view(0).box)})
    for number in range(20):
        encoded = compress(view(number).image, format="rgb8; jpeg compressed bgr8")
        if number == 10:
            encoded.data = encoded.data[:5000]
            message = rig.wrap(encoded)
            rig.expect_log("5000 bytes) is corrupt", lambda: rig.camera.publish(message))  # noqa: B023
        else:
            assert box_in(rig.answer(rig.wrap(encoded))).iou(view(number).box) > 0.6
    assert len(rig.arrays) == 19


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (Detection2D, "0d12b69df5c593b3455b7346fac8205437a7d4bcb09b9e0e0b2dde787ded38ea"),
        (Detection2DArray, "214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"),
    ],
)
def test_vision_msgs_have_upstreams_type_hashes(ros, kind, expected):
    topic = ros.node.create_publisher(kind, "hashed", 1).topic_name
    (info,) = ros.wait_for(lambda: ros.node.get_publishers_info_by_topic(topic))
    if not hasattr(info, "topic_type_hash"):
        pytest.skip("Humble has no type hashes")
    assert str(info.topic_type_hash) == f"RIHS01_{expected}"
