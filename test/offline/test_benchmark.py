import re
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from recordings import SIZE, scene, write_images, write_video
from sample_frames import view

from sparse_tracker_ros import Box, Tracker
from sparse_tracker_ros.algorithms import ALGORITHMS
from sparse_tracker_ros.offline.benchmark import metrics, report, runner
from sparse_tracker_ros.offline.benchmark.contenders import Contenders, is_available
from sparse_tracker_ros.offline.benchmark.markdown import escape
from sparse_tracker_ros.offline.benchmark.results import Results, Run, Setup
from sparse_tracker_ros.offline.benchmark.sequences import RenderedScene, find_sequences
from sparse_tracker_ros.offline.benchmark.trials import (
    ONE_PASS,
    SCENE_SIZES,
    SEEDED,
    THIRD_FRAMES,
    VANISH,
    Plan,
    Trial,
)

FRAMES = scene(100)
TRUTH = np.array([view(number, SIZE).box for number in range(100)])


def write_truth(folder, rows, name="groundtruth_rect.txt"):
    np.savetxt(folder / name, np.add(rows, [1, 1, 0, 0]), delimiter=",")


def write_sequence(folder, count):
    write_images(folder / "img", FRAMES[:count])
    write_truth(folder, TRUTH[:count])
    return folder


def cells(page, heading, first):
    """The figures in the row that starts with `first`, in the first table under that heading."""
    row = re.search(rf"^\| {re.escape(first)} +\|(.*)\|$", page.split(heading)[1], re.MULTILINE)
    return [cell.strip() for cell in row[1].split("|")]


def track_alone(frames, algorithm="osf", seed=0):
    tracker = Tracker(algorithm, seed=seed)
    results = [tracker.init(frames[0], TRUTH[0]), *map(tracker.update, frames[1:])]
    return np.array([result.box or [np.nan] * 4 for result in results])


def test_trials_that_share_a_decode_equal_trackers_run_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_BLOCK_BYTES", 7 * FRAMES[0].nbytes)
    (sequence,) = find_sequences(write_sequence(tmp_path, 100))
    runs = runner.run_trials(sequence, Plan(["osf"], 2).trials(sequence), Contenders())
    painted = [
        runner.paint_out(image, view(number, SIZE).box) if 30 <= number < 60 else image
        for number, image in enumerate(FRAMES)
    ]
    shown = {ONE_PASS: FRAMES, THIRD_FRAMES: FRAMES[::3], VANISH: painted}
    assert {run.trial[1:3] for run in runs} == {(test, seed) for test in shown for seed in (0, 1)}
    for run in runs:
        alone = track_alone(shown[run.trial.test], seed=run.trial.seed)
        np.testing.assert_allclose(run.track, alone, atol=1e-3)
        assert np.isnan(run.seconds).tolist() == [True] + [False] * (len(alone) - 1)


def test_painting_removes_the_target_and_nothing_else():
    image = np.full((100, 100, 3), 90, np.uint8)
    image[5:10, 5:10] = 0
    expected = image.copy()
    image[38:62, 38:62] = 255
    painted = runner.paint_out(image, Box(40, 40, 20, 20))
    np.testing.assert_allclose(painted, expected, atol=8)
    assert image[50, 50, 0] == 255


@pytest.mark.parametrize("algorithm", [name for name in ALGORITHMS if name not in SEEDED])
def test_an_algorithm_that_is_run_once_ignores_its_seed(algorithm):
    frames = FRAMES[:5] + [np.zeros_like(FRAMES[0])] * 5 + FRAMES[10:20]
    np.testing.assert_array_equal(*(track_alone(frames, algorithm, seed) for seed in (0, 1)))


