"""Visual tracking based on online sparse feature learning (Wang, Wang, Zhang and Gong, 2015)."""

from sparse_tracker_ros.algorithms.osf.algorithm import Osf

__all__ = ["Osf"]
