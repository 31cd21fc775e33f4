"""A comparison of runs as text, as result.json and as report.html."""

from pathlib import Path
from typing import Any

from nino_pose_verify import __version__
from nino_pose_verify.data.change_results import Change, CompareResult
from nino_pose_verify.formats.output import write_text
from nino_pose_verify.formats.result_folder import DOCUMENT_FILE, FORMAT_VERSION
from nino_pose_verify.report.document import json_ready
from nino_pose_verify.report.exit_status import EXIT_DONE, EXIT_FAIL, EXIT_INCONCLUSIVE
from nino_pose_verify.report.files import write_json
from nino_pose_verify.report.html.record import date_of
from nino_pose_verify.report.tables import Table
from nino_pose_verify.report.terminal import REPORT_FILE
from nino_pose_verify.wording import DEG, MM, paragraphs

FILES = (DOCUMENT_FILE, REPORT_FILE)
EXIT_STATUS = {"unchanged": EXIT_DONE, "changed": EXIT_FAIL, "not_comparable": EXIT_INCONCLUSIVE}
WORDS = {"unchanged": "NO CHANGE", "changed": "CHANGED", "not_comparable": "CANNOT COMPARE"}


def change_sentences(change: Change) -> list[str]:
    """Say how much a run differs, why, and where."""
    if change.where_m is None:
        return [change.reason, *change.notes]
    place = ", ".join(MM.fixed(along_m, 0) for along_m in change.where_m)
    size = MM.amount(change.largest_m)
    size += "" if change.largest_rad is None else f" and {DEG.amount(change.largest_rad)}"
    where = f"The largest difference is {size}, at {change.where}, near ({place}) mm."
    return [change.reason, where, *change.notes]


def runs_table(result: CompareResult) -> Table:
    """Return a row for each run, which is the trend."""
    statistics = {run.statistic for run in result.runs}
    statistic = statistics.pop() if len(statistics) == 1 else "error"
    rows = [
        [
            run.name if run.name == f"run {number}" else f"{number} {run.name}",
            date_of(run.recorded_ns),
            "MOTION OK" if run.standing == "pass" != run.verdict else run.standing.upper(),
            WORDS[change.outcome].lower() if change else "",
            MM.number(run.position_m),
            DEG.number(run.orientation_rad),
            MM.number(change.position_m) if change else "",
        ]
        for number, (run, change) in enumerate(
            zip(result.runs, [None, *result.changes], strict=True), 1
        )
    ]
    header = [
        "Run",
        "Recorded",
        "Verdict",
        "Since run 1",
        f"{statistic} (mm)",
        f"{statistic} (deg)",
    ]
    return Table([*header, "difference (mm)"], rows, text_columns=4)


def changes_summary(result: CompareResult) -> str:
    """Return the outcome for each later run, and the trend."""
    first = result.runs[0].name
    blocks = [
        [f"{WORDS[c.outcome]}  {c.run} against {first}", *(f"  {s}" for s in change_sentences(c))]
        for c in result.changes
    ]
    return paragraphs([*blocks, runs_table(result).lines()])


def changes_document(result: CompareResult) -> dict[str, Any]:
    """Return the result in the types of strict JSON."""
    runs = [
        {
            "name": run.name,
            "verdict": run.verdict,
            "motion_verdict": run.motion_verdict,
            "statistic": run.statistic,
            "position_m": run.position_m,
            "position_interval_m": run.position_interval_m,
            "orientation_rad": run.orientation_rad,
        }
        for run in result.runs
    ]
    changes = [
        {
            "run": change.run,
            "outcome": change.outcome,
            "kind": change.kind or None,
            "reason": change.reason,
            "position_m": change.position_m,
            "orientation_rad": change.orientation_rad,
            "scatter_m": change.scatter_m,
            "scatter_rad": change.scatter_rad,
            "where": change.where or None,
            "where_m": change.where_m,
            "largest_m": change.largest_m,
            "largest_rad": change.largest_rad,
            "since": change.since or None,
            "share": change.share,
            "in_first": change.in_first,
            "cause": change.cause or None,
            "joint": change.joint,
            "joint_shift": change.joint_shift,
            "notes": change.notes,
        }
        for change in result.changes
    ]
    head = {"format_version": FORMAT_VERSION, "version": __version__, "outcome": result.outcome}
    return {
        **head,
        "changed": result.changed,
        "runs": json_ready(runs),
        "changes": json_ready(changes),
    }


def write_changes(result: CompareResult, folder: Path) -> None:
    """Write the files into a folder that exists. May raise OSError."""
    from nino_pose_verify.report.html import figures
    from nino_pose_verify.report.html.page import template
    from nino_pose_verify.report.html.plots_trend import trend_figure

    write_json(folder / DOCUMENT_FILE, changes_document(result))
    with figures.plot_style():
        trend = figures.data_address(trend_figure(result))
    page = template("changes.html.j2").render(
        result=result,
        words=WORDS,
        sentences=list(map(change_sentences, result.changes)),
        runs=runs_table(result),
        trend=trend,
        version=__version__,
    )
    write_text(folder / REPORT_FILE, page)
