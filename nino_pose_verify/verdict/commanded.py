"""Where the robot was sent, against where it came to rest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.comparison import RunInfo
from nino_pose_verify.data.recording import JointStream
from nino_pose_verify.data.results import Check, Following, Hold, Judged
from nino_pose_verify.geometry.arrays import Floats, Ints, norm, shorter_way, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.remarks import remark, together
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.limits import Limit
from nino_pose_verify.verdict.statistic import judged_statistic
from nino_pose_verify.wording import DEG, MM, Amount

CHECK = "commanded_pose"


def with_commands(holds: Sequence[Hold], run_info: RunInfo) -> tuple[Hold, ...]:
    """Give each hold its commanded pose: a table's target, or else that of its commanded joints."""
    return tuple(_with_command(_with_typed_joints(hold, run_info), run_info) for hold in holds)


def _row(stamps_ns: Ints, hold: Hold, run_info: RunInfo) -> int:
    """Return the row of a table that is in force in the middle of a hold, or -1."""
    middle_ns = hold.stamp_ns + (0 if run_info.is_posture_table else to_ns(hold.duration_s / 2))
    earlier = np.flatnonzero(stamps_ns <= middle_ns)
    return int(earlier[np.argmax(stamps_ns[earlier])]) if len(earlier) else -1


def _with_typed_joints(hold: Hold, run_info: RunInfo) -> Hold:
    """A table's joints need no model to be held against their commands."""

    def typed(stream: JointStream | None) -> dict[str, float]:
        if stream is None or (row := _row(stream.stamps_ns, hold, run_info)) < 0:
            return {}
        pairs = zip(stream.names, stream.positions[row].tolist(), strict=True)
        return {name: q for name, q in pairs if np.isfinite(q)}

    if run_info.typed_commands is None:
        return hold
    commands = hold.commanded_joints or typed(run_info.typed_commands)
    return replace(
        hold, joints=hold.joints or typed(run_info.typed_joints), commanded_joints=commands
    )


def _with_command(hold: Hold, run_info: RunInfo) -> Hold:
    targets, chain, X_GP, sent = run_info.typed_targets, run_info.chain, run_info.X_GP, None
    if targets and (row := _row(targets.stamps_ns, hold, run_info)) >= 0:
        X_WG = hold.reported @ X_GP.inverse()
        turn = X_WG.quaternion_xyzw if targets.quaternion is None else targets.quaternion[row]
        if np.isfinite(targets.position[row]).all() and norm(turn) > 0:
            sent = Pose(targets.position[row], turn) @ X_GP
    elif chain and hold.commanded_joints.keys() & chain.joint_names:
        # A joint without a command is where its feedback says.
        q = run_info.posture(hold.joints | hold.commanded_joints)
        if q is not None:
            sent = _anchor(hold, run_info) @ chain.forward(q) @ X_GP
    if sent is None:
        return hold
    measured = None if run_info.nothing_measured else hold.measured
    error_m = None if measured is None else float(sent.distance_m(measured))
    return replace(hold, commanded=sent, commanded_error_m=error_m)


def _anchor(hold: Hold, run_info: RunInfo) -> Pose:
    """Return X_WA, where the model's chain begins."""
    if hold.calculated is None or (q := run_info.posture(hold.joints)) is None:
        return Pose()
    assert run_info.chain
    return hold.calculated @ (run_info.chain.forward(q) @ run_info.X_GP).inverse()


def commanded_errors(holds: Sequence[Hold]) -> Floats:
    """Return the distance from commanded to measured at each hold that has both."""
    return np.array([h.commanded_error_m for h in holds if h.commanded_error_m is not None])


def following_errors(holds: Sequence[Hold], run_info: RunInfo) -> tuple[Following, ...]:
    """Return each joint's feedback minus its command, over the holds that have both."""
    found = []
    for name in dict.fromkeys(name for hold in holds for name in hold.commanded_joints):
        both = [h for h in holds if name in h.joints and name in h.commanded_joints]
        if not both:
            continue
        slides = name in run_info.sliding_joints
        errors = np.array([h.joints[name] - h.commanded_joints[name] for h in both])
        errors = shorter_way(errors, np.array(not slides))
        worst = float(errors[np.argmax(np.abs(errors))])
        rms = float(np.sqrt(np.mean(errors**2)))
        levers = _levers(both, name, run_info)
        effect_m = None if levers is None else float(np.sqrt(np.mean((errors * levers) ** 2)))
        found.append(Following(name, slides, float(errors.mean()), rms, worst, effect_m))
    return tuple(found)


def _levers(holds: Sequence[Hold], name: str, run_info: RunInfo) -> Floats | None:
    """Return how far a unit of one joint moves the tool centre at each hold."""
    chain, postures = run_info.chain, [run_info.posture(hold.joints) for hold in holds]
    if chain is None or name not in chain.joint_names or any(q is None for q in postures):
        return None
    J = chain.jacobian(np.array(postures), run_info.X_GP.position_m)
    return norm(J[:, :3, chain.joint_names.index(name)])


def judge_commands(errors_m: Floats, position: Limit, settings: Settings) -> Judged:
    """Hold the judged statistic against ``command_tolerance_m``, with the position's margins."""
    error = judged_statistic(settings.judged_statistic, errors_m) if len(errors_m) else None
    return replace(position, tolerance=settings.command_tolerance_m).judge(error)


def command_check(
    judged: Judged, position: Limit, following: Sequence[Following], settings: Settings
) -> Check:
    """Return the check that ``command_tolerance_m`` asks for."""
    if judged.error is None or judged.tolerance is None:
        return Check(CHECK, "inconclusive", remark("no_commands"))
    standing = replace(position, tolerance=judged.tolerance).standing(judged.error)
    sizes = _of_gripper(judged, settings), standing, _of_joints(following)
    return Check(CHECK, judged.outcome, together(*sizes))


def sentence(judged: Judged, following: Sequence[Following], settings: Settings) -> str:
    """Say how far the gripper rests from its commands, and which joint is furthest from its own."""
    return together(_of_gripper(judged, settings), _of_joints(following))


def _of_gripper(judged: Judged, settings: Settings) -> str:
    if judged.error is None:
        return ""
    return remark("off_command", error_m=judged.error, statistic=settings.judged_statistic)


def _of_joints(following: Sequence[Following]) -> str:
    if not following:
        return ""
    joint = max(following, key=lambda each: each.rms if each.effect_m is None else each.effect_m)
    return remark(
        "joint_off_command",
        joint=joint.name,
        size=Amount(joint.rms, MM if joint.slides else DEG),
        has_effect=joint.effect_m is not None,
        effect_m=joint.effect_m,
    )
