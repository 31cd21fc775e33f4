"""The errors that findings quote. They are a verdict's, and never the search's own estimates."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.misreadings.robot_side import RobotConvention
from nino_pose_verify.estimation.error_model import GROSS_ERROR, ErrorModel
from nino_pose_verify.geometry.arrays import Floats, blocks
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import PoseTimeline
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings.fields import READING, Settings, names_in
from nino_pose_verify.verdict.judged_samples import JudgedSamples

#: Verifies the input again with some settings changed, and returns the judged errors (1 or 2,).
Again = Callable[[Mapping[str, Any]], Floats | None]
#: A cause may leave the first share of an error. No sound robot leaves a gross error, so beside one
#: only a misreading can be told, which leaves the second.
_LEFT, _LEFT_IF_GROSS = 0.5, 0.1
#: An error that a correction leaves alone still moves by about this factor.
_AS_LARGE = 1.1


@dataclass(frozen=True)
class Candidate(Finding):
    """A finding within a diagnosis, whose errors are estimates from a few hundred frames."""

    corrected: Callable[[], ErrorModel] | None = None
    """Returns the whole recording with this cause, and those named beside it, corrected."""
    by_settings: bool = False
    """Whether the suggested settings do all of that."""
    alternative: bool = False
    """Whether it only fits as well as one before it."""
    robot: RobotConvention = field(default_factory=RobotConvention)
    """How the robot's side is read once those causes are corrected."""

    @classmethod
    def of(
        cls, finding: Finding, before: Floats | None, after: Floats | None, **more: Any
    ) -> "Candidate":
        """Give a finding the errors (1 or 2,) before and after its correction."""
        return cls(**vars(finding) | _as_fields(before, after) | more)


def is_alternative(finding: Finding) -> bool:
    """Return whether a finding only fits as well as one before it."""
    return isinstance(finding, Candidate) and finding.alternative


def robot_convention(findings: Sequence[Finding]) -> RobotConvention:
    """Return how the robot's side is read once the findings are corrected."""
    each = (one.robot for one in findings if isinstance(one, Candidate))
    return next((one for one in each if one != RobotConvention()), RobotConvention())


def errors_after(finding: Finding) -> Floats | None:
    """Return the errors (1 or 2,) that a finding's correction leaves, if it has one."""
    errors = [e for e in (finding.position_after_m, finding.orientation_after_rad) if e is not None]
    return np.array(errors) if errors else None


def judged_errors(segment: Segment, settings: Settings) -> Floats | None:
    """Return the errors (1 or 2,) that a verdict on a segment is headed with."""
    return JudgedSamples.of(segment.compare(settings), settings).figures


def quoted(
    findings: Sequence[Finding], before: Floats | None, again: Again | None = None
) -> tuple[Finding, ...]:
    """Return the findings with the verdict's errors, ``before`` and after the correction.

    What has no correction is about the errors that the others leave.
    """
    cause = next((each for each in findings if each.position_after_m is not None), None)
    after = None
    if isinstance(cause, Candidate):
        fix = next((each.settings for each in findings if each.settings), None)
        if cause.by_settings and again and fix:
            after = again(fix)
        if after is None and cause.corrected:
            after = _judged_under(cause.corrected())
        after = errors_after(cause) if after is None else after

    def errors(finding: Finding) -> tuple[Floats | None, Floats | None]:
        if finding.position_after_m is not None:
            return before, after
        return None if finding.position_before_m is None else after if cause else before, None

    return tuple(_plain(each, *errors(each)) for each in findings)


def is_proven(findings: Sequence[Finding], limits: Floats) -> bool:
    """Return whether correcting the causes leaves little of an error, and makes none larger."""
    cause = next((each for each in findings if each.position_after_m is not None), None)
    if cause is None or cause.position_before_m is None or (after := errors_after(cause)) is None:
        return True
    before = np.array([cause.position_before_m, cause.orientation_before_rad or 0.0])[: len(after)]
    limits, is_gross = limits[: len(after)], after > GROSS_ERROR[: len(after)]
    if np.all(after <= limits):
        return True
    is_gone = (after <= limits) | (after <= np.where(is_gross, _LEFT_IF_GROSS, _LEFT) * before)
    return bool(np.any(is_gone & (before > limits)) and not _is_larger(before, after, limits))


def with_harmless_fix(
    findings: Sequence[Finding], before: Floats | None, again: Again | None, limits: Floats
) -> Sequence[Finding]:
    """Drop a fix for part of the causes if, by itself, it makes an error fail that passes now."""
    first = findings[0] if findings else None
    if isinstance(first, Candidate) and first.settings and not first.by_settings:
        after = again(first.settings) if again and before is not None else None
        if (
            before is not None
            and after is not None
            and np.any((before <= limits) & (after > limits))
        ):
            return [replace(each, settings={}) for each in findings]
    return findings


def _is_larger(before: Floats, after: Floats, limits: Floats) -> bool:
    return bool(np.any(after > np.maximum(_AS_LARGE * before, limits)))


def without_errors(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """Return the findings about a recording that has no verdict to quote."""
    return tuple(_plain(each, None, None) for each in findings)


def _plain(finding: Finding, before: Floats | None, after: Floats | None) -> Finding:
    values = {each.name: getattr(finding, each.name) for each in fields(Finding)}
    return Finding(**values | _as_fields(before, after))


def _judged_under(model: ErrorModel) -> Floats | None:
    """Return the judged errors of a recording in which what the model's terms describe is gone."""
    given, X_MB = model.observations, model.X_MB
    turns = X_MB.quaternion_xyzw if given.has_orientation else None
    mocap = PoseStream(model.stamps_ns, X_MB.position_m, turns, units="m")[model.known]
    rows = np.arange(len(given.robot))
    X_WG = Pose.concatenate([model.gripper_at(rows[block]) for block in blocks(len(rows))])
    robot = PoseTimeline(given.robot.stamps_ns, X_WG)
    as_read = dict.fromkeys((*names_in(READING), "mocap_base_body", "mocap_base_topic"))
    settings = given.settings.replace(**as_read)
    compare = Segment(robot, mocap, is_posture_table=given.is_posture_table).comparer(settings)
    return JudgedSamples.of(compare(replace(model.frames, offset_ns=0)), settings).figures


def _as_fields(before: Floats | None, after: Floats | None) -> dict[str, Any]:
    old, new = ([*(() if e is None else e.tolist()), None, None] for e in (before, after))
    return {
        "position_before_m": old[0],
        "position_after_m": new[0],
        "orientation_before_rad": old[1],
        "orientation_after_rad": new[1],
    }
