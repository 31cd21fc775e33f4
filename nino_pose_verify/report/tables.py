"""The tables that the terminal and the HTML report share, as cells of text."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from nino_pose_verify.data.results import VerificationResult
from nino_pose_verify.wording import DEG, MM


@dataclass(frozen=True)
class Table:
    """Columns of text, and then columns of numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1

    def lines(self) -> list[str]:
        """Return the table for a fixed-width font, or nothing if it has no rows."""
        if not self.rows:
            return []
        rows = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return [
            "  ".join(
                cell.ljust(width) if column < self.text_columns else cell.rjust(width)
                for column, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in rows
        ]


def statistics_table(result: VerificationResult) -> Table:
    """Return the statistics of all compared samples."""
    errors = (
        ("Position", MM, result.position_error_m),
        ("Orientation", DEG, result.orientation_error_rad),
    )
    rows = [
        [f"{name} ({unit.name})", *unit.numbers(astuple(statistics))]
        for name, unit, statistics in errors
        if statistics
    ]
    return Table(["Error", "rmse", "mean", "median", "std", "p95", "max"], rows)


def targets_table(result: VerificationResult, most: int) -> Table:
    """Return the position accuracy and repeatability of the first ``most`` targets."""
    targets = result.targets[:most]
    columns = (
        [target.name for target in targets],
        [str(target.visits) for target in targets],
        MM.numbers([target.accuracy_m for target in targets]),
        MM.numbers([target.repeatability_m for target in targets]),
    )
    header = ["Target", "visits", "accuracy (mm)", "repeatability (mm)"]
    return Table(header, list(zip(*columns, strict=True)))
