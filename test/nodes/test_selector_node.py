"""`roi_selector` with cameras, viewers and the tracker, from its start to its end."""

import signal
import time

import cv2
import numpy as np
import pytest
from selector_rig import DISPLAYS, Desk, outline, recorded
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String
from vision_msgs.msg import Detection2D, Detection2DArray

from sparse_tracker_ros.nodes.messages import detection_box, detection_message, image_message
from sparse_tracker_ros.nodes.subscriptions import LATCHED
from sparse_tracker_ros.vision.boxes import Box
from sparse_tracker_ros.vision.drawing import STATE_COLOURS
from sparse_tracker_ros.vision.scene import Scene


def tracked_outline(desk):
    return outline(desk.pixels, STATE_COLOURS["tracking"])


def test_it_listens_only_while_someone_watches(ros):
    desk = Desk(ros)
    camera = ros.publisher(Image, "image", wait=False)
    ros.spin_for(0.5)
    assert camera.get_subscription_count() == 0

    desk.watch()
    assert desk.says(f"Waiting for {camera.topic_name}", "idle")
    desk.expect_log("no picture to draw on", lambda: desk.click(10, 10))
    desk.show(desk.frame())
    desk.first_corner(10, 10)
    desk.look_away()
    ros.wait_for(lambda: camera.get_subscription_count() == 0, "the camera to be let go")

    desk.watch()
    assert not desk.pixels[:240].any(), "an old frame or corner was kept"
    desk.show(desk.frame())


def test_a_forgotten_corner_times_out_while_simulated_time_stands_still(ros):
    desk = Desk(ros, parameters={"corner_timeout": 1.5, "use_sim_time": True}).watch()
    desk.show(desk.frame(1280, 720))
    *drag, release = recorded("drag up and left")
    for first_corner in (lambda: desk.replay(*drag), lambda: desk.click(300, 200)):
        start = time.monotonic()
        desk.expect_log("no second came within 1.5 s", first_corner)
        assert time.monotonic() - start >= 1.5
        desk.replay(release)
        header = desk.show(desk.frame(1280, 720))

    desk.click(10, 40)
    desk.click(60, 90)
    target = desk.target()
    assert (detection_box(target), target.header) == ((40, 40, 200, 200), header)


def test_the_tracked_box_shows_only_while_it_is_current(ros):
    desk = Desk(ros).watch()
    frame = desk.frame(1920, 1080)
    desk.show(frame)
    seen = Detection2DArray(detections=[detection_message(frame.header, Box(600, 300, 300, 120))])

    def track():
        desk.send("tracker/detections", seen)
        assert ros.wait_for(lambda: tracked_outline(desk), "the box") == (100, 80, 150, 100)

    track()
    desk.send("tracker/detections", Detection2DArray())
    ros.wait_for(lambda: not tracked_outline(desk), "the box to go with the target")
    track()
    desk.send("tracker/state", String(data="lost"), qos=LATCHED)
    ros.wait_for(lambda: desk.says("Target lost", "lost") and not tracked_outline(desk), "a loss")
    track()
    ros.spin_for(0.6)
    desk.show(desk.frame())
    assert not tracked_outline(desk), "a silent tracker's box was kept"


def test_bad_frames_are_named_and_the_node_lives(ros):
    desk = Desk(ros).watch()
    good = desk.show(desk.frame())
    unknown, short = desk.frame(), desk.frame()
    unknown.encoding, short.height = "hsv9", 500
    desk.expect_log("'hsv9' is not supported", lambda: desk.send("image", unknown))
    ros.wait_for(lambda: desk.says("Cannot read the camera: see the log", "lost"), "the caption")
    ros.spin_for(1.1)  # Warnings are throttled.
    desk.send("image", unknown)
    desk.expect_log("needs 960000 bytes, not 921600", lambda: desk.send("image", short))
    assert desk.process.log.count("hsv9") == 1
    assert desk.image.header == good

    desk.show(image_message(desk.header(), np.full((48, 64), 77, np.uint8)))
    assert tuple(desk.pixels[100, 100]) == (77, 77, 77)
    ros.wait_for(lambda: desk.says("No new frames from the camera", "idle"), "the silence")


