"""The result of a verification, and its parts."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.recording import POSTURE_SPACING_NS
from nino_pose_verify.data.scope import Scope
from nino_pose_verify.data.summary import PerSample, Summarised
from nino_pose_verify.geometry.arrays import Bools, Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.settings.calibration import IDENTITY
from nino_pose_verify.settings.fields import Settings

Verdict = Literal["pass", "fail", "inconclusive"]
CheckOutcome = Literal["pass", "fail", "inconclusive", "not_tested"]
#: What was fitted to the very recording that is judged.
Fitted = Literal["nothing", "time_offset", "everything"]
#: The gripper is where the robot says, or it only moves as the robot says.
Claim = Literal["pose", "motion"]
#: What a verdict can have from the robot's own reports: frames, how mocap is read, or the delay.
Unproven = Literal["frames", "reading", "timing"]


def worst(outcomes: Collection[CheckOutcome]) -> Verdict:
    """Return fail if any outcome is, else inconclusive if any is, else pass."""
    return (
        "fail" if "fail" in outcomes else "inconclusive" if "inconclusive" in outcomes else "pass"
    )


@dataclass(frozen=True)
class ErrorStatistics:
    """Of errors, in the unit that the field holding them names."""

    rmse: float
    mean: float
    median: float
    std: float
    p95: float
    max: float

    @classmethod
    def of(cls, errors: Floats) -> ErrorStatistics | None:
        """Return the statistics of the errors that are not NaN, or None if there are none."""
        e = errors[~np.isnan(errors)]
        if not len(e):
            return None
        median, p95 = np.percentile(e, [50, 95])
        return cls(*map(float, (np.sqrt(np.mean(e**2)), e.mean(), median, e.std(), p95, e.max())))


@dataclass(frozen=True)
class Budget:
    """The 95% uncertainty of one measurement by part, in one unit. They add in quadrature."""

    mocap_noise: float
    slow_mocap_error: float
    """What the stated uncertainty holds beyond the noise, and at least as much as the noise."""
    timing: float
    """What uneven stamps and an uncertain delay do at the gripper's speed."""
    frames: float
    lens_and_print: float = 0.0
    """A camera's: what is unknown of them, apart from what the frames were fitted with."""


@dataclass(frozen=True)
class Judged:
    """A judged error e, its tolerance T and the measurement's uncertainty U, in one unit."""

    error: float | None
    tolerance: float | None
    uncertainty: float
    margins: tuple[float, float] | None = None
    """How far below and above e the robot's true error may lie. None means U for both."""
    budget: Budget | None = None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The lowest and highest that the robot's true error can be, each at 95%."""
        below, above = self.margins or (self.uncertainty, self.uncertainty)
        return None if self.error is None else (max(self.error - below, 0.0), self.error + above)

    @property
    def outcome(self) -> Verdict:
        """Pass if the interval is within T, fail if it is beyond, and otherwise inconclusive."""
        if self.interval is None or self.error is None or self.tolerance is None:
            return "inconclusive"
        low, high = self.interval
        if low > self.tolerance:
            return "fail"
        return "pass" if high <= self.tolerance > high - self.error else "inconclusive"

    @property
    def hangs_on_frames(self) -> bool:
        """Whether it is inconclusive, and exact frames would decide it or matter most."""
        if self.budget is None or self.tolerance is None or self.outcome != "inconclusive":
            return False
        rest = max(self.uncertainty**2 - self.budget.frames**2, 0.0) ** 0.5
        decided = Judged(self.error, self.tolerance, rest).outcome != "inconclusive"
        return decided or self.budget.frames > rest


@dataclass(frozen=True)
class SampleCounts:
    """Every sample is compared, or skipped under a named reason."""

    total: int
    compared: int
    skipped: dict[str, int]
    judged: int
    coverage: float
    """The share of the time to be judged that was compared, a rest counting for at most 2 s."""


