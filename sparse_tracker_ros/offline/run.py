"""`sparse-tracker run`: one target through one source."""

import argparse
import collections
import contextlib
import logging
import re
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
from tqdm import tqdm

from sparse_tracker_ros.algorithms import ALGORITHMS
from sparse_tracker_ros.offline import outputs
from sparse_tracker_ros.offline.parameters import parse_assignments, read_parameters
from sparse_tracker_ros.offline.picker import pick_box
from sparse_tracker_ros.offline.sources import (
    NANOSECONDS,
    ImageFolder,
    Source,
    SourceFrame,
    open_source,
)
from sparse_tracker_ros.tracking.configuration import PRESETS, Configuration
from sparse_tracker_ros.tracking.tracker import Result, Tracker
from sparse_tracker_ros.vision.boxes import parse_box

_GENERAL_SETTINGS = ("algorithm", "preset", "seed")
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff")

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="a bag, a video or a folder of images")
    add("--roi", metavar="X,Y,W,H", help="the first box; without it, drag one with the mouse")
    add(
        "-o",
        "--output",
        type=Path,
        action="append",
        metavar="PATH",
        help="a .csv, a video, or a bag (.mcap, .db3, or no suffix); may be repeated "
        "(default: CSV on standard output)",
    )
    add("--force", action="store_true", help="replace outputs that exist")
    add("--topic", help="the image topic, if the bag has several")
    add("--start", default="0", help="the first frame, counted from 0, or a time such as 2.5s")
    add("--save-first-frame", type=Path, metavar="IMAGE", help="write the first frame to a file")
    add("--algorithm", choices=list(ALGORITHMS))
    add("--preset", choices=PRESETS)
    add("--seed", type=int)
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="change one setting")
    add("--params-file", type=Path, metavar="YAML", help="the tracker node's parameter file")
    add("--node", help="whose parameters to take, if that file is for several trackers")
    add("--class-id", default="", metavar="TEXT", help="a label for the detections")


def execute(arguments: argparse.Namespace) -> int:
    configuration = _configuration(arguments)
    box = configuration.node.initial_box() if arguments.roi is None else parse_box(arguments.roi)
    if not arguments.class_id.isprintable():
        raise ValueError(f"--class-id must be one line of text, not {arguments.class_id!r}")
    still, paths = arguments.save_first_frame, arguments.output or [outputs.STANDARD_OUTPUT]
    for path in paths:
        outputs.check_output_name(path)
    files = [path for path in [*paths, still] if path and path != outputs.STANDARD_OUTPUT]
    outputs.check_free(files, arguments.source, arguments.force)

    source = open_source(arguments.source, arguments.topic)
    if still:
        _check_picture_name(still, source)
    start = _start_number(source, arguments.start)
    frames = source.frames(start)
    first = next(frames, None)
    if first is None:
        extent = f"; it has {source.count} frames" if start and source.count else ""
        raise ValueError(f"{arguments.source} has no readable frame from number {start} on{extent}")
    if still:
        _save_picture(first, still)
        if arguments.roi is None and not arguments.output:
            return 0
    if box is None:
        box = pick_box(first.image)
        print("picked --roi {:g},{:g},{:g},{:g}".format(*box), file=sys.stderr)
    tracker = configuration.make_tracker()
    # Before any output is opened, so that a refused box replaces no earlier result.
    results = _track(tracker, first, tracker.init(first.image, box), frames)
    total = source.count and source.count - first.number
    with _deferred_signals() as signals, contextlib.ExitStack() as stack:
        sinks = [
            stack.enter_context(
                contextlib.closing(outputs.open_output(path, source.fps, arguments.class_id))
            )
            for path in paths
        ]
        # A bar would garble rows that go to the same terminal.
        quiet = (outputs.STANDARD_OUTPUT in paths and sys.stdout.isatty()) or None
        bar = stack.enter_context(tqdm(results, total=total, unit="frame", disable=quiet))
        states: collections.Counter[str] = collections.Counter()
        began = time.perf_counter()
        for frame, result in bar:
            for sink in sinks:
                sink.write(frame, result)
            states[result.state] += 1
            if signals:
                break
    print(
        f"{'interrupted after ' if signals else ''}{states.total()} frames "
        f"in {time.perf_counter() - began:.1f} s: "
        f"{states['tracking']} tracking, {states['lost']} lost",
        file=sys.stderr,
    )
    return 128 + signals[0] if signals else 0


def _track(
    tracker: Tracker, first: SourceFrame, first_result: Result, frames: Iterator[SourceFrame]
) -> Iterator[tuple[SourceFrame, Result]]:
    yield first, first_result
    for frame in frames:
        try:
            result = tracker.update(frame.image)
        except ValueError as error:
            _log.warning("frame %d counts as lost: %s", frame.number, error)
            result = Result(None, 0.0)
        yield frame, result


def _configuration(arguments: argparse.Namespace) -> Configuration:
    """The preset, then the parameter file, then the command line."""
    file = arguments.params_file
    given = read_parameters(file, arguments.node) if file else {}
    assigned = parse_assignments(arguments.set)
    for name in _GENERAL_SETTINGS:
        if name in assigned:
            given[name] = assigned.pop(name)
        if getattr(arguments, name) is not None:
            given[name] = getattr(arguments, name)
    configuration = Configuration(given)
    known = {"use_sim_time", *(spec.name for spec in configuration.parameters())}
    if unknown := [name for name in given if name not in known]:
        _log.warning("passing over what is no tracking setting in %s: %s", file, ", ".join(unknown))
    prefix = f"{configuration.node.algorithm}."
    return configuration.changed({prefix + n.removeprefix(prefix): v for n, v in assigned.items()})


def _start_number(source: Source, start: str) -> int:
    if start.isdecimal():
        return int(start)
    if not re.fullmatch(r"\d*\.?\d+ ?s", start):
        raise ValueError(f"--start is a frame number or a time such as 2.5s, not {start!r}")
    # A millisecond's grace, because files round their frames' times.
    wait, origin = (float(start[:-1]) - 0.001) * NANOSECONDS, None
    for frame in source.frames():
        origin = frame.stamp if origin is None else origin
        if frame.stamp - origin >= wait:
            return frame.number
    raise ValueError(f"--start {start} is past the last frame")


def _check_picture_name(path: Path, source: Source) -> None:
    if path.suffix.lower() not in _PICTURE_SUFFIXES:
        raise ValueError(f"cannot write a picture to {path}; use {' '.join(_PICTURE_SUFFIXES)}")
    if isinstance(source, ImageFolder) and path.parent.resolve() == source.folder.resolve():
        raise ValueError(f"{path} would become a frame of the source; write elsewhere")


def _save_picture(frame: SourceFrame, path: Path) -> None:
    outputs.make_room(path)
    path.write_bytes(cv2.imencode(path.suffix, frame.image)[1].tobytes())
    height, width = frame.image.shape[:2]
    print(f"wrote frame {frame.number}, {width}x{height}, to {str(path)!r}", file=sys.stderr)


@contextlib.contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collect the signals that would end the run, so that it ends between frames instead."""
    caught: list[int] = []
    earlier = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) != signal.SIG_IGN  # As under nohup.
    }
    try:
        yield caught
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
