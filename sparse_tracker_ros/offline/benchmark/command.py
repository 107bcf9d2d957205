"""`sparse-tracker benchmark`."""

import argparse
import importlib.metadata
import importlib.util
import logging
import os
import platform
import re
import shlex
import sys
from pathlib import Path

import cv2

from sparse_tracker_ros.algorithms import ALGORITHMS, DEFAULT_PRESET
from sparse_tracker_ros.offline.benchmark import report
from sparse_tracker_ros.offline.benchmark.contenders import PEERS, Contenders, is_available, title
from sparse_tracker_ros.offline.benchmark.plots import draw_plots
from sparse_tracker_ros.offline.benchmark.results import Results, Setup
from sparse_tracker_ros.offline.benchmark.runner import Job, run_jobs
from sparse_tracker_ros.offline.benchmark.sequences import (
    RenderedScene,
    find_sequences,
    is_short_term,
)
from sparse_tracker_ros.offline.benchmark.trials import SCENE_SIZES, SEEDED, Plan
from sparse_tracker_ros.offline.outputs import check_free
from sparse_tracker_ros.offline.parameters import parse_assignments
from sparse_tracker_ros.settings import Value

_EXTRA = 'install the `benchmark` extra: pip install ".[benchmark]" in the source folder'

_log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "folder",
        type=Path,
        metavar="FOLDER",
        help="sequences in OTB's layout; or an earlier run's raw results, to report them again",
    )
    add(
        "-o",
        "--output",
        type=Path,
        default=Path("benchmark.md"),
        metavar="PAGE.md",
        help="the report, with PAGE-plots.png beside it (default: %(default)s)",
    )
    add("--raw", type=Path, metavar="NPZ", help="keeps every box and time (default: PAGE.npz)")
    add("--force", action="store_true", help="replace outputs that exist")
    add("--trackers", type=_names, metavar="A,B", help="such as osf,osf:paper,csrt (default: all)")
    add("--sequences", type=_names, metavar="A,B", help="only these sequences")
    add("--nanotrack", type=Path, metavar="WEIGHTS", help="a folder with NanoTrack v2's weights")
    add("--seeds", type=_count, default=3, help="seeds for osf and lc_ksvd (default: %(default)s)")
    add("--jobs", type=_count, default=os.cpu_count() or 1, help="processes (default: one a core)")
    add("--set", action="append", default=[], metavar="ALGORITHM.NAME=VALUE", help="one setting")
    add("--quick", action="store_true", help="no vanish test, third frames or image sizes")
    add("--papers", action="store_true", help="add the paper presets and the papers' tables")
    add("--held-out", type=_names, metavar="A,B", help="sequences not tuned on, to show apart")
    add("--credit", default="", metavar="TEXT", help="a sentence on whose footage this is")


def execute(arguments: argparse.Namespace) -> int:
    page: Path = arguments.output
    if page.suffix.lower() != ".md":
        raise ValueError(f"the report is Markdown, so its name must end in .md, unlike {page}")
    plots, raw = page.with_name(f"{page.stem}-plots.png"), arguments.raw or page.with_suffix(".npz")
    again = arguments.folder.is_file()
    check_free([page, plots] if again else [page, plots, raw], arguments.folder, arguments.force)
    results = Results.load(arguments.folder) if again else _measure(arguments)
    if not again:
        raw.parent.mkdir(parents=True, exist_ok=True)
        results.save(raw)
    if arguments.credit:
        results.setup = results.setup._replace(credit=arguments.credit)
    page.parent.mkdir(parents=True, exist_ok=True)
    to_plot = results.sequences(is_short_term)
    if to_plot and not importlib.util.find_spec("matplotlib"):
        _log.warning("no plots without matplotlib; %s", _EXTRA)
        to_plot = []
    if to_plot:
        draw_plots(results, to_plot, plots)
    page.write_text(report.page(results, plots.name if to_plot else None), encoding="utf-8")
    print(report.headline(results), end="")
    print(f"\nwrote the whole report to {page}", file=sys.stderr)
    return 0


def _measure(arguments: argparse.Namespace) -> Results:
    sequences = find_sequences(arguments.folder, arguments.sequences)
    held_out = arguments.held_out or []
    if unknown := set(held_out) - {sequence.name for sequence in sequences}:
        raise ValueError(f"--held-out names what is not run: {', '.join(sorted(unknown))}")
    plan = Plan(_trackers(arguments), arguments.seeds, arguments.papers, arguments.quick)
    jobs: list[Job] = [(each, trials) for each in sequences if (trials := plan.trials(each))]
    if not jobs:
        raise ValueError("nothing to measure: sequences named *-MIL are run only with --papers")
    if trials := plan.scene_trials():
        jobs += [(RenderedScene(*size), trials) for size in SCENE_SIZES]
    contenders = Contenders(arguments.nanotrack, _settings(arguments.set))
    runs = run_jobs(jobs, contenders, min(arguments.jobs, len(jobs)))
    setup = Setup(plan.trackers, held_out, arguments.credit, _command(arguments), _machine())
    return Results(setup, runs)


def _trackers(arguments: argparse.Namespace) -> list[str]:
    names = [name.lower().removesuffix(f":{DEFAULT_PRESET}") for name in arguments.trackers or []]
    if not names:
        peers = [name for name in PEERS if name != "nanotrack"]
        if missing := [title(name) for name in peers if not is_available(name)]:
            _log.warning("this OpenCV has no %s; %s", " or ".join(missing), _EXTRA)
        names = [*ALGORITHMS, *filter(is_available, peers)]
    if arguments.nanotrack:
        names.append("nanotrack")
    if arguments.papers:
        names += [f"{name}:paper" for name in SEEDED]
    return list(dict.fromkeys(names))


def _settings(assignments: list[str]) -> dict[str, dict[str, Value]]:
    settings: dict[str, dict[str, Value]] = {name: {} for name in ALGORITHMS}
    for full_name, value in parse_assignments(assignments).items():
        algorithm, _, name = full_name.partition(".")
        if algorithm not in settings:
            raise ValueError(f"--set needs the algorithm, as in osf.learning_rate, not {full_name}")
        settings[algorithm][name] = value
    return settings


def _command(arguments: argparse.Namespace) -> str:
    """What repeats this run, without the paths, which mean nothing on another machine."""
    options = [f"--seeds {arguments.seeds} --jobs {arguments.jobs}"]
    options += [f"--{flag}" for flag in ("papers", "quick") if getattr(arguments, flag)]
    options += ["--nanotrack WEIGHTS"] if arguments.nanotrack else []
    lines = [" ".join(["sparse-tracker benchmark FOLDER", *options])]
    for name in ("trackers", "sequences", "held_out"):
        if names := getattr(arguments, name):
            lines.append(f"--{name.replace('_', '-')} {shlex.quote(','.join(names))}")
    lines += [f"--set {shlex.quote(assignment)}" for assignment in arguments.set]
    return " \\\n  ".join(lines)


def _machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    libraries = [f"{name} {importlib.metadata.version(name)}" for name in ("NumPy", "numba")]
    return ", ".join(
        [
            *([model[1]] if model else []),
            f"{platform.system()} {platform.machine()}",
            f"{os.cpu_count()} cores",
            f"Python {platform.python_version()}",
            *libraries,
            f"OpenCV {cv2.__version__}",
        ]
    )


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1000:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 to 1000, not {text!r}")
    return int(text)
