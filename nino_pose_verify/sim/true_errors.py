"""How far off a simulated robot truly is: the figures that a verdict should find."""

from dataclasses import dataclass

from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.verdict.statistic import judged_statistic
from nino_pose_verify.wording import DEG, MM


@dataclass(frozen=True)
class TrueErrors:
    """The distance and angle (n,) between the gripper's reported and true poses, at tf's stamps."""

    stamps_ns: Ints
    position_m: Floats
    orientation_rad: Floats

    @property
    def position_p95_m(self) -> float:
        """The 95th percentile of the distance. Every stamp counts the same, at rest too."""
        return judged_statistic("p95", self.position_m)

    @property
    def orientation_p95_rad(self) -> float:
        """The 95th percentile of the angle, likewise."""
        return judged_statistic("p95", self.orientation_rad)

    def sentence(self) -> str:
        """Return both figures for people."""
        if not len(self.stamps_ns):
            return "The run is too short for the robot to report a pose."
        return (
            f"True error of this made-up robot: position p95 {MM.amount(self.position_p95_m)}, "
            f"orientation p95 {DEG.amount(self.orientation_p95_rad)}."
        )
