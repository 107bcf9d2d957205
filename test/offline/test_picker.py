"""The box picker, driven by real mouse events on a display of its own."""

import importlib.util
import os
import shutil
import subprocess
import sys

import pytest
from recordings import scene, write_images

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool") and importlib.util.find_spec("_tkinter")),
    reason="needs Xvfb, xdotool and Tk",
)


@pytest.fixture
def environment():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield {**os.environ, "DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


def test_a_drag_from_the_bottom_right_starts_the_track(tmp_path, environment):
    def xdotool(words):
        return subprocess.check_output(["xdotool", *words.split()], env=environment, timeout=120)

    folder = write_images(tmp_path / "images", scene(2))
    command = [sys.executable, "-m", "sparse_tracker_ros.offline", "run", folder]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            window = int(xdotool("search --sync --onlyvisible --name sparse-tracker"))
            # So small a picture is shown at twice its size.
            move = f"mousemove --window {window}"
            xdotool(f"{move} 200 160 mousedown 1 {move} 120 60 mouseup 1")
            xdotool(f"windowfocus --sync {window} key Return")
            rows, _ = process.communicate(timeout=120)
        finally:
            process.kill()
    assert rows.splitlines()[1].startswith("0,0.000000000,60.000,30.000,40.000,50.000,")
