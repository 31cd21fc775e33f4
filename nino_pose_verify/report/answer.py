"""A verdict in the one sentence that a student would say."""

from nino_pose_verify.data.results import Judged, VerificationResult
from nino_pose_verify.wording import DEG, MM, Unit, joined

#: The reasons that only repeat the judged error and its limit.
_RESTATED = ("error_over", "error_within")


def answer(result: VerificationResult) -> str:
    """Say how far off the gripper is, and how much is allowed."""
    if result.rows.run_info.nothing_measured:
        return "Nothing was measured, so this says nothing about the real gripper."
    judged = [
        (each, unit)
        for each, unit in ((result.judged_position_m, MM), (result.judged_orientation_rad, DEG))
        if each.error is not None
    ]
    if not judged:
        return "Too little was measured to say where the gripper is."
    is_motion = result.claim == "motion" or bool(result.unproven)
    claimant = "the model" if result.rows.run_info.judges_model else "the robot"
    if result.motion_verdict == "pass":
        where = f"moves as {claimant} says" if is_motion else f"is where {claimant} says"
        rest = " Where it sits is not tested." * is_motion
        return f"The gripper {where}: it is {_sizes(judged)} off{_allowed(judged)}.{rest}"
    if over := [each for each in judged if each[0].outcome == "fail"]:
        return f"The gripper is {_sizes(over)} off{_allowed(over)}."
    if result.verdict == "fail":
        return (
            f"The gripper is mostly {_sizes(judged)} off or less, but fails for the reason below."
        )
    return (
        f"The gripper seems {_sizes(judged)} off{_allowed(judged)}, but this test cannot be sure."
    )


def further_reasons(result: VerificationResult) -> list[str]:
    """Return the reasons that say more than the `answer` does."""
    return [each for each in result.reasons if getattr(each, "code", "") not in _RESTATED]


def _sizes(judged: list[tuple[Judged, Unit]]) -> str:
    return joined([unit.amount(each.error) for each, unit in judged])


def _allowed(judged: list[tuple[Judged, Unit]]) -> str:
    limits = [unit.brief(each.tolerance) for each, unit in judged if each.tolerance is not None]
    return f", and {joined(limits)} {'are' if limits[1:] else 'is'} allowed" if limits else ""
