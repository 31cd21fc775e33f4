"""Settings that are set, and have no effect on this input.

One parameter file serves many inputs, so they are noted and not refused. Settings that only the
live nodes use are never noted, nor are those that a calibration file brings with it.
"""

from collections.abc import Collection, Iterator

from nino_pose_verify.pipeline.mocap.source import MocapSource
from nino_pose_verify.pipeline.robot.source import RobotSource
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.fields import TIMING_SETTINGS
from nino_pose_verify.settings.kinds import changed_values

#: Settings that only a file's reader knows to have needed, and why one would not.
_READ_WITH = {
    **dict.fromkeys(("sheet", "mocap_sheet"), "that input is no workbook"),
    **dict.fromkeys(("columns", "mocap_columns"), "that input is no table with plain headings"),
    "table_kind": "no table with plain headings is read",
    "time_units": "no table's times need it",
    "angle_units": "no table's orientation needs it",
    "euler_order": "no Euler angles are read",
    "dh_convention": "no DH table is read",
    "xacro_args": "no xacro file is read",
}


def idle_note(
    settings: Settings, robot: RobotSource, mocap: MocapSource, applied: Collection[str]
) -> str:
    """Name the idle settings, each with the reason. ``applied`` are those that the readers used."""
    given = changed_values(settings).keys() - _from_calibration(settings)
    said = [
        f"{', '.join(idle)} ({reason})"
        for names, reason in _without_effect(robot, mocap, applied)
        if (idle := [name for name in names if name in given])
    ]
    return f"Set, but without effect on this input: {'; '.join(said)}." if said else ""


def idle_corrections(robot: RobotSource) -> str:
    """Say so if ``robot_corrections`` do not reach the judged pose. This holds live too."""
    feedback = robot.feedback
    if feedback.corrector is None or robot.recording.reported_is_calculated:
        return ""
    if (robot.given or robot.on_tf) and not robot.stands_in:
        return (
            "robot_corrections do not change the pose that the robot reports, which is the one "
            "that is used here. Unless joint_corrector ran on the robot, set judged_pose to "
            "calculated to test them."
        )
    if feedback.arm and not feedback.corrected_joints:
        chain = feedback.corrector.chain
        return (
            f"robot_corrections have no effect: they are for the joints from {chain.target!r} to "
            f"{chain.source!r}, none of which moves the gripper."
        )
    return ""


def _from_calibration(settings: Settings) -> set[str]:
    made_for = settings.made_for
    same = {name for name, value in made_for.items() if getattr(settings, name, None) == value}
    return same | {"mocap_delay_s"} if made_for or settings.has_fitted_frames else same


def _without_effect(
    robot: RobotSource, mocap: MocapSource, applied: Collection[str]
) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield the settings that would have no effect if they were set, and why."""
    yield from (((name,), reason) for name, reason in _READ_WITH.items() if name not in applied)
    yield from _on_the_robot(robot)
    yield from _on_mocap(mocap)


def _on_the_robot(robot: RobotSource) -> Iterator[tuple[tuple[str, ...], str]]:
    table, feedback = robot.table, robot.feedback
    joint_topics = ("joint_states_topic", "joint_commands_topic")
    if table is None:
        yield ("pose_units",), "the input is a bag"
        passed_over = robot.settings.judges_calculated and robot.settings.pose_topic
        if not (passed_over or any(body.body for body in robot.topic.chosen)):
            yield ("pose_body",), "the robot's poses are not those of a named body"
        read = (feedback.joints.logs, feedback.commands.logs)
        unread = tuple(name for name, logs in zip(joint_topics, read, strict=True) if not logs)
        yield unread, "it gives no joints of a robot model"
    else:
        yield ("pose_topic", "tf_topic", *joint_topics), "the input is a table"
        if table.kind == "postures":
            yield TIMING_SETTINGS, "the rows of a posture table have no times"
        if table.reported is None:
            yield ("pose_units",), "the table has no reported pose"
        elif not robot.given:
            yield ("pose_units",), "the table's reported pose is passed over"
        else:
            if not table.reported.body:
                yield ("pose_body",), "the robot's poses have no name"
            if not (feedback.arm or table.gripper_frame):
                yield ("gripper_frame",), "the table names no frames"
    if not (feedback.joints.logs and feedback.arm and any(feedback.arm.chain.angular)):
        yield ("joint_units",), "no joint angles are used"


def _on_mocap(mocap: MocapSource) -> Iterator[tuple[tuple[str, ...], str]]:
    marker = mocap.chosen[0]
    if mocap.recording.kind != "bag":
        topics = ("mocap_topic", "mocap_base_topic", "mocap_frame", "mocap_origin_frame")
        yield topics, "mocap comes from a table"
    elif not mocap.on_tf:
        yield ("mocap_origin_frame",), "mocap is not on tf"
    if mocap.on_tf or not marker.body:
        yield ("mocap_body",), "mocap's poses are not those of a named body"
    if all(body.quaternion is None for body in mocap.chosen):
        yield ("mocap_quaternion_order", "mocap_inverted"), "mocap gives positions only"
