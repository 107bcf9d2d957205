"""Each function measures one thing and returns it as a Markdown table."""

import itertools
import signal
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil
from markdown_table import table
from node_benchmark.peers import clip, there_and_back
from ros_harness import Ros
from sample_frames import stamp_of, view
from sensor_msgs.msg import Image, RegionOfInterest
from vision_msgs.msg import Detection2DArray

from sparse_tracker_ros import Tracker
from sparse_tracker_ros.nodes.launch_plan import READY
from sparse_tracker_ros.nodes.messages import nanoseconds, stamp_message
from sparse_tracker_ros.vision.encodings import Decoder

VGA, FULL_HD = (640, 480), (1920, 1080)
STREAMS = [
    (VGA, "bgr8", 30),
    (VGA, "yuyv", 30),
    (VGA, "bgr8", 120),
    (FULL_HD, "bgr8", 30),
    (FULL_HD, "yuyv", 30),
]
SECONDS = 12  # Enough to fill the history.


class Answer(NamedTuple):
    stamp: int
    age_ms: float
    heard_at: float
    has_box: bool


class Run(NamedTuple):
    echo_ms: float
    latency_ms: float
    answered: float
    with_box: float
    cores: float
    resident_mib: float


def start_up(folder):
    rows = []
    with tempfile.TemporaryDirectory() as cache:
        for case, target in [("First start", 45), ("Kernels cached", 3)]:
            with Ros(folder, quiet=True) as ros:
                began = time.monotonic()
                process = ros.start("tracker_node", env={"NUMBA_CACHE_DIR": cache})
                ros.wait_for(lambda: READY in process.log)  # noqa: B023
                rows.append([case, f"{time.monotonic() - began:.1f} s", f"{target} s"])
    return table(["Start to ready", "Measured", "Target"], rows)


def streams(folder):
    Tracker().warm_up()
    rows = []
    for size, encoding, rate in STREAMS:
        run = _stream(folder, size, encoding, rate)
        own = _own_time_ms(size, encoding, rate)
        rows.append(
            [
                f"{size[0]}x{size[1]} {encoding}, {rate} Hz",
                *(f"{ms:.2f}" for ms in (run.echo_ms, run.latency_ms, own)),
                f"{run.latency_ms - run.echo_ms - own:.2f}",
                f"{run.answered:.1%}",
                f"{run.with_box:.1%}",
                f"{run.cores:.2f}",
                f"{run.resident_mib:.0f}",
            ]
        )
        print(*rows[-1], sep="  ", flush=True)
    head = ["Camera", "Echo node, ms", "Tracker node, ms", "`update` alone, ms", "Overhead, ms"]
    target = ["Target", "", "", "", "1", "99%", "", "1", "450 at 640x480"]
    return table([*head, "Answered", "With a box", "Cores", "Resident, MiB"], [*rows, target])


def soak(folder, frames=100_000, frames_a_track=100):
    with Ros(folder, quiet=True) as ros:
        process = ros.start("tracker_node")
        ros.wait_for(lambda: READY in process.log)
        arrays = ros.listen(Detection2DArray, "tracker/detections")
        camera = ros.publisher(Image, "image")
        boxes = ros.publisher(RegionOfInterest, "tracker/roi")
        messages = clip(VGA, "bgr8")
        rows, with_box = [], 0
        for number, index in zip(range(1, frames + 1), there_and_back(range(len(messages)))):
            messages[index].header.stamp = stamp_message(stamp_of(number))
            camera.publish(messages[index])
            with_box += bool(ros.wait_for(lambda: arrays).pop().detections)
            if number % frames_a_track == 1:
                x, y, width, height = map(round, view(index).box)
                boxes.publish(RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height))
            if number == frames // 100 or number % (frames // 4) == 0:
                starts = process.log.count("started on box")
                resident = psutil.Process(process.pid).memory_info().rss / 2**20
                rows.append([f"{number:,}", f"{with_box:,}", f"{starts:,}", f"{resident:.1f}"])
                print(*rows[-1], sep="  ", flush=True)
    return table(["Frames", "With a box", "Restarts", "Resident, MiB"], rows)


def _stream(folder, size, encoding, rate):
    with Ros(folder, quiet=True) as ros:
        peer = [sys.executable, str(Path(__file__).with_name("peers.py"))]
        namespace = ["--ros-args", "-r", f"__ns:={ros.namespace}"]
        ros.run([*peer, "echo", *namespace, "-r", "image:=echo/image"])
        process = ros.start("tracker_node", {"initial_roi": ",".join(map(str, view(0, size).box))})
        echoes, answers = _listen(ros, "echo"), _listen(ros, "tracker")
        ros.wait_for(lambda: READY in process.log)
        count, usage = rate * SECONDS, psutil.Process(process.pid)
        camera = ros.run([*peer, "camera", *map(str, (*size, encoding, rate, count)), *namespace])
        ros.wait_for(lambda: echoes and answers)
        camera.send_signal(signal.SIGUSR1)
        ros.wait_for(lambda: answers[-1].stamp)
        began, used = time.monotonic(), sum(usage.cpu_times()[:2])
        ros.wait_for(lambda: camera.poll() is not None)
        cores = (sum(usage.cpu_times()[:2]) - used) / (answers[-1].heard_at - began)
        resident = usage.memory_info().rss / 2**20
    echoes, answers = ([each for each in heard if each.stamp] for heard in (echoes, answers))
    medians = (statistics.median(each.age_ms for each in heard) for heard in (echoes, answers))
    with_box = sum(each.has_box for each in answers)
    return Run(*medians, len(answers) / count, with_box / count, cores, resident)


def _listen(ros, node):
    answers = []

    def on_array(array):
        stamp = nanoseconds(array.header.stamp)
        age_ms = (time.time_ns() - stamp) / 1e6
        answers.append(Answer(stamp, age_ms, time.monotonic(), bool(array.detections)))

    ros.node.create_subscription(Detection2DArray, f"{node}/detections", on_array, 1000)
    return answers


def _own_time_ms(size, encoding, rate):
    """At the camera's pace and on a fresh copy of each frame, so caches are as in a node."""
    images = there_and_back([Decoder().decode(message) for message in clip(size, encoding)])
    tracker, times = Tracker(), []
    tracker.init(next(images), view(0, size).box)
    for image in itertools.islice(images, 3 * rate):
        time.sleep(1 / rate)
        image = image.copy()
        began = time.perf_counter()
        tracker.update(image)
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times)
