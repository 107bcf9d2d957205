"""One bag, through `sparse-tracker run` and through the node."""

import subprocess
import sys

import numpy as np
import pytest
from rclpy.serialization import deserialize_message
from recordings import write_bag
from sample_frames import view
from sensor_msgs.msg import Image
from tracker_rig import Rig, as_text, box_in, whole
from vision_msgs.msg import Detection2DArray

from sparse_tracker_ros.algorithms import ALGORITHMS
from sparse_tracker_ros.offline.bags import Bag


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_bag_gives_the_same_detections_offline_as_through_the_node(ros, tmp_path, algorithm):
    frames = [view(number, hidden=15 <= number < 25).image for number in range(40)]
    source, found = write_bag(tmp_path / "source", frames, encoding="yuyv"), tmp_path / "found.mcap"
    roi = as_text(whole(view(0).box))
    options = ["--algorithm", algorithm, "--seed", "3", "--roi", roi, "--output", found]
    command = [sys.executable, "-m", "sparse_tracker_ros.offline", "run", source, *options]
    subprocess.run(command, check=True, timeout=300)
    # Read by ROS itself, which shows that the bag's messages are the real ones.
    recorded = Bag(found).messages("/tracker/detections")
    offline = [deserialize_message(bytes(data), Detection2DArray) for data in recorded]

    rig = Rig(ros, {"algorithm": algorithm, "seed": 3, "initial_roi": roi})
    images = (deserialize_message(bytes(d), Image) for d in Bag(source).messages("/camera/image"))
    live = [rig.answer(image) for image in images]

    assert [array.header for array in offline] == [array.header for array in live]
    boxes = [[box_in(array) or [np.nan] * 4 for array in arrays] for arrays in (offline, live)]
    np.testing.assert_array_equal(*boxes)
    assert box_in(live[14]).iou(view(14).box) > 0.5
    assert box_in(live[24]) is None
