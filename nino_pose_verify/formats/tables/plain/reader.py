"""Pose tables and posture tables whose columns are known by their headings."""

import re
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.recording import POSTURE_SPACING_NS, JointStream, PoseStream, Recording
from nino_pose_verify.errors import listing
from nino_pose_verify.formats.tables.block import Columns, DataBlock
from nino_pose_verify.formats.tables.cells import Row, Sheet, holds_numbers, is_quantity, plain_text
from nino_pose_verify.formats.tables.plain import clocks, poses
from nino_pose_verify.formats.tables.plain.flags import blank_flagged_rows
from nino_pose_verify.formats.tables.plain.grammar import REPORTED_BODIES
from nino_pose_verify.formats.tables.plain.header_row import Header
from nino_pose_verify.formats.tables.plain.joints import JointColumn, read_joints
from nino_pose_verify.formats.tables.plain.layout import JOINTS, Layout, Time
from nino_pose_verify.formats.tables.plain.mapping import advice
from nino_pose_verify.formats.tables.plain.roles import role_of
from nino_pose_verify.formats.tables.plain.row_bodies import naming_columns, split_by_row
from nino_pose_verify.formats.tables.plain.rows import rows_of, without_summaries
from nino_pose_verify.formats.tables.times import check_stamps_differ
from nino_pose_verify.formats.tables.units import ANGLE_UNITS
from nino_pose_verify.geometry.arrays import Ints
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

#: The rows that belong to a body or to the joints, and their stamps.
_Rows = tuple[Columns, Ints]


def read_plain_table(sheet: Sheet, header: Header, settings: Settings) -> Recording:
    """Read the rows below ``header``: as postures if ``table_kind`` says so or it has no times."""
    layout = header.layout()
    sheet.units.update(enumerate(layout.units))
    sheet.units.update({i: joint.unit for i, joint in header.joints.items()})
    block = rows_of(sheet, header, layout)
    sample = block.sample()
    _check_header(header, layout, block, sample)
    poses.adopt_quaternions(sheet, layout, sample)
    poses.settle_numbered_poses(sheet, layout, sample, settings)
    poses.drop_uncertainties(sheet, layout, sample, settings)
    # Joints go by the robot's clock.
    owners = [JOINTS, *sorted(layout.bodies, key=lambda body: body.lower() not in REPORTED_BODIES)]
    times = clocks.choose_times(sheet, layout, owners, sample)
    timing = {i for time in times.values() for i in time}
    if settings.table_kind == "motion" and not times:
        raise sheet.error("table_kind is motion, but there is no time column. Add one named time.")
    is_measured = any(body.lower() not in REPORTED_BODIES for body in layout.bodies)
    image = layout.image if settings.has_board or not is_measured else None
    if not times and image is None:
        sheet.notes.append(remark("no_time_column"))
    is_pictured = image is not None and settings.has_board
    times = {} if settings.table_kind == "postures" or is_pictured else times
    joints = _joint_columns(header, layout, timing, sample)
    naming = naming_columns(block, layout) if times or layout.body is not None else []
    named = [i for i in (layout.label, layout.body, layout.frame, image) if i is not None]
    columns = block.read(
        len(header.names),
        [i for body in layout.bodies for i in poses.pose_columns(layout, body)] + [*joints],
        times=sorted(timing) if times else [],
        texts=[*named, *naming, *layout.flags],
    )
    if not times:
        columns = without_summaries(
            columns, None if layout.label is None else columns.texts[layout.label]
        )
        block = replace(block, line_numbers=columns.line_numbers)
    used = {*blank_flagged_rows(columns, layout), *(timing if times else ())}
    rows = _owned_rows(columns, layout, [*joints], times, header, settings)

    streams = _streams(rows, layout, [*joints], settings)
    used.update(*(poses.pose_columns(layout, body) for body in layout.bodies))
    if not (settings.mocap_units or settings.pose_units or any(each.units for each in streams)):
        _note_unit_elsewhere(sheet, header, sample)
    if layout.frame is not None and not holds_numbers(sample, layout.frame):
        used.add(layout.frame)
        streams = [_with_frames(each, rows[each.body][0].texts[layout.frame]) for each in streams]
    if len(streams) == 1 and naming:
        own = rows[streams[0].body][0]
        streams, column = split_by_row(own, layout, streams[0], naming, settings)
        used.update([] if column is None else [column])
        joints = {i: joint for i, joint in joints.items() if i != column}
    if len(streams) > len(layout.bodies) and not times:
        raise sheet.error(
            f"the rows are of the bodies {listing(each.body for each in streams)}, but a posture "
            "table has one row a posture. Give each body its own columns, such as hand_x, hand_y "
            "and hand_z."
        )
    if not times:  # A form may have columns that were never filled in.
        blank = [each.body for each in streams if np.isnan(each.position).all()]
        streams = [each for each in streams if each.body not in blank]
        if blank and not (streams or joints):
            raise sheet.error("the table holds no positions. Fill it in, and save it.")
        sheet.notes.extend(remark("body_empty", body=body) for body in blank)
    label = None if times else layout.label
    if label is not None:
        sheet.reading.append(remark("names_from", column=layout.names[label]))
    block.note_unread(header.cells, {*used, *joints, *(i for i in (label, image) if i is not None)})
    images = () if image is None else tuple(map(plain_text, columns.texts[image]))
    feedback, commands = _joints(rows.get(JOINTS), header, joints, settings, timed=bool(times))
    for stream in (*streams, *filter(None, [feedback])):
        check_stamps_differ(columns, stream.stamps_ns)
    reported = [stream for stream in streams if stream.body.lower() in REPORTED_BODIES]
    if len(reported) > 1:
        names = listing(stream.body for stream in reported)
        raise sheet.error(f"{names} each name the robot's reported pose. Rename all but one.")
    beside_robot = bool(reported or (feedback and settings.has_model))
    return block.recording(
        "motion" if times else "still postures",
        [
            replace(stream, role=role_of(stream.body, beside_robot=beside_robot))
            for stream in streams
            if stream.body.lower() not in REPORTED_BODIES
        ],
        "table" if times else "postures",
        reported=reported[0] if reported else None,
        joints=feedback,
        joint_commands=commands,
        joint_headings=tuple(
            (header.cells[i] or header.names[i], joint.name)
            for i, joint in joints.items()
            if times or not joint.is_command
        ),
        labels=images * is_pictured
        if label is None
        else tuple(map(plain_text, columns.texts[label])),
        images=images,
    )


