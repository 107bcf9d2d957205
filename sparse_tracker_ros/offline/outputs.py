"""Where results go, chosen by the file's name, and the rule that nothing is overwritten."""

import csv
import itertools
import os
import shutil
import sys
from collections.abc import Collection
from decimal import Decimal
from pathlib import Path
from typing import Protocol

from sparse_tracker_ros.offline.bag_writer import STORAGES, TRACK_ID, DetectionBag
from sparse_tracker_ros.offline.names import opencv_name
from sparse_tracker_ros.offline.sources import SourceFrame
from sparse_tracker_ros.offline.video_writer import CODECS, AnnotatedVideo
from sparse_tracker_ros.tracking.tracker import Result

STANDARD_OUTPUT = Path("-")
_COLUMNS = ["frame", "stamp", "x", "y", "width", "height", "score", "state"]
_FORMULA_STARTS = ("=", "+", "-", "@")


class Output(Protocol):
    def write(self, frame: SourceFrame, result: Result) -> None: ...

    def close(self) -> None: ...


class _Csv:
    def __init__(self, path: Path, class_id: str) -> None:
        # Flushed by the line, so that even a killed run leaves whole rows.
        self._file = sys.stdout if path == STANDARD_OUTPUT else path.open("w", 1, "utf-8")
        self._rows = csv.writer(self._file, lineterminator="\n")
        # A spreadsheet would run such a cell; after an apostrophe it is text.
        guard = "'" if class_id.lstrip().startswith(_FORMULA_STARTS) else ""
        self._label = [guard + class_id] if class_id else []
        self._rows.writerow(_COLUMNS + ["class_id"] * len(self._label))

    def write(self, frame: SourceFrame, result: Result) -> None:
        box = [""] * 4 if result.box is None else [f"{value:.3f}" for value in result.box]
        stamp, score = f"{Decimal(frame.stamp).scaleb(-9):.9f}", f"{result.score:.4f}"
        self._rows.writerow([frame.number, stamp, *box, score, result.state, *self._label])

    def close(self) -> None:
        if self._file is not sys.stdout:
            self._file.close()


class _Video(AnnotatedVideo):
    def write(self, frame: SourceFrame, result: Result) -> None:
        self.add(frame.image, result, TRACK_ID)


def check_output_name(path: Path) -> None:
    if path.suffix.lower() in CODECS:
        opencv_name(path)
    elif path.suffix.lower() not in (".csv", *STORAGES):
        raise ValueError(
            f"cannot tell what to write to {path}: use .csv, a video ({' '.join(CODECS)}), or a "
            "ROS 2 bag (.mcap, .db3, or no suffix for a folder)"
        )


def check_free(paths: Collection[Path], source: Path, force: bool) -> None:
    """Raise ValueError if writing these would destroy something, or cannot succeed."""
    for inner, outer in itertools.permutations(paths, 2):
        if _real(inner) == _real(outer):
            raise ValueError(f"two outputs have the same name, {inner}")
        if _real(inner).is_relative_to(_real(outer)):
            raise ValueError(f"one output, {inner}, lies inside another, {outer}")
    for path in paths:
        if os.path.lexists(path):
            _check_replaceable(path, source, force)
        folder = next(parent for parent in _real(path).parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise ValueError(f"cannot write {path}: {folder} is not a writable folder")


def open_output(path: Path, fps: float, class_id: str) -> Output:
    """Replaces what is there: call `check_free` first."""
    if path == STANDARD_OUTPUT:
        return _Csv(path, class_id)
    make_room(path)
    if path.suffix.lower() == ".csv":
        return _Csv(path, class_id)
    return _Video(path, fps) if path.suffix.lower() in CODECS else DetectionBag(path, class_id)


def make_room(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _check_replaceable(path: Path, source: Path, force: bool) -> None:
    here = _real(path)
    source = _real(source.parent if source.name == "metadata.yaml" else source)
    # Results may lie in the source's folder, but its frames and bag files are never replaced.
    is_result = here.suffix.lower() in (".csv", ".md", ".npz") or here.name.endswith("-plots.png")
    if source.is_relative_to(here) or (here.is_relative_to(source) and not is_result):
        raise ValueError(f"{path} is, or may be, part of the source; write elsewhere")
    if path.is_dir():
        # Only what `DetectionBag` writes. Any other bag file there may be a recording.
        own = {"metadata.yaml", f"{path.name}.db3", f"{path.name}.db3-journal"}
        if path.suffix or any(file.name not in own or file.is_dir() for file in path.iterdir()):
            raise ValueError(
                f"{path} is a folder, and not just an earlier output; name a file or a new folder"
            )
    elif path.exists() and not path.is_file():
        raise ValueError(f"{path} is not an ordinary file")
    if not force:
        raise ValueError(f"{path} exists; add --force to replace it")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises RuntimeError on a loop of links.
