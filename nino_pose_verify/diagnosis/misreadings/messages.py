"""Each mistake in reading the data as a finding: what it is, and the settings for it."""

from collections.abc import Sequence

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.hypothesis import Hypothesis
from nino_pose_verify.diagnosis.misreadings import conventions
from nino_pose_verify.diagnosis.misreadings.robot_side import stale_ns
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.kinematics.wiring import Wiring
from nino_pose_verify.remarks import remark, together
from nino_pose_verify.settings.kinds import EULER_ORDERS
from nino_pose_verify.wording import DEG, Amount


def mistake(hypothesis: Hypothesis, name: str) -> Finding:
    """Return the finding for a field in which the hypothesis's convention is not the given one."""
    subsample = hypothesis.subsample
    given = conventions.InputConvention.given(subsample)
    true, read = getattr(hypothesis.convention, name), getattr(given, name)
    if name == "units":
        return Finding(
            name, remark("mocap_units", in_mm=true == "mm"), settings={"mocap_units": true}
        )
    if name == "angle_units":
        return Finding(name, remark("angle_units", in_deg=true == "deg"), settings={name: true})
    if name == "robot_scale":
        fix = {"pose_units": "mm"} if subsample.reported_by == "table" else {}
        return Finding("units", remark("robot_units"), settings=fix)
    if name == "joint_factor":
        return misread_joints(true, correctable=subsample.reported_by == "joints")
    if name == "wiring":
        return joint_faults(true, hypothesis.arm.chain.joint_names)[0]
    if name == "other_dh":
        other = (
            "standard"
            if hypothesis.observations.settings.dh_convention == "modified"
            else "modified"
        )
        fix = {"dh_convention": other} if subsample.reported_by == "joints" else {}
        return Finding("dh_convention", remark("dh_convention", true=other), settings=fix)
    if name == "stale":
        return _stale(subsample.observations)
    if name in ("euler_order", "robot_rotation"):
        return _rotations(hypothesis, name)
    if name == "quaternion_order":
        said = remark(
            "quaternion_order", true=true, read=read, by_source=(by_source := true == "yzwx")
        )
        return Finding(name, said, settings={} if by_source else {"mocap_quaternion_order": true})
    if name != "inverted":
        return _axes(hypothesis, name)
    if subsample.stream.pictures:
        side = "room" if hypothesis.observations.settings.camera_on == "gripper" else "gripper"
        said = remark("camera_side", on_gripper=side == "gripper")
        return Finding("inverted_transform", said, settings={"camera_on": side})
    said = remark(f"inverted_{true}", read=read)
    return Finding("inverted_transform", said, settings={"mocap_inverted": true})


def joint_faults(wiring: Wiring, chain: Sequence[str]) -> list[Finding]:
    """Return a finding for each swap and coupling, one for all signs, and one for all turns."""
    rows, turns = {name: dict(row) for name, row in wiring.rows}, dict(wiring.turns_rad)
    found, signs = [], [each.joints[0] for each in wiring.faults if each.kind == "sign"]
    for kind, joints in wiring.faults:
        if kind in ("swap", "coupling"):
            true = [
                remark("true_position", joint=j, sum=_sum(rows[j])) for j in joints if j in rows
            ]
            said = remark(f"joints_{kind}", joints=joints, true=true)
            name = "joints_swapped" if kind == "swap" else "joint_coupling"
            found.append(Finding(name, said, joints=dict.fromkeys(joints, 1.0)))
    if signs:
        said = remark("joints_reversed", joints=signs, is_one=len(signs) == 1)
        found.append(Finding("joint_sign", said, joints=dict.fromkeys(signs, -1.0)))
    if turns:
        sizes = [
            remark("size_at_joint", size=Amount(turn, DEG, 0), added=True, joint=name)
            for name, turn in turns.items()
        ]
        ends = {"is_first": chain[0] in turns, "is_last": chain[-1] in turns}
        found.append(
            Finding("joint_offset", remark("quarter_turns", sizes=sizes, **ends), joints=turns)
        )
    return found


