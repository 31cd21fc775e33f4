"""The notes on how the input was read, as short as they can safely be."""

from collections.abc import Iterable

from nino_pose_verify.remarks import Remark, remark, within

#: What follows from the input without a choice, and what the line on the reading implies.
_ROUTINE = ("no_time_column", "orientation_calculated", "only_body", "frames_used")
#: What was guessed of a table, so that users have to see how each column was read.
_GUESSES = (
    *("time_guessed", "time_column", "time_units_overruled", "no_header", "unit_elsewhere"),
    *("numbered_quaternion", "numbered_pose", "numbered_rotation_vector", "uncertainties"),
    *("angles_in_degrees", "orientation_unclear", "positions_bare", "joints_bare"),
    "mocap_by_other_name",
)


def brief_notes(notes: Iterable[str]) -> list[str]:
    """Return the notes without the routine ones, and with one short line for each table."""
    notes = list(notes)
    if any(each.code in _GUESSES for each in within(notes)):
        return notes
    return [*filter(None, map(_brief, notes))]


def _brief(note: str) -> str:
    if not isinstance(note, Remark) or note.code not in (*_ROUTINE, "read_as", "of_recording"):
        return note
    if note.code == "of_recording":
        own = _brief(note.fields["note"])
        return own and remark("of_recording", path=note.fields["path"], note=own)
    if note.code in _ROUTINE:
        return ""
    parts = [*within(note.fields["how"])]
    units = dict.fromkeys(each.fields["unit"] for each in parts if each.fields.get("unit"))
    named = {name: note.fields[name] for name in ("file", "form", "rows")}
    return remark("read_in_short", **named, units=[*units])
