"""The benchmark's page."""

import textwrap
import urllib.parse

from sparse_tracker_ros.offline.benchmark import comparison, reproduction
from sparse_tracker_ros.offline.benchmark.markdown import escape
from sparse_tracker_ros.offline.benchmark.results import Results

_MEASURES = """\
| Measure | Definition |
|---|---|
| AUC | The share of frames with IoU above t, averaged over t = 0, 0.05, ... 1 |
| Success | That share at t = 0.5 |
| Centre error | The mean distance between box centres, in pixels |
| Precision | The share of frames with a centre error of at most 20 pixels |
| F | 2 x hits / (frames with a box reported + frames with the target visible). A hit is a \
reported box with IoU above 0.25 |
| Vanish test | The true box, grown by 30%, is inpainted in frames 30 to 59, counted from 0, of \
each short-term sequence with 100 frames or more |
| Ghost | The share of frames 33 to 59 with a box reported |
| Recovery | The share of frames 70 to 99 with a box reported at IoU above 0.5 |
| Time | CPU time of `update` on one thread, over all frames. Decoding and `init` are left out |"""

_RULES = (
    "Accuracy is averaged over frames, then over sequences and seeds. Frames without a label are "
    "left out. In AUC, success, mean IoU, precision and centre error, a tracker's last box counts "
    "while it reports a loss. OpenCV's trackers run with their defaults, and report a loss by "
    "clearing their success flag; KCF clears it readily, and then stays where it was. "
    "A name such as `osf` means the `tuned` preset. Sequences named "
    "`TLD-*` are long-term, those named `*-MIL` serve only the OSF paper's table, and all others "
    "are short-term."
)


def headline(results: Results) -> str:
    """The tables worth showing in a terminal."""
    return _join([*comparison.summary(results), *comparison.loss(results)])


def page(results: Results, plot_file: str | None) -> str:
    plot = [f"![Success and precision plots]({urllib.parse.quote(plot_file)})"] if plot_file else []
    credit = [escape(results.setup.credit)] if results.setup.credit else []
    return _join(
        [
            "# Benchmarks",
            "This page is written by the command below, with FOLDER holding the sequences. Every "
            "figure of a tracker comes from that one run.",
            textwrap.indent(results.setup.command, "    "),
            f"Machine: {escape(results.setup.machine)}.",
            *credit,
            *comparison.summary(results),
            *plot,
            *comparison.held_out(results),
            *comparison.loss(results),
            *comparison.third_frames(results),
            *comparison.frame_costs(results),
            *comparison.image_sizes(results),
            *reproduction.osf(results),
            *reproduction.lc_ksvd(results),
            *reproduction.mu_ablation(results),
            *comparison.each_sequence(results),
            "## Measures",
            _MEASURES,
            _RULES,
        ]
    )


def _join(blocks: list[str]) -> str:
    return "\n\n".join(blocks) + "\n"
