"""The recipes that need no other software, together: a detector, namespaces and a goal topic."""

import re
from pathlib import Path

from geometry_msgs.msg import PoseStamped
from vision_msgs.msg import Detection2D, Detection2DArray

from sparse_tracker_ros.nodes.messages import detection_box, detection_message
from sparse_tracker_ros.vision.boxes import Box

RECIPES = Path(__file__).parents[2] / "docs/recipes.md"
PICTURE_ON_THE_WALL = Box(40, 30, 50, 50)


def test_two_trackers_share_a_camera_and_one_takes_a_detectors_box(ros):
    ros.start("camera", {"width": 320, "height": 240, "path": "still"})
    shared = {name: f"{ros.namespace}/{name}" for name in ("image", "camera_info", "depth")}
    goal = {"~/pose": f"{ros.namespace}/goal_update"}
    ros.start("tracker_node", remap={**shared, **goal, "__ns": f"{ros.namespace}/first"})
    roi = {"initial_roi": ",".join(map(str, PICTURE_ON_THE_WALL))}
    ros.start("tracker_node", roi, {**shared, "__ns": f"{ros.namespace}/second"})
    truths = ros.listen(Detection2DArray, "camera/truth")
    first = ros.listen(Detection2D, "first/tracker/detection")
    second = ros.listen(Detection2D, "second/tracker/detection")
    goals = ros.listen(PoseStamped, "goal_update")

    code = re.search(r"```python\n(.*?)```", RECIPES.read_text(), re.DOTALL)[1]
    detector = {"node": ros.node, "Detection2D": Detection2D, "Detection2DArray": Detection2DArray}
    exec(code.replace('"/tracker/', '"first/tracker/'), detector)
    ros.wait_for(lambda: detector["handover"].get_subscription_count() and truths, "the tracker")

    def hand_over():
        header, box = truths[-1].header, detection_box(truths[-1].detections[0])
        found = [
            detection_message(header, PICTURE_ON_THE_WALL, 0.9, class_id="picture"),
            detection_message(header, box, 0.8, class_id="person"),
        ]
        detector["hand_over"](Detection2DArray(header=header, detections=found))
        ros.spin_for(0.5)

    ros.wait_for(lambda: hand_over() or (first and second and goals), "both trackers")
    assert first[-1].results[0].hypothesis.class_id == "person"
    assert detection_box(first[-1]).iou(detection_box(truths[-1].detections[0])) > 0.7
    assert detection_box(second[-1]).iou(PICTURE_ON_THE_WALL) > 0.7
    assert 2.1 < goals[-1].pose.position.z < 2.3
