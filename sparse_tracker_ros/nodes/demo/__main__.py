"""The demo's command line."""

import argparse
import itertools
import os
import signal
import sys
from pathlib import Path

import rclpy
from rclpy.signals import SignalHandlerOptions

from sparse_tracker_ros.algorithms import ALGORITHMS, DEFAULT_ALGORITHM
from sparse_tracker_ros.nodes.camera import SCENE_RATE, is_device
from sparse_tracker_ros.nodes.demo.director import Director, Plan
from sparse_tracker_ros.nodes.isolation import isolate
from sparse_tracker_ros.offline.sources import open_source
from sparse_tracker_ros.offline.video_writer import AnnotatedVideo
from sparse_tracker_ros.vision.boxes import Box, checked_box, parse_box
from sparse_tracker_ros.vision.scene import PATHS, Scene

_SCENE_SECONDS = 13.0


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    try:
        plan = _plan(arguments)
        output = _new_file(arguments.output)
        video = AnnotatedVideo(output, plan.fps)
    except (ValueError, OSError) as error:
        parser.error(str(error))
    isolate()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    director = Director(plan, video)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: director.interrupt())
    try:
        with video:
            director.run()
    except (RuntimeError, ValueError) as error:
        sys.exit(f"demo: {error}")
    finally:
        rclpy.shutdown()
        if output.exists():
            print(f"The annotated video is {output}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "scripts/demo",
        description="Track a target with real ROS 2 nodes, print detections and save a video. "
        "Nothing leaves this machine, so no robot moves.",
    )
    add = parser.add_argument
    add("--source", help="a video, image folder or camera device (default: the built-in scene)")
    add("--roi", metavar="X,Y,W,H", help="the target in the first frame; needed with --source")
    add("--follow", action="store_true", help="let the follower drive the scene's camera")
    add("--algorithm", choices=list(ALGORITHMS), default=DEFAULT_ALGORITHM)
    add("--seconds", type=float, help="stop after this much footage (default: at its end)")
    add("--output", type=Path, help="a new video file (default: demo.mp4, then demo-2.mp4, ...)")
    return parser


def _plan(arguments: argparse.Namespace) -> Plan:
    source, seconds = arguments.source or "scene", arguments.seconds
    box = None if arguments.roi is None else parse_box(arguments.roi)
    path = "walk" if arguments.follow else "tour"
    if seconds is not None and not seconds > 0:
        raise ValueError(f"--seconds must be more than 0, not {seconds:g}")
    fps, size = SCENE_RATE, None
    if source == "scene":
        scene = Scene(path=PATHS[path])
        box, size, seconds = box or scene.render(0).box, scene.size, seconds or _SCENE_SECONDS
    elif arguments.follow:
        raise ValueError("--follow drives the built-in scene's camera, so it takes no --source")
    elif not is_device(source):
        recording = open_source(Path(source).expanduser())
        first = next(recording.frames(), None)
        if first is None:
            raise ValueError(f"{source} has no readable frame")
        fps, size = recording.fps, (first.image.shape[1], first.image.shape[0])
    if box is None:
        raise ValueError("--source needs --roi X,Y,W,H: the target's box in the first frame")
    roi = Box(*map(round, checked_box(box, size)))
    if min(roi) < 0:
        raise ValueError(f"--roi {arguments.roi} starts outside the image")
    return Plan(source, path, roi, arguments.algorithm, arguments.follow, fps, seconds)


def _new_file(wanted: Path | None) -> Path:
    if wanted is None:
        names = (f"demo-{count}.mp4" if count > 1 else "demo.mp4" for count in itertools.count(1))
        wanted = next(Path(name) for name in names if not os.path.lexists(name))
    if wanted.exists():
        raise ValueError(f"{wanted} exists; remove it or choose another --output")
    if not os.access(wanted.parent, os.W_OK):
        raise ValueError(f"{wanted.parent.resolve()} is not a folder that you can write to")
    return wanted


if __name__ == "__main__":
    main()
