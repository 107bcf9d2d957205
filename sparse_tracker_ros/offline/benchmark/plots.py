"""OTB's success and precision plots, side by side."""

from pathlib import Path

import numpy as np

from sparse_tracker_ros.offline.benchmark import metrics
from sparse_tracker_ros.offline.benchmark.contenders import PEERS, title
from sparse_tracker_ros.offline.benchmark.results import Results


def draw_plots(results: Results, sequences: list[str], path: Path) -> None:
    from matplotlib.figure import Figure  # An extra, which `sparse-tracker run` does without.

    figure = Figure(figsize=(11, 4.4), dpi=90, constrained_layout=True)
    left, right = figure.subplots(1, 2)
    for tracker in results.setup.trackers:
        runs = results.select(tracker, sequences)
        success = np.mean([metrics.success_curve(run.track, run.truth) for run in runs], axis=0)
        precision = np.mean([metrics.precision_curve(run.track, run.truth) for run in runs], axis=0)
        style = "--" if tracker in PEERS else ":" if ":" in tracker else "-"
        name, at_20 = title(tracker), precision[metrics.PRECISION_PIXELS]
        left.plot(metrics.IOU_THRESHOLDS, success, style, label=f"{name} {success.mean():.3f}")
        right.plot(metrics.PIXEL_THRESHOLDS, precision, style, label=f"{name} {at_20:.3f}")
    left.set(title="Success", xlabel="IoU above", ylabel="Share of frames")
    right.set(title="Precision", xlabel="Centre error at most (pixels)")
    for axes, figure_name, corner in (left, "AUC", "lower left"), (right, "At 20", "lower right"):
        axes.set_ylim(0, 1)
        axes.margins(x=0)
        axes.grid(alpha=0.3)
        axes.legend(title=figure_name, loc=corner, fontsize="small")
    figure.savefig(path)