@dataclass(frozen=True)
class Check:
    """One step of the acceptance procedure."""

    name: str
    outcome: CheckOutcome
    detail: str
    needs: str = ""
    """The motion that the procedure lacks, for an untested check of an axis or the direction."""


@dataclass(frozen=True)
class Hold:
    """A stretch in which the robot had settled, reduced to one pose of the tool centre."""

    label: str
    start_s: float
    """Since the first sample."""
    duration_s: float
    stamp_ns: int
    reported: Pose
    measured: Pose | None
    """None if mocap missed the hold."""
    calculated: Pose | None
    joints: dict[str, float]
    commanded_joints: dict[str, float]
    position_error_m: float | None
    orientation_error_rad: float | None
    commanded: Pose | None = None
    """Where the robot was sent, by a table's target or by the commanded joints and the model."""
    commanded_error_m: float | None = None
    """From there to the measured position."""


@dataclass(frozen=True)
class Following:
    """A joint's feedback minus its command at the holds, in radians, or in metres if it slides."""

    name: str
    slides: bool
    mean: float
    rms: float
    worst: float
    """The one of largest size, with its sign."""
    effect_m: float | None
    """The RMS distance by which that moves the tool centre. It takes a robot model."""


@dataclass(frozen=True)
class Target:
    """A pose that was visited more than once. Accuracy is against the reported pose."""

    name: str
    holds: tuple[int, ...]
    """The indices of its visits among the result's holds."""
    reported: Pose
    measured: Pose
    accuracy_m: float
    repeatability_m: float
    unreported_repeatability_m: float
    """The same for measured minus reported: the scatter that the robot does not know of."""
    orientation_accuracy_rad: float | None
    orientation_repeatability_rad: tuple[float, ...] | None
    """3 S of each component of the rotation vector, in the axes of the reference frame."""
    commanded_accuracy_m: float | None = None
    """ISO 9283's AP: from the commanded position to the barycentre of the measured ones."""

    @property
    def judged_repeatability_m(self) -> float:
        """What the check takes. Scatter that the robot reports itself is no error in its report."""
        return min(self.repeatability_m, self.unreported_repeatability_m)

    @property
    def visits(self) -> int:
        """How many times the robot came here."""
        return len(self.holds)


@dataclass(frozen=True)
class TargetDistance:
    """The distance between two targets."""

    start: str
    end: str
    reported_m: float
    measured_m: float

    @property
    def accuracy_m(self) -> float:
        """Measured minus reported."""
        return self.measured_m - self.reported_m


#: The kind of finding for a robot whose reports are not those of the model, which is right.
OLD_MODEL = "other_model"
#: The code of the reason that a driver publishes tf beside the corrected robot's.
OWN_TF = "own_tf"
#: The kinds of finding that `identify` corrects.
FLAW_KINDS = (
    "joint_offset",
    "link_geometry",
    "compliance",
    "backlash",
    "gear_ratio",
    "encoder_harmonics",
)
#: The gross faults that it corrects too.
WIRING_KINDS = ("joint_sign", "joints_swapped", "joint_coupling")


@dataclass(frozen=True)
class Finding:
    """A likely cause of the errors. It never changes the verdict or the data."""

    kind: str
    message: str
    position_before_m: float | None = None
    position_after_m: float | None = None
    orientation_before_rad: float | None = None
    orientation_after_rad: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    """The settings that correct it, if any can."""
    joints: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class ArmTrack:
    """The chain behind the reported poses, and its joints at each row."""

    chain: KinematicChain
    joints: Floats
    """(rows, joints), NaN where unknown."""
    source: Literal["model", "tf"]

    @property
    def moves(self) -> Bools:
        """Which of the joints move by more than a servo's feedback flickers."""
        known = self.joints[np.isfinite(self.joints).all(axis=1)]
        return np.asarray(
            known.max(axis=0, initial=-np.inf) - known.min(axis=0, initial=np.inf) > 0.01
        )


