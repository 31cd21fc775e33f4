"""Pose tables and posture tables whose columns are known by their names."""

import re
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.recording import POSTURE_SPACING_NS, PoseStream, Recording
from nino_pose_verify.errors import listing
from nino_pose_verify.formats.tables.block import Block, Columns, find_block
from nino_pose_verify.formats.tables.cells import (
    Row,
    Sheet,
    has_unit,
    is_missing,
    is_number,
    shortened,
)
from nino_pose_verify.formats.tables.layouts.headers import REPORTED_BODIES, Layout, parse_header
from nino_pose_verify.formats.tables.layouts.roles import role_of
from nino_pose_verify.formats.tables.streams import (
    joint_headings,
    named_pose,
    pose_columns,
    read_joints,
)
from nino_pose_verify.formats.tables.times import check_stamps_differ, is_time_of_day, read_stamps
from nino_pose_verify.formats.tables.units import ANGLE_UNITS, NS_EXPONENT
from nino_pose_verify.geometry.arrays import NS_PER_S, Ints, norm
from nino_pose_verify.settings import Settings

_ANSWERS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "ok"), True),
    **dict.fromkeys(("0", "false", "f", "no", "n"), False),
}


def read_plain_table(sheet: Sheet, header: Row, settings: Settings) -> Recording:
    """Read the rows below ``header``, whose cells name the columns."""
    layout = parse_header(header.cells)
    block = find_block(sheet, header.line)
    _check_header(sheet, header, layout, block)
    sample = block.sample()
    _adopt_numbered_quaternion(sheet, layout, sample)
    time = _best_time(sheet, layout, sample)
    joint_columns = [
        i
        for i in layout.others
        if i not in time and (layout.units[i] in ANGLE_UNITS or _is_numeric(sample, i))
    ]
    poses = [i for body in layout.bodies for i in pose_columns(layout, body)]
    named = [i for i in (layout.label, layout.body, layout.frame) if i is not None]
    times = sorted({*time, *layout.own_times.values()})
    columns = block.read(
        len(header.cells), poses + joint_columns, times=times, texts=[*named, *layout.flags]
    )
    _blank_flagged_rows(columns, layout)

    has_both_sides = len(layout.bodies) > 1 or bool(joint_columns and settings.has_model)
    stamps_ns, timed = _row_stamps(columns, layout, time, has_both_sides, settings)
    own_ns = {b: _stamps(columns, layout, (i,), settings) for b, i in layout.own_times.items()}
    streams = [
        named_pose(columns, layout, body, own_ns.get(body, stamps_ns), settings)
        for body in layout.bodies
    ]
    if not (settings.mocap_units or settings.pose_units or any(each.units for each in streams)):
        _note_unit_elsewhere(sheet, header, sample)
    used = {*poses, *joint_columns, *times, *layout.flags}
    if layout.frame is not None and not _is_numeric(sample, layout.frame):
        used.add(layout.frame)
        frames = np.array([name.strip('"') for name in columns.texts[layout.frame]], dtype=object)
        streams = [replace(stream, frames=frames) for stream in streams]
    streams, body_column = _split_by_row(columns, layout, streams, timed)
    label = None if timed else layout.label
    block.note_unread(header.cells, used | {i for i in (body_column, label) if i is not None})
    for stream in streams:
        check_stamps_differ(columns, stream.stamps_ns)
    reported = [stream for stream in streams if stream.body.lower() in REPORTED_BODIES]
    if len(reported) > 1:
        names = listing(stream.body for stream in reported)
        raise sheet.error(f"{names} each name the robot's reported pose. Rename all but one.")
    joints, commands = read_joints(columns, header.cells, joint_columns, stamps_ns)
    beside_robot = bool(reported or (joints and settings.has_model))
    return block.recording(
        [
            replace(stream, role=role_of(stream.body, beside_robot=beside_robot))
            for stream in streams
            if stream.body.lower() not in REPORTED_BODIES
        ],
        "table" if timed else "postures",
        reported=reported[0] if reported else None,
        joints=joints,
        joint_commands=commands,
        joint_headings=joint_headings([header[i] for i in joint_columns], with_commands=timed),
        labels=() if label is None else tuple(columns.texts[label]),
    )


