"""report.html: one file that needs nothing else to be read or printed."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from nino_pose_verify import __version__, wording
from nino_pose_verify.data.results import Check, Judged, VerificationResult
from nino_pose_verify.report import scope, suggestion, terminal
from nino_pose_verify.report.answer import answer, further_reasons
from nino_pose_verify.report.html import observations, record, worked
from nino_pose_verify.report.html.notes import split_notes
from nino_pose_verify.report.html.traces import Traces
from nino_pose_verify.report.next_step import next_step
from nino_pose_verify.report.tables import (
    UNREPORTED,
    UNREPORTED_MEANS,
    Table,
    commanded_table,
    following_table,
    statistics_table,
)

if TYPE_CHECKING:
    import jinja2

#: Splits a sentence into its text and, at the odd places, the commands that it quotes.
_COMMAND = re.compile("'(nino-verify [^']*)'")
_SKIP_REASONS = {
    "no_mocap": "Measuring had not begun, had ended, or paused for over a second.",
    "mocap_gap": "The measurements before and after were more than max_gap_s apart.",
    "marker_lost": "Mocap had lost the marker, or repeated a frozen pose.",
    "mocap_glitch": "The measured pose jumped away and back.",
    "mocap_still": "The measured pose stayed exactly the same while the robot reported motion.",
    "lost_in_file": "The recording is damaged, and no longer holds the sample.",
    "wrong_frame": "The pose was given in another reference frame.",
    "not_fitted": "The recording could not support the fit that was asked for.",
    "no_robot_pose": "The robot gave no pose while measuring went on.",
}
#: What ``marker_lost`` means for the instruments that have no marker.
_LOST = {
    "camera": "The picture gave no pose. The notes say why.",
    "measurements": "The row has no measurement.",
}
_CHECK_TITLES = {
    "position_error": "Is the position right?",
    "orientation_error": "Is the orientation right?",
    "unseen_poses": "Were all kinds of pose measured?",
    "different_poses": "Are the poses far enough apart?",
    "valid_rotations": "Are the rotations true rotations?",
    "transform_direction": "Does the transform point the right way?",
    **{f"move_world_{axis}": f"Does a move along {axis} agree?" for axis in "xyz"},
    "move_gripper_axis": "Does a move along a gripper axis agree?",
    "turn_in_place": "Does the tool centre stay put in a turn?",
    "origin": "Do both sides have the same origin?",
    "repeatability": "Does the robot return to the same place?",
    "calculated_pose": "Does the model give the reported pose?",
    "commanded_pose": "Is the gripper where it was sent?",
}
#: What is left open if a check is not tested.
_CHECK_SUBJECTS = {
    "position_error": "the position",
    "orientation_error": "the orientation",
    "unseen_poses": "whether some poses go unmeasured",
    "different_poses": "poses that are far apart",
    "valid_rotations": "whether the rotations are valid",
    "transform_direction": "the transform's direction",
    **{f"move_world_{axis}": f"a move along {axis}" for axis in "xyz"},
    "move_gripper_axis": "a move along a gripper axis",
    "turn_in_place": "a turn in place",
    "origin": "the origin",
    "repeatability": "repeatability",
    "calculated_pose": "whether the model gives the reported pose",
    "commanded_pose": "whether the gripper goes where it is sent",
}


@dataclass(frozen=True)
class Gauge:
    """A judged error, drawn on a scale beside its tolerance."""

    name: str
    unit: wording.Unit
    judged: Judged

    @property
    def interval(self) -> str:
        """Such as ``10.1 to 12.1 mm``, or nothing if there is no interval to show."""
        ends = terminal.interval_text(self.judged, self.unit).removeprefix("interval ")
        return ends and f"{ends} {self.unit.name}"

    def percent(self, value: float) -> str:
        """Return where on the scale a value lies. The tolerance is never past three quarters."""
        full = max((self.judged.tolerance or 0.0) / 0.75, max(self.judged.interval or [0.0]) / 0.97)
        return f"{100 * max(value, 0.0) / full:.2f}%"


def report_html(result: VerificationResult) -> str:
    """Return the whole page. Any thread may call this."""
    parts = [_part(result, "Gripper pose verification")]
    return _page(result.verdict, terminal.outcome_words(result), {}, parts)


def joint_report_html(
    verdict: str, overview: Mapping[str, str], results: Mapping[str, VerificationResult]
) -> str:
    """Return one page for several grippers: a line on each, and a part for each result."""
    parts = [_part(result, f"Gripper: {name}") for name, result in results.items()]
    is_partial = verdict == "pass" and any(each.claim == "motion" for each in results.values())
    answers = {n: f"{terminal.outcome_words(r)}. {answer(r)}" for n, r in results.items()}
    words = verdict.upper() + terminal.MOTION_ONLY * is_partial
    return _page(verdict, words, {**overview, **answers}, parts)


def _page(verdict: str, words: str, overview: Mapping[str, str], parts: Sequence[str]) -> str:
    return template("report.html.j2").render(
        verdict=verdict, words=words, overview=overview, results=parts, version=__version__
    )


def _part(result: VerificationResult, title: str) -> str:
    fix = suggestion.suggested_settings(result.findings)
    step, targets = next_step(result, None), observations.full_targets_table(result)
    warnings, routine_notes = split_notes(result.notes)
    gauges = [
        Gauge("Position", wording.MM, result.judged_position_m),
        Gauge("Orientation", wording.DEG, result.judged_orientation_rad),
    ]
    return template("result.html.j2").render(
        title=title,
        result=result,
        outcome=terminal.outcome_words(result),
        answer=answer(result),
        reasons=further_reasons(result),
        next_step=_COMMAND.split(step[:1].upper() + step[1:]),
        warnings=warnings,
        routine_notes=routine_notes,
        settings=result.settings,
        run_info=result.rows.run_info,
        instrument=record.instrument_name(result),
        noun=terminal.sample_noun(result),
        needed_motions=terminal.needed_motions(result),
        caption=record.caption(result),
        check_titles=_CHECK_TITLES,
        open_checks=_open_checks(result),
        other_checks=[c for c in result.checks if c.outcome in ("pass", "not_tested")],
        untested=[_CHECK_SUBJECTS[c.name] for c in result.checks if c.outcome == "not_tested"],
        worked=worked.worked(result),
        worst=observations.worst_table(result),
        picture=observations.worst_picture(result),
        commanded=commanded_table(result),
        following=following_table(result),
        gauges=gauges,
        intervals=[gauge.interval for gauge in gauges if gauge.interval],
        effects=terminal.finding_effects(result.findings),
        fix=terminal.setting_lines(fix),
        frame_warning=suggestion.FRAME_WARNING if suggestion.moves_a_frame(fix) else "",
        scope=scope.scope_lines(result),
        joint_ranges=scope.joints_table(result.scope.joints if result.scope else ()),
        budget=scope.budget_table(result),
        plots=_plots(result),
        statistics=statistics_table(result),
        targets=targets,
        unreported_means=UNREPORTED_MEANS * (UNREPORTED in targets.header),
        distances=observations.distances_table(result),
        observations=observations.observations(result),
        joint_tables=observations.joint_tables(result),
        missed_holds=terminal.missed_holds(result),
        accounting=_accounting(result),
        record=record.record(result),
        changed_settings=record.changed_settings(result.settings),
    )


def _open_checks(result: VerificationResult) -> list[Check]:
    """Return the checks that fail or are inconclusive, without what the reasons say already."""
    said = " ".join(further_reasons(result))
    return [
        replace(check, detail="The reason is under the verdict.") if check.detail in said else check
        for outcome in ("fail", "inconclusive")
        for check in result.checks
        if check.outcome == outcome
    ]


@functools.cache
def template(name: str) -> jinja2.Template:
    """Return a page's template, which escapes all that is put into it."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("nino_pose_verify.report.html"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        words=wording.words,
        heading=wording.title,
        joined=wording.joined,
        counted=wording.counted,
    )
    return environment.get_template(name)


