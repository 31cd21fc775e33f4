"""Settings that are set, and have no effect on this input.

One parameter file serves many inputs, so they are noted and not refused. Settings that only the
live nodes use are never noted, nor are those that a calibration file brings with it.
"""

from collections.abc import Collection, Iterator

from nino_pose_verify.pipeline.mocap.source import MocapSource
from nino_pose_verify.pipeline.robot.side import RobotSide
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.fields import CAMERA_FILES, TIMING_SETTINGS
from nino_pose_verify.settings.kinds import changed_values

#: Settings that only a file's reader knows to have needed, and the code of why one would not.
_READ_WITH = {
    **dict.fromkeys(("sheet", "mocap_sheet"), "no_workbook"),
    **dict.fromkeys(("columns", "mocap_columns"), "no_headings"),
    "table_kind": "no_plain_table",
    "time_units": "no_times",
    "angle_units": "no_angles",
    **dict.fromkeys(("euler_order", "pose_euler_order"), "no_euler"),
    "dh_convention": "no_dh",
    "xacro_args": "no_xacro",
    **dict.fromkeys((*CAMERA_FILES, "camera_on"), "no_pictures"),
}


def idle_note(
    settings: Settings, robot: RobotSide, mocap: MocapSource, applied: Collection[str]
) -> str:
    """Name the idle settings, each with the reason. ``applied`` are those that the readers used."""
    given = changed_values(settings).keys() - _from_calibration(settings) - {*applied}
    said = [
        remark("idle_setting", names=idle, reason=remark(f"idle_{reason}"))
        for names, reason in _without_effect(robot, mocap)
        if (idle := [name for name in names if name in given])
    ]
    return remark("idle_settings", settings=said) if said else ""


def idle_corrections(robot: RobotSide) -> str:
    """Say so if ``robot_corrections`` do not reach the judged pose. This holds live too."""
    feedback = robot.feedback
    if (chain := feedback.corrected_chain) is None or robot.recording.reported_is_calculated:
        return ""
    if (robot.given or robot.on_tf) and not robot.stands_in:
        return remark("corrections_not_reported")
    if feedback.arm and not feedback.corrected_joints:
        return remark("corrections_idle", target=chain.target, source=chain.source)
    return ""


def _from_calibration(settings: Settings) -> set[str]:
    made_for = settings.made_for
    same = {name for name, value in made_for.items() if getattr(settings, name, None) == value}
    return same | {"mocap_delay_s"} if made_for or settings.calibration.is_fitted else same


def _without_effect(robot: RobotSide, mocap: MocapSource) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield the settings that would have no effect if they were set, and the code of why."""
    yield from (((name,), reason) for name, reason in _READ_WITH.items())
    yield from _on_the_robot(robot)
    yield from _on_mocap(mocap)


def _on_the_robot(robot: RobotSide) -> Iterator[tuple[tuple[str, ...], str]]:
    table, feedback = robot.table, robot.feedback
    joint_topics = ("joint_states_topic", "joint_commands_topic")
    if table is None:
        yield ("pose_units",), "bag"
        passed_over = robot.settings.judges_calculated and robot.settings.pose_topic
        if not (passed_over or any(body.body for body in robot.topic.chosen)):
            yield ("pose_body",), "no_robot_body"
        read = (feedback.joints.logs, feedback.commands.logs)
        unread = tuple(name for name, logs in zip(joint_topics, read, strict=True) if not logs)
        yield unread, "no_joints"
    else:
        yield ("pose_topic", "tf_topic", "camera_topic", *joint_topics), "table"
        if table.kind == "postures":
            yield TIMING_SETTINGS, "postures"
        if table.reported is None:
            yield ("pose_units",), "no_reported"
        elif not robot.given:
            yield ("pose_units",), "passed_over"
        else:
            if not table.reported.body:
                yield ("pose_body",), "nameless"
            if not (feedback.arm or table.gripper_frame):
                yield ("gripper_frame",), "no_frames"
    if not (feedback.joints.logs and feedback.arm and any(feedback.arm.chain.angular)):
        yield ("joint_units",), "no_joint_angles"


def _on_mocap(mocap: MocapSource) -> Iterator[tuple[tuple[str, ...], str]]:
    marker = mocap.chosen[0]
    if mocap.recording.kind != "bag":
        topics = ("mocap_topic", "mocap_base_topic", "mocap_frame", "mocap_origin_frame")
        yield topics, "mocap_table"
    elif not mocap.on_tf:
        yield ("mocap_origin_frame",), "not_on_tf"
    if mocap.on_tf or not marker.body:
        yield ("mocap_body",), "no_mocap_body"
    if all(body.quaternion is None for body in mocap.chosen):
        yield ("mocap_quaternion_order", "mocap_inverted"), "positions_only"
