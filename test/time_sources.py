"""Time `sparse-tracker run` on each kind of source: python test/time_sources.py

A benchmark, not a test. It needs 2 GB of temporary space.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from recordings import write_bag, write_images, write_video
from sample_frames import compress, view

from sparse_tracker_ros.offline.benchmark.markdown import table

SHORT, LONG = 200, 2000
SOURCES = {
    "mcap, bgr8": lambda folder, frames: write_bag(folder / "bag", frames),
    "mcap, JPEG": lambda folder, frames: write_bag(folder / "bag", map(compress, frames)),
    "sqlite3, bgr8": lambda folder, frames: write_bag(folder / "bag", frames, "sqlite3"),
    "ROS 1, bgr8": lambda folder, frames: write_bag(folder / "a.bag", frames, "ros1"),
    "Video, MPEG-4": lambda folder, frames: write_video(
        folder / "a.mp4", frames, "mp4v", size=(640, 480)
    ),
    "Folder of JPEGs": lambda folder, frames: write_images(folder / "images", frames, "{}.jpg"),
}


def measure(write, count):
    """CPU seconds and peak MiB of one run."""
    with tempfile.TemporaryDirectory() as folder:
        # To and fro over the same stretch, so that a longer source is no harder.
        frames = (view(abs((number + 100) % 200 - 100)).image for number in range(count))
        source, roi = write(Path(folder), frames), ",".join(map(str, view(0).box))
        command = [sys.executable, "-m", "sparse_tracker_ros.offline", "run", source, "--roi", roi]
        process = subprocess.Popen([*command, "-o", Path(folder, "boxes.csv")])
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def row(name, write):
    (start, _), (short, small), (long, large) = (measure(write, n) for n in (2, SHORT, LONG))
    times = start, (short - start) / SHORT * 1000, (long - start) / LONG * 1000
    return [name, *(f"{time:.1f}" for time in times), f"{small:.0f}", f"{large:.0f}"]


if __name__ == "__main__":
    measure(SOURCES["mcap, JPEG"], SHORT)  # Compiles the kernels, if need be.
    header = ["Source", "Start, s", f"ms a frame, {SHORT} frames", str(LONG), f"MiB, {SHORT}"]
    print(table([*header, str(LONG)], [row(*source) for source in SOURCES.items()]))
