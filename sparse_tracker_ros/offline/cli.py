"""The `sparse-tracker` executable: its subcommands, messages and exit status."""

import argparse
import importlib
import os
import signal
import sys

from sparse_tracker_ros.offline.log import start_logging

_COMMANDS = {
    "run": ("run", "Track one target through a bag, a video or a folder of images."),
    "benchmark": ("benchmark.command", "Measure trackers on a folder of labelled sequences."),
    "topics": ("topics", "List the image, calibration and TF topics of a bag."),
}


def main(argv: list[str] | None = None) -> int:
    """Returns 0, 2 for bad input, or 128 plus the number of the signal that ended it."""
    # Read when the libraries load. A pool would only spin on these small matrices, and the way it
    # splits a sum could change a track from one machine to the next.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[name] = "1"
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # Each of its complaints has ours.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "0")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    start_logging()
    try:
        arguments = _parser().parse_args(argv)
        return int(arguments.execute(arguments))
    except BrokenPipeError:  # As under `| head`. Python would complain again as it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (ValueError, OSError) as error:
        print(f"sparse-tracker: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sparse-tracker", description="Follow any object from one box. Needs no ROS."
    )
    commands = parser.add_subparsers(required=True, dest="command")
    for name, (module_name, summary) in _COMMANDS.items():
        module = importlib.import_module(f"sparse_tracker_ros.offline.{module_name}")
        command = commands.add_parser(name, help=summary, description=summary)
        module.add_arguments(command)
        command.set_defaults(execute=module.execute)
    return parser