def _sum(shares: dict[str, float]) -> str:
    """Return a sum such as ``0.5 flex - 0.5 wrist``."""
    parts = (
        f"{'-' if share < 0 else '+'} {f'{abs(share):g} ' * (abs(share) != 1)}{name}"
        for name, share in shares.items()
    )
    return " ".join(parts).removeprefix("+ ")


def _stale(given: Observations) -> Finding:
    periods_s = stale_ns(given) / NS_PER_S
    names = given.arm.chain.joint_names if given.arm else ()
    joints = {name: each for name, each in zip(names, periods_s.tolist(), strict=False) if each}
    said = remark(
        "stale",
        joints=[*joints] * (len(joints) < len(names)),
        period_s=float(np.median(periods_s[periods_s > 0])),
    )
    return Finding("stale_feedback", said, joints=joints)


def _rotations(hypothesis: Hypothesis, name: str) -> Finding:
    """``euler_order`` and ``angle_units`` are of both sides, so a fix has to spare the other."""
    convention, subsample = hypothesis.convention, hypothesis.subsample
    typed, of_mocap = subsample.segment.reported_angles, subsample.stream.euler
    own, true = typed.euler if typed else None, convention.robot_rotation
    if name != "euler_order" and not own:
        return Finding("quaternion_order", remark("robot_w_first"))
    if name != "euler_order" and true in ("deg", "rad"):
        shared = not of_mocap or convention.angle_units == true
        said = remark("robot_angle_units", in_deg=true == "deg")
        return Finding("angle_units", said, settings={"angle_units": true} if shared else {})
    robots = true if true in EULER_ORDERS else own and own.order
    fix = {"euler_order": convention.euler_order or robots}
    if own and (robots != fix["euler_order"] or subsample.observations.settings.pose_euler_order):
        fix["pose_euler_order"] = robots
    euler, true = (of_mocap, fix["euler_order"] or "") if name == "euler_order" else (own, true)
    assert euler
    said = remark("euler_order", of_robot=name != "euler_order", true=true, read=euler.order)
    return Finding("euler_order", said, settings=subsample.observations.settings.differing(fix))


def misread_joints(factor: float, *, correctable: bool = True, harmless: bool = False) -> Finding:
    """Return the finding for joint angles that need this factor."""
    fix = {"joint_units": "deg" if factor < 1 else "rad"} if correctable else {}
    return Finding(
        "angle_units", remark("joint_units", in_deg=factor < 1, harmless=harmless), settings=fix
    )


def robot_could_do_axes(hypothesis: Hypothesis) -> bool:
    """Return whether joints that are reversed, turned or swapped could do what its axes do.

    Y up is how trackers come, and no joint tips the world and the gripper over alike.
    """
    is_y_up = hypothesis.convention.axes.change == conventions.Y_UP
    return not (is_y_up and hypothesis.observations.has_orientation)


def _axes(hypothesis: Hypothesis, name: str) -> Finding:
    convention, given = hypothesis.convention, hypothesis.observations.settings.mocap_axes
    if name == "rotation_axes":
        return Finding(
            "axis_map", remark("rotation_axes", axes=str(convention.rotation_axes.change))
        )
    if name == "position_axes":
        C = convention.position_axes
        how = remark("in_axes", mirrors=C.mirrors, axes=str(C))
        if conventions.is_one_mirror(C):
            how = remark("mirrored_in", axis="xyz"[C.signs.index(-1)])
        said = remark("position_axes", how=how)
        return Finding("handedness" if C.mirrors else "axis_map", said)
    C, mirrors = convention.axes.after(given), convention.axes.change.mirrors
    if C == conventions.SAME_AXES:
        said = remark("axes_as_in_ros", given=given)
    else:
        kind = "left_handed" if C.mirrors else "y_up" if C == conventions.Y_UP else "turned"
        said = remark(
            f"axes_{kind}", world_only=convention.axes.world_only, axes=str(C), given=given
        )
    if robot_could_do_axes(hypothesis):
        said = together(said, remark("or_a_joint"))
    return Finding("handedness" if mirrors else "axis_map", said, settings={"mocap_axes": str(C)})