def _joint_columns(
    header: Header, layout: Layout, timing: set[int], sample: list[Row]
) -> dict[int, JointColumn]:
    """Return the model's joints, and any other numbers. Past an empty column, a few are notes."""
    last = max((i for parts in layout.bodies.values() for i in parts.values()), default=0)
    gap = next(
        (i for i in range(last, len(header.cells)) if not header.cells[i]), len(header.cells)
    )
    joints = dict(header.joints)
    for i in set(layout.others) - timing:
        is_note = i > gap and not all(is_quantity(row[i]) for row in sample)
        if layout.units[i] in ANGLE_UNITS or (holds_numbers(sample, i) and not is_note):
            joints[i] = JointColumn.of(header.names[i])
    return dict(sorted(joints.items()))


def _owned_rows(
    columns: Columns,
    layout: Layout,
    joints: list[int],
    times: dict[str, Time],
    header: Header,
    settings: Settings,
) -> dict[str, _Rows]:
    """Return the rows of each body and of the joints. Those of postures are numbered."""
    owned = {body: [parts[axis] for axis in "xyz"] for body, parts in layout.bodies.items()}
    owned |= {JOINTS: joints} if joints and JOINTS not in owned else {}
    if not times:
        return dict.fromkeys(owned, (columns, np.arange(len(columns)) * POSTURE_SPACING_NS))
    filled = {
        owner: ~np.logical_and.reduce([np.isnan(columns.values[i]) for i in own])
        for owner, own in owned.items()
    }
    bodies = {body: filled[body] for body in layout.bodies}
    in_turns = header.cells[0].endswith("__time") or any(map(clocks.take_turns, (bodies, filled)))
    if in_turns and not all(each.all() for each in filled.values()):
        columns.sheet.reading.append(remark("rows_in_turns"))
    rows: dict[str, _Rows] = {}
    whole: dict[Time, _Rows] = {}
    for owner, kept in filled.items():
        time = times[owner]
        if not (in_turns and kept.any()):
            is_own = layout.own_times.get(owner) == time
            kept = kept | ~(columns.blank(time[0]) & is_own)
        if kept.all() and time in whole:
            rows[owner] = whole[time]
            continue
        own = columns if kept.all() else columns.take(np.flatnonzero(kept))
        rows[owner] = own, clocks.stamps_of(own, layout, time, settings)
        whole |= {time: rows[owner]} if kept.all() else {}
    return rows


