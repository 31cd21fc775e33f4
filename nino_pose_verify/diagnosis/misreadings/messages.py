"""Each mistake in reading the data as a finding: what it is, and the settings for it."""

from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.hypothesis import Hypothesis
from nino_pose_verify.diagnosis.misreadings import conventions
from nino_pose_verify.remarks import remark, together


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
    if name == "reversed_joints":
        joint = hypothesis.arm.chain.joint_names[true[0]]
        return Finding("joint_sign", remark("joint_reversed", joint=joint))
    if name == "euler_order":
        return Finding(name, remark("euler_order", true=true, read=read), settings={name: true})
    if name == "quaternion_order":
        said = remark(
            "quaternion_order", true=true, read=read, by_source=(by_source := true == "yzwx")
        )
        return Finding(name, said, settings={} if by_source else {"mocap_quaternion_order": true})
    if name != "inverted":
        return _axes(hypothesis, name)
    said = remark(f"inverted_{true}", read=read)
    return Finding("inverted_transform", said, settings={"mocap_inverted": true})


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
