"""Every box and time of a benchmark, kept so that the report can be made again without a rerun."""

import dataclasses
import json
import zipfile
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.offline.benchmark.trials import ONE_PASS, Overrides, Trial
from sparse_tracker_ros.offline.ground_truth import Boxes


class Run(NamedTuple):
    """A finished trial, with one row for each of its frames."""

    sequence: str
    trial: Trial
    truth: Boxes
    track: Boxes
    seconds: NDArray[np.float64]
    """CPU time of `update`; NaN where it was not called."""


class Setup(NamedTuple):
    trackers: list[str]
    held_out: list[str]
    credit: str
    command: str
    machine: str


@dataclasses.dataclass
class Results:
    setup: Setup
    runs: list[Run]

    def sequences(self, wanted: Callable[[str], bool], test: str = ONE_PASS) -> list[str]:
        return sorted(
            {r.sequence for r in self.runs if r.trial.test == test and wanted(r.sequence)}
        )

    def select(
        self,
        tracker: str,
        sequences: Collection[str],
        test: str = ONE_PASS,
        overrides: Overrides = (),
    ) -> list[Run]:
        """These trials with all their seeds. Each sequence has as many, so a mean is fair."""
        return [
            run
            for run in self.runs
            if (run.trial.tracker, run.trial.test, run.trial.overrides)
            == (tracker, test, overrides)
            and run.sequence in sequences
        ]

    def save(self, path: Path) -> None:
        index = [(run.sequence, run.trial, len(run.track)) for run in self.runs]
        rows = [np.column_stack([run.truth, run.track, run.seconds]) for run in self.runs]
        with path.open("wb") as file:
            np.savez_compressed(file, index=json.dumps([self.setup, index]), rows=np.vstack(rows))

    @classmethod
    def load(cls, path: Path) -> "Results":
        try:
            with np.load(path) as archive:
                (setup, index), rows = json.loads(archive["index"].item()), archive["rows"]
            blocks = np.split(rows, np.cumsum([length for _, _, length in index[:-1]], dtype=int))
            runs = [
                Run(name, _trial(*trial), block[:, :4], block[:, 4:8], block[:, 8])
                for (name, trial, _), block in zip(index, blocks)
            ]
            return cls(Setup(*setup), runs)
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
            raise ValueError(
                f"{path} is neither a folder of sequences nor a benchmark's raw results"
            ) from None


def _trial(tracker: str, test: str, seed: int, overrides: Any, stop: int | None) -> Trial:
    return Trial(tracker, test, seed, tuple(map(tuple, overrides)), stop)
