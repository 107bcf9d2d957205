import re
import subprocess
import sys

import cv2
import pytest

from sparse_tracker_ros.offline.sources import open_source
from sparse_tracker_ros.vision.boxes import Box
from sparse_tracker_ros.vision.scene import Scene


def demo(folder, *arguments):
    command = [sys.executable, "-m", "sparse_tracker_ros.nodes.demo", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)


def test_it_follows_on_the_scene_and_leaves_an_earlier_video_alone(tmp_path):
    (tmp_path / "demo.mp4").write_text("precious")
    run = demo(tmp_path, "--follow", "--seconds", "1.5")
    assert run.returncode == 0, run.stderr
    assert re.search(r"box .* 2\.\d\d m at .* cmd_vel 0\.(?!00)", run.stdout), run.stdout
    assert (tmp_path / "demo.mp4").read_text() == "precious"
    assert next(open_source(tmp_path / "demo-2.mp4").frames()).image.shape == (480, 640, 3)


def test_it_tracks_a_source_to_its_end(tmp_path):
    folder, scene = tmp_path / 'a: "clip" #1', Scene(320, 240)
    folder.mkdir()
    for number in range(40):
        cv2.imwrite(str(folder / f"{number}.png"), scene.render(number / 30).image)
    roi = ",".join(map(str, scene.render(0).box))
    run = demo(tmp_path, "--source", str(folder), "--roi", roi, "--output", "out.avi")
    assert run.returncode == 0, run.stderr
    last = Box(*map(float, re.findall(r"box ([ \d]+)", run.stdout)[-1].split()))
    assert max(last.iou(scene.render(number / 30).box) for number in range(20, 40)) > 0.6
    assert open_source(tmp_path / "out.avi").count > 5


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [(["--source", "0"], "needs --roi"), (["--roi", "700,500,40,40"], "640x480")],
)
def test_a_mistake_is_named_before_any_node_starts(tmp_path, arguments, reason):
    run = demo(tmp_path, *arguments)
    assert run.returncode == 2
    assert reason in run.stderr
