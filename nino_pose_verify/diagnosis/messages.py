"""Each cause as a kind of finding and one plain sentence."""

from __future__ import annotations

import math

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.hypothesis import (
    BACKLASH,
    DELAY,
    DRIFT,
    SCALE,
    TOOL,
    WORLD,
    ZERO,
    Hypothesis,
    Term,
    as_pose,
)
from nino_pose_verify.diagnosis.misreadings.conventions import (
    SAME_AXES,
    Y_UP,
    InputConvention,
    is_one_mirror,
)
from nino_pose_verify.diagnosis.residual_pattern import ResidualPattern
from nino_pose_verify.diagnosis.slopes import GAIN, SAG, YIELD
from nino_pose_verify.geometry.arrays import norm
from nino_pose_verify.settings.fields import IDENTITY

_UNITS = {"m": "metres", "mm": "millimetres", "rad": "radians", "deg": "degrees"}
_SCALES = {100.0: "centimetres", 39.37: "inches", 10.0: "decimetres", 3.281: "feet"}
_JOINTS_NAMED = 3


def describe(hypothesis: Hypothesis, cause: Term | str) -> Finding:
    """Return the finding for a cause, without errors or settings."""
    if isinstance(cause, Term):
        return _of_joints(hypothesis, cause) if _is_of_joints(cause) else _term(hypothesis, cause)
    if cause in ("axes", "position_axes"):
        return _axes(hypothesis, cause)
    if cause == "reversed_joints":
        name = _joint_names(hypothesis)[hypothesis.convention.reversed_joints[0]]
        return Finding(
            "joint_sign", f"The joint {name} moves the other way than its feedback says."
        )
    return Finding(*_misreading(hypothesis, cause))


def uncalibrated(hypothesis: Hypothesis) -> bool:
    """Return whether the settings give no frames."""
    settings = hypothesis.scene.settings
    return settings.mocap_in_reference == settings.gripper_in_body == IDENTITY


def misread_joints(factor: float, tail: str = "") -> str:
    """Return the sentence for joint angles that need this factor."""
    true, read = ("degrees", "radians") if factor < 1 else ("radians", "degrees")
    return f"The joint angles are in {true} but are taken for {read}, a factor of 57.3{tail}."


def unexplained(hypothesis: Hypothesis, pattern: ResidualPattern, decoy: Term | None) -> str:
    """Return the sentence for errors that no cause fits."""
    errors, limits = hypothesis.judged_errors, hypothesis.scene.limits
    if pattern.outlier_share:
        return (
            f"About {pattern.outlier_share:.0%} of the samples are far off and the rest within "
            "tolerance, as when mocap mistakes one marker for another or the arm is knocked."
        )
    sizes = [f"{_mm(errors[0])} in position", f"{_deg(errors[-1])} in orientation"]
    over = [sizes[i] for i in np.flatnonzero(errors > limits)] or sizes[: len(errors)]
    if decoy:
        how = f"varies with posture, as if {_decoy(hypothesis, decoy)}"
    else:
        how = {
            "noise": "varies with neither speed, posture nor time, like noise",
            "nothing": "is nearly constant, and varies little with speed, posture or time",
        }.get(pattern.varies_with, f"varies with {pattern.varies_with}")
    return f"No known cause fits an error of {' and '.join(over)}, which {how}."


def base_motion(hypothesis: Hypothesis) -> str:
    """Return the sentence for a base that moves."""
    return (
        f"The gripper wanders by {_mm(hypothesis.judged_errors[0])} whatever the arm does, as it "
        "does when the base moves and tf does not know it."
    )


def jumped(hypothesis: Hypothesis, frame: Term, when_s: float) -> str:
    """Return the sentence for a frame that changes during the recording."""
    what = "marker slips" if frame == TOOL else "base, or else the mocap origin, shifts"
    size = _mm(hypothesis.judged_errors[0])
    if hypothesis.scene.is_posture_table:
        return f"The {what} partway through the table, which makes an error of {size}."
    return f"The {what} about {when_s:.1f} s into the recording, which makes an error of {size}."


def spinning(side: str) -> str:
    """Return the sentence for a side that turns far faster than the other."""
    if side == "robot":
        what = "The reported gripper turns many times as fast as mocap sees it turn"
        return f"{what}, as when joint angles in degrees are taken for radians."
    what = "The marker turns many times as fast as the gripper"
    return f"{what}, as when mocap's quaternions are made from degrees taken for radians."


def _misreading(hypothesis: Hypothesis, name: str) -> tuple[str, str]:
    convention, given = hypothesis.convention, InputConvention.given(hypothesis.scene)
    if name in ("units", "angle_units"):
        true, read = (_UNITS[getattr(each, name)] for each in (convention, given))
        what, factor = (
            ("Mocap positions", 1000) if name == "units" else ("The table's angles", 57.3)
        )
        return name, f"{what} are in {true} but are read as {read}, a factor of {factor}."
    if name == "robot_scale":
        return "units", "The robot's positions are in millimetres but are read as metres."
    if name == "joint_factor":
        return "angle_units", misread_joints(convention.joint_factor)
    if name == "euler_order":
        orders = f"{convention.euler_order}, but are read as {given.euler_order}"
        return name, f"The table's Euler angles turn in the order {orders}."
    if name == "quaternion_order":
        true, read = (", ".join(each.quaternion_order) for each in (convention, given))
        tail = ": its source moves a w that is already last" * (true == "y, z, w, x")
        return name, f"Mocap's quaternions hold {true} but are read as {read}{tail}."
    return "inverted_transform", {
        "pose": "Mocap gives the inverse pose: its origin as seen from the marker body.",
        "rotation": "Mocap gives the inverse of the body's rotation, though its position is right.",
        "none": f"Mocap's poses are not inverted, but mocap_inverted is {given.inverted}.",
    }[convention.inverted]


