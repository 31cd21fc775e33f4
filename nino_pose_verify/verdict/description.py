"""What can be said of any failure, also of one that has no known cause."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.results import OLD_MODEL, Finding, VerificationResult
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import replaced
from nino_pose_verify.verdict import commanded
from nino_pose_verify.verdict.judged_samples import JudgedSamples
from nino_pose_verify.wording import DEG, MM, counted, row_name

_WHERE_TO_LOOK = {
    "valid_rotations": "Check the program that makes the rotations, and the axes that it uses.",
    "repeatability": "Look for play in the joints, a loose marker or a base that shifts.",
    "calculated_pose": "Check that the model and the joint states are those that tf is made from.",
}


def description(result: VerificationResult) -> str:
    """Say what fails, or nothing if the verdict is no fail."""
    failed = {check.name: check for check in result.checks if check.outcome == "fail"}
    failed.pop(commanded.CHECK, None)  # That check names its joint itself.
    quantities = [each for each in ("position", "orientation") if f"{each}_error" in failed]
    said = [_excess(result, each) for each in quantities] or [
        f"The check {name} fails. {check.detail} {_WHERE_TO_LOOK.get(name, '')}".rstrip()
        for name, check in failed.items()
    ]
    return " ".join(said)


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
    said = (
        "The robot does not report the pose that this model gives for its joints, and it is the "
        "model that agrees with the measurements."
    )
    return (
        Finding(OLD_MODEL, said, before[0].error, after[0].error, before[1].error, after[1].error),
    )


def with_description(findings: Sequence[Finding], said: str) -> tuple[Finding, ...]:
    """Return the findings, with a `description` unless one of them names a cause."""
    if not said or any(each.kind != "unexplained" for each in findings):
        return tuple(findings)
    *others, last = findings or [Finding("unexplained", "No known cause fits.")]
    return (*others, replace(last, message=f"{last.message} {said}"))


def _excess(result: VerificationResult, quantity: str) -> str:
    """Say when the error is over its tolerance, for how long, and by how much at most."""
    rows, scope = result.rows, result.scope
    assert scope
    if quantity == "position":
        unit, errors, judged = MM, rows.position_error_m, result.judged_position_m
    else:
        unit, errors, judged = DEG, rows.orientation_error_rad, result.judged_orientation_rad
    worst = scope.worst_position_m if unit is MM else scope.worst_orientation_rad
    assert worst
    over, peak = f"The {quantity} error is over its limit", unit.amount(worst.peak)
    if worst.at_s is None:
        where = row_name(worst.row, worst.posture)
        said = f"{over} in {counted(worst.times_over, 'posture')}, up to {peak} in {where}."
        is_lone = worst.times_over == 1 < result.samples.judged - 1
        return said + " The other rows agree, so look for a typing mistake in that one." * is_lone
    first = np.argmax(result.judged_rows & (errors > (judged.tolerance or 0)))
    lasts, first_s = f"for {worst.seconds_over:.1f} s", rows.elapsed_s[first]
    if worst.times_over > 1:
        lasts = f"{worst.times_over} times, {lasts} in all,"
    return f"{over} {lasts} from {first_s:.1f} s on, and reaches {peak} at {worst.at_s:.1f} s."
