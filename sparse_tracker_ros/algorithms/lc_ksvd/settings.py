"""LC-KSVD's settings. The defaults are the tuned preset."""

import dataclasses

from sparse_tracker_ros.algorithms.base import AlgorithmSettings
from sparse_tracker_ros.settings import setting


@dataclasses.dataclass(frozen=True)
class LcKsvdSettings(AlgorithmSettings):
    patches: str = setting(
        "gradients",
        "What a patch holds: 6x6 grey pixels, or oriented gradients and colour.",
        choices=("grey", "gradients"),
    )
    template: str = setting(
        "discriminative",
        "The histograms of equations 2 and 3, or weights learnt against a wide search window.",
        choices=("histogram", "discriminative"),
    )
    atoms_per_class: int = setting(64, "Atoms for the target, and as many for its border.", 2, 128)
    sparsity: int = setting(4, "Atoms in one patch's code: T in equation 1.", 1, 8)
    alpha: float = setting(0.04, "Weight of label consistency in equation 1.", 0.0001, 100.0)
    beta: float = setting(0.04, "Weight of the classification error in equation 1.", 0.0001, 100.0)
    kernel_width: float = setting(
        0.6, "Width h of equation 2's kernel, as a share of the target's side.", 0.1, 10.0
    )
    particles: int = setting(11, "Affine particles a frame, each coded on its own.", 3, 1000)
    rounds: int = setting(1, "Rounds of shrinking spread that share those particles.", 1, 8)
    position_spread: float = setting(
        0.015, "Deviation of a particle's position, as a share of the target's size.", 0.0, 1.0
    )
    scale_spread: float = setting(0.02, "Deviation of a particle's log scale.", 0.0, 0.2)
    aspect_spread: float = setting(0.015, "Deviation of a particle's log aspect ratio.", 0.0, 0.2)
    angle_spread: float = setting(0.02, "Deviation of a particle's angle, in radians.", 0.0, 0.5)
    shear_spread: float = setting(0.0, "Deviation of a particle's shear.", 0.0, 0.1)
    occlusion_error: float = setting(
        1.0, "Squared residual above which a unit patch counts as occluded.", 0.01, 1.0
    )
    update_interval: int = setting(1, "Frames between template updates.", 1, 1000)
    occlusion_limit: float = setting(
        0.8, "Histogram template: the occluded share O0 at which equation 3 stops.", 0.01, 1.0
    )
    adaptive_mu: bool = setting(True, "Histogram template: mu of equation 3 grows with occlusion.")
    mu: float = setting(
        0.4, "Histogram template: the first frame's weight, if adaptive_mu is false.", 0.0, 1.0
    )
    learning_rate: float = setting(
        0.25, "Discriminative template: the share of a full descent step at each update.", 0.0, 1.0
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.particles < 3 * self.rounds:
            raise ValueError(
                f"particles must be at least 3 for each of {self.rounds} rounds, "
                f"not {self.particles}"
            )


PRESETS = {
    "tuned": LcKsvdSettings(),
    "paper": LcKsvdSettings(
        estimate_shape=False,
        colour_pull=0.0,
        detect_loss=False,
        patches="grey",
        template="histogram",
        atoms_per_class=50,
        sparsity=3,
        kernel_width=0.5,
        particles=100,
        rounds=4,
        position_spread=0.07,
        scale_spread=0.012,
        aspect_spread=0.002,
        angle_spread=0.015,
        shear_spread=0.001,
        occlusion_error=0.22,
        update_interval=5,
    ),
}
