"""The result of identifying a robot, and its parts."""

from dataclasses import dataclass, field
from typing import Any, Literal

from nino_pose_verify.data.calibration_results import CalibrationResult, FitErrors
from nino_pose_verify.data.results import Finding
from nino_pose_verify.data.summary import FitSamples, Summarised
from nino_pose_verify.geometry.arrays import Bools, Floats
from nino_pose_verify.kinematics.corrections import Corrections
from nino_pose_verify.kinematics.dh import DhTable
from nino_pose_verify.kinematics.model import KinematicChain, RobotModel
from nino_pose_verify.kinematics.planning.clearance import Margins

#: Two for each fold.
LEAST_POSTURES = 10


@dataclass(frozen=True)
class FittedValue:
    """One value of the full model."""

    group: str
    joint: str
    name: str
    unit: Literal["m", "rad", "ratio"]
    value: float
    uncertainty: float
    """Half of its 95% interval."""
    determined: bool
    """False if these data hardly show it, or cannot tell it from other values."""


@dataclass(frozen=True)
class Outlier:
    """A row that no model of the robot explains. The fit and its errors leave it out."""

    input: str
    row: str
    """A posture's number and label, or a time since the recording's start."""
    position_error_m: float
    orientation_error_rad: float | None


@dataclass(frozen=True)
class HeldOutRows:
    """The rows that a verdict would judge, each under the fit that did not see it."""

    position_m: Floats
    """(n, 3): the measured tool centre, or lone marker, in the reference frame."""
    joints: Floats
    """(n, joints), in the order of the result's ``joint_names``."""
    before: Floats
    """(1 or 2, n): errors in metres, and in radians if there is an orientation."""
    urdf_alone: Floats
    after: Floats
    outlying: Bools


@dataclass(frozen=True)
class IdentificationResult(Summarised):
    """A corrected robot, and the proof that it is better. Every error is held out."""

    improved: bool
    """Whether a gain is proven. If not, the model that comes with this is the given one."""
    gain: float
    """The share of the position RMSE of ``frames_alone`` that the full model removes."""
    gain_interval: tuple[float, float]
    """From the 5th to the 95th percentile."""
    before: FitErrors
    """Of the given model, under the frames of ``calibration``."""
    after: FitErrors
    """Of robot.urdf with corrections.yaml."""
    urdf_alone: FitErrors
    zeros_alone: FitErrors | None
    """As ``frames_alone``, with ``zeros`` added to the feedback, unless those are switched off."""
    dh_alone: FitErrors | None
    """Of robot_dh.csv. None unless the model is a DH table."""
    groups: dict[str, FitErrors]
    """With each group added to those before it."""
    zeros: tuple[FittedValue, ...]
    """What to add to each joint's feedback if nothing else is corrected. Empty without a gain."""
    values: tuple[FittedValue, ...]
    inseparable: tuple[str, ...]
    """What the data cannot tell apart, in sentences."""
    outliers: tuple[Outlier, ...]
    joint_names: tuple[str, ...]
    next_postures: tuple[tuple[float, ...], ...]
    """Those that would tell the most, in the order of ``joint_names``, in radians and metres."""
    next_gain: float
    """The share of what is unknown about the model's poses that they are expected to remove."""
    calibration: CalibrationResult
    """The frames and the delay that go with the model."""
    rows: HeldOutRows = field(repr=False)
    model: RobotModel = field(repr=False)
    """With corrected origins. Its ``document`` is still the given one. Internal."""
    corrections: Corrections = field(repr=False)
    """For ``model``. Internal."""
    dh_table: DhTable | None = field(repr=False)
    """Internal."""
    notes: tuple[str, ...] = ()
    inputs: tuple[dict[str, Any], ...] = ()
    next_margins: Margins | None = field(default=None, repr=False)
    """What ``next_postures`` keep clear of. None if there are none. Internal."""
    frames_alone: FitErrors = field(kw_only=True)
    """Of the given model, with the frames that suit it best. The gain is proven against this."""
    at_ends: FitErrors | None = field(default=None, kw_only=True)
    """Of the full model at the ends of each joint's range, fitted without those ends."""
    holds_at_ends: bool = field(default=True, kw_only=True)
    """False if that is surely more than ``frames_alone`` leaves there."""
    faults: tuple[Finding, ...] = field(default=(), kw_only=True)
    """The gross faults of the joints that are corrected, such as a reversed one."""
    moves: tuple[str, ...] = field(default=(), kw_only=True)
    """Which recordings have a mocap origin of their own, in sentences."""
    chain: KinematicChain = field(repr=False, kw_only=True)
    """That of this gripper in ``model``. Internal."""

    @property
    def per_sample(self) -> FitSamples:
        """The held-out errors of the full model as arrays, outlying rows included."""
        return FitSamples.of(self.rows.position_m, self.rows.after)
