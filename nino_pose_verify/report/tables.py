"""The tables that the terminal and the HTML report share, as cells of text."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass

from nino_pose_verify.data.results import ErrorStatistics, VerificationResult
from nino_pose_verify.wording import DEG, MM, Unit

#: The heading of a column that is only there if it differs from the repeatability, and its meaning.
UNREPORTED = "unreported (mm)"
UNREPORTED_MEANS = (
    "The check of repeatability takes the unreported scatter: what the robot reports itself is no "
    "error in its report."
)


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
    """Return the statistics of the judged samples, so that none differs from the verdict's."""
    return _statistics(
        "Error", zip(("Position", "Orientation"), (MM, DEG), result.as_judged, strict=True)
    )


def commanded_table(result: VerificationResult) -> Table:
    """Return the statistics of the distance from the commanded to the measured position."""
    return _statistics("At rest", [("From the command", MM, result.commanded_error_m)])


def _statistics(title: str, errors: Iterable[tuple[str, Unit, ErrorStatistics | None]]) -> Table:
    rows = [
        [f"{name} ({unit.name})", *map(unit.number, astuple(statistics))]
        for name, unit, statistics in errors
        if statistics
    ]
    return Table([title, "rmse", "mean", "median", "std", "p95", "max"], rows)


def following_table(result: VerificationResult) -> Table:
    """Return each joint's feedback minus its command."""
    rows = []
    for joint in result.following:
        unit = MM if joint.slides else DEG
        sizes = (unit.fixed(size, 2) for size in (joint.mean, joint.rms, joint.worst))
        rows.append([f"{joint.name} ({unit.name})", *sizes, MM.fixed(joint.effect_m, 2)])
    return Table(["Following error", "mean", "rms", "worst", "at the gripper (mm)"], rows)


def targets_table(result: VerificationResult, most: int) -> Table:
    """Return the position accuracy and repeatability of the first ``most`` targets."""
    targets = result.targets[:most]
    whole, judged = (
        [target.repeatability_m for target in targets],
        [target.judged_repeatability_m for target in targets],
    )
    columns = {
        "Target": [target.name for target in targets],
        "visits": [str(target.visits) for target in targets],
        "accuracy (mm)": MM.numbers([target.accuracy_m for target in targets]),
        "repeatability (mm)": MM.numbers(whole),
    }
    if [*map(MM.number, whole)] != [*map(MM.number, judged)]:
        columns[UNREPORTED] = MM.numbers(judged)
    if any(sent := [target.commanded_accuracy_m for target in targets]):
        columns["accuracy to the command (mm)"] = MM.numbers(sent)
    return Table([*columns], list(zip(*columns.values(), strict=True)))
