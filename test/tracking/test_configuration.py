from pathlib import Path

import pytest

from sparse_tracker_ros import Tracker
from sparse_tracker_ros.offline.parameters import read_parameters
from sparse_tracker_ros.tracking.configuration import Configuration


def test_a_given_value_overrides_the_preset_and_a_default_does_not():
    tuned = Configuration({"osf.estimate_shape": True, "lc_ksvd.detect_loss": True, "other": 1})
    paper = tuned.changed({"preset": "paper"})
    assert paper.make_tracker().settings == Tracker("osf", "paper", estimate_shape=True).settings
    assert not paper.tracks_like(tuned)
    assert tuned.changed({"lc_ksvd.detect_loss": False, "lost_timeout": 1}).tracks_like(tuned)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"algorithm": "kcf"}, "one of osf, lc_ksvd, sparse_cf"),
        ({"algorithm": "sparse_cf", "preset": "paper"}, "preset must be tuned for sparse_cf"),
        (
            {"lc_ksvd.detect_los": False},
            "lc_ksvd: there is no setting 'detect_los'; try detect_loss",
        ),
        ({"initial_roi": "1,2,3"}, "initial_roi: a box is four numbers"),
        ({"initial_roi": [1, 2, 30, 40]}, "initial_roi must be text"),
        ({"require_loss_detection": True, "preset": "paper"}, "must report a loss"),
        ({"require_loss_detection": True, "osf.detect_loss": False}, "must report a loss"),
    ],
)
def test_a_bad_value_is_refused_with_the_reason(given, reason):
    with pytest.raises(ValueError, match=reason):
        Configuration(given)


def test_the_shipped_file_holds_only_defaults_and_pins_no_algorithm_setting():
    path = Path(__file__).parents[2] / "config" / "tracker.yaml"
    given = read_parameters(path, "any/name")
    defaults = {spec.name: value for spec, value in Configuration({}).parameters().items()}
    assert given.items() <= defaults.items()
    assert not any("." in name or name in ("algorithm", "preset") for name in given)
