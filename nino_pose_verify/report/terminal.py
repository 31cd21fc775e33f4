"""Results as plain text, without markup."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nino_pose_verify.data.results import Finding, Judged, VerificationResult
from nino_pose_verify.remarks import remark, within
from nino_pose_verify.remarks.instruments import words_for
from nino_pose_verify.report.answer import answer, further_reasons
from nino_pose_verify.report.next_step import Typed, next_step
from nino_pose_verify.report.scope import budget_table, scope_lines
from nino_pose_verify.report.suggestion import (
    FRAME_WARNING,
    moves_a_frame,
    suggested_settings,
)
from nino_pose_verify.report.tables import (
    UNREPORTED,
    UNREPORTED_MEANS,
    Table,
    commanded_table,
    following_table,
    statistics_table,
    targets_table,
)
from nino_pose_verify.settings.fields import RECORD_SETTINGS
from nino_pose_verify.settings.parameter_files import format_value
from nino_pose_verify.wording import (
    DEG,
    MM,
    UNKNOWN,
    Unit,
    counted,
    first_sentence,
    joined,
    paragraphs,
    words,
)

REPORT_FILE = "report.html"
MOTION_ONLY = " (motion only)"
_MOST_LISTED, _MOST_FINDINGS = 8, 3


def outcome_words(result: VerificationResult) -> str:
    """Return the verdict as it heads a result. A motion that passes is good news of its own."""
    return ", ".join(_outcome(result))


def _outcome(result: VerificationResult) -> list[str]:
    if result.unproven:
        return [
            "MOTION OK",
            f"{'TIMING' if result.unproven == ('timing',) else 'PLACEMENT'} NOT TESTED",
        ]
    is_partial = (result.verdict, result.claim) == ("pass", "motion")
    return [result.verdict.upper() + MOTION_ONLY * is_partial]


def headline(result: VerificationResult) -> str:
    """Return the verdict and the figures behind it, on one line."""
    line = f"{outcome_words(result)}  {_judged_figures(result)}"
    if not result.missing_motions:
        return line
    if result.verdict == "fail":
        return f"{line}; procedure incomplete"
    return f"{line}; procedure incomplete: it needs {needed_motions(result)}"


def needed_motions(result: VerificationResult) -> str:
    """Return what would complete the procedure, with moves along several axes said once."""
    needs = list(result.missing_motions)
    if moves := [each for each in within(needs) if each.code == "needs_move"]:
        axes, length = [each.fields["axes"][0] for each in moves], moves[0].fields["length"]
        needs[needs.index(moves[0])] = remark("needs_move", length=length, axes=axes)
    return "; ".join(each for each in needs if each not in moves[1:])


def _judged_figures(result: VerificationResult) -> str:
    """Return the judged errors with their limits, and how many samples were compared."""
    settings, samples = result.settings, result.samples
    statistic, is_whole = settings.judged_statistic, not result.unproven
    parts = [
        f"{name} {statistic} {unit.amount(judged.error)} ({_limit(judged, unit, is_whole)})"
        for name, unit, judged in (
            ("position", MM, result.judged_position_m),
            ("orientation", DEG, result.judged_orientation_rad),
        )
        if judged.error is not None
    ]
    count = f"{samples.compared} of {counted(samples.total, sample_noun(result))}"
    if not parts:
        return f"nothing to judge, {count} compared"
    if samples.judged != samples.compared:
        count += f" ({samples.judged} judged)"
    return ", ".join([*parts, count])


def sample_noun(result: VerificationResult) -> str:
    """Return what one row of this result is called."""
    return "posture" if result.rows.run_info.is_posture_table else "sample"


def summary(
    result: VerificationResult,
    folder: Path | None,
    *,
    live: bool = False,
    typed: Typed | None = None,
    details: bool = False,
) -> str:
    """Return the verdict, its cause and the next step. ``folder`` holds the files."""
    reasons = result.reasons if details else [*further_reasons(result), *_slips(result)]
    blocks = (
        [headline(result), *(f"  {line}" for line in (answer(result), *reasons))],
        finding_lines(result.findings, None if details else _MOST_FINDINGS),
        *(_details(result) if details else ()),
        [f"Next: {next_step(result, folder, live=live, typed=typed)}", _files_line(folder)],
    )
    return paragraphs(blocks)


def _slips(result: VerificationResult) -> list[str]:
    """A p95 can pass although the error went over the limit at times."""
    scope = result.scope
    worst = (scope.worst_position_m, scope.worst_orientation_rad) if scope else ()
    slips = result.verdict != "fail" and any(each and each.times_over for each in worst)
    return [f"Worst: {scope_lines(result)['Worst']}"] if slips else []


def _details(result: VerificationResult) -> tuple[list[str], ...]:
    missed = joined(missed_holds(result), _MOST_LISTED)
    return (
        [f"{label + ':':8}{text}" for label, text in scope_lines(result).items()],
        statistics_table(result).lines(),
        commanded_table(result).lines(),
        following_table(result).lines(),
        budget_table(result).lines(),
        _target_lines(result),
        [
            _samples_line(result),
            *_check_lines(result),
            *[f"{instrument(result)} missed {missed}."] * bool(missed),
        ],
    )


def instrument(result: VerificationResult) -> str:
    """Return what has measured, to begin a sentence with."""
    return words_for(result.rows.run_info.instrument)["@Instrument"]


def finding_lines(findings: Sequence[Finding], most: int | None = None) -> list[str]:
    """Return the likely cause, any others, and the settings that correct all of them."""
    most = most if most and len(findings) > most + 1 else len(findings)
    lines, effects = [], finding_effects(findings)
    for rank, finding in enumerate(findings[:most]):
        label = "Likely cause" if rank == 0 else "Also"
        if finding.kind == "unexplained":
            label = "Unexplained"
        lines.append(f"{label}: {finding.message} {effects[rank]}".rstrip())
    if rest := len(findings) - most:
        effect = next(filter(None, effects[most:]), "")
        lines.append(f"And {rest} more, which the report lists. {effect}".rstrip())
    settings = suggested_settings(findings)
    lines += [f"{'' if i else 'Fix:':4} {line}" for i, line in enumerate(setting_lines(settings))]
    return [*lines, f"Warning: {FRAME_WARNING}"] if moves_a_frame(settings) else lines


def setting_lines(settings: Mapping[str, Any]) -> list[str]:
    """Return each setting as a line of a parameter file, but for the record of a fit."""
    shown = [name for name in settings if name not in RECORD_SETTINGS]
    return [f"{name}: {format_value(settings[name])}" for name in shown]


def finding_effects(findings: Sequence[Finding]) -> list[str]:
    """Return a sentence for each with the error before and after. A shared one is said last."""
    effects = [_effect(finding) for finding in findings]
    return ["" if effect in effects[i + 1 :] else effect for i, effect in enumerate(effects)]


def _effect(finding: Finding) -> str:
    changes = [
        f"from {unit.number(before)} to {unit.amount(after)}"
        for unit, before, after in (
            (MM, finding.position_before_m, finding.position_after_m),
            (DEG, finding.orientation_before_rad, finding.orientation_after_rad),
        )
        if before is not None and after is not None
    ]
    known = changes and finding.kind != "unexplained"
    return f"Corrected, the error goes {joined(changes)}." if known else ""


def comparison_table(rows: Sequence[tuple[str, VerificationResult | str]]) -> str:
    """Return a line for each named recording. A text in place of a result is its error."""
    statistics = {r.settings.judged_statistic for _, r in rows if not isinstance(r, str)}
    statistic = statistics.pop() if len(statistics) == 1 else "error"
    header = ["Recording", "Verdict", f"{statistic} (mm)", f"{statistic} (deg)", "Compared"]
    cells = [[name, *_comparison_cells(result)] for name, result in rows]
    asides = ["", *(_aside(result) for _, result in rows)]
    lines = Table(header, cells, text_columns=2).lines()
    return "\n".join(
        f"{line}  {aside}".rstrip() for line, aside in zip(lines, asides, strict=False)
    )


def _comparison_cells(result: VerificationResult | str) -> list[str]:
    if isinstance(result, str):
        return ["ERROR", UNKNOWN, UNKNOWN, UNKNOWN]
    return [
        _outcome(result)[0],
        MM.number(result.judged_position_m.error),
        DEG.number(result.judged_orientation_rad.error),
        f"{result.samples.compared} of {result.samples.total}",
    ]


def _aside(result: VerificationResult | str) -> str:
    """Return what else a reader of the comparison has to know about one recording."""
    if isinstance(result, str):
        return " ".join(result.split())
    asides = []
    if result.findings:
        asides.append(f"finding: {result.findings[0].kind}")
    elif result.unproven:
        asides.append(_outcome(result)[1].lower())
    elif result.verdict != "pass":
        asides += [first_sentence(reason)[0] for reason in result.reasons[:1]]
    if result.calibration_source == "fitted":
        asides.append("on fitted frames")
    if result.missing_motions:
        asides.append("procedure incomplete")
    return "; ".join(asides)


def _limit(judged: Judged, unit: Unit, with_interval: bool) -> str:
    """The interval would pass for one of the pose, where only the motion has been tested."""
    limit = "no limit set" if judged.tolerance is None else f"limit {unit.limit(judged.tolerance)}"
    return ", ".join(filter(None, [limit, interval_text(judged, unit) * with_interval]))


def interval_text(judged: Judged, unit: Unit) -> str:
    """Return the interval without its unit, or nothing if it is too narrow to show."""
    if judged.interval is None:
        return ""
    high = unit.number(judged.interval[1])
    low = unit.fixed(judged.interval[0], len(high.partition(".")[2]))
    return "" if low == high else f"interval {low} to {high}"


def _samples_line(result: VerificationResult) -> str:
    samples = result.samples
    settled = " while settled" if result.settings.judged_samples == "settled" else ""
    skipped = ", ".join(f"{count} {reason}" for reason, count in samples.skipped.items() if count)
    return (
        f"{sample_noun(result).capitalize()}s: {samples.compared} of {samples.total} compared, "
        f"coverage {samples.coverage:.1%}{settled}" + (f"; skipped: {skipped}" if skipped else "")
    )


def _check_lines(result: VerificationResult) -> list[str]:
    parts = []
    for outcome in ("pass", "fail", "inconclusive", "not_tested"):
        names = [check.name for check in result.checks if check.outcome == outcome]
        if names:
            listed = outcome != "pass" and len(names) < len(result.checks)
            parts.append(f"{len(names)} {words(outcome)}" + f" ({', '.join(names)})" * listed)
    return ["Checks: " + ", ".join(parts)] if parts else []


def _target_lines(result: VerificationResult) -> list[str]:
    table, rest = targets_table(result, _MOST_LISTED), len(result.targets) - _MOST_LISTED
    more = [f"and {rest} more in the report"] * (rest > 0)
    return [*table.lines(), *more, *[UNREPORTED_MEANS] * (UNREPORTED in table.header)]


def missed_holds(result: VerificationResult) -> list[str]:
    """Return the holds that have no measurement, each with its time if it has one."""
    timed = not result.rows.run_info.is_posture_table
    return [
        f"hold {hold.label} at {hold.start_s:.1f} s" if timed else f"posture {hold.label}"
        for hold in result.holds
        if hold.measured is None
    ]


def _files_line(folder: Path | None) -> str:
    if folder is None:
        return "No files were written. --out DIR saves the report, and --details prints the rest."
    return f"Report: {folder / REPORT_FILE} (the data is beside it)"
