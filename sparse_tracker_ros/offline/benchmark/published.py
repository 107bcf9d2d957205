"""The two papers' own figures, by the name of our copy of each sequence."""

from typing import NamedTuple


class Figures(NamedTuple):
    overlap: float
    """Success rate in the OSF paper; mean IoU in the LC-KSVD paper, which calls it SR."""
    centre_error: float


# Wang, Wang, Zhang and Gong, "Visual tracking based on online sparse feature learning",
# tables 1 and 2.
OSF = {
    "David-MIL": Figures(1.00, 7),
    "Girl": Figures(0.97, 16),
    "Twinnings": Figures(0.98, 9),
    "FaceOcc1": Figures(1.00, 12),
    "Tiger1-MIL": Figures(0.93, 6),
    "Tiger2-MIL": Figures(0.95, 6),
    "Cliffbar": Figures(1.00, 5),
    "Sylvester": Figures(1.00, 6),
}

# Yang, Chen, Hu and Liu, "Adaptive visual target tracking based on label consistent K-SVD sparse
# coding and kernel particle filter", tables 1 and 2.
LC_KSVD = {
    "FaceOcc2": Figures(0.82, 4.88),
    "Woman": Figures(0.74, 4.43),
    "Singer1": Figures(0.87, 2.48),
    "Board": Figures(0.83, 12.08),
    "Car4": Figures(0.89, 3.89),
    "Human8": Figures(0.74, 2.18),
    "Trellis": Figures(0.71, 3.85),
    "Walking2": Figures(0.75, 2.84),
}

# The same paper's table 3, by mu. None is the adaptive mu.
MU_ABLATION: dict[str, dict[float | None, Figures]] = {
    "FaceOcc2": {
        0.1: Figures(0.85, 4.48),
        0.4: Figures(0.85, 4.53),
        0.7: Figures(0.84, 4.65),
        0.9: Figures(0.84, 4.81),
        None: Figures(0.84, 4.59),
    },
    "Woman": {
        0.1: Figures(0.58, 15.66),
        0.4: Figures(0.80, 5.80),
        0.7: Figures(0.82, 4.39),
        0.9: Figures(0.82, 4.32),
        None: Figures(0.84, 2.87),
    },
}
MU_ABLATION_FRAMES = {"FaceOcc2": 200, "Woman": 170}