def _row_stamps(
    columns: Columns,
    layout: Layout,
    time: tuple[int, ...],
    has_both_sides: bool,
    settings: Settings,
) -> tuple[Ints, bool]:
    """Return each row's stamp, and whether that is its time and not its number as a posture."""
    why = "The table has no time column"
    if time:
        stamps_ns = _stamps(columns, layout, time, settings)
        rows_are_pairs = has_both_sides and not layout.own_times and layout.body is None
        is_slow = np.ptp(stamps_ns) >= (len(stamps_ns) - 1) * NS_PER_S
        if not (rows_are_pairs and is_slow and np.any(np.diff(stamps_ns) <= 0)):
            return stamps_ns, True
        why = "The rows are seconds apart or more, and some times repeat or run backwards"
    columns.sheet.notes.append(f"{why}, so each row is read as one still posture.")
    return np.arange(len(columns), dtype=np.int64) * POSTURE_SPACING_NS, False


def _check_header(sheet: Sheet, header: Row, layout: Layout, block: Block) -> None:
    if layout.repeated:
        raise sheet.error(
            f"the columns {listing(header[i] for i in layout.repeated)} repeat earlier ones. "
            "Give each its own name, such as hand_x and hand_qx.",
            header.line,
        )
    for parts in layout.strays.values():
        if sum(axis in parts for axis in "xyz") == 2 or ("qw" in parts and "qx" in parts):
            raise sheet.error(
                f"the columns {listing(header[i] for i in parts.values())} have no whole "
                "position. Give x, y and z, with the same body name on each of a pose's columns.",
                header.line,
            )
    if not block.line_numbers:
        raise sheet.error("there are no rows below the header. Save or export the table again.")


def _is_numeric(sample: list[Row], column: int) -> bool:
    cells = [row[column] for row in sample if not is_missing(row[column])]
    return bool(cells) and 2 * sum(is_number(c) or has_unit(c) for c in cells) >= len(cells)


def _note_unit_elsewhere(sheet: Sheet, header: Row, sample: list[Row]) -> None:
    """Say so if a title, a comment or a cell names a unit that the header does not."""
    if found := re.search(r"\b[mc]m\b", " ".join([*sheet.lines[: header.line], *sample[0].cells])):
        sheet.notes.append(
            f"The file mentions {found[0]}, but the positions have no unit, so they are read as m. "
            f"If that is wrong, name their columns x_{found[0]} and so on."
        )


def _adopt_numbered_quaternion(sheet: Sheet, layout: Layout, sample: list[Row]) -> None:
    """Tell a quaternion in ``q0`` to ``q3`` from four joints, by its length of 1."""
    for body, parts in layout.bodies.items():
        pattern = re.compile(rf"{re.escape(body)}[ _.]?q(?:uat)?_?(\d)", re.IGNORECASE)
        found = {m[1]: i for i in layout.others if (m := pattern.fullmatch(layout.names[i]))}
        if len(parts) > 3 or len(found) != 4:
            continue
        lengths = norm(np.array([[sheet.number(row, i) for i in found.values()] for row in sample]))
        if not 2 * np.sum(np.abs(lengths - 1) < 0.01) > np.sum(lengths > 0):
            continue
        given = listing(layout.names[i] for i in found.values())
        if sorted(found) != list("0123"):
            raise sheet.error(
                f"the columns {given} hold a quaternion, but do not say which is w. "
                "Name them qx, qy, qz and qw."
            )
        parts.update(qw=found["0"], qx=found["1"], qy=found["2"], qz=found["3"])
        layout.others = [i for i in layout.others if i not in found.values()]
        sheet.notes.append(f"{given} are read as a quaternion, of which number 0 is w.")


