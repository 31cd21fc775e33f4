"""Which rows of a plain table belong to each body, and at which times."""

from collections.abc import Mapping, Sequence

import numpy as np

from nino_pose_verify.formats.tables.block import Columns
from nino_pose_verify.formats.tables.cells import Row, Sheet, is_number
from nino_pose_verify.formats.tables.plain.layout import Layout, Time
from nino_pose_verify.formats.tables.times import read_stamps, stamps_in_any_unit
from nino_pose_verify.geometry.arrays import Bools, Ints
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings


def choose_times(
    sheet: Sheet, layout: Layout, owners: Sequence[str], sample: list[Row]
) -> dict[str, Time]:
    """Return the time of each body and of the joints, or nothing if the table has none.

    Of several, the first that is filled in counts: some drivers leave their stamps at zero.
    """

    def is_filled(time: Time) -> bool:
        return any(row[i].strip("0.,") for row in sample for i in time)

    own = {owner: time for owner, time in layout.own_times.items() if is_filled(time)}
    common = next(filter(is_filled, layout.times), ())
    if own and not common:
        common = own[min(own, key=lambda owner: owners.index(owner) if owner in owners else 99)]
    for i in () if common else layout.possible_times:
        times = [sheet.number(row, i) for row in sample if is_number(row[i])]
        if len(times) > 2 and np.mean(np.diff(times) > 0) > 0.9:
            sheet.notes.append(remark("time_column", column=layout.names[i]))
            common = (i,)
            break
    common = common or next(iter(layout.times), ())
    return {owner: own.get(owner, common) for owner in owners} if common else {}


def take_turns(filled: Mapping[str, Bools]) -> bool:
    """Return whether the bodies have rows of their own, so that a blank is no lost frame."""
    counts = [int(rows.sum()) for rows in filled.values()]
    together = int(np.sum(np.logical_and.reduce([*filled.values()])))
    return len(counts) > 1 and 2 * together < min(counts)


def stamps_of(columns: Columns, layout: Layout, time: Time, settings: Settings) -> Ints:
    """Return the stamp of each row, and say how it was read."""
    given = layout.quoted(time)
    if len(time) == 1:
        stamps_ns, how = stamps_in_any_unit(
            columns, time[0], layout.units[time[0]], settings.time_units, given
        )
        columns.sheet.reading.append(how)
        return stamps_ns
    seconds, nanoseconds = read_stamps(columns, time[0], "s"), read_stamps(columns, time[1], "ns")
    # Columns such as time_s and time_ns may also give the same time twice.
    is_twice = np.any(seconds % 10**9) or np.any(nanoseconds >= 10**9)
    columns.sheet.reading.append(
        remark("time_in", given=given, unit="ns" if is_twice else "s and ns")
    )
    return nanoseconds if is_twice else seconds + nanoseconds
