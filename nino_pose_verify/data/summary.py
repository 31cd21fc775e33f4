"""What every result has for people at a prompt or in a notebook."""

from __future__ import annotations

from dataclasses import dataclass
from functools import singledispatch
from html import escape
from typing import Any

from nino_pose_verify.geometry.arrays import Bools, Floats
from nino_pose_verify.wording import printable

#: What the columns of a pose are called, in the arrays and in the files of a result.
POSE_COLUMNS = ("x_m", "y_m", "z_m", "qx", "qy", "qz", "qw")


@singledispatch
def summary_of(result: object) -> str:
    """Return a few lines on a result. `report.notebook` says which, for each type."""
    return repr(result)


class Summarised:
    """Shows as a few lines in Jupyter and IPython."""

    def summary(self) -> str:
        """Return the outcome and the main figures as text."""
        return printable(summary_of(self))

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(self.summary())

    def _repr_html_(self) -> str:
        first, _, rest = escape(self.summary()).partition("\n")
        return f'<pre style="white-space: pre-wrap"><strong>{first}</strong>\n{rest}</pre>'


@dataclass(frozen=True)
class PerSample:
    """A verification's n samples. ``pandas.DataFrame(each.columns())`` makes a table of them.

    Poses are rows of x, y, z, qx, qy, qz, qw in the reference frame. NaN marks what is not known.
    """

    time_s: Floats
    """(n,), since the first sample. In a posture table, the row's number from 1."""
    compared: Bools
    """(n,): which samples have a measurement."""
    judged: Bools
    reported: Floats
    """(n, 7)"""
    measured: Floats
    """(n, 7)"""
    error_m: Floats
    """(n, 3): the measured minus the reported position."""
    position_error_m: Floats
    """(n,)"""
    orientation_error_rad: Floats
    """(n,)"""

    def __len__(self) -> int:
        return len(self.time_s)

    def columns(self) -> dict[str, Any]:
        """Return the same as arrays of shape (n,), by name."""
        columns = {}
        for name, values in vars(self).items():
            if values.ndim == 1:
                columns[name] = values
            else:
                stem = name.removesuffix("_m")
                columns |= {f"{stem}_{p}": v for p, v in zip(POSE_COLUMNS, values.T, strict=False)}
        return columns


@dataclass(frozen=True)
class FitSamples:
    """A fit's n rows, each under a fit that did not see it."""

    position_m: Floats
    """(n, 3): the measured position in the reference frame."""
    position_error_m: Floats
    """(n,)"""
    orientation_error_rad: Floats
    """(n,), NaN without orientations."""

    @classmethod
    def of(cls, position_m: Floats, errors: Floats) -> FitSamples:
        """Take (1 or 2, n) errors: metres, then radians."""
        return cls(
            position_m, errors[0], errors[1] if len(errors) > 1 else errors[0] * float("nan")
        )