def test_a_remapped_compressed_camera_and_no_tracker(ros):
    remap = {"image": "front/image_raw", "tracker/target": "elsewhere"}
    desk = Desk(ros, {"image_transport": "compressed"}, remap, listen=False).watch()
    _, png = cv2.imencode(".png", np.full((480, 640, 3), (1, 2, 3), np.uint8))
    frame = CompressedImage(header=desk.header(), format="png", data=png.tobytes())
    desk.show(frame, "front/image_raw/compressed")
    assert tuple(desk.pixels[100, 100]) == (1, 2, 3)
    desk.click(10, 10)
    desk.expect_log(f"nothing subscribes to {ros.namespace}/elsewhere", lambda: desk.click(90, 90))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=lambda how: how.name)
def test_a_signal_ends_it_cleanly_in_the_middle_of_a_box(ros, how):
    desk = Desk(ros).watch()
    desk.show(desk.frame())
    desk.first_corner(10, 10)
    assert desk.process.stop(how) == 0
    assert desk.process.log == ""
    assert not desk.targets


def test_a_bad_parameter_is_refused_with_its_range(ros):
    process = ros.start("roi_selector", {"picture_rate": 0})
    assert process.wait(60) == 2
    assert "picture_rate must be a number from 1.0 to 60.0" in process.log


def test_a_box_drawn_slowly_ends_up_on_the_moving_target_and_the_menu_stops_it(ros):
    ros.start("tracker_node")
    states = ros.listen(String, "tracker/state", LATCHED)
    desk = Desk(ros, {"corner_timeout": 600}, listen=False).watch()
    detections = ros.listen(Detection2D, "tracker/detection")
    ros.wait_for(lambda: states, "the tracker to be ready")
    answers = ros.listen(Detection2DArray, "tracker/detections")
    camera = ros.publisher(Image, "image", 5)
    ros.wait_for(lambda: camera.get_subscription_count() == 2, "both nodes to hear the camera")
    scene = Scene(640, 480, pillar=False)

    def play(number):
        view = scene.render(number / 15)
        frame = image_message(desk.header(), view.image)
        camera.publish(frame)
        ros.wait_for(lambda: answers and answers[-1].header == frame.header, "the tracker")
        return view.box

    def repeat_until(state, action):
        """The two nodes may find each other seconds after they have found this test."""

        def reached():
            action()
            ros.spin_for(0.5)
            return states[-1].data == state

        ros.wait_for(reached, state)

    play(0)
    ros.wait_for(lambda: desk.image.header == answers[-1].header, "a frame to practise on")
    repeat_until("tracking", lambda: desk.replay(*recorded("drag up and left")))
    repeat_until("idle", lambda: desk.replay(*recorded("menu")))

    drawn = play(0)
    ros.wait_for(lambda: desk.image.header == answers[-1].header, "the first frame")
    desk.first_corner(drawn.x / 2, drawn.y / 2)
    for number in range(1, 45):
        truth = play(number)
    assert truth.iou(drawn) < 0.1, "the target should have left the drawn box"
    desk.click((drawn.x + drawn.width) / 2, (drawn.y + drawn.height) / 2)
    ros.wait_for(lambda: states[-1].data == "tracking", "the track to start")
    truth = play(45)
    ros.wait_for(lambda: detections and detections[-1].header == answers[-1].header, "a detection")
    assert detection_box(detections[-1]).iou(truth) > 0.5
    ros.wait_for(lambda: tracked_outline(desk), "the tracked box in the picture")

    debug = [
        ros.listen(Image, DISPLAYS[name]["Topic"]["Value"], qos=1) for name in ("Track", "Model")
    ]
    ros.wait_for(lambda: play(45) and all(debug), "the config's debug images")
    desk.replay(*recorded("menu"))
    ros.wait_for(lambda: states[-1].data == "idle" and not tracked_outline(desk), "the stop")
