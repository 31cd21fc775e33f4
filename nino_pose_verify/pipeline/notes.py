"""What users should know about the two sides that were chosen from a recording."""

import numpy as np

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.errors import listing
from nino_pose_verify.geometry.arrays import NS_PER_S, to_ns
from nino_pose_verify.pipeline.idle_settings import idle_corrections
from nino_pose_verify.pipeline.mocap.source import MocapSource
from nino_pose_verify.pipeline.robot.source import RobotSource
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.pipeline.static_changes import Change
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import DEG, MM, counted, joined

#: A robot that starts this much later than mocap, or ends this much earlier, is worth a note.
_LATE_NS = 5 * NS_PER_S


def describe(stream: PoseStream, settings: Settings) -> str:
    """Return where a mocap stream comes from, or nothing for a nameless one."""
    kind = "tf frame" if stream.body and stream.body == settings.mocap_frame else "body"
    parts = [f"the {kind} {stream.body!r}"] * bool(stream.body)
    return " on ".join(parts + [f"the topic {stream.topic!r}"] * bool(stream.topic))


def origin(robot: RobotSource) -> str:
    """Return where the robot's poses come from, in words."""
    settings = robot.settings
    if robot.given:
        return robot.recording.path
    if settings.judged_topic:
        return f"the topic {settings.pose_topic!r}"
    if robot.on_tf:
        return f"tf, {settings.compared_frame!r} to {settings.gripper_frame!r}"
    return (
        "corrected " * bool(robot.feedback.corrected_joints) + "joint feedback and the robot model"
    )


def robot_notes(robot: RobotSource) -> list[str]:
    """Say what was taken for the gripper, and what became of the robot model."""
    notes, feedback = [], robot.feedback
    if gripper := robot.inferred_gripper:
        notes.append(f"The gripper is taken to be {gripper!r}, the only end of the tf tree.")
    if (
        robot.stands_in
        and feedback.arm
        and not (robot.settings.judges_calculated or robot.recording.reported_is_calculated)
    ):
        own = feedback.arm.anchor == robot.settings.compared_frame
        link = "" if own else f", from the model's link {feedback.arm.anchor!r}"
        notes.append(f"The pose calculated from joint feedback stands in for a reported one{link}.")
    said = [*notes, applied_corrections(robot), idle_corrections(robot), unused_model(robot)]
    return list(filter(None, said))


def applied_corrections(robot: RobotSource) -> str:
    """Say that the joint feedback is corrected, if it is."""
    feedback = robot.feedback
    if not (feedback.corrector and feedback.corrected_joints) or feedback.missing:
        return ""
    chain, path = feedback.corrector.chain, robot.settings.robot_corrections
    said = f"The joint feedback is corrected by {path}, as joint_corrector would."
    if set(chain.joint_names) != set(feedback.joint_names):
        said += (
            f" The corrections were made for the pose of {chain.source!r} in {chain.target!r}, "
            "which takes other joints than this run's."
        )
    return said


def passed_over(robot: RobotSource) -> tuple[str, ...]:
    """Say what ``judged_pose: calculated`` does here, for users who have set it themselves."""
    settings, arm = robot.settings, robot.feedback.arm
    if not (settings.judges_calculated and arm):
        return ()
    said = (
        f"judged_pose is calculated, so the pose of {arm.chain.source!r} in {arm.anchor!r} comes "
        "from joint feedback and the robot model."
    )
    if settings.pose_topic:
        said += f" The poses on {settings.pose_topic!r} are passed over."
    elif arm.chain.source in robot.tree.frames:
        said += " Its pose on tf is passed over."
    return (said,)


def unused_model(robot: RobotSource) -> str:
    """Say why a model gives no pose, unless it merely came with a bag that has no joints."""
    obstacle = robot.feedback.obstacle(robot.recording.path)
    matters = obstacle and (robot.feedback.offered or robot.settings.has_model)
    return f"No pose is calculated from the robot model: {obstacle}" if matters else ""


