"""The verifier's diagnostics, from the rows of one period and the state of its sources."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.comparison import Comparison, Outcome
from nino_pose_verify.data.results import Finding
from nino_pose_verify.errors import listing
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats
from nino_pose_verify.live.status import LEVEL_OF_VERDICT, Level, Status
from nino_pose_verify.live.verdict import Judgement
from nino_pose_verify.report.terminal import finding_lines
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.limits import Limit


def robot_status(rows: Comparison, settings: Settings) -> Status:
    """Return the status of samples that do arrive."""
    values = {"samples": len(rows)}
    if (rows.outcome == Outcome.WRONG_FRAME).any():
        return replace(other_frames_status(rows.run_info.other_frames, settings), values=values)
    if not rows:
        return Status(Level.WARN, "samples arrive, and wait for mocap", values)
    return Status(Level.OK, f"samples arrive in {settings.compared_frame!r}", values)


def other_frames_status(frames: Sequence[str], settings: Settings) -> Status:
    """Return the status of samples that are not in the compared frame."""
    message = (
        f"poses come in {listing(frames)}, and only those in {settings.compared_frame!r} are "
        "compared. Publish the missing link, or set reference_frame"
    )
    return Status(Level.ERROR, message)


def mocap_status(rows: Comparison, settings: Settings, source: str, lead_ns: int) -> Status:
    """Return the status of mocap that does arrive. Its stamps are ``lead_ns`` ahead."""
    outcomes = rows.outcome[rows.outcome != Outcome.WRONG_FRAME]
    outcomes[outcomes == Outcome.NOT_FITTED] = Outcome.COMPARED
    tally = np.bincount(outcomes, minlength=len(Outcome))
    values = {"source": source, **{Outcome(i).name.lower(): n for i, n in enumerate(tally) if n}}
    compared, total = int(tally[Outcome.COMPARED]), len(outcomes)
    if not total:
        return Status(Level.WARN, f"{source} arrives, with no sample to compare", values)
    message = f"{compared} of {total} samples compared with {source}"
    if compared and compared >= settings.min_coverage * total:
        return Status(Level.OK, message, values)
    reason = Outcome(1 + int(np.argmax(tally[1:])))
    message += f"; skipped as {reason.name.lower()}"
    off_s = lead_ns / NS_PER_S - settings.mocap_delay_s - settings.mocap_clock_offset_s
    if reason == Outcome.NO_MOCAP and abs(off_s) > 1:
        message += (
            f". Mocap stamps are about {abs(lead_ns) / NS_PER_S:.1f} s "
            f"{'ahead of' if lead_ns > 0 else 'behind'} the robot's: synchronise the clocks, "
            "or set mocap_clock_offset_s"
        )
    return Status(Level.WARN if compared else Level.ERROR, message, values)


def error_status(errors: Floats, limit: Limit, settings: Settings) -> Status:
    """Return the status of the worst error of a period."""
    errors = errors[~np.isnan(errors)]
    if not len(errors):
        return Status(Level.STALE, "no measurement")
    worst = float(errors.max())
    values = {"worst": limit.amount(worst), "mean": limit.amount(float(errors.mean()))}
    if limit.tolerance is None:
        return Status(Level.WARN, f"{limit.amount(worst)}; set {limit.setting}", values)
    level = LEVEL_OF_VERDICT[limit.judge(worst).outcome]
    message = f"{limit.amount(worst)} (limit {limit.amount(limit.tolerance)})"
    if level == Level.ERROR and settings.judged_samples == "settled":
        return Status(Level.WARN, f"{message}, judged only while the robot is settled", values)
    return Status(level, message, values)


def verdict_line(judgement: Judgement, findings: Sequence[Finding], caution: str) -> str:
    """Return the verdict with its cause or, if it is inconclusive, its first reason."""
    said = [f"{caution}; " * bool(caution) + f"{judgement.headline}; covers {judgement.covers}."]
    if judgement.verdict == "inconclusive":
        said += judgement.reasons[:1]
    if judgement.next_step:
        said.append(f"Next: {judgement.next_step}")
    if judgement.motion_verdict != "pass":
        said += finding_lines(findings)[:1]
    return " ".join(said)


def verdict_status(
    judgement: Judgement | None, findings: Sequence[Finding], caution: str = ""
) -> Status:
    """Return the verdict so far, which is never OK with a ``caution``."""
    if judgement is None:
        return Status(Level.WARN, "no verdict yet" + f": {caution}" * bool(caution))
    level = LEVEL_OF_VERDICT[judgement.verdict]
    values: dict[str, str] = {"verdict": judgement.verdict, "covers": judgement.covers}
    values["motion_verdict"] = judgement.motion_verdict
    values |= {f"reason {n}": text for n, text in enumerate(judgement.reasons, start=1)}
    if judgement.motion_verdict != "pass" and findings:
        values |= {"likely_cause": findings[0].kind, "findings": " ".join(finding_lines(findings))}
    level = max(level, Level.WARN) if caution else level
    return Status(level, verdict_line(judgement, findings, caution), values)


def unless_troubled(verdict: Status, sources: Mapping[str, Status]) -> Status:
    """Return the verdict's status, which is never OK while a source is in trouble."""
    level, message = verdict.level, verdict.message
    for name, source in sources.items():
        if source.level == Level.STALE:
            level, message = Level.STALE, f"nothing comes from {name}; so far: {message}"
            break
        if source.level == Level.ERROR and level == Level.OK:
            level, message = Level.WARN, f"{name} is in trouble; so far: {message}"
    return Status(level, message, verdict.values)
