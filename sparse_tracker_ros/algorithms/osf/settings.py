"""OSF's settings. The defaults are the tuned preset. Lengths are in target sizes."""

import dataclasses

from sparse_tracker_ros.algorithms.base import AlgorithmSettings
from sparse_tracker_ros.settings import setting


@dataclasses.dataclass(frozen=True)
class OsfSettings(AlgorithmSettings):
    target_cells: int = setting(16, "Cells along the side of a square target.", 8, 64)
    gradients: bool = setting(True, "Use oriented gradients, not plain grey levels.")
    colour_weight: float = setting(0.5, "Weight of the colour histogram's vote.", 0.0, 10.0)
    search_radius: float = setting(1.25, "How far to search, in target sizes (delta).", 0.2, 3.0)
    motion_penalty: float = setting(0.1, "Cost of a jump of one target size.", 0.0, 10.0)
    interpolate: bool = setting(True, "Place the target between cells.")
    pool_size: int = setting(1000, "Random Haar-like features to select from (m).", 10, 10000)
    max_rectangles: int = setting(2, "Most rectangles in a feature.", 2, 4)
    rectangle_size: float = setting(0.3, "Longest rectangle, as a share of the box.", 0.05, 1.0)
    positive_radius: float = setting(0.07, "Reach of the positive bag (alpha).", 0.0, 0.5)
    negative_radius: float = setting(0.2, "Where the negative bag starts (zeta).", 0.05, 1.0)
    negatives: int = setting(40, "Negative samples in a frame.", 4, 500)
    hard_negatives: int = setting(10, "Further negatives at the strongest wrong places.", 0, 100)
    sparsity: float = setting(0.1, "The lasso's penalty (gamma).", 0.01, 10.0)
    selection_frames: int = setting(4, "Remembered frames that the lasso sees.", 1, 10)
    feature_sets: int = setting(5, "How many of the latest selections vote.", 1, 20)
    learning_rate: float = setting(0.97, "Share of the classifier kept a frame (lambda).", 0.0, 1.0)
    spread_floor: float = setting(0.8, "Least target spread, against the background's.", 0.0, 2.0)
    vote_limit: float = setting(3.0, "Bound on one feature's log ratio; 0 for none.", 0.0, 100.0)
    reselect_below: float = setting(-1.0, "Correlation that triggers selection (r0).", -1.0, 1.0)
    reselect_every: int = setting(10, "Frames between routine selections; 0 for none.", 0, 1000)
    memory_frames: int = setting(10, "Earlier frames kept for retraining.", 1, 50)
    memory_step: int = setting(5, "Frames between those kept.", 1, 100)
    first_frame_weight: float = setting(0.1, "Lasting share of the first frame.", 0.0, 1.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.positive_radius < self.negative_radius < self.search_radius:
            raise ValueError(
                "positive_radius, negative_radius and search_radius must rise in that order, not "
                f"{self.positive_radius}, {self.negative_radius}, {self.search_radius}"
            )


PAPER = OsfSettings(
    estimate_shape=False,
    detect_loss=False,
    target_cells=32,
    gradients=False,
    colour_weight=0.0,
    search_radius=0.5,
    motion_penalty=0.0,
    interpolate=False,
    pool_size=2000,
    max_rectangles=4,
    rectangle_size=0.5,
    negatives=80,
    hard_negatives=0,
    selection_frames=1,
    feature_sets=1,
    learning_rate=0.85,
    spread_floor=0.0,
    vote_limit=0.0,
    reselect_below=0.3,
    reselect_every=0,
    memory_step=1,
    first_frame_weight=0.0,
)
