"""LC-KSVD: sparse codes of local patches, scored by a particle filter."""

from sparse_tracker_ros.algorithms.lc_ksvd.algorithm import LcKsvd

__all__ = ["LcKsvd"]
