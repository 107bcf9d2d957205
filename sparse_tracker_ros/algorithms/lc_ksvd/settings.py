"""LC-KSVD's settings. The defaults are the tuned preset."""

import dataclasses

from sparse_tracker_ros.algorithms.base import AlgorithmSettings
from sparse_tracker_ros.settings import setting


@dataclasses.dataclass(frozen=True)
class LcKsvdSettings(AlgorithmSettings):
    atoms_per_class: int = setting(
        50, "Dictionary atoms for the target, and for its border.", 2, 128
    )
    sparsity: int = setting(3, "Atoms in one patch's code: T in equation 1.", 1, 8)
    alpha: float = setting(0.04, "Weight of label consistency in equation 1.", 0.0001, 100.0)
    beta: float = setting(0.04, "Weight of the classification error in equation 1.", 0.0001, 100.0)
    kernel_width: float = setting(
        0.5, "Width h of equation 2's kernel, as a share of the target's side.", 0.1, 10.0
    )
    particles: int = setting(100, "Affine particles a frame, each coded on its own.", 8, 1000)
    rounds: int = setting(4, "Rounds of shrinking spread that share those particles.", 1, 8)
    position_spread: float = setting(
        0.1, "Deviation of a particle's position, as a share of the target's size.", 0.0, 1.0
    )
    scale_spread: float = setting(0.012, "Deviation of a particle's log scale.", 0.0, 0.2)
    aspect_spread: float = setting(0.002, "Deviation of a particle's log aspect ratio.", 0.0, 0.2)
    angle_spread: float = setting(0.006, "Deviation of a particle's angle, in radians.", 0.0, 0.5)
    shear_spread: float = setting(0.001, "Deviation of a particle's shear.", 0.0, 0.1)
    occlusion_error: float = setting(
        0.5, "Squared residual above which a unit patch counts as occluded.", 0.01, 1.0
    )
    occlusion_limit: float = setting(
        0.8, "Share of occluded patches at which updates stop: O0 in equation 3.", 0.01, 1.0
    )
    update_interval: int = setting(5, "Frames between template updates.", 1, 1000)
    adaptive_mu: bool = setting(True, "Let mu of equation 3 grow with occlusion.")
    mu: float = setting(
        0.4, "Weight of the first frame's template, if adaptive_mu is false.", 0.0, 1.0
    )


PRESETS = {
    "tuned": LcKsvdSettings(),
    "paper": LcKsvdSettings(estimate_shape=False, detect_loss=False),
}
