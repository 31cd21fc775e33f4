"""The verifier's diagnostics, from the rows of one period and the state of its sources."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.comparison import Comparison, Outcome
from nino_pose_verify.data.results import Finding
from nino_pose_verify.errors import listing
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats
from nino_pose_verify.live.briefs import Brief
from nino_pose_verify.live.status import LEVEL_OF_VERDICT, Level, Status
from nino_pose_verify.live.verdict import Judgement
from nino_pose_verify.remarks.instruments import Instrument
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


def error_status(errors: Floats, limit: Limit, at_rest: Floats | None = None) -> Status:
    """Return the status of the worst error of a period.

    Where only settled samples are judged, ``at_rest`` has the error of each hold in that period.
    """
    errors = errors[~np.isnan(errors)]
    if not len(errors):
        return Status(Level.STALE, "no measurement")
    rests = at_rest is not None and len(at_rest) > 0
    worst = float(errors.max())
    values = {"worst": limit.amount(worst), "mean": limit.amount(float(errors.mean()))}
    if limit.tolerance is None:
        return Status(Level.WARN, f"{limit.amount(worst)}; set {limit.setting}", values)
    error = float(at_rest.max()) if at_rest is not None and rests else worst
    level = LEVEL_OF_VERDICT[limit.judge(error).outcome]
    message = f"{limit.amount(error)}{' at rest' * rests} (limit {limit.amount(limit.tolerance)})"
    if level == Level.ERROR and at_rest is not None and not rests:
        return Status(Level.WARN, f"{message}, judged only while the robot is settled", values)
    return Status(level, message, values)


def verdict_status(
    judgement: Judgement | None,
    findings: Sequence[Finding],
    caution: Brief | None,
    sources: Mapping[str, Status],
    instrument: Instrument = "mocap",
) -> Status:
    """Return the verdict so far, its cause and the next move. The values hold the rest.

    It is never OK with a ``caution``, or while a source is in trouble.
    """
    level = LEVEL_OF_VERDICT[judgement.verdict] if judgement else Level.WARN
    brief, values = None, dict[str, str]()
    if judgement:
        values = {"verdict": judgement.verdict, "figures": judgement.headline}
        values |= {"covers": judgement.covers, "motion_verdict": judgement.motion_verdict}
        values |= {f"reason {n}": text for n, text in enumerate(judgement.reasons, start=1)}
        brief = Brief.of("sought") if judgement.verdict == "fail" else judgement.obstacle
        if judgement.motion_verdict != "pass" and findings:
            values["likely_cause"] = findings[0].kind
            values["findings"] = " ".join(finding_lines(findings))
            if judgement.verdict == "fail" or findings[0].kind != "unexplained":
                brief = Brief.of_findings(findings)
    for name, source in sources.items():
        if source.level == Level.STALE:
            level, caution = Level.STALE, Brief.of("source_stopped", name=name)
            break
        if source.level == Level.ERROR and level == Level.OK:
            caution = Brief.of("source_troubled", name=name)
    said = (judgement.short + " so far" * bool(caution)) if judgement else "NO VERDICT YET"
    if caution:
        level, brief = max(level, Level.WARN), caution
    return Status(level, brief.after(said, instrument) if brief else said, values)
