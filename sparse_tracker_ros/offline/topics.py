"""`sparse-tracker topics`. The launch file asks it what to play."""

import argparse
from pathlib import Path

from sparse_tracker_ros.offline.bags import camera_topics


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bag", type=Path, metavar="BAG", help="a ROS 2 or ROS 1 bag")


def execute(arguments: argparse.Namespace) -> int:
    for name, kind in camera_topics(arguments.bag).items():
        print(name, kind)
    return 0