def _plots(result: VerificationResult) -> dict[str, str]:
    """Return the plots for which there is data, by name."""
    if not len(result.rows):
        return {}
    from nino_pose_verify.report.html import figures, plots_arm, plots_space, plots_time

    with figures.plot_style():
        drawn = {"paths": plots_space.paths_figure(result)}
        if result.position_error_m:
            traces = Traces.of(result)
            drawn["errors"] = plots_time.errors_figure(result, traces)
            drawn["errors_narrow"] = plots_time.errors_figure(result, traces, figures.NARROW_IN)
            drawn["axes"] = plots_time.axes_figure(result, traces)
        if (row := worked.worked_row(result)) is not None:
            drawn["arm"] = plots_arm.arm_figure(result, row)
        if targets := result.targets[: observations.MOST_TARGETS]:
            drawn["targets"] = plots_space.targets_figure(result, targets)
        return {name: figures.data_address(figure) for name, figure in drawn.items()}


def _accounting(result: VerificationResult) -> Table:
    samples, meanings = result.samples, _SKIP_REASONS
    if lost := _LOST.get(result.rows.run_info.instrument):
        meanings = meanings | {"marker_lost": lost}
    outcomes = [
        ("compared", "Both a reported and a measured pose.", samples.compared),
        *((name, meanings.get(name, ""), n) for name, n in samples.skipped.items() if n),
        ("total", "", samples.total),
    ]
    rows = [
        [name, meaning, str(count), f"{count / samples.total:.1%}" if samples.total else ""]
        for name, meaning, count in outcomes
    ]
    return Table(["Outcome", "Meaning", "count", "share"], rows, text_columns=2)
