"""Each mistake in reading the data as a finding: one plain sentence, and the settings for it."""

from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.hypothesis import Hypothesis
from nino_pose_verify.diagnosis.misreadings import conventions

_UNITS = {"m": "metres", "mm": "millimetres", "rad": "radians", "deg": "degrees"}
_WHICH_SIDE = "Set mocap_inverted only if it is mocap; if it is the robot, correct its driver."


def mistake(hypothesis: Hypothesis, name: str) -> Finding:
    """Return the finding for a field in which the hypothesis's convention is not the given one."""
    scene = hypothesis.scene
    given = conventions.InputConvention.given(scene)
    true, read = getattr(hypothesis.convention, name), getattr(given, name)
    if name in ("units", "angle_units"):
        units = f"are in {_UNITS[true]} but are read as {_UNITS[read]}, a factor of"
        if name == "units":
            return Finding(name, f"Mocap positions {units} 1000.", settings={"mocap_units": true})
        return Finding(name, f"The table's angles {units} 57.3.", settings={name: true})
    if name == "robot_scale":
        said = "The robot's positions are in millimetres but are read as metres."
        fix = {"pose_units": "mm"} if scene.reported_by == "table" else {}
        return Finding("units", said, settings=fix)
    if name == "joint_factor":
        return misread_joints(true, correctable=scene.reported_by == "joints")
    if name == "reversed_joints":
        joint = hypothesis.arm.chain.joint_names[true[0]]
        said = f"The joint {joint} moves the other way than its feedback says."
        return Finding("joint_sign", said)
    if name == "euler_order":
        said = f"The table's Euler angles turn in the order {true}, but are read as {read}."
        return Finding(name, said, settings={name: true})
    if name == "quaternion_order":
        said = f"Mocap's quaternions hold {', '.join(true)} but are read as {', '.join(read)}"
        if true == "yzwx":
            return Finding(name, f"{said}: its source moves a w that is already last.")
        return Finding(name, f"{said}.", settings={"mocap_quaternion_order": true})
    if name != "inverted":
        return _axes(hypothesis, name)
    said = {
        "pose": "One side gives the inverse pose: mocap its origin as seen from the marker body, "
        f"or the robot its reference frame as seen from the gripper. {_WHICH_SIDE}",
        "rotation": "One side, mocap or the robot, gives the inverse of the rotation, though its "
        f"position is right. {_WHICH_SIDE}",
        "none": f"Mocap's poses are not inverted, but mocap_inverted is {read}.",
    }[true]
    return Finding("inverted_transform", said, settings={"mocap_inverted": true})


def misread_joints(factor: float, tail: str = "", *, correctable: bool = True) -> Finding:
    """Return the finding for joint angles that need this factor."""
    true, read = ("deg", "rad") if factor < 1 else ("rad", "deg")
    units = f"in {_UNITS[true]} but are taken for {_UNITS[read]}"
    said = f"The joint angles are {units}, a factor of 57.3{tail}."
    return Finding("angle_units", said, settings={"joint_units": true} if correctable else {})


def robot_could_do_axes(hypothesis: Hypothesis) -> bool:
    """Return whether joints that are reversed, turned or swapped could do what its axes do.

    Y up is how trackers come, and no joint tips the world and the gripper over alike.
    """
    is_y_up = hypothesis.convention.axes.change == conventions.Y_UP
    return not (is_y_up and hypothesis.observations.has_orientation)


def _axes(hypothesis: Hypothesis, name: str) -> Finding:
    convention, given = hypothesis.convention, hypothesis.observations.settings.mocap_axes
    if name == "position_axes":
        C = convention.position_axes
        how = f"in {'mirrored' if C.mirrors else 'other'} axes ({C})"
        if conventions.is_one_mirror(C):
            how = f"mirrored in {'xyz'[C.signs.index(-1)]}"
        said = f"Mocap's positions are {how} but its rotations are not, which no setting undoes."
        return Finding("handedness" if C.mirrors else "axis_map", said)
    C, mirrors = convention.axes.after(given), convention.axes.change.mirrors
    if C == conventions.SAME_AXES:
        said = f"Mocap is in ROS's axes already, but mocap_axes is {given}."
    else:
        turned = "have Y up" if C == conventions.Y_UP else "are turned"
        how = "are left-handed" if C.mirrors else turned
        body = ", though the marker body keeps its own" * convention.axes.world_only
        said = f"Mocap's axes {how}{body}, so mocap_axes should be {C} and not {given}."
    if robot_could_do_axes(hypothesis):
        said += " Check that, since a joint that is reversed or turned can look the same."
    return Finding("handedness" if mirrors else "axis_map", said, settings={"mocap_axes": str(C)})
