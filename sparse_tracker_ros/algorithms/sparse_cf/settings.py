"""The sparse correlation filter's settings.

A target size is the side of a square with the target's area.
"""

import dataclasses

from sparse_tracker_ros.algorithms.base import AlgorithmSettings
from sparse_tracker_ros.settings import setting


@dataclasses.dataclass(frozen=True)
class SparseCfSettings(AlgorithmSettings):
    window_size: float = setting(4.5, "Side of the search window, in target sizes.", 2.5, 8.0)
    support_size: float = setting(
        1.25, "Side of the area that the filter may use, in boxes.", 0.8, 2.0
    )
    support_share: float = setting(
        0.7, "Share of that area's cells that the lasso keeps.", 0.1, 1.0
    )
    label_width: float = setting(0.0625, "Spread of the wanted peak, in target sizes.", 0.02, 0.3)
    learning_rate: float = setting(0.008, "Share of the slow filter replaced each frame.", 0.0, 1.0)
    fast_learning_rate: float = setting(0.15, "The same for the fast filter.", 0.0, 1.0)
    learning_step: int = setting(2, "Frames from one training to the next, after ten.", 1, 10)
    fast_share: float = setting(0.3, "The fast filter's share of the response.", 0.0, 1.0)
    colour_gate: float = setting(
        0.5, "Share of the response that needs the right colours.", 0.0, 1.0
    )
    colour_vote: float = setting(0.15, "Response that the right colours earn alone.", 0.0, 1.0)