def _streams(
    rows: dict[str, _Rows], layout: Layout, joints: list[int], settings: Settings
) -> list[PoseStream]:
    """Angles that cannot be read are refused, unless positions alone can answer the question."""
    streams, has_both_sides = [], len(layout.bodies) > 1 or bool(joints and settings.has_model)
    for body, parts in layout.bodies.items():
        columns, stamps_ns = rows[body]
        try:
            streams.append(poses.named_pose(columns, layout, body, stamps_ns, settings))
        except poses.UnclearAnglesError as error:
            is_robot = body.lower() in (*REPORTED_BODIES, settings.pose_body.lower())
            is_measured = role_of(body, beside_robot=True) == "measured"
            is_measured |= body.lower() == settings.mocap_body.lower()
            is_judged = is_measured and settings.orientation_tolerance_deg is not None
            if is_robot or is_judged or not (has_both_sides and (joints or not is_measured)):
                raise
            columns.sheet.notes.append(remark("orientation_unclear", body=body, cause=error.cause))
            layout.bodies[body] = {axis: parts[axis] for axis in "xyz"}
            streams.append(poses.named_pose(columns, layout, body, stamps_ns, settings))
    return streams


def _joints(
    rows: _Rows | None,
    header: Header,
    joints: dict[int, JointColumn],
    settings: Settings,
    *,
    timed: bool,
) -> tuple[JointStream | None, JointStream | None]:
    """Return the feedback and the commands."""
    if rows is None:
        return None, None
    columns, stamps_ns = rows
    # In a recording, a wheel's angle may well have grown past a turn.
    for i in joints if settings.has_model and not (timed or settings.joint_units) else ():
        if joints[i].unit == "rad":
            poses.refuse_degrees(columns, columns.stack([i]), repr(header.names[i]), "joint_units")
    commands = {i: joint for i, joint in joints.items() if joint.is_command}
    feedback = {i: joint for i, joint in joints.items() if not joint.is_command}
    if joints and settings.has_model:
        columns.sheet.reading.append(remark("joints_from", names=[header.names[i] for i in joints]))
    return read_joints(columns, feedback, stamps_ns), read_joints(columns, commands, stamps_ns)


def _with_frames(stream: PoseStream, cells: list[str]) -> PoseStream:
    return replace(stream, frames=np.array([name.strip('"') for name in cells], dtype=object))


def _check_header(header: Header, layout: Layout, block: DataBlock, sample: list[Row]) -> None:
    sheet, problem = block.sheet, ""
    for parts in layout.strays.values():
        if sum(axis in parts for axis in "xyz") == 2 or ("qw" in parts and "qx" in parts):
            problem = (
                f"the columns {listing(header.names[i] for i in parts.values())} have no whole "
                "position. Give x, y and z, with the same body name on each of a pose's columns."
            )
    if layout.repeated:
        problem = (
            f"the columns {listing(header.names[i] for i in layout.repeated)} repeat earlier ones. "
            "Give each its own name, such as hand_x and hand_qx."
        )
    if problem:
        raise sheet.error(
            f"{problem} {advice(sheet, header.cells, sample, header.joints)}", header.line
        )
    if not block.line_numbers:
        raise sheet.error(
            "there are no rows of numbers below the header. Fill it in, or export it again."
        )


def _note_unit_elsewhere(sheet: Sheet, header: Header, sample: list[Row]) -> None:
    """Say so if a title, a comment or a cell names a unit that the header does not."""
    if found := re.search(r"\b[mc]m\b", " ".join([*sheet.lines[: header.line], *sample[0].cells])):
        sheet.notes.append(remark("unit_elsewhere", unit=found[0]))
