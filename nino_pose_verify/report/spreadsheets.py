"""errors.csv, a row a sample, and observations.csv, a row a hold."""

import csv
import io
import math
from collections.abc import Iterable, Iterator

import numpy as np

from nino_pose_verify.data.comparison import Outcome
from nino_pose_verify.data.results import VerificationResult
from nino_pose_verify.data.summary import POSE_COLUMNS
from nino_pose_verify.formats.tables.cells import spreadsheet_text
from nino_pose_verify.report.document import pose_values
from nino_pose_verify.report.number_rows import csv_lines, decimal_cells, integer_cells, text_cells

_ROWS_AT_ONCE = 8192
_ERROR_COLUMNS = ("position_error_m", "orientation_error_rad")


def errors_csv(result: VerificationResult) -> Iterator[bytes]:
    """Yield the file in pieces. What was not measured is an empty cell."""
    header = ["stamp_ns", "outcome", "judged", *_pose_columns("reported", "measured")]
    yield (",".join([*header, *_ERROR_COLUMNS]) + "\n").encode()
    rows = result.rows
    outcomes = [outcome.name.lower() for outcome in Outcome]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        measured = pose_values(rows.measured[part], rows.run_info.position_only)
        measured[~rows.compared[part]] = np.nan
        numbers = (
            *pose_values(rows.reported[part], rows.run_info.reported_is_point).T,
            *measured.T,
            rows.position_error_m[part],
            rows.orientation_error_rad[part],
        )
        yield csv_lines(
            [
                integer_cells(rows.stamps_ns[part]),
                text_cells(outcomes, rows.outcome[part]),
                integer_cells(result.judged_rows[part].astype(np.int64)),
                *map(decimal_cells, numbers),
            ]
        )


def observations_csv(result: VerificationResult) -> str:
    """Return the observation table, with a column for each joint that is known."""
    holds = result.holds
    commanded = _names(hold.commanded_joints for hold in holds)
    joints = _names(hold.joints for hold in holds)
    targets = target_names(result)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(
        [
            *("test", "target", "stamp_ns", "start_s", "duration_s"),
            *(f"commanded_{_one_line(name)}" for name in commanded),
            *(f"feedback_{_one_line(name)}" for name in joints),
            *_pose_columns("calculated", "reported", "measured"),
            *_ERROR_COLUMNS,
        ]
    )
    for index, hold in enumerate(holds):
        numbers = (
            hold.start_s,
            hold.duration_s,
            *map(hold.commanded_joints.get, commanded),
            *map(hold.joints.get, joints),
            *pose_values(hold.calculated),
            *pose_values(hold.reported, result.rows.run_info.reported_is_point),
            *pose_values(hold.measured, result.rows.run_info.position_only),
            hold.position_error_m,
            hold.orientation_error_rad,
        )
        names = [spreadsheet_text(_one_line(name)) for name in (hold.label, targets.get(index, ""))]
        writer.writerow([*names, hold.stamp_ns, *map(_cell, numbers)])
    return text.getvalue()


def target_names(result: VerificationResult) -> dict[int, str]:
    """Return the target of each hold that belongs to one, by the hold's index."""
    return {index: target.name for target in result.targets for index in target.holds}


def _pose_columns(*poses: str) -> list[str]:
    return [f"{pose}_{column}" for pose in poses for column in POSE_COLUMNS]


def _names(joints: Iterable[dict[str, float]]) -> list[str]:
    return list(dict.fromkeys(name for by_name in joints for name in by_name))


def _one_line(name: str) -> str:
    return " ".join(name.splitlines())


def _cell(value: float | None) -> str:
    return "" if value is None or math.isnan(value) else repr(float(value))