def _blank_flagged_rows(columns: Columns, layout: Layout) -> None:
    """Take the position from each pose that a column such as ``valid`` marks as lost."""
    for i, flag in layout.flags.items():
        name, cells = layout.names[i], columns.texts[i]
        answers = {cell: _answer(cell) for cell in dict.fromkeys(cells)}
        for cell, answer in answers.items():
            if answer is None and not is_missing(cell):
                raise columns.sheet.error(
                    f"the column {name!r} holds {shortened(cell)!r}. Write 1 or 0, or true or "
                    "false. If it does not say which frames are lost, rename it.",
                    columns.line_numbers[cells.index(cell)],
                )
        # People mark only the exceptions, so beside nothing but "no" a blank stands for "yes".
        blank = True not in answers.values() and flag.means_seen
        says = {cell: blank if answer is None else answer for cell, answer in answers.items()}
        lost = np.array([says[cell] != flag.means_seen for cell in cells])
        for body in flag.bodies:
            columns.values[layout.bodies[body]["x"]][lost] = np.nan
        if lost.any():
            columns.sheet.notes.append(
                f"The column {name!r} marks {lost.sum()} of {len(lost)} rows as lost."
            )


def _answer(cell: str) -> bool | None:
    return _ANSWERS.get(re.sub(r"[.,]0+$", "", cell.lower()))


def _best_time(sheet: Sheet, layout: Layout, sample: list[Row]) -> tuple[int, ...]:
    """Return the first time that is filled in: some drivers leave their stamps at zero."""
    for time in layout.times:
        if any(row[i].strip("0.,") for row in sample for i in time):
            return time
    if layout.own_times:
        # Joints go by the robot's clock.
        own = layout.own_times
        return (own[max(own, key=lambda body: body.lower() in REPORTED_BODIES)],)
    for i in layout.possible_times:
        times = [sheet.number(row, i) for row in sample if is_number(row[i])]
        if len(times) > 2 and np.mean(np.diff(times) > 0) > 0.9:
            sheet.notes.append(f"The column {layout.names[i]!r} is read as the time of each row.")
            return (i,)
    return layout.times[0] if layout.times else ()


def _stamps(columns: Columns, layout: Layout, time: tuple[int, ...], settings: Settings) -> Ints:
    if len(time) == 2:
        seconds = read_stamps(columns, time[0], "s")
        nanoseconds = read_stamps(columns, time[1], "ns")
        # Columns such as time_s and time_ns may also give the same time twice.
        if np.any(seconds % 10**9) or np.any(nanoseconds >= 10**9):
            return nanoseconds
        return seconds + nanoseconds
    unit = layout.units[time[0]]
    if unit and unit not in NS_EXPONENT and not is_time_of_day(columns, time[0]):
        if not settings.time_units:
            raise columns.sheet.error(
                f"times are in {unit!r}, which is no known unit. "
                "Set --time-units if that means s, ms, us or ns, or else convert them."
            )
        unit = settings.time_units
        columns.sheet.applied.add("time_units")
    return read_stamps(columns, time[0], unit, settings.time_units)


def _split_by_row(
    columns: Columns, layout: Layout, streams: list[PoseStream], timed: bool
) -> tuple[list[PoseStream], int | None]:
    """Return a stream a body, and the column in which each row names its body, if one does."""
    if len(streams) > 1 or (layout.body is None and not timed):
        return streams, None
    stream, column = streams[0], layout.body
    if column is None and np.sum(np.diff(stream.stamps_ns) == 0) > len(stream) / 3:
        column = layout.label
    if column is None:
        return streams, None
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(columns.texts[column]):
        rows.setdefault(name.strip('"'), []).append(row)
    if layout.body is None and len(rows) > len(stream) / 2:
        return streams, None
    if len(rows) > 1 and not timed:
        raise columns.sheet.error(
            f"the rows are of the bodies {listing(rows)}, but a posture table has one row a "
            "posture. Give each body its own columns, such as hand_x, hand_y and hand_z."
        )
    return [replace(stream[np.array(each)], body=name) for name, each in rows.items()], column
