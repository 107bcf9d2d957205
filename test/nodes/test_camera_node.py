import cv2
import numpy as np
import pytest
from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import CameraInfo, Image
from vision_msgs.msg import Detection2DArray

from sparse_tracker_ros.nodes.messages import detection_box, nanoseconds
from sparse_tracker_ros.offline.video_writer import AnnotatedVideo
from sparse_tracker_ros.vision.encodings import Decoder, decode_depth
from sparse_tracker_ros.vision.scene import Scene

FRAMES = [np.full((48, 64, 3), 20 * number, np.uint8) for number in range(11)]


def numbers(images):
    return [round(Decoder().decode(image).mean() / 20) for image in images]


def test_the_scene_comes_with_depth_calibration_and_truth_and_obeys_cmd_vel(ros):
    settings = {"width": 320, "height": 240, "paused": True, "stamped": True, "depth_holes": 0.25}
    ros.start("camera", settings)
    kinds = {"camera_info": CameraInfo, "depth": Image, "camera/truth": Detection2DArray}
    streams = [ros.listen(kind, topic) for topic, kind in {**kinds, "image": Image}.items()]
    infos, depths, truths, images = streams
    ros.wait_for(lambda: all(streams), "every topic")
    scene = Scene(320, 240)
    view = scene.render(0)
    assert np.array_equal(Decoder().decode(images[0]), view.image)
    assert np.array_equal(infos[0].k, scene.pinhole.matrix.ravel())
    assert np.isnan(decode_depth(depths[0])).mean() == pytest.approx(0.25, abs=0.02)
    assert np.nanmax(np.abs(decode_depth(depths[0]) - view.depth)) < 0.001
    assert tuple(detection_box(truths[0].detections[0])) == pytest.approx(tuple(view.box))
    ros.wait_for(
        lambda: all(images[-1].header == each[-1].header for each in streams), "one header"
    )

    command = TwistStamped()
    command.twist.linear.x = 0.5
    ros.publisher(TwistStamped, "cmd_vel").publish(command)
    ros.wait_for(lambda: truths[-1].detections[0].results[0].pose.pose.position.z < 2.9, "motion")


def test_a_video_waits_for_a_subscriber_plays_in_order_and_ends(ros, tmp_path):
    with AnnotatedVideo(tmp_path / "clip.avi", 20) as video:
        for frame in FRAMES:
            video.add_picture(frame)
    camera = ros.start("camera", {"source": str(tmp_path / "clip.avi")})
    ros.wait_for(lambda: "has a subscriber" in camera.log, "the camera")
    ros.spin_for(0.3)
    images = ros.listen(Image, "image", wait=False)
    ros.wait_for(lambda: camera.poll() == 0 and len(images) == len(FRAMES), "the end")
    assert numbers(images) == list(range(11))


def test_a_folder_loops_with_stamps_that_keep_rising(ros, tmp_path):
    for number, frame in enumerate(FRAMES):
        cv2.imwrite(str(tmp_path / f"{number}.png"), frame)
    ros.start("camera", {"source": str(tmp_path), "loop": True, "rate": 40, "frame_id": "eye"})
    images = ros.listen(Image, "image")
    ros.wait_for(lambda: len(images) > 15, "a second pass")
    assert set(np.diff(numbers(images))) == {1, -10}
    assert np.diff([nanoseconds(image.header.stamp) for image in images]).min() > 0
    assert images[0].header.frame_id == "eye"


@pytest.mark.parametrize(
    ("source", "reason"), [("missing.mp4", "does not exist"), ("/dev/null", "cannot open camera")]
)
def test_a_source_that_cannot_be_read_is_named(ros, source, reason):
    camera = ros.start("camera", {"source": source})
    assert camera.wait(120) == 2
    assert reason in camera.log
    assert source in camera.log
