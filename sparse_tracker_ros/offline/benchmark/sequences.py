"""Labelled sequences: a folder of them as OTB publishes it, and the built-in scene."""

import dataclasses
import itertools
import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import numpy as np

from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.offline.benchmark.metrics import visible
from sparse_tracker_ros.offline.ground_truth import Boxes, read_ground_truth
from sparse_tracker_ros.offline.sources import open_source
from sparse_tracker_ros.vision.scene import Scene

_TRUTH_FILE = re.compile(r"groundtruth_rect(?:\.(\d+))?\.txt", re.IGNORECASE)

# OTB starts these two late. Keyed by name, frames and rows, so that a trimmed copy is left alone:
# how many frames, and how many rows, to pass over.
_LATE_STARTS = {("david", 770, 471): (299, 0), ("tiger1", 354, 354): (5, 5)}

_log = logging.getLogger(__name__)


class Sequence(Protocol):
    name: str
    truth: Boxes

    def frames(self) -> Iterator[tuple[int, Pixels]]:
        """Each readable frame, with its row in `truth`."""


@dataclasses.dataclass
class Footage:
    name: str
    truth: Boxes
    source: Path
    first_frame: int

    def frames(self) -> Iterator[tuple[int, Pixels]]:
        frames = open_source(self.source).frames(self.first_frame)
        rows = ((frame.number - self.first_frame, frame.image) for frame in frames)
        return itertools.takewhile(lambda row: row[0] < len(self.truth), rows)


class RenderedScene:
    """The built-in scene's tour, two passes behind its pillar included."""

    _TIMES = np.arange(0, 12, 1 / 25)

    def __init__(self, width: int, height: int) -> None:
        self.name, self._size = scene_name(width, height), (width, height)
        # A box for every frame: the scene serves to measure time, not accuracy.
        self.truth = np.tile(np.array(Scene(width, height).render(0).box), (len(self._TIMES), 1))

    def frames(self) -> Iterator[tuple[int, Pixels]]:
        scene = Scene(*self._size)
        return enumerate(scene.render(seconds).image for seconds in self._TIMES)


def scene_name(width: int, height: int) -> str:
    return f"scene/{width}x{height}"  # No folder can have this name.


def is_long_term(name: str) -> bool:
    return name.startswith("TLD-")


def is_short_term(name: str) -> bool:
    """`-MIL` marks a second release of the same footage, kept for the OSF paper's table."""
    return not (is_long_term(name) or name.endswith("-MIL") or "/" in name)


def find_sequences(folder: Path, names: list[str] | None = None) -> list[Footage]:
    """The sequences in this folder's subfolders, or the one that it is itself."""
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder")
    files = _truth_files(folder.resolve())
    for child in sorted(folder.iterdir()):
        if child.is_dir() and not child.name.startswith("."):
            files |= _truth_files(child)
    if not files:
        raise ValueError(f"{folder} has no sequence: no subfolder has a groundtruth_rect.txt")
    if unknown := [name for name in names or [] if name not in files]:
        raise ValueError(f"{folder} has no sequence {unknown[0]}; it has {', '.join(files)}")
    return [_load(name, files[name]) for name in sorted(set(names or files))]


def _truth_files(folder: Path) -> dict[str, Path]:
    """OTB numbers the files of a video with two targets, and leaves one of Human4's empty."""
    return {
        folder.name + (f"-{match[1]}" if match[1] else ""): file
        for file in sorted(folder.iterdir())
        if (match := _TRUTH_FILE.fullmatch(file.name)) and (not match[1] or file.stat().st_size)
    }


def _load(name: str, truth_file: Path) -> Footage:
    truth, source = read_ground_truth(truth_file), truth_file.parent
    count = open_source(source).count
    first_frame, first_row = _LATE_STARTS.get((name.lower(), count or 0, len(truth)), (0, 0))
    truth = truth[first_row:]
    if count and count - first_frame != len(truth):
        _log.warning(
            "%s has %d frames and %d rows of ground truth; pairing them from the first",
            *(name, count, len(truth)),
        )
    if visible(truth).sum() < 2:
        raise ValueError(f"{truth_file} must show the target in at least two frames")
    unseen = int(visible(truth).argmax())
    return Footage(name, truth[unseen:], source, first_frame + unseen)
