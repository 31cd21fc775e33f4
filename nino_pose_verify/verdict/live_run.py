"""The result of a live run, from its rows and what the verifier knew beside them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.live_run import LiveRun
from nino_pose_verify.data.results import Hold, VerificationResult
from nino_pose_verify.geometry.arrays import to_ns
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings.fields import (
    CAPTIONS,
    OUTPUT,
    RECORD,
    VERDICT,
    VERDICT_SETTINGS,
    VERIFIER,
    Settings,
    names_in,
)
from nino_pose_verify.settings.kinds import FILE, TOPIC, specs
from nino_pose_verify.settings.parameter_files import format_value
from nino_pose_verify.verdict.description import description, other_model, with_description
from nino_pose_verify.verdict.evaluation import evaluate
from nino_pose_verify.verdict.tally import Tally


def judge_run(rows: Comparison, run: LiveRun, tally: Tally | None = None) -> VerificationResult:
    """Judge as `evaluate` does. The findings are those that the verifier has made so far."""
    result = evaluate(rows, run.settings, run.notes, tally=tally)
    result = without_pass(result) if run.is_void else result
    if run.obstacles and "not_fitted" in result.samples.skipped:  # They say why nothing is judged.
        result = replace(result, reasons=(), holds=())
    findings = () if result.motion_verdict == "pass" else other_model(result) or run.findings
    return replace(
        with_captures(result, run.captures),
        reasons=(*run.obstacles, *result.reasons),
        findings=with_description(findings, description(result)),
        inputs=dict(run.inputs),
    )


def without_pass(result: VerificationResult) -> VerificationResult:
    """Return the result as inconclusive, unless it fails."""
    if result.verdict == "fail":
        return result
    return replace(result, verdict="inconclusive", motion_verdict="inconclusive", unproven=())


def restated(run: LiveRun, given: Settings) -> LiveRun:
    """Return a run that is over, under those of the stated settings that can still apply."""
    old, other = run.settings, _differing(run.settings, given)
    new = {n: v for n, v in other.items() if n in (*VERDICT_SETTINGS, *CAPTIONS)}
    notes = [change_note(name, old, value) for name, value in new.items()]
    if idle := too_late(old, given):
        notes.append(remark("settings_of_run", names=idle))
    return replace(run, settings=old.replace(**new), notes=(*run.notes, *notes))


def too_late(run: Settings, given: Settings) -> list[str]:
    """Return the stated settings that would have changed the rows of a run."""
    harmless = names_in(VERDICT, OUTPUT, VERIFIER, RECORD)
    return [name for name in _differing(run, given) if name not in harmless]


def _differing(run: Settings, given: Settings) -> dict[str, Any]:
    return {name: new for name, new in given.stated.items() if not _agree(name, new, run)}


def change_note(name: str, old: Settings, value: Any, samples: int | None = None) -> str:
    """Say that a setting was changed from its value in ``old``, after so many samples or all."""
    before, after = ("unset" if v is None else format_value(v) for v in (getattr(old, name), value))
    ended = samples is None
    return remark(
        "setting_changed", name=name, before=before, after=after, ended=ended, samples=samples
    )


def _agree(name: str, value: Any, run: Settings) -> bool:
    """A node has the full names of topics and files."""
    kind, in_force = specs(Settings)[name].kind, getattr(run, name)
    if kind in (FILE, TOPIC) and value and in_force:
        return bool(in_force.endswith(value.lstrip("~.")))
    return bool(value == in_force)


def with_captures(result: VerificationResult, captures: Sequence[Hold]) -> VerificationResult:
    """Name the result's holds after the captures made in them, and add those that have none."""
    holds = list(result.holds)
    names: dict[int, list[str]] = {}
    for capture in captures:
        middle_ns = capture.stamp_ns + to_ns(capture.duration_s / 2)
        within = (0 <= middle_ns - h.stamp_ns <= to_ns(h.duration_s) for h in result.holds)
        index = next((i for i, inside in enumerate(within) if inside), None)
        if index is None:
            row = np.argmax(result.rows.stamps_ns == capture.stamp_ns)
            holds.append(replace(capture, start_s=float(result.rows.elapsed_s[row])))
        else:
            names.setdefault(index, []).append(capture.label)
            holds[index] = replace(holds[index], label=", ".join(names[index]))
    return replace(result, holds=tuple(holds))