def _axes(hypothesis: Hypothesis, name: str) -> Finding:
    convention, given = hypothesis.convention, hypothesis.scene.settings.mocap_axes
    if name == "position_axes":
        C = convention.position_axes
        how = f"in {'mirrored' if C.mirrors else 'other'} axes ({C})"
        if is_one_mirror(C):
            how = f"mirrored in {'xyz'[C.signs.index(-1)]}"
        said = f"Mocap's positions are {how} but its rotations are not, which no setting undoes."
        return Finding("handedness" if C.mirrors else "axis_map", said)
    C, mirrors = convention.axes.after(given), convention.axes.change.mirrors
    if C == SAME_AXES:
        said = f"Mocap is in ROS's axes already, but mocap_axes is {given}."
    else:
        how = "are left-handed" if C.mirrors else "have Y up" if C == Y_UP else "are turned"
        body = ", though the marker body keeps its own" * convention.axes.world_only
        said = f"Mocap's axes {how}{body}, so mocap_axes should be {C} and not {given}."
    return Finding("handedness" if mirrors else "axis_map", said)


def _term(hypothesis: Hypothesis, term: Term) -> Finding:
    if term in (WORLD, TOOL):
        return _frame(hypothesis, term)
    value = hypothesis.value(term)
    if term == DELAY:
        size = f"{abs(value):.3f} s" if abs(value) >= 1 else f"{abs(value) * 1e3:.0f} ms"
        when = " at the start" * (DRIFT in hypothesis.values)
        late = "late" if value > 0 else "early"
        return Finding("clock_offset", f"Mocap stamps run {size} {late}{when}.")
    if term == DRIFT:
        return Finding(
            "clock_drift",
            f"The mocap clock {'gains' if value > 0 else 'loses'} {abs(value) * 1e3:.3g} ms a "
            f"second on the robot's, {abs(value) * hypothesis.scene.elapsed_s[-1] * 1e3:.0f} ms "
            "over the recording.",
        )
    factor = math.exp(-hypothesis.value(SCALE))
    unit = next((name for f, name in _SCALES.items() if abs(factor / f - 1) < 0.01), "")
    hint = f", as if they were in {unit}" if unit and hypothesis.convention.units == "m" else ""
    return Finding("units", f"Mocap's distances are {factor:.4g} times the robot's{hint}.")


def _frame(hypothesis: Hypothesis, term: Term) -> Finding:
    if term == WORLD:
        X = hypothesis.scene.frames.X_WM.inverse() @ hypothesis.X_WM
        what = "The mocap origin" if hypothesis.scene.base is None else "The base's marker body"
    else:
        X, what = as_pose(hypothesis.values[TOOL]), "The marker"
    size = _mm(float(norm(X.position_m)))
    if term == WORLD or not hypothesis.scene.frames.position_only:
        size += f" and {_deg(float(norm(X.as_rotation_vector_rad())))}"
    if uncalibrated(hypothesis):
        where = "reference" if term == WORLD else "gripper"
        said = (
            f"{what} lies {size} from the {where} frame, and no calibration is given: "
            "survey the frames, or run 'nino-verify calibrate'."
        )
    elif term == WORLD:
        said = f"{what} has moved by {size} from where mocap_in_reference has it."
    else:
        said = (
            f"{what} is {size} from where gripper_in_body has it: it has slipped, or the robot "
            "reports another point, such as the wrist for the tool centre."
        )
    return Finding("world_offset" if term == WORLD else "tool_offset", said)


def _is_of_joints(term: Term) -> bool:
    return term not in (WORLD, TOOL, SCALE, DELAY, DRIFT)


def _of_joints(hypothesis: Hypothesis, term: Term) -> Finding:
    names, values = _joint_names(hypothesis), hypothesis.values[term]
    if term.name in (ZERO, *BACKLASH):
        name, size = names[term.joint], _travel(hypothesis, term.joint, float(values[0]))
        joints = {name: float(values[0])}
        if term.name == ZERO:
            said = f"The zero of the joint {name} is off: add {size} to its feedback."
            return Finding("joint_offset", said, joints=joints)
        return Finding("backlash", f"The joint {name} has {size} of backlash.", joints=joints)
    order = [int(j) for j in np.argsort(-np.abs(values), kind="stable") if values[j]]
    largest = [
        f"{_travel(hypothesis, j, float(values[j]))} to {names[j]}" for j in order[:_JOINTS_NAMED]
    ]
    rest = ", and less to the others" * (len(order) > _JOINTS_NAMED)
    said = f"The zeros of several joints are off: in the feedback, add {', '.join(largest)}{rest}."
    return Finding("joint_offset", said, joints={names[j]: float(values[j]) for j in order})


def _decoy(hypothesis: Hypothesis, term: Term) -> str:
    if term in (SAG, YIELD):
        return "the arm sagged"
    name = _joint_names(hypothesis)[term.joint]
    if term.name == GAIN:
        return f"the joint {name} had another gear ratio than its feedback assumes"
    return f"the link after the joint {name} had other dimensions than the model's"


def _joint_names(hypothesis: Hypothesis) -> tuple[str, ...]:
    return hypothesis.scene.arm.chain.joint_names if hypothesis.scene.arm else ()


def _travel(hypothesis: Hypothesis, joint: int, value: float) -> str:
    arm = hypothesis.scene.arm
    return _deg(value) if arm and arm.chain.angular[joint] else _mm(value)


def _mm(metres: float) -> str:
    return f"{metres * 1e3:.1f} mm" if abs(metres) < 1 else f"{metres:.2f} m"


def _deg(radians: float) -> str:
    return f"{math.degrees(radians):.2f} deg"
