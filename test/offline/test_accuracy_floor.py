"""Fails the build if a change costs accuracy. `sparse-tracker benchmark` gives the full picture."""

import numpy as np
import pytest
from sample_frames import view

from sparse_tracker_ros import Tracker
from sparse_tracker_ros.algorithms import ALGORITHMS
from sparse_tracker_ros.offline.benchmark import metrics
from sparse_tracker_ros.offline.benchmark.contenders import Contenders
from sparse_tracker_ros.offline.benchmark.runner import run_trials
from sparse_tracker_ros.offline.benchmark.sequences import find_sequences
from sparse_tracker_ros.offline.benchmark.trials import Trial

QUICK_SUBSET = ["Couple", "Crossing", "Dancer2", "Deer", "Football1", "Human8", "Man", "Toy"]

# The least AUC: on the quick subset, and on the built-in scene. The margin under the measured
# figures allows for another CPU's rounding, which can change a track as another seed does.
FLOORS = {
    "osf": (0.64, 0.85),
    "lc_ksvd": (0.64, 0.85),
    "sparse_cf": (0.65, 0.85),
    "osf:paper": (0.40, 0.60),
    "lc_ksvd:paper": (0.40, 0.70),
}


@pytest.fixture(scope="module")
def runs(sequences):
    trials = [Trial(name) for name in FLOORS]
    subset = find_sequences(sequences, QUICK_SUBSET)
    return [run for sequence in subset for run in run_trials(sequence, trials, Contenders())]


def test_every_algorithm_has_a_floor():
    assert set(ALGORITHMS) <= set(FLOORS)


@pytest.mark.parametrize("name", FLOORS)
def test_on_real_footage(runs, name):
    scores = {
        r.sequence: metrics.accuracy(r.track, r.truth).auc for r in runs if r.trial[0] == name
    }
    auc = np.mean(list(scores.values()))
    print(f"{name}: AUC {auc:.3f} on the quick subset")
    assert auc >= FLOORS[name][0], scores


@pytest.mark.parametrize("name", FLOORS)
def test_on_the_built_in_scene(name):
    views = [view(number, (320, 240)) for number in range(0, 180, 2)]
    tracker = Tracker(*name.split(":"))
    results = [tracker.init(views[0].image, views[0].box)]
    results += [tracker.update(each.image) for each in views[1:]]
    track = np.array([result.box or [np.nan] * 4 for result in results])
    auc = metrics.accuracy(track, np.array([each.box for each in views])).auc
    print(f"{name}: AUC {auc:.3f} on the built-in scene")
    assert auc >= FLOORS[name][1]
