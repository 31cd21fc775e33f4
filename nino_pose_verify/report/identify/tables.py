"""The tables of an identification, which the terminal and the report share."""

from collections.abc import Sequence

from nino_pose_verify.data.calibration_results import FitErrors
from nino_pose_verify.data.identification_results import FittedValue, IdentificationResult
from nino_pose_verify.data.scope import JointRange
from nino_pose_verify.estimation.terms import ROBOT_FLAWS
from nino_pose_verify.report.calibration import interval_cells
from nino_pose_verify.report.identify.names import CORRECTIONS_FILE, DH_FILE, URDF_FILE
from nino_pose_verify.report.identify.sentences import PERCENT
from nino_pose_verify.report.tables import Table
from nino_pose_verify.wording import DEG, MM, Unit, words

_UNITS = {"m": MM, "rad": DEG, "ratio": PERCENT}
#: Marks a value that the data hardly shows, or cannot tell from others.
OPEN = "*"
#: Errors that are further apart than this factor cannot share their decimals.
_MOST_APART = 30


def models_table(result: IdentificationResult) -> Table:
    """Return the error of each model that the user can choose."""
    models: dict[str, FitErrors | None] = {"Your model, before": result.before}
    if result.improved:
        models |= {
            "Your model with the zeros alone": result.zeros_alone,
            f"{DH_FILE} alone": result.dh_alone,
            f"{URDF_FILE} alone": result.urdf_alone,
            f"{URDF_FILE} with {CORRECTIONS_FILE}": result.after,
        }
    else:
        models["The fitted model, which is not used"] = result.after
    models["The same, just beyond the joint ranges"] = result.at_ends
    known = {name: errors for name, errors in models.items() if errors}
    return _errors_table("Held-out error", known, ("rmse", "p95", "max"))


def stages(result: IdentificationResult) -> dict[str, FitErrors]:
    """Return the errors as one group after another is added, by a label."""
    added = {f"+ {words(group)}": errors for group, errors in result.groups.items()}
    return {"frames alone": result.frames_alone, **added}


def groups_table(result: IdentificationResult) -> Table:
    """Return the error with each group added, and the share of the first that the group took."""
    table = _errors_table("What each group bought", stages(result), ("rmse",))
    rmse = [each.position_error_m.rmse for each in stages(result).values()]
    bought = [
        (rmse[i - 1] - rmse[i]) / rmse[0] if i and rmse[0] else None for i in range(len(rmse))
    ]
    rows = [[*row, PERCENT.fixed(share, 0)] for row, share in zip(table.rows, bought, strict=True)]
    return Table([*table.header, "position gain (%)"], rows)


def zeros_table(result: IdentificationResult) -> Table:
    """Return each zero with its interval."""
    rows = [
        [
            f"{zero.joint} ({_UNITS[zero.unit].name})",
            _cell(zero),
            "yes" if zero.determined else "no",
        ]
        for zero in result.zeros
    ]
    return Table(["Zero", "+/- at 95%", "determined by the data"], rows)


def values_tables(result: IdentificationResult) -> dict[str, Table]:
    """Return a table for each group, with a row a joint and a column for each of its values."""
    groups = {group: [v for v in result.values if v.group == group] for group in result.groups}
    return {group: _values_table(values, result) for group, values in groups.items() if values}


def outliers_table(result: IdentificationResult, most: int) -> Table:
    """Return the ``most`` outliers that are furthest off."""
    worst = sorted(result.outliers, key=lambda each: -each.position_error_m)[:most]
    several = len(result.inputs) > 1
    columns = {
        "Outlier": [f"{each.input}: " * several + each.row for each in worst],
        "off by (mm)": MM.numbers([each.position_error_m for each in worst]),
    }
    if result.after.orientation_error_rad:
        columns["off by (deg)"] = DEG.numbers([each.orientation_error_rad for each in worst])
    return Table(list(columns), list(zip(*columns.values(), strict=True)))


def postures_table(result: IdentificationResult) -> Table:
    """Return the next postures, a column each, since joints have long names."""
    rows = []
    for name, *positions in zip(result.joint_names, *result.next_postures, strict=True):
        unit = DEG if result.model.joints[name].angular else MM
        rows.append([f"{name} ({unit.name})", *(unit.fixed(q, 1) for q in positions)])
    numbers = [str(i + 1) for i in range(len(result.next_postures))]
    return Table(["Posture", *numbers], rows if numbers else [])


def joint_ranges(result: IdentificationResult) -> list[JointRange]:
    """Return how far each joint moved in the fitted rows."""
    joints = [result.model.joints[name] for name in result.joint_names]
    columns = zip(joints, result.rows.joints[~result.rows.outlying].T, strict=True)
    return [JointRange.of(j.name, not j.angular, q, j.lower, j.upper) for j, q in columns]


def _errors_table(title: str, models: dict[str, FitErrors], statistics: Sequence[str]) -> Table:
    kinds: tuple[tuple[Unit, str], ...] = ((MM, "position_error_m"), (DEG, "orientation_error_rad"))
    header, columns = [title], [list(models)]
    for unit, field in kinds:
        errors = [getattr(each, field) for each in models.values()]
        for statistic in statistics if all(errors) else ():
            header.append(f"{statistic} ({unit.name})")
            sizes = [getattr(each, statistic) for each in errors]
            is_even = max(sizes) < _MOST_APART * min(sizes)
            columns.append(unit.numbers(sizes) if is_even else [*map(unit.number, sizes)])
    return Table(header, list(zip(*columns, strict=True)))


def _cell(value: FittedValue) -> str:
    return interval_cells(_UNITS[value.unit], [value.value], (value.uncertainty,))[0]


def _values_table(values: Sequence[FittedValue], result: IdentificationResult) -> Table:
    """A column's unit is in its heading, or in its cells if some joints turn and others slide."""
    order = dict.fromkeys([*(step.joint.name for step in result.chain.steps), *result.joint_names])
    columns = {"Joint": [joint for joint in order if any(v.joint == joint for v in values)]}
    for name in dict.fromkeys(name for flaw in ROBOT_FLAWS for name in flaw.names):
        if named := [value for value in values if value.name == name]:
            mixed = len({value.unit for value in named}) > 1
            cells = {
                v.joint: _cell(v) + f" {_UNITS[v.unit].name}" * mixed + OPEN * (not v.determined)
                for v in named
            }
            heading = name if mixed else f"{name} ({_UNITS[named[0].unit].name})"
            columns[heading] = [cells.get(joint, "") for joint in columns["Joint"]]
    return Table(list(columns), list(zip(*columns.values(), strict=True)))
