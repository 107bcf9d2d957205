"""A correlation filter whose support a group lasso selects."""

from sparse_tracker_ros.algorithms.sparse_cf.tracker import SparseCf

__all__ = ["SparseCf"]
