"""What users should know about the two sides that were chosen from a recording."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nino_pose_verify.data.recording import PoseStream, Recording
from nino_pose_verify.geometry.arrays import NS_PER_S, to_ns
from nino_pose_verify.pipeline.idle_settings import idle_corrections
from nino_pose_verify.pipeline.mocap.source import MocapSource
from nino_pose_verify.pipeline.robot.joints import angle_units
from nino_pose_verify.pipeline.robot.side import RobotSide
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.pipeline.static_changes import StaticChange
from nino_pose_verify.remarks import Remark, remark, together
from nino_pose_verify.settings import Settings

#: A robot that starts this much later than mocap, or ends this much earlier, is worth a note.
_LATE_NS = 5 * NS_PER_S


def describe(stream: PoseStream, settings: Settings) -> str:
    """Return where a mocap stream comes from, or nothing for a nameless one."""
    kind = "tf frame" if stream.body and stream.body == settings.mocap_frame else "body"
    parts = [f"the {kind} {stream.body!r}"] * bool(stream.body)
    return " on ".join(parts + [f"the topic {stream.topic!r}"] * bool(stream.topic))


def robot_notes(robot: RobotSide) -> list[str]:
    """Say what was taken for the gripper, and what became of the robot model."""
    notes, feedback = list[str](), robot.feedback
    if gripper := robot.inferred_gripper:
        notes.append(remark("gripper_inferred", frame=gripper))
    if (
        robot.stands_in
        and feedback.arm
        and not (robot.settings.judges_calculated or robot.recording.reported_is_calculated)
    ):
        own = feedback.arm.anchor == robot.settings.compared_frame
        notes.append(remark("calculated_stands_in", link="" if own else feedback.arm.anchor))
    outside = feedback.corrector.warning if feedback.corrector else ""
    said = [
        *notes,
        applied_corrections(robot),
        outside,
        idle_corrections(robot),
        unused_model(robot),
    ]
    return list(filter(None, said))


def applied_corrections(robot: RobotSide) -> str:
    """Say that the joint feedback is corrected, if it is."""
    feedback = robot.feedback
    chain, path = feedback.corrected_chain, robot.settings.robot_corrections
    if not (chain and feedback.corrected_joints) or feedback.missing:
        return ""
    said = [remark("corrections_applied", path=path)]
    if set(chain.joint_names) != set(feedback.joint_names):
        said.append(remark("corrections_of_other_chain", source=chain.source, target=chain.target))
    return together(*said)


def passed_over(robot: RobotSide) -> tuple[str, ...]:
    """Say what ``judged_pose: calculated`` does here, for users who have set it themselves."""
    settings, arm = robot.settings, robot.feedback.arm
    if not (settings.judges_calculated and arm):
        return ()
    source, topic = arm.chain.source, settings.pose_topic
    on_tf = not topic and source in robot.tree.frames
    return (remark("passed_over", source=source, anchor=arm.anchor, topic=topic, on_tf=on_tf),)


def unused_model(robot: RobotSide) -> str:
    """Say why a model gives no pose, unless it merely came with a bag that has no joints."""
    obstacle = robot.feedback.obstacle(robot.recording.path)
    matters = obstacle and (robot.feedback.offered or robot.settings.has_model)
    return remark("model_unused", obstacle=obstacle) if matters else ""


def mocap_choice(mocap: MocapSource, settings: Settings) -> str:
    """Say which body was taken for the gripper's, unless the settings name it."""
    marker = mocap.chosen[0]
    if marker.role == "stand_in" or marker.pictures:
        return ""
    if marker.role != "measured":
        return remark("mocap_by_other_name", body=marker.body, role=marker.role)
    chosen_topic = marker.topic and not settings.mocap_topic
    chosen_body = marker.body and not (settings.mocap_body or settings.mocap_frame)
    is_plain = marker.body == marker.role and not marker.topic
    said = remark("only_body" if is_plain else "only_candidate", source=describe(marker, settings))
    return said if chosen_topic or chosen_body else ""


def tf_notes(robot: RobotSide) -> list[str]:
    """Warn of two parents above the gripper, which tf itself never does."""
    tree = robot.tree
    return [
        remark("several_parents", frame=child, parents=[*tree.edges[child].parents])
        for child in tree.moving(sorted(robot.edges.above(robot.settings.gripper_frame)))
        if len(tree.edges[child].parents) > 1
    ]


