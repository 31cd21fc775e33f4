"""What can be said of any failure, also of one that has no known cause."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.results import OLD_MODEL, Check, Finding, VerificationResult
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import replaced
from nino_pose_verify.remarks import Remark, remark, together, within
from nino_pose_verify.verdict import commanded
from nino_pose_verify.verdict.judged_samples import JudgedSamples
from nino_pose_verify.wording import DEG, MM, Amount, row_name

#: The checks whose failure tells where to look.
_TELLING = ("valid_rotations", "repeatability", "calculated_pose")
#: Of the findings which say that the pose of the robot is only written in another way.
_OF_THE_ROBOT = ("robot_w_first", "robot_angle_units", "robot_units")


def deciding_check(check: Check) -> Remark:
    """Say that a check fails or is inconclusive, and why."""
    return remark(
        "check_decides", name=check.name, fails=check.outcome == "fail", detail=check.detail
    )


def description(result: VerificationResult) -> str:
    """Say what fails, or nothing if the verdict is no fail."""
    failed = {check.name: check for check in result.checks if check.outcome == "fail"}
    failed.pop(commanded.CHECK, None)  # That check names its joint itself.
    quantities = [each for each in ("position", "orientation") if f"{each}_error" in failed]
    said = [_excess(result, each) for each in quantities] or [
        together(deciding_check(check), remark(f"look_at_{name}") if name in _TELLING else "")
        for name, check in failed.items()
    ]
    return together(*said)


def with_other_model(result: VerificationResult, findings: Sequence[Finding]) -> Sequence[Finding]:
    """Put `other_model` in place of the findings, unless they say how the robot is misread."""
    said = within([each.message for each in findings[:1]])
    if any(each.code in _OF_THE_ROBOT or each.fields.get("of_robot") for each in said):
        return findings
    return other_model(result) or findings


def other_model(result: VerificationResult) -> tuple[Finding, ...]:
    """Return a finding if the reported pose fails, and the calculated one would not."""
    rows = result.rows
    if "calculated_pose" not in [check.name for check in result.checks if check.outcome == "fail"]:
        return ()
    known = np.isfinite(rows.calculated[:, 0])
    calculated = replaced(rows.reported, known, Pose.from_values(rows.calculated[known]))
    as_model = replace(rows, reported=calculated)
    samples = JudgedSamples(as_model, result.judged_rows & known, result.settings)
    after = [samples.judge(as_model.position_error_m, samples.position)]
    after.append(samples.judge(as_model.orientation_error_rad, samples.orientation))
    before = result.judged_position_m, result.judged_orientation_rad
    if any(each.outcome == "fail" for each in after) or all(b.outcome != "fail" for b in before):
        return ()
    said = remark("other_model")
    return (
        Finding(OLD_MODEL, said, before[0].error, after[0].error, before[1].error, after[1].error),
    )


def with_description(findings: Sequence[Finding], said: str) -> tuple[Finding, ...]:
    """Return the findings, with a `description` unless one of them names a cause."""
    if not said or any(each.kind != "unexplained" for each in findings):
        return tuple(findings)
    *others, last = findings or [Finding("unexplained", remark("no_cause"))]
    return (*others, replace(last, message=together(last.message, said)))


def _excess(result: VerificationResult, quantity: str) -> Remark:
    """Say when the error is over its tolerance, for how long, and by how much at most."""
    scope = result.scope
    assert scope
    worst = scope.worst_position_m if quantity == "position" else scope.worst_orientation_rad
    assert worst
    peak, times = Amount(worst.peak, MM if quantity == "position" else DEG), worst.times_over
    if worst.at_s is None:
        row, is_lone = row_name(worst.row, worst.posture), times == 1 < result.samples.judged - 1
        return remark(
            "rows_over", quantity=quantity, count=times, peak=peak, row=row, is_lone=is_lone
        )
    return remark(
        "time_over",
        quantity=quantity,
        times=times if times > 1 else None,
        lasts_s=worst.seconds_over,
        first_s=worst.first_s or 0.0,
        peak=peak,
        at_s=worst.at_s,
    )