@pytest.mark.parametrize(
    ("name", "frames", "rows", "first_frame", "first_row"),
    [
        ("David", 770, 471, 299, 0),
        ("David", 471, 471, 0, 0),
        ("Tiger1", 354, 354, 5, 5),
        ("Tiger1", 349, 349, 0, 0),
        ("Tiger1-MIL", 354, 354, 0, 0),
        ("Football1", 81, 74, 0, 0),
    ],
)
def test_otb_as_published(tmp_path, name, frames, rows, first_frame, first_row):
    images = [np.full((4, 4, 3), (n // 256, n % 256, 0), np.uint8) for n in range(frames)]
    write_images(tmp_path / name / "img", images, "{:04}.png")
    write_truth(tmp_path / name, [[row, 0, 9, 9] for row in range(rows)])
    (sequence,) = find_sequences(tmp_path)
    pairs = [(int(i[0, 0] @ [256, 1, 0]), sequence.truth[row, 0]) for row, i in sequence.frames()]
    assert pairs == list(zip(range(first_frame, frames), range(first_row, rows)))


def test_a_video_with_two_targets_is_two_sequences(tmp_path):
    folder = write_sequence(tmp_path / "Jogging", 3)
    for number in (2, 3):
        shutil.copy(folder / "groundtruth_rect.txt", folder / f"groundtruth_rect.{number}.txt")
    (folder / "groundtruth_rect.txt").unlink()
    (folder / "groundtruth_rect.1.txt").touch()
    assert [sequence.name for sequence in find_sequences(tmp_path)] == ["Jogging-2", "Jogging-3"]


def test_an_unreadable_frame_does_not_shift_the_labels(tmp_path):
    (write_sequence(tmp_path, 8) / "img" / "3.png").write_bytes(b"")
    (run,) = runner.run_trials(*find_sequences(tmp_path), [Trial("osf")], Contenders())
    np.testing.assert_allclose(run.truth, [*TRUTH[:2], [0] * 4, *TRUTH[3:8]])


def test_a_users_folder_end_to_end_and_reported_again(command):
    write_sequence(Path("mine/a|b"), 30)
    Path("mine/clip").mkdir()
    write_video(Path("mine/clip/video.avi"), FRAMES[:20])
    write_truth(Path("mine/clip"), TRUTH[:20])
    # OpenCV without its contrib modules has no CSRT, and the benchmark must do without.
    trackers = "osf,csrt" if is_available("csrt") else "osf"
    options = ["--trackers", trackers, "--seeds", 1, "--jobs", 2, "--quick", "--held-out", "clip"]
    result = command("benchmark", "mine", *options)
    assert result.status == 0
    page = Path("benchmark.md").read_text()
    assert result.out in page
    auc = metrics.accuracy(track_alone(FRAMES[:30]), TRUTH[:30]).auc
    assert float(cells(page, "## AUC on each", r"a\|b")[0]) == pytest.approx(auc, abs=1e-3)
    assert float(cells(page, "## Held-out", "osf")[1]) == pytest.approx(auc, abs=1e-3)
    assert cv2.imread("benchmark-plots.png").std() > 0
    assert str(Path.cwd()) not in page
    if is_available("csrt"):
        assert float(cells(page, "## Accuracy", "CSRT")[0]) > 0.5

    assert "--force" in command("benchmark", "mine", *options).err
    shutil.rmtree("mine")
    assert command("benchmark", "benchmark.npz", "--force").status == 0
    assert Path("benchmark.md").read_text() == page


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mine/a/img"], "groundtruth_rect.txt"),
        (["mine/a/groundtruth_rect.txt"], "neither a folder of sequences nor"),
        (["mine", "--sequences", "b"], "no sequence b; it has a"),
        (["mine", "--held-out", "b"], "not run: b"),
        (["mine", "--trackers", "mosse"], "no tracker 'mosse'"),
        (["mine", "--trackers", "nanotrack"], "NanoTrack"),
        (["mine", "--set", "learning_rate=1"], "as in osf.learning_rate"),
        (["mine", "--set", "osf.learning_rate=9"], "learning_rate must be"),
    ],
)
def test_bad_input_is_named_before_the_run(command, arguments, cause):
    write_sequence(Path("mine/a"), 3)
    result = command("benchmark", *arguments)
    assert result.status == 2
    assert cause in result.err


def made_up_run(sequence, trial, milliseconds, shift=0.0, lost=range(0)):
    truth = np.tile([0.0, 0, 100, 100], (100, 1))[trial.frames]
    track, seconds = truth + np.array([shift, 0, 0, 0]), np.full(len(truth), milliseconds / 1000)
    track[lost], seconds[0] = np.nan, np.nan
    seconds[lost] *= 2
    return Run(sequence, trial, truth, track, seconds)


def page_of(runs, trackers):
    return report.page(Results(Setup(trackers, [], "", "", ""), runs), None)


def test_the_reports_arithmetic():
    small, large = (RenderedScene(*size).name for size in SCENE_SIZES)
    page = page_of(
        [
            made_up_run("a", Trial("osf"), 2),
            made_up_run("a", Trial("osf", seed=1), 2, shift=50),
            made_up_run("a", Trial("osf", VANISH), 2, lost=range(42, 76)),
            made_up_run("a", Trial("osf", THIRD_FRAMES), 9, shift=50),
            made_up_run("a", Trial("csrt"), 20),
            made_up_run("TLD-b", Trial("osf"), 2, lost=range(50, 100)),
            made_up_run("TLD-b", Trial("csrt"), 20),
            made_up_run(small, Trial("osf"), 4),
            made_up_run(large, Trial("osf"), 5),
        ],
        ["osf", "csrt"],
    )
    summary = ["0.643", "0.333 to 0.952", "0.500", "0.667", "25.0", "1.000", "2.00", "10.0"]
    assert cells(page, "## Accuracy", "osf") == summary
    assert cells(page, "## Losing", "osf") == ["0.333", "0.800", "0.667"]
    assert cells(page, "## Every third", "osf")[:3] == ["0.643", "0.333", "0.310"]
    assert cells(page, "## Lost frames", "osf") == ["2.00", "4.00", "2.00", "4.00", "0.20"]
    assert cells(page, "## Image size", "osf") == ["4.00", "5.00", "1.25"]


def test_the_papers_tables_take_medians_and_label_the_tuned_lambda(tmp_path):
    for name in ("Girl", "Woman"):
        write_sequence(tmp_path / name, 2)
    runs = []
    for sequence in find_sequences(tmp_path):
        for trial in Plan([], 1, papers=True).trials(sequence):
            Contenders().make(trial.tracker, **dict(trial.overrides))  # The settings exist.
            good = {("learning_rate", 0.8), ("mu", 0.4)} & set(trial.overrides)
            shift = 0 if good else [0, 0, 50, 60, 100][trial.seed]
            runs.append(made_up_run(sequence.name, trial, 1, shift))
    page = page_of(runs, [])
    assert cells(page, "## OSF", "Girl") == ["97.0", "0.0", "100.0", "0.8", "16.0", "50.0"]
    assert cells(page, "## LC-KSVD", "Woman") == ["0.74", "0.33", "4.43", "50.00"]
    assert cells(page, "adaptive mu", "Woman, first 170 frames: 0.4")[:2] == ["0.80", "1.00"]
    assert cells(page, "adaptive mu", "Woman, first 170 frames: adaptive")[:2] == ["0.84", "0.33"]


def test_a_name_stays_text_on_the_page():
    assert escape("<b>[a](x)\n_*c*_ person12_1") == r"\<b\>\[a\](x) \_\*c\*\_ person12_1"
