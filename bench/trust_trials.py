"""One robot of the trust benchmark, put through the public API as a user would."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from bench.trust_robots import WAYS, Robot, Truth, draw, make_robot
from bench.trust_survey import survey_tables
from nino_pose_verify import (
    CalibrationResult,
    CannotFitError,
    InputError,
    Settings,
    VerificationResult,
    calibrate,
    survey,
    verify,
    write_report,
)
from nino_pose_verify.report.calibration import calibration_file, is_usable

LIMITS = {"position_tolerance_m": 0.005, "orientation_tolerance_deg": 2.0}
#: Calibrate on one recording and verify on the other, or verify that other with ``fit=True``.
WORKFLOWS = ("calibrate", "fit")
#: Survey the frames, fit the delay to one recording, and verify the pose on the other.
SURVEY = "survey"
_FRAMES = ("mocap_in_reference", "gripper_in_body")
#: What a calibration gives an interval for.
VALUES = (
    *(f"{frame} {part}" for frame in _FRAMES for part in ("x", "y", "z", "rx", "ry", "rz")),
    "mocap_delay_s",
)


@dataclass(frozen=True)
class Outcome:
    """What the package says of the verification recording."""

    verdict: str
    """``pass``, ``fail`` or ``inconclusive``; or ``refused`` or ``poor_fit``, without figures."""
    reason: str
    position_m: float | None = None
    orientation_rad: float | None = None
    position_interval_m: tuple[float, float] | None = None
    orientation_interval_rad: tuple[float, float] | None = None


@dataclass(frozen=True)
class FittedValues:
    """A usable calibration against the truth, in the order of `VALUES`, in m, rad and s."""

    errors: list[float]
    half_widths: list[float]

    @property
    def covered(self) -> list[bool]:
        """Whether each 95% interval holds the truth."""
        return (np.abs(self.errors) <= self.half_widths).tolist()


@dataclass(frozen=True)
class Record:
    """One robot's truth and outcomes."""

    truth: Truth
    outcomes: dict[tuple[str, str], Outcome]
    """By workflow and way."""
    calibrations: dict[str, FittedValues]
    """By way, where the calibration was usable."""

    @property
    def ratio(self) -> float:
        """The true p95 over its limit, for position or orientation, whichever is the larger."""
        true = self.truth.verification
        return max(
            true.position_p95_m / LIMITS["position_tolerance_m"],
            math.degrees(true.orientation_p95_rad) / LIMITS["orientation_tolerance_deg"],
        )


def run_robot(
    seed: int,
    ways: Sequence[str] = WAYS,
    cache: str | Path | None = None,
    workflows: Sequence[str] = (*WORKFLOWS, SURVEY),
) -> Record:
    """Return the seed's record. Its files are kept and reused if there is a ``cache`` folder."""
    outcomes, calibrations = {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        robot = make_robot(seed, cache or scratch)
        for way in ways:
            if "calibrate" in workflows:
                outcomes["calibrate", way], fitted = _calibrate_first(robot, way, Path(scratch))
                if fitted:
                    calibrations[way] = fitted
            if "fit" in workflows:
                outcomes["fit", way] = _verify(robot, way, fit=True)
            if SURVEY in workflows:
                outcomes[SURVEY, way] = _survey_first(robot, way, Path(scratch) / way)
    return Record(robot.truth, outcomes, calibrations)


def _calibrate_first(robot: Robot, way: str, scratch: Path) -> tuple[Outcome, FittedValues | None]:
    try:
        result = calibrate(robot.bag("calibration", way), Settings(**robot.settings(way), **LIMITS))
    except (CannotFitError, InputError) as error:
        return Outcome("refused", str(error)), None
    if not is_usable(result):
        return Outcome("poor_fit", " ".join(finding.message for finding in result.findings)), None
    file = scratch / "calibration.yaml"
    file.write_text(calibration_file(result), encoding="utf-8")
    return _verify(robot, way, file), _against_truth(result, robot.truth)


def _survey_first(robot: Robot, way: str, folder: Path) -> Outcome:
    _, _, arm, lab = draw(np.random.default_rng(robot.truth.seed))
    tables = survey_tables(np.random.default_rng([robot.truth.seed, 2]), arm.design, lab, folder)
    try:
        surveyed = write_report(survey(Settings(**robot.settings(way)), **tables), folder)
        settings = Settings.load(surveyed, **robot.settings(way))
        result = calibrate(robot.bag("calibration", way), settings, keep=_FRAMES)
    except (CannotFitError, InputError) as error:
        return Outcome("refused", str(error))
    if not is_usable(result):
        return Outcome("poor_fit", " ".join(finding.message for finding in result.findings))
    return _verify(robot, way, write_report(result, folder), claim=None)


def _verify(
    robot: Robot, way: str, *configs: Path, fit: bool = False, claim: str | None = "motion"
) -> Outcome:
    settings = Settings.load(*configs, **robot.settings(way), **LIMITS, judged_claim=claim)
    try:
        result = verify(robot.bag("verification", way), settings, fit=fit)
    except InputError as error:
        return Outcome("refused", str(error))
    return _outcome_of(result)


def _outcome_of(result: VerificationResult) -> Outcome:
    position, orientation = result.judged_position_m, result.judged_orientation_rad
    reason = " ".join(result.reasons[:1])
    if position.error is None:
        return Outcome("refused", reason)
    errors, intervals = (
        (position.error, orientation.error),
        (position.interval, orientation.interval),
    )
    return Outcome(result.verdict, reason, *errors, *intervals)


def _against_truth(result: CalibrationResult, truth: Truth) -> FittedValues:
    errors, half_widths = [], []
    for name in _FRAMES:
        fitted, true = np.array(getattr(result.settings, name)), np.array(getattr(truth, name))
        turn = Rotation.from_quat(fitted[3:]) * Rotation.from_quat(true[3:]).inv()
        errors += (fitted[:3] - true[:3]).tolist() + turn.as_rotvec().tolist()
        interval = getattr(result.uncertainty, name)
        half_widths += [*interval.position_m, *interval.orientation_rad]
    late_s = result.settings.mocap_delay_s - truth.mocap_delay_s
    return FittedValues([*errors, late_s], [*half_widths, result.uncertainty.mocap_delay_s])
