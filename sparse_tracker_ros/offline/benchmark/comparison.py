"""The report's sections that compare trackers. A section with nothing to show is empty."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from sparse_tracker_ros.offline.benchmark import metrics
from sparse_tracker_ros.offline.benchmark.contenders import REFERENCE, title
from sparse_tracker_ros.offline.benchmark.markdown import escape, number, table
from sparse_tracker_ros.offline.benchmark.results import Results, Run
from sparse_tracker_ros.offline.benchmark.sequences import is_long_term, is_short_term, scene_name
from sparse_tracker_ros.offline.benchmark.trials import ONE_PASS, SCENE_SIZES, THIRD_FRAMES, VANISH


def summary(results: Results) -> list[str]:
    names = results.sequences(is_short_term)
    if not names:
        return []
    reference = _mean(_milliseconds(results.select(REFERENCE, names)))
    rows = []
    for tracker in results.setup.trackers:
        runs = results.select(tracker, names)
        score, time = _accuracy(runs), _mean(_milliseconds(runs))
        seeds = {run.trial.seed for run in runs}
        aucs = [_accuracy([run for run in runs if run.trial.seed == seed]).auc for seed in seeds]
        rows.append(
            [
                title(tracker),
                number(score.auc),
                f"{min(aucs):.3f} to {max(aucs):.3f}" if len(seeds) > 1 else "one run",
                *map(number, (score.precision, score.mean_iou)),
                number(score.centre_error, 1),
                number(score.f),
                number(time, 2),
                number(reference / time, 1),
            ]
        )
    header = ["Tracker", "AUC", "AUC by seed", "Precision", "Mean IoU", "Centre error", "F"]
    return [
        "## Accuracy and speed",
        f"One pass from the first box. Short-term sequences: {len(names)}.",
        table([*header, "ms a frame", "Times faster than CSRT"], rows),
    ]


def held_out(results: Results) -> list[str]:
    held = results.sequences(lambda name: is_short_term(name) and name in results.setup.held_out)
    rest = results.sequences(lambda name: is_short_term(name) and name not in held)
    if not held or not rest:
        return []
    rows = []
    for tracker in results.setup.trackers:
        ours, others = (_accuracy(results.select(tracker, names)) for names in (held, rest))
        rows.append([title(tracker), *map(number, (ours.auc, others.auc, ours.f, others.f))])
    return [
        "## Held-out sequences",
        f"The `tuned` presets were not tuned on {escape(', '.join(held))}. "
        "The peers' rows show how much of a difference lies in the footage itself.",
        table(["Tracker", "AUC, held out", "AUC, the rest", "F, held out", "F, the rest"], rows),
    ]


def loss(results: Results) -> list[str]:
    vanishing, long_term = results.sequences(is_short_term, VANISH), results.sequences(is_long_term)
    if not vanishing and not long_term:
        return []
    rows = []
    for tracker in results.setup.trackers:
        runs = results.select(tracker, vanishing, VANISH)
        ghost = _mean([metrics.ghost(run.track) for run in runs])
        recovery = _mean([metrics.recovery(run.track, run.truth) for run in runs])
        long_runs = [_accuracy(results.select(tracker, [name])).f for name in long_term]
        if runs or long_runs:
            rows.append([title(tracker), *map(number, (ghost, recovery, *long_runs))])
    return [
        "## Losing the target and finding it again",
        "In the vanish test the target is painted out for 30 frames. A low ghost is good: it is "
        "the share of those frames with a box reported all the same. "
        f"Sequences long enough for it: {len(vanishing)}.",
        table(["Tracker", "Ghost", "Recovery", *(f"F, {escape(n)}" for n in long_term)], rows),
    ]


def third_frames(results: Results) -> list[str]:
    names = results.sequences(is_short_term, THIRD_FRAMES)
    if not names:
        return []
    rows = []
    for tracker in results.setup.trackers:
        if runs := results.select(tracker, names, THIRD_FRAMES):
            full, third = _accuracy(results.select(tracker, names)), _accuracy(runs)
            figures = full.auc, third.auc, full.auc - third.auc, full.f, third.f
            rows.append([title(tracker), *map(number, figures)])
    return [
        "## Every third frame",
        "As a robot with a slow camera or a busy CPU sees the short-term sequences.",
        table(["Tracker", "AUC, all", "AUC, a third", "Fall", "F, all", "F, a third"], rows),
    ]


def frame_costs(results: Results) -> list[str]:
    names = results.sequences(lambda name: is_short_term(name) or is_long_term(name))
    if not names:
        return []
    reference = _mean(_milliseconds(results.select(REFERENCE, names)))
    rows = []
    for tracker in results.setup.trackers:
        runs = [run for test in (ONE_PASS, VANISH) for run in results.select(tracker, names, test)]
        tracked, lost = (_mean(_milliseconds(runs, seen)) for seen in (True, False))
        times = np.sort(_milliseconds(runs))
        slowest = _mean(times[-math.ceil(len(times) / 100) :])
        figures = tracked, lost, lost / tracked, slowest, slowest / reference
        rows.append([title(tracker), *(number(figure, 2) for figure in figures)])
    header = ["Tracker", "Tracked, ms", "Lost, ms", "Lost / tracked", "Slowest 1%, ms"]
    return [
        "## Lost frames and slow frames",
        "Means over the frames of the one-pass and vanish runs.",
        table([*header, "Slowest 1% / mean CSRT frame"], rows),
    ]


def image_sizes(results: Results) -> list[str]:
    rows = []
    for tracker in results.setup.trackers:
        runs = [results.select(tracker, [scene_name(*size)]) for size in SCENE_SIZES]
        if all(runs):
            small, large = (_mean(_milliseconds(each)) for each in runs)
            rows.append([title(tracker), *(number(v, 2) for v in (small, large, large / small))])
    if not rows:
        return []
    return [
        "## Image size",
        "Mean time a frame on the built-in scene, in which the target twice passes out of sight.",
        table(["Tracker", *(f"{w}x{h}, ms" for w, h in SCENE_SIZES), "Ratio"], rows),
    ]


def each_sequence(results: Results) -> list[str]:
    trackers = results.setup.trackers
    rows = [
        [escape(name), *(number(_accuracy(results.select(t, [name])).auc) for t in trackers)]
        for name in results.sequences(lambda name: is_short_term(name) or is_long_term(name))
    ]
    header = ["Sequence", *map(title, trackers)]
    return ["## AUC on each sequence", table(header, rows)] if rows else []


def _accuracy(runs: list[Run]) -> metrics.Accuracy:
    scores = [metrics.accuracy(run.track, run.truth) for run in runs]
    return metrics.Accuracy(*np.mean(scores, axis=0))


def _milliseconds(runs: list[Run], seen: bool | None = None) -> NDArray[np.float64]:
    """The time of every update, or only of those that did, or did not, report a box."""
    chosen = [
        r.seconds if seen is None else r.seconds[metrics.reported(r.track) == seen] for r in runs
    ]
    seconds = np.concatenate([np.empty(0), *chosen])
    return 1000 * seconds[~np.isnan(seconds)]


def _mean(values: Iterable[float]) -> float:
    array = np.fromiter(values, float)
    return float(array.mean()) if array.size else math.nan
