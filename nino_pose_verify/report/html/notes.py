"""Which notes a page keeps in sight, and which it folds away."""

from collections.abc import Sequence

from nino_pose_verify.report.reading import brief_notes

#: Of the notes that the terminal prints, those that only say what was read.
_PLAIN = ("read_in_short", "c3d_read", "pictures_read")


def split_notes(notes: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the warnings, and the routine notes. A note of an unknown kind is a warning."""
    warnings = [note for note in brief_notes(notes) if getattr(note, "code", "") not in _PLAIN]
    return warnings, [note for note in notes if note not in warnings]