def static_notes(robot: RobotSide, mocap: MocapSource | None = None) -> list[str]:
    """Say which static transforms under the two sides have changed, when and by how much."""
    changed = list(robot.edges.statics.of(robot.children))
    if mocap and mocap.on_tf:
        changed += mocap.on_tf.statics.of(mocap.on_tf.children)
    return [
        remark("static_changed", frame=child, changes=[*map(_change, changes), *_more(more)])
        for child, changes, more in changed
    ]


def _more(count: int) -> list[Remark]:
    return [remark("more_times", count=count)] if count else []


def _change(change: StaticChange) -> Remark:
    (old_parent, old), (parent, new) = change.old, change.new
    if change.elapsed_ns is None and change.stamp_ns:
        when = remark("at_stamp", stamp_s=change.stamp_ns / NS_PER_S)
    elif change.elapsed_ns is None or change.elapsed_ns <= 0:
        when = remark("before_first_pose")
    else:
        when = remark("after_seconds", elapsed_s=change.elapsed_ns / NS_PER_S)
    return remark(
        "static_change",
        old_parent=old_parent,
        new_parent=parent if parent != old_parent else "",
        sizes=(float(old.distance_m(new)), float(old.angle_rad(new))),
        when=when,
    )


def _never_turns(stream: PoseStream) -> bool:
    return stream.quaternion is not None and not np.nan_to_num(stream.quaternion[:, :3]).any()


def segment_notes(segments: list[Segment], settings: Settings, *, live: bool) -> list[str]:
    """Say what is odd about the two sides."""
    first, notes = segments[0], list[str]()
    if settings.mocap_frame and _never_turns(first.mocap):
        notes.append(remark("never_turns", body=first.mocap.name))
    if len(segments) > 1:
        notes.append(remark("several_passes", count=len(segments)))
    if first.robot and first.mocap and not (first.is_posture_table or live):
        offset_ns = to_ns(settings.mocap_clock_offset_s)
        start_ns, end_ns = (first.robot.stamps_ns[[0, -1]] + offset_ns).tolist()
        late_ns = start_ns - int(first.mocap.stamps_ns[0])
        if late_ns > _LATE_NS and start_ns < first.mocap.stamps_ns[-1]:
            notes.append(remark("robot_begins_late", by_s=late_ns / NS_PER_S))
        early_ns = int(first.mocap.stamps_ns[-1]) - end_ns
        if first.silence != "all" and early_ns > _LATE_NS and end_ns > first.mocap.stamps_ns[0]:
            notes.append(remark("robot_ends_early", by_s=early_ns / NS_PER_S))
    return notes


def length_note(
    source: Recording, streams: Sequence[PoseStream], settings: Settings, setting: str
) -> str:
    """Say so unless the file and the setting leave no doubt about the unit of these positions."""
    unit, file = getattr(settings, setting), Path(source.path).name
    stated = {each.units for each in streams}
    names = [each.body for each in streams if each.body]
    fields = {"bodies": names, "file": file, "setting": setting}
    if source.kind == "bag":
        return ""
    if unit is None and None in stated:
        return remark("positions_bare", **fields)
    if unit and (other := stated - {unit, None}):
        return remark("positions_overruled", unit=unit, stated=other.pop(), **fields)
    return ""


def robot_unit_notes(robot: RobotSide) -> list[str]:
    """Say the same of the reported positions and of the joint angles in a table."""
    table, feedback, settings = robot.table, robot.feedback, robot.settings
    if table is None:
        return []
    reported = [table.reported] if robot.given and table.reported is not None else []
    notes = [length_note(table, reported, settings, "pose_units")]
    if feedback.arm and not feedback.missing:
        chain, stated = feedback.arm.chain, feedback.joints.units
        units = zip(
            chain.joint_names, angle_units(chain, settings, stated), chain.angular, strict=True
        )
        angles = {name: unit or "rad" for name, unit, turns in units if turns}
        odd = [name for name, unit in angles.items() if stated.get(name, unit) != unit]
        if odd:
            notes.append(remark("joints_overruled", joints=odd, unit=settings.joint_units))
        elif not settings.joint_units and (bare := [n for n in angles if n not in stated]):
            notes.append(remark("joints_bare", joints=bare, unit=angles[bare[0]]))
    return notes
