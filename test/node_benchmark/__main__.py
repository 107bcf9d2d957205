"""Measure tracker_node through DDS, and write the tables into docs/node-performance.md."""

import argparse
import os
import platform
import re
import tempfile
from pathlib import Path

import rclpy
from node_benchmark import measures

from sparse_tracker_ros.nodes.isolation import isolate

PAGE = Path(__file__).parents[2] / "docs" / "node-performance.md"
SECTIONS = {"start-up": measures.start_up, "streams": measures.streams, "soak": measures.soak}


def machine():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    ros = os.environ.get("ROS_DISTRO", "the Jazzy wheels")
    return f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}; ROS: {ros}"


def main():
    parser = argparse.ArgumentParser(prog="scripts/benchmark-node", description=__doc__)
    parser.add_argument("--only", choices=SECTIONS, help="the default is all but the long soak")
    only = parser.parse_args().only
    isolate()
    rclpy.init()
    for name in [only] if only else ["start-up", "streams"]:
        load = os.getloadavg()[0]
        with tempfile.TemporaryDirectory() as folder:
            text = SECTIONS[name](Path(folder))
        text += f"\n\n{machine()}. Load average at the start: {load:.1f}."
        print(text, end="\n\n", flush=True)
        opening, closing = f"<!-- {name} -->\n", f"\n<!-- /{name} -->"
        before, _, rest = PAGE.read_text().partition(opening)
        PAGE.write_text(before + opening + text + rest[rest.index(closing) :])
    rclpy.shutdown()


main()
