"""The setting ``columns``, which gives columns the headings that they should have had."""

import re
import shlex
from collections.abc import Collection, Sequence

import numpy as np

from nino_pose_verify.errors import did_you_mean, listing
from nino_pose_verify.formats.tables.cells import Row, Sheet, is_number, shortened
from nino_pose_verify.formats.tables.plain.grammar import parse_heading
from nino_pose_verify.formats.tables.plain.layout import parse_header
from nino_pose_verify.formats.tables.units import ANGLE_UNITS, METRES
from nino_pose_verify.geometry.arrays import Floats, norm

IGNORE = "ignore"
_ROWS_LOOKED_AT = 20
_FULL_TURN_DEG = 360
#: The heading of a joint or of another angle.
_ANGLE = re.compile(
    r"(?<![a-z])([qj]|theta)[\W_]?\d|joint|angle|(?<![a-z])(deg|rad)(?![a-z])|°", re.IGNORECASE
)


def mapped(sheet: Sheet, cells: Sequence[str], columns: Sequence[str]) -> dict[int, str]:
    """Return the new heading of each column that ``NEW=OLD`` names, by its heading or number."""
    setting, names = sheet.setting("columns"), {}
    for new, _, old in (each.partition("=") for each in columns):
        old = old.strip()
        found = [i for i, cell in enumerate(cells) if cell == old and not old.isdecimal()]
        if old.isdecimal() and len(old) < 6 and 1 <= int(old) <= len(cells):
            found = [int(old) - 1]
        found = found or [i for i, cell in enumerate(cells) if cell.casefold() == old.casefold()]
        if not found:
            known = f", or one of {listing(map(shortened, cells), 40)}" * any(cells)
            raise sheet.error(
                f"{setting} names the column {old!r}, which the table lacks"
                f"{did_you_mean(old, cells)}. Give a number from 1 to {len(cells)}{known}."
            )
        if len(found) > 1 or found[0] in names:
            raise sheet.error(
                f"{setting} is ambiguous about the column {old!r}. "
                "Name each column once, and by its number if its heading repeats."
            )
        names[found[0]] = "" if new.strip().lower() == IGNORE else new.strip()
    sheet.applied.add(setting)
    return names


def advice(
    sheet: Sheet, cells: Sequence[str], rows: Sequence[Row], joints: Collection[int] = ()
) -> str:
    """Return the setting as a flag, with a guess if the values in some rows bear one out."""
    layout, rows = parse_header(cells), rows[:_ROWS_LOOKED_AT]
    free = [i for i in range(len(cells)) if 2 * sum(is_number(r[i]) for r in rows) > len(rows)]
    whole = [row for row in rows if all(is_number(row[i]) for i in free)]
    values = np.zeros((len(whole), len(cells)))
    values[:, free] = np.reshape(
        [sheet.number(r, i) for r in whole for i in free], (len(whole), len(free))
    )
    guess: dict[int, str] = {}

    def take(names: Sequence[str], first: int | None) -> None:
        for i, name in enumerate(names, first) if first is not None else ():
            unit = layout.units[i]
            guess[i] = f"{name}_{unit}" if unit in (*METRES, *ANGLE_UNITS, "s", "ms") else name
            free.remove(i)

    def side_by_side(count: int) -> list[int]:
        return [i for i, j in zip(free, free[count - 1 :], strict=False) if j == i + count - 1]

    known = {*joints, layout.label, *(i for time in layout.times for i in time)}
    free = [i for i in free if i not in known and not parse_heading(cells[i]).is_other_measure]
    if not layout.times and len(free) > 3:
        rising = [i for i in free[: min(2, len(free) - 3)] if np.all(np.diff(values[:, i]) > 0)]
        # A count of the frames often stands before the time.
        counts = len(rising) == 2 and np.all(np.diff(values[:, rising[0]]) == 1)
        take(["time"], rising[bool(counts)] if rising else None)
        free = [i for i in free if i > max(guess, default=-1)]
    rotations = [i for i in side_by_side(4) if are_unit_length(values[:, i : i + 4])]
    take(["qx", "qy", "qz", "qw"], next(iter(rotations), None))
    # Joints and angles look like a position. Its unit, its quaternion or its size must tell.
    places = [i for i in side_by_side(3) if not any(map(_ANGLE.search, cells[i : i + 3]))]
    lengths = [i for i in places if {*layout.units[i : i + 3]} <= METRES.keys()]
    beside = [i for i in places if i + 3 in rotations[:1]]
    largest = np.abs(values).max(axis=0, initial=0)
    far = [i for i in places if np.all(largest[i : i + 3] > _FULL_TURN_DEG)]
    sure = next((each for each in (beside, lengths, far, places) if len(each) == 1), [])
    flag = "--" + sheet.setting("columns").replace("_", "-")
    how = "Or say which column is which, by heading or number"
    if not sure or (sure is places and len(free) > 3):
        return f"{how}, and add units as in x_mm: {flag} x=COLUMN y=COLUMN z=COLUMN"
    take("xyz", sure[0])
    if not rotations and len(free) == 3 and all(layout.units[i] in ANGLE_UNITS for i in free):
        take(["roll", "pitch", "yaw"], next(iter(side_by_side(3)), None))
    said = [
        f"{name}={cells[i] if cells.count(cells[i]) == 1 and cells[i] else i + 1}"
        for i, name in sorted(guess.items())
    ]
    return (
        f"{how}. This is a guess, so check its order, and add units as in x_mm: "
        f"{flag} {shlex.join(said)}"
    )


def are_unit_length(values: Floats) -> bool:
    """Return whether most rows that are not lost have the length of a rotation's quaternion."""
    lengths = norm(values)
    return bool(2 * np.sum(np.abs(lengths - 1) < 0.01) > np.sum(lengths > 0))
