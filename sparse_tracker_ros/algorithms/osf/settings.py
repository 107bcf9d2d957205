"""OSF's settings, and its two presets.

A radius is in target sizes: 1 is the side of a square with the target's area.
"""

import dataclasses

from sparse_tracker_ros.algorithms.base import AlgorithmSettings
from sparse_tracker_ros.settings import setting


@dataclasses.dataclass(frozen=True)
class OsfSettings(AlgorithmSettings):
    target_cells: int = setting(16, "Cells along a square target, whatever its pixels.", 8, 48)
    context: float = setting(1.12, "Side of the box that features cover, in boxes.", 1.0, 2.0)
    rich_channels: bool = setting(True, "Use gradients and colour, not plain grey levels.")
    colour_weight: float = setting(0.4, "Weight of the colour histogram's vote.", 0.0, 10.0)

    pool_size: int = setting(1000, "Random Haar-like features to select from (m).", 10, 5000)
    redraw_pool: bool = setting(True, "Draw new random features for each selection.")
    max_rectangles: int = setting(2, "Most rectangles in one feature.", 2, 4)
    rectangle_size: float = setting(0.2, "Longest rectangle, as a share of the box.", 0.05, 1.0)

    positive_radius: float = setting(0.07, "Radius of the positive bag (alpha).", 0.0, 0.2)
    negative_radius: float = setting(
        0.3, "Radius at which the negative bag starts (zeta).", 0.05, 1.0
    )
    negatives: int = setting(50, "Negative samples drawn from a frame.", 4, 300)

    sparsity: float = setting(0.17, "The lasso's penalty (gamma): higher keeps fewer.", 0.01, 10.0)
    selection_frames: int = setting(4, "Frames whose samples the lasso sees.", 1, 6)
    feature_sets: int = setting(7, "How many of the latest selections vote.", 1, 10)
    reselect_below: float = setting(
        -1.0, "Select again when correlation with the template falls below this (r0).", -1.0, 1.0
    )
    reselect_every: int = setting(5, "Select again after this many updates; 0 for never.", 0, 1000)
    memory_frames: int = setting(10, "Latest updates on which a new selection trains.", 1, 30)

    learning_rate: float = setting(
        0.98, "Share of the classifier kept each frame (lambda): lower adapts faster.", 0.0, 1.0
    )
    learning_step: int = setting(4, "Frames from one update of the model to the next.", 1, 30)
    first_frame_weight: float = setting(0.2, "The first frame's lasting share.", 0.0, 1.0)
    spread_floor: float = setting(
        0.2, "Share of the background's deviation that is added to the target's.", 0.0, 2.0
    )
    vote_limit: float = setting(1.2, "Bound on one feature's log ratio; 0 for none.", 0.0, 100.0)

    search_radius: float = setting(1.5, "How far to search, in target sizes (delta).", 0.2, 2.5)
    motion_penalty: float = setting(0.1, "Cost of a jump of one target size.", 0.0, 10.0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.positive_radius < self.negative_radius < self.search_radius:
            raise ValueError(
                "positive_radius, negative_radius and search_radius must rise in that order, not "
                f"{self.positive_radius}, {self.negative_radius}, {self.search_radius}"
            )


# The pull gains nothing on top of the colour vote.
TUNED = OsfSettings(colour_pull=0.0)
PAPER = OsfSettings(
    estimate_shape=False,
    colour_pull=0.0,
    detect_loss=False,
    target_cells=36,
    context=1.0,
    rich_channels=False,
    colour_weight=0.0,
    pool_size=2000,
    redraw_pool=False,
    max_rectangles=4,
    rectangle_size=0.1,
    positive_radius=0.05,
    negative_radius=0.2,
    negatives=150,
    sparsity=0.1,
    selection_frames=1,
    feature_sets=1,
    reselect_below=0.3,
    reselect_every=0,
    learning_rate=0.85,
    learning_step=1,
    first_frame_weight=0.0,
    spread_floor=0.0,
    vote_limit=0.0,
    search_radius=0.48,
    motion_penalty=0.0,
)
