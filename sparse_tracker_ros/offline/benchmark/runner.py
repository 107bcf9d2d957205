"""Run trials: each sequence is decoded once, a block at a time, and shown to all its trials."""

import logging
import math
import multiprocessing
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed

import cv2
import numpy as np
from tqdm import tqdm

from sparse_tracker_ros.jit import Pixels
from sparse_tracker_ros.offline.benchmark import metrics
from sparse_tracker_ros.offline.benchmark.contenders import Contenders
from sparse_tracker_ros.offline.benchmark.results import Run
from sparse_tracker_ros.offline.benchmark.sequences import Sequence
from sparse_tracker_ros.offline.benchmark.trials import VANISH, Trial
from sparse_tracker_ros.offline.log import start_logging
from sparse_tracker_ros.vision.boxes import Box

# Taking turns by the block, not by the frame, keeps trackers from emptying each other's caches.
_BLOCK_BYTES = 256 * 2**20
_PAINT_GROWTH = 1.3

Job = tuple[Sequence, list[Trial]]

_log = logging.getLogger(__name__)


def run_jobs(jobs: list[Job], contenders: Contenders, processes: int) -> list[Run]:
    """Run in parallel, each process on one thread."""
    names = {trial.tracker for _, trials in jobs for trial in trials}
    contenders.warm_up(names)
    # Longest first, so that no process is left alone with a long one at the end.
    jobs = sorted(jobs, key=_frame_count, reverse=True)
    context = multiprocessing.get_context("spawn")
    runs: list[Run] = []
    with (
        ProcessPoolExecutor(processes, context, _start_worker, (contenders, names)) as pool,
        tqdm(total=sum(map(_frame_count, jobs)), unit="frame", smoothing=0, disable=None) as bar,
    ):
        try:
            futures = {pool.submit(run_trials, *job, contenders): job for job in jobs}
            for future in as_completed(futures):
                runs += future.result()
                bar.update(_frame_count(futures[future]))
        except BaseException:  # Leaving the pool would wait for every job.
            for worker in context.active_children():
                worker.terminate()
            raise
    return sorted(runs, key=lambda run: run.sequence)


def run_trials(sequence: Sequence, trials: list[Trial], contenders: Contenders) -> list[Run]:
    attempts = [_Attempt(sequence, trial, contenders) for trial in trials]
    whereabouts = metrics.latest(sequence.truth, metrics.visible(sequence.truth))
    to_paint = metrics.PAINTED_OUT if any(trial.test == VANISH for trial in trials) else range(0)
    # Frames that cannot be read count as not labelled.
    truth = np.zeros_like(sequence.truth)
    for block in _blocks(sequence):
        truth[list(block)] = sequence.truth[list(block)]
        painted = {n: paint_out(block[n], Box(*whereabouts[n])) for n in to_paint if n in block}
        for attempt in attempts:
            attempt.follow(block | painted if attempt.trial.test == VANISH else block)
    if not metrics.visible(truth)[0]:
        raise ValueError(f"{sequence.name}: the first labelled frame cannot be read")
    can_recover = metrics.visible(truth)[metrics.RECOVERY_FRAMES].any()
    return [
        Run(sequence.name, a.trial, *(rows[a.trial.frames] for rows in (truth, a.track, a.seconds)))
        for a in attempts
        if can_recover or a.trial.test != VANISH
    ]


def paint_out(image: Pixels, box: Box) -> Pixels:
    """A copy in which the target and its edges are filled in from their surroundings."""
    grown = Box.around(*box.centre, box.width * _PAINT_GROWTH, box.height * _PAINT_GROWTH)
    x, y, width, height = grown.clipped(image.shape[1], image.shape[0])
    mask = np.zeros(image.shape[:2], np.uint8)
    mask[int(y) : math.ceil(y + height), int(x) : math.ceil(x + width)] = 255
    return np.asarray(cv2.inpaint(image, mask, 3, cv2.INPAINT_TELEA), np.uint8)


class _Attempt:
    """A trial under way."""

    def __init__(self, sequence: Sequence, trial: Trial, contenders: Contenders) -> None:
        self.trial, self._name = trial, sequence.name
        self.track = np.full_like(sequence.truth, np.nan)
        self.track[0] = sequence.truth[0]
        self.seconds = np.full(len(sequence.truth), np.nan)
        self._wanted = range(len(sequence.truth))[trial.frames]
        self._tracker = contenders.make(trial.tracker, trial.seed, **dict(trial.overrides))

    def follow(self, block: dict[int, Pixels]) -> None:
        try:
            for number, image in block.items():
                if number == 0:
                    self._tracker.init(image, self.track[0].tolist())
                elif number in self._wanted:
                    start = time.thread_time()
                    box = self._tracker.update(image).box
                    self.seconds[number] = time.thread_time() - start
                    self.track[number] = np.nan if box is None else box
        except ValueError as error:
            _log.warning("%s counts as lost on %s: %s", self.trial.tracker, self._name, error)
            self._wanted = range(0)


def _blocks(sequence: Sequence) -> Iterator[dict[int, Pixels]]:
    block: dict[int, Pixels] = {}
    for number, image in sequence.frames():
        block[number] = image
        if len(block) * image.nbytes >= _BLOCK_BYTES:
            yield block
            block.clear()
    yield block


def _frame_count(job: Job) -> int:
    sequence, trials = job
    return sum(len(sequence.truth[trial.frames]) for trial in trials)


def _start_worker(contenders: Contenders, names: set[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends its workers.
    start_logging()
    cv2.setNumThreads(1)  # The other libraries' pools are limited by the parent's environment.
    contenders.warm_up(names)
