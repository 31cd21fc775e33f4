"""Notes on the units that a table leaves open, or that a setting overrules."""

from collections.abc import Sequence
from pathlib import Path

from nino_pose_verify.data.recording import PoseStream, Recording
from nino_pose_verify.pipeline.robot.joints import angle_units
from nino_pose_verify.pipeline.robot.source import RobotSource
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings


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


def robot_unit_notes(robot: RobotSource) -> list[str]:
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
