"""The tracking algorithms, by their public names."""

from collections.abc import Mapping
from typing import Any

from sparse_tracker_ros.algorithms.base import Algorithm, AlgorithmSettings
from sparse_tracker_ros.algorithms.lc_ksvd import LcKsvd
from sparse_tracker_ros.algorithms.osf import Osf
from sparse_tracker_ros.algorithms.sparse_cf import SparseCf

ALGORITHMS: Mapping[str, type[Algorithm]] = {"osf": Osf, "lc_ksvd": LcKsvd, "sparse_cf": SparseCf}
DEFAULT_ALGORITHM = "osf"
DEFAULT_PRESET = "tuned"


def resolve_settings(
    algorithm: str, preset: str, overrides: Mapping[str, Any]
) -> AlgorithmSettings:
    """The preset with single settings replaced, or a ValueError that names what is wrong."""
    if not isinstance(algorithm, str) or algorithm not in ALGORITHMS:
        raise ValueError(f"algorithm must be one of {', '.join(ALGORITHMS)}, not {algorithm!r}")
    presets = ALGORITHMS[algorithm].presets
    if not isinstance(preset, str) or preset not in presets:
        raise ValueError(f"preset must be {' or '.join(presets)} for {algorithm}, not {preset!r}")
    return presets[preset].override(overrides)