def mocap_choice(mocap: MocapSource, settings: Settings) -> str:
    """Say which body was taken for the gripper's, unless the settings name it."""
    marker = mocap.chosen[0]
    if marker.role == "stand_in":
        return ""
    if marker.role != "measured":
        return (
            f"{marker.body!r} is taken for mocap, though by its name it is {marker.role}. "
            "Unless it was measured, this does not test the real robot."
        )
    chosen_topic = marker.topic and not settings.mocap_topic
    chosen_body = marker.body and not (settings.mocap_body or settings.mocap_frame)
    said = f"Mocap is taken from {describe(marker, settings)}, the only candidate."
    return said if chosen_topic or chosen_body else ""


def tf_notes(robot: RobotSource) -> list[str]:
    """Warn of two parents above the gripper, which tf itself never does."""
    tree = robot.tree
    return [
        f"{child!r} has several parents in tf ({listing(tree.edges[child].parents)}), and the "
        "reported pose switches between them. Stop one broadcaster, unless that is meant."
        for child in tree.moving(sorted(robot.edges.above(robot.settings.gripper_frame)))
        if len(tree.edges[child].parents) > 1
    ]


def static_notes(robot: RobotSource, mocap: MocapSource | None = None) -> list[str]:
    """Say which static transforms under the two sides have changed, when and by how much."""
    changed = list(robot.edges.statics.of(robot.children))
    if mocap and mocap.on_tf:
        changed += mocap.on_tf.statics.of(mocap.on_tf.children)
    return [
        f"The static transform of {child!r} changed "
        + joined([*map(_change, changes), *[counted(more, "more time")] * bool(more)])
        + ". Each value holds from when it was sent. Unless that is meant, look for a second "
        "publisher of it."
        for child, changes, more in changed
    ]


def _change(change: Change) -> str:
    (old_parent, old), (parent, new) = change.old, change.new
    distance, angle = MM.amount(float(old.distance_m(new))), DEG.amount(float(old.angle_rad(new)))
    what = f"by {distance} and {angle}"
    if parent != old_parent:
        what = f"from the parent {old_parent!r} to {parent!r}, and {what},"
    if change.elapsed_ns is None and change.stamp_ns:
        return f"{what} at the stamp {change.stamp_ns / NS_PER_S:.1f} s"
    if change.elapsed_ns is None or change.elapsed_ns <= 0:
        return f"{what} before the first pose"
    return f"{what} after {change.elapsed_ns / NS_PER_S:.1f} s"


def _never_turns(stream: PoseStream) -> bool:
    return stream.quaternion is not None and not np.nan_to_num(stream.quaternion[:, :3]).any()


def segment_notes(segments: list[Segment], settings: Settings, *, live: bool) -> list[str]:
    """Say what is odd about the two sides."""
    first, notes = segments[0], []
    if settings.mocap_frame and _never_turns(first.mocap):
        notes.append(
            f"{first.mocap.name!r} never turns. If it is a single marker, "
            "take it from the driver's topic, or its orientation is judged too."
        )
    if len(segments) > 1:
        notes.append(
            f"Time runs backwards in the recording; its {len(segments)} passes are judged together."
        )
    if first.robot and first.mocap and not (first.is_posture_table or live):
        offset_ns = to_ns(settings.mocap_clock_offset_s)
        start_ns, end_ns = (first.robot.stamps_ns[[0, -1]] + offset_ns).tolist()
        late_ns = start_ns - int(first.mocap.stamps_ns[0])
        if late_ns > _LATE_NS and start_ns < first.mocap.stamps_ns[-1]:
            notes.append(f"The robot's poses begin {late_ns / NS_PER_S:.0f} s after mocap's.")
        early_ns = int(first.mocap.stamps_ns[-1]) - end_ns
        if first.silence != "all" and early_ns > _LATE_NS and end_ns > first.mocap.stamps_ns[0]:
            notes.append(f"The robot's poses end {early_ns / NS_PER_S:.0f} s before mocap's.")
    return notes