@dataclass(frozen=True)
class VerificationResult(Summarised):
    """Whether the gripper is where the robot says, how sure that is, and if not, why."""

    verdict: Verdict
    reasons: tuple[str, ...]
    """Why the verdict is what it is, and then what it has not tested."""
    samples: SampleCounts
    position_error_m: ErrorStatistics | None
    orientation_error_rad: ErrorStatistics | None
    judged_position_m: Judged
    judged_orientation_rad: Judged
    checks: tuple[Check, ...]
    holds: tuple[Hold, ...]
    targets: tuple[Target, ...]
    target_distances: tuple[TargetDistance, ...]
    settings: Settings
    """Those in force, with any fitted values."""
    fitted: Fitted
    rows: Comparison = field(repr=False)
    """Every sample, for the report. Internal: errors.csv is the public form."""
    judged_rows: Bools = field(repr=False)
    findings: tuple[Finding, ...] = ()
    """The most likely first."""
    notes: tuple[str, ...] = ()
    """How the inputs were read, and what was chosen from them."""
    inputs: dict[str, Any] = field(default_factory=dict)
    scope: Scope | None = None
    """What the verdict covers. None if nothing was judged."""
    commanded_error_m: ErrorStatistics | None = None
    """From the commanded to the measured position, at the holds that have both."""
    judged_command_m: Judged | None = None
    following: tuple[Following, ...] = ()
    as_judged: tuple[ErrorStatistics | None, ...] = field(default=(None, None), repr=False)
    """Position and orientation over the judged samples, weighted as in the verdict."""
    arm: ArmTrack | None = field(default=None, repr=False, compare=False)
    """Internal, like ``rows``."""
    claim: Claim = "pose"
    """What ``verdict`` is on."""
    motion_verdict: Verdict = "inconclusive"
    """The verdict on the motion alone, for which fitted frames will do."""
    unproven: tuple[Unproven, ...] = ()
    """What keeps a motion that passes from a pass of the pose."""

    @property
    def figures(self) -> Floats | None:
        """The judged errors (1 or 2,) in metres and radians, if there are any. Internal."""
        judged = self.judged_position_m, self.judged_orientation_rad
        errors = [each.error for each in judged if each.error is not None]
        return np.array(errors) if errors else None

    @property
    def per_sample(self) -> PerSample:
        """Every sample as arrays."""
        rows, run_info = self.rows, self.rows.run_info
        reported, measured = rows.reported.as_values(), rows.measured.as_values()
        reported[:, 3 if run_info.reported_is_point else 7 :] = np.nan
        measured[:, 3 if run_info.position_only else 7 :] = measured[~rows.compared] = np.nan
        time_s = (
            rows.stamps_ns / POSTURE_SPACING_NS + 1 if run_info.is_posture_table else rows.elapsed_s
        )
        arrays = time_s, rows.compared, self.judged_rows, reported, measured, rows.error_in_world_m
        errors = rows.position_error_m, rows.orientation_error_rad
        copies: list[Any] = [np.array(each) for each in (*arrays, *errors)]
        return PerSample(*copies)

    @property
    def calibration_source(self) -> Literal["identity", "given", "fitted"]:
        """Where the frames came from."""
        if self.settings.calibration.is_fitted:
            return "fitted"
        frames = (self.settings.mocap_in_reference, self.settings.gripper_in_body)
        identity = frames == (IDENTITY, IDENTITY) and not self.settings.mocap_delay_s
        return "identity" if identity else "given"

    @property
    def hangs_on_frames(self) -> bool:
        """Whether what is unknown about the frames keeps the verdict inconclusive."""
        judged = self.judged_position_m, self.judged_orientation_rad
        return self.motion_verdict == "inconclusive" and any(j.hangs_on_frames for j in judged)

    @property
    def missing_motions(self) -> tuple[str, ...]:
        """What would complete the procedure: nothing if every axis and the direction are tested."""
        return tuple(dict.fromkeys(check.needs for check in self.checks if check.needs))
