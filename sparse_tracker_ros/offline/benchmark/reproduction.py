"""The report's sections that set `preset="paper"` beside the papers' own tables."""

from collections.abc import Mapping

import numpy as np

from sparse_tracker_ros.offline.benchmark import metrics, published
from sparse_tracker_ros.offline.benchmark.markdown import number, table
from sparse_tracker_ros.offline.benchmark.published import Figures
from sparse_tracker_ros.offline.benchmark.results import Results
from sparse_tracker_ros.offline.benchmark.trials import (
    LEARNING_RATES,
    PAPER,
    PAPER_SEEDS,
    Overrides,
    mu_overrides,
)

_OSF, _LC_KSVD = "osf:paper", "lc_ksvd:paper"
_METHOD = (
    f"Ours is the `paper` preset, as the median of {PAPER_SEEDS} seeds, with one setting for all "
    "sequences. What the paper leaves open was chosen on these same sequences."
)


def osf(results: Results) -> list[str]:
    names = _present(results, published.OSF)
    if not names:
        return []
    figures, rates = [], []
    for name in names:
        ours, theirs = _median(results, _OSF, name), published.OSF[name]
        by_rate = {"default": ours} | {
            str(rate): _median(results, _OSF, name, (("learning_rate", rate),))
            for rate in LEARNING_RATES
        }
        rates.append(max(by_rate, key=lambda rate: by_rate[rate].overlap))
        successes = [100 * each.overlap for each in (theirs, ours, by_rate[rates[-1]])]
        figures.append([*successes, theirs.centre_error, ours.centre_error])
    means = np.mean(figures, axis=0)
    rows = [
        [name, *(number(v, 1) for v in row[:3]), rate, *(number(v, 1) for v in row[3:])]
        for name, row, rate in zip([*names, "Mean"], [*figures, list(means)], [*rates, ""])
    ]
    header = ["Sequence", "Success %, paper", "Ours", "Ours, lambda tuned for each", "That lambda"]
    return [
        "## OSF beside its paper",
        "The paper is Wang, Wang, Zhang and Gong, *Visual tracking based on online sparse feature "
        f"learning*, tables 1 and 2. {_METHOD} The column "
        "with lambda tuned takes for each sequence the best `learning_rate` among the default and "
        f"{', '.join(map(str, LEARNING_RATES))}. It is chosen on the very sequence that it is "
        "scored on, so it is no forecast for other footage.",
        table([*header, "Centre error, paper", "Ours"], rows),
        f"Ours minus the paper's is {means[1] - means[0]:+.1f} points of success with one setting, "
        f"and {means[2] - means[0]:+.1f} with lambda tuned. In OTB's ground truth the boxes of "
        "Girl and Twinnings change size, which OSF's cannot, and OTB's Girl is only 128x96, so its "
        "centre error is not comparable." + _missing(names, published.OSF),
    ]


def lc_ksvd(results: Results) -> list[str]:
    names = _present(results, published.LC_KSVD)
    if not names:
        return []
    pairs = [(published.LC_KSVD[name], _median(results, _LC_KSVD, name)) for name in names]
    theirs, ours = (Figures(*means) for means in np.mean(pairs, axis=0))
    rows = [_row(name, *pair) for name, pair in zip([*names, "Mean"], [*pairs, (theirs, ours)])]
    return [
        "## LC-KSVD beside its paper",
        "The paper is Yang, Chen, Hu and Liu, *Adaptive visual target tracking based on label "
        "consistent K-SVD sparse coding and kernel particle filter*, tables 1 and 2. " + _METHOD,
        _iou_table("Sequence", rows),
        f"Ours minus the paper's is {ours.overlap - theirs.overlap:+.2f} of mean IoU."
        + _missing(names, published.LC_KSVD),
    ]


def mu_ablation(results: Results) -> list[str]:
    rows = [
        _row(
            f"{name}, first {published.MU_ABLATION_FRAMES[name]} frames: {mu or 'adaptive'}",
            theirs,
            _median(results, _LC_KSVD, name, mu_overrides(mu)),
        )
        for name in _present(results, published.MU_ABLATION)
        for mu, theirs in published.MU_ABLATION[name].items()
    ]
    if not rows:
        return []
    return [
        "### Constant and adaptive mu",
        "The paper's table 3, with the settings `adaptive_mu` and `mu`.",
        _iou_table("Sequence: mu", rows),
    ]


def _median(results: Results, tracker: str, name: str, overrides: Overrides = ()) -> Figures:
    runs = results.select(tracker, [name], PAPER, overrides)
    scores = [metrics.accuracy(run.track, run.truth) for run in runs]
    median = metrics.Accuracy(*np.median(scores, axis=0))
    return Figures(median.success if tracker == _OSF else median.mean_iou, median.centre_error)


def _present(results: Results, paper: Mapping[str, object]) -> list[str]:
    measured = results.sequences(paper.__contains__, PAPER)
    return [name for name in paper if name in measured]


def _missing(names: list[str], paper: Mapping[str, object]) -> str:
    missing = [name for name in paper if name not in names]
    return f" In the paper but not run here: {', '.join(missing)}." if missing else ""


def _row(label: str, theirs: Figures, ours: Figures) -> list[str]:
    figures = theirs.overlap, ours.overlap, theirs.centre_error, ours.centre_error
    return [label, *(number(figure, 2) for figure in figures)]


def _iou_table(first: str, rows: list[list[str]]) -> str:
    return table([first, "Mean IoU, paper", "Ours", "Centre error, paper", "Ours"], rows)
