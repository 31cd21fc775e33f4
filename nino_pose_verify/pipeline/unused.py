"""The rows, columns and bodies of a file that take no part in the comparison."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nino_pose_verify.data.recording import NO_BODY, JointStream, PoseStream, Recording
from nino_pose_verify.data.samples import first_in_periods
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints
from nino_pose_verify.geometry.timeline import rising
from nino_pose_verify.pipeline.mocap.faults import present
from nino_pose_verify.pipeline.mocap.source import MocapSource
from nino_pose_verify.pipeline.rewinds import Rewinds
from nino_pose_verify.pipeline.robot.side import RobotSide
from nino_pose_verify.pipeline.rounded_times import Rounding, rounding_of
from nino_pose_verify.pipeline.watermark import Watermark
from nino_pose_verify.remarks import remark


@dataclass(frozen=True)
class RowCounts:
    """How many of one stream's rows are not taken as they stand."""

    blank: int = 0
    copies: int = 0
    """Rows with the time and the values of an earlier one."""
    clashing: int = 0
    """Rows with the time of an earlier one, and other values."""
    stray: int = 0
    unordered: int = 0
    """Rows that are a little earlier than the one above, and are sorted in."""

    @classmethod
    def of_poses(cls, stream: PoseStream, *, reported: bool = False) -> "RowCounts":
        """Count a body's rows. A ``reported`` pose, unlike a marker, may well be at the origin."""
        given = present(
            np.abs(stream.position) + 1 if reported else stream.position, stream.quaternion
        )
        parts = [each for each in (stream.position, stream.quaternion) if each is not None]
        return cls._of(stream.stamps_ns, parts, given)

    @classmethod
    def of_joints(cls, joints: JointStream, names: Collection[str]) -> "RowCounts":
        """Count the rows of some joints."""
        q = joints.positions[:, [name in names for name in joints.names]]
        return cls._of(joints.stamps_ns, [q], np.asarray(np.isfinite(q).all(axis=1)))

    @classmethod
    def _of(cls, stamps_ns: Ints, values: Sequence[Floats], given: Bools) -> "RowCounts":
        blank = int(np.sum(~given))
        if isinstance(rising(stamps_ns), slice) and stamps_ns.all():
            return cls(blank)
        numbered = PoseStream(stamps_ns, np.arange(len(stamps_ns), dtype=np.float64), None)
        kept = copies = clashing = unordered = 0
        for each in filter(None, Rewinds[str]().split({"": numbered}, Watermark(False, 0).until())):
            rows = each[""].position.astype(np.int64)
            rows = rows[given[rows]]
            _, first, which = np.unique(stamps_ns[rows], return_index=True, return_inverse=True)
            same = np.all([(v[rows] == v[rows[first[which]]]).all(axis=1) for v in values], axis=0)
            kept += len(rows)
            copies += int(same.sum()) - len(first)
            clashing += int(np.sum(~same))
            unordered += int(np.sum(np.diff(stamps_ns[rows[np.sort(first)]]) < 0))
        return cls(blank, copies, clashing, len(stamps_ns) - blank - kept, unordered)

    @property
    def unjudged(self) -> int:
        """How many rows hold a pose of their own that cannot be given a time."""
        return self.clashing + self.stray

    def note(self, what: str, path: str) -> str:
        """Say what became of the rows, or nothing if all are taken as they stand."""
        if not (fates := [remark(f"fate_{fate}", count=n) for fate, n in vars(self).items() if n]):
            return ""
        return remark(
            "rows_fates", what=what, file=Path(path).name, fates=fates, clashing=self.clashing
        )


@dataclass(frozen=True)
class Unused:
    """What the files of one run hold beside what is compared."""

    notes: tuple[str, ...]
    unjudged_rows: int
    """Rows of the input that would be samples if their times told them apart."""
    roundings: tuple[Rounding, ...] = ()
    """Of the sides that are timed tables."""


ALL_USED = Unused((), 0)


def find_unused(robot: RobotSide, mocap: MocapSource, *, separate: bool) -> Unused:
    """Account for the two sides of files that have been read, with mocap ``separate`` or not."""
    table, joints = robot.table, robot.feedback.needed_joints
    notes, unjudged, roundings = [], 0, []
    if table:
        counts = RowCounts()
        if robot.given and table.reported is not None:
            counts = RowCounts.of_poses(table.reported, reported=True)
            roundings.append(_rounding("the robot's poses", table, table.reported))
        elif table.joints is not None and joints:
            counts = RowCounts.of_joints(table.joints, joints)
            roundings.append(_rounding("the joints", table, table.joints))
        notes.append(counts.note("the robot's poses", table.path))
        unjudged = counts.unjudged
    for body in mocap.chosen:
        counts = RowCounts.of_poses(mocap.frames_of(body))
        if mocap.recording.kind == "bag" or body.pictures:  # That is no fault of the file.
            counts = replace(counts, blank=0)
        what = repr(body.name) if body.name else "the measured poses"
        notes.append(counts.note(what, mocap.recording.path))
        roundings.append(_rounding("mocap", mocap.recording, mocap.frames_of(body)))
        if table and not separate:
            unjudged = max(unjudged, counts.unjudged)
    if table and (separate or mocap.chosen):
        used = [] if separate else [*mocap.chosen]
        used += [table.reported] if robot.given and table.reported is not None else []
        used += [each for each in table.poses if each.role == "commanded"][:1]
        followed = table.joint_commands.names if table.joint_commands and not joints else ()
        notes.append(unused_note(table, used, {*joints, *followed}))
    if mocap.chosen and (separate or not table):
        offered = replace(mocap.recording, streams=mocap.offered)
        notes.append(
            unused_note(offered, [*mocap.chosen, *([] if separate else robot.topic.chosen)])
        )
    if unjudged and len(stamps_ns := robot.passes[0].rows.stamps_ns):
        sampled = first_in_periods(stamps_ns, robot.settings.sample_rate_hz, stamps_ns[:0])
        unjudged = round(unjudged * len(stamps_ns[sampled]) / len(stamps_ns))
    rounded = tuple(dict.fromkeys(filter(None, roundings)))
    return Unused(tuple(filter(None, notes)), unjudged, rounded)


def _rounding(what: str, source: Recording, rows: PoseStream | JointStream) -> Rounding | None:
    if source.kind != "table":
        return None
    values = rows.positions if isinstance(rows, JointStream) else rows.position
    return rounding_of(f"{what} in {Path(source.path).name}", rows.stamps_ns, values)


def unused_note(
    recording: Recording, used: Sequence[PoseStream], joints: Collection[str] = ()
) -> str:
    """Name the bodies beside those ``used``, and a table's numbers that are none of ``joints``.

    Of a bag, only the topics in use are looked at.
    """
    names = {(stream.topic, stream.body) for stream in used}
    topics = {"", *(topic for topic, _ in names)}
    bodies = [
        stream.body or "x, y, z"
        for stream in recording.poses
        if stream.topic in topics
        and stream.body != NO_BODY
        and (stream.topic, stream.body) not in names
    ]
    columns = [heading for heading, joint in recording.joint_headings if joint not in joints]
    if not (bodies or columns):
        return ""
    file, angles = Path(recording.path).name, len(columns) >= 3
    angles &= any(stream.quaternion is None for stream in used)
    return remark("unused", file=file, bodies=bodies, columns=columns, may_be_angles=angles)
