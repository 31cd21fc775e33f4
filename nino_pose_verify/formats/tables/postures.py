"""Whether the tables of a run hold motion or still postures, and how two of postures pair up."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from nino_pose_verify.data.recording import POSTURE_SPACING_NS, JointStream, PoseStream, Recording
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.tables.times import OneTimeError, UnusableTimesError
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats, Ints, norm
from nino_pose_verify.remarks import remark, together
from nino_pose_verify.settings import Settings

Reader = Callable[[Settings], Recording]

#: Rows that come faster are motion. Rows this slow are postures, however little they differ.
_FASTEST_S, _SURELY_S = 1, 5


def by_content(readers: Sequence[Reader], settings: Settings, *, is_run: bool) -> list[Recording]:
    """Read one table, or the robot's and mocap's, as postures if none of them holds motion.

    Times that tell the rows apart are kept, unless the tables are all that a run compares.
    """
    timed: list[Recording | UnusableTimesError] = []
    for read in readers:
        try:
            timed.append(read(settings))
        except UnusableTimesError as error:
            timed.append(error)
    if not settings.table_kind and (still := _as_postures(readers, timed, settings, is_run)):
        return still
    for each in timed:
        if isinstance(each, UnusableTimesError):
            raise InputError(f"{each} If each row is a still posture, set --table-kind postures.")
    return [each for each in timed if isinstance(each, Recording)]


def _as_postures(
    readers: Sequence[Reader],
    timed: Sequence[Recording | UnusableTimesError],
    settings: Settings,
    is_run: bool,
) -> list[Recording] | None:
    read = [each for each in timed if isinstance(each, Recording) and each.kind != "postures"]
    has_errors = any(isinstance(each, UnusableTimesError) for each in timed)
    if not (read or has_errors) or not all(map(_is_slow, read)):
        return None
    times_serve = len(read) == len(timed) and all(np.all(np.diff(_stamps(t)) > 0) for t in read)
    if times_serve and not is_run:
        return None
    try:
        tables = [each(settings.replace(table_kind="postures")) for each in readers]
    except UnusableTimesError:  # An export has no other way to be read.
        return None
    if any(each.kind != "postures" for each in tables):
        return None
    if len(tables) == 1:
        bodies, has_joints = len(tables[0].poses), bool(tables[0].joints and settings.has_model)
        are_pairs = bodies + has_joints > 1
    else:
        are_pairs = len({len(_stamps(each)) for each in tables}) == 1 or not times_serve
    if not are_pairs:
        return None
    for i, (first, table) in enumerate(zip(timed, tables, strict=True)):
        if isinstance(first, UnusableTimesError):
            if _is_smooth(table) and not isinstance(first, OneTimeError):
                return None
            why = first.cause
        elif first.kind != "postures":
            why = remark("rows_far_apart", step_s=_step_s(_stamps(first)))
        else:
            continue
        note = remark("taken_for_postures", file=Path(table.path).name, why=why)
        tables[i] = replace(table, notes=(note, *table.notes))
    return tables


def _streams(table: Recording) -> list[PoseStream | JointStream]:
    return [*table.poses, *([] if table.joints is None else [table.joints])]


def _stamps(table: Recording) -> Ints:
    return _streams(table)[0].stamps_ns


def _step_s(stamps_ns: Ints) -> float:
    """Return the usual time for a row. Rows that share a time share the step to the next."""
    steps_ns = np.abs(np.diff(stamps_ns))
    changes = steps_ns[steps_ns > 0]
    return (
        float(np.median(changes)) / NS_PER_S * (len(changes) + 1) / len(stamps_ns)
        if len(changes)
        else 0.0
    )


def _is_slow(table: Recording) -> bool:
    """Return whether the rows are pairs, too far apart in time or in space to follow a motion."""
    stamps_ns = _stamps(table)
    is_brief = not len(stamps_ns) or np.ptp(stamps_ns) < len(stamps_ns) * _FASTEST_S * NS_PER_S / 2
    if table.kind != "table" or is_brief or (step_s := _step_s(stamps_ns)) < _FASTEST_S:
        return False
    own_clocks = any(len(each) != len(stamps_ns) for each in _streams(table))
    is_rising = np.all(np.diff(stamps_ns) > 0)
    return not own_clocks and (step_s >= _SURELY_S or not is_rising or not _is_smooth(table))


def _is_smooth(table: Recording) -> bool:
    """Return whether each row follows on from the last, as it does along a path."""

    def follows(values: Floats) -> bool:
        values = values[np.isfinite(values).all(axis=1)]
        if len(values) < 2:
            return False
        # Unrelated rows lie 1.4 times as far from each other as from their middle.
        spread = norm(values - np.median(values, axis=0)).mean()
        return bool(norm(np.diff(values, axis=0)).mean() < spread / 2)

    streams = table.poses
    joints = [] if streams or table.joints is None else [table.joints.positions]
    return any(map(follows, [*(each.position for each in streams), *joints]))


def in_rows_of(robot: Recording, measured: Recording) -> Recording:
    """Return a table of measured postures with a row for each of the robot's.

    Rows pair up by name if one table has all of the other's names, and otherwise in order.
    """
    count, own_count = len(_stamps(robot)), len(_stamps(measured))
    names, own = _visits(robot.labels), _visits(measured.labels)
    file, own_file = Path(robot.path).name, Path(measured.path).name
    if not (names and own and (own.keys() <= names.keys() or names.keys() <= own.keys())):
        if count != own_count:
            raise InputError(
                f"{robot.path} has {count} postures and {measured.path} has {own_count}. They are "
                "paired by row, so give both the same rows, or the same names in a column 'name'."
            )
        note = remark("paired_in_order", file=file, other=own_file, named=bool(names and own))
        return replace(measured, notes=(*measured.notes, note))
    rows = np.array([own.get(name, -1) for name in names])
    stamps_ns = np.arange(count) * POSTURE_SPACING_NS

    def moved(stream: PoseStream) -> PoseStream:
        stream = stream[rows]
        stream.position[rows < 0] = np.nan
        return replace(stream, stamps_ns=stamps_ns)

    note = remark("paired_by_name", file=file, other=own_file)
    for lone, other in ((names.keys() - own.keys(), own_file), (own.keys() - names.keys(), file)):
        if lone:
            lacking = sorted(name for name, _ in lone)
            note = together(note, remark("no_row_for", file=other, names=lacking))
    return replace(
        measured,
        streams=list(map(moved, measured.streams)),
        reported=measured.reported and moved(measured.reported),
        notes=(*measured.notes, note),
    )


def _visits(labels: Sequence[str]) -> dict[tuple[str, int], int]:
    """Return the row of each visit to each name."""
    seen: Counter[str] = Counter()
    rows = {}
    for row, name in enumerate(label.casefold() for label in labels):
        seen[name] += 1
        rows[name, seen[name]] = row
    return rows
