"""Every sample accounted for, and why there are too few where there are."""

import numpy as np

from nino_pose_verify.data.comparison import Comparison, Outcome, RunInfo
from nino_pose_verify.data.results import SampleCounts
from nino_pose_verify.geometry.arrays import NS_PER_S
from nino_pose_verify.remarks import Remark, remark, together
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.judged_samples import FEWEST_SAMPLES, JudgedSamples
from nino_pose_verify.verdict.statistic import missed_periods
from nino_pose_verify.verdict.tally import Tally

#: A hold takes two settled samples, and one more at each end.
_SAMPLES_A_HOLD = 4
#: A reason for skipping is named if it cost this share of what the commonest did.
_WORTH_NAMING = 0.1


def count_samples(samples: JudgedSamples, tally: Tally) -> SampleCounts:
    """Count the samples, and those that the robot or a damaged file has left out."""
    rows, counts = samples.rows, dict(zip(Outcome, tally.outcomes.tolist(), strict=True))
    skipped = {o.name.lower(): n for o, n in counts.items() if n and o != Outcome.COMPARED}
    if silent := _silent_periods(rows, tally, samples.settings):
        skipped["no_robot_pose"] = silent
    if lost := _lost_in_file(rows, silent, samples.settings):
        skipped["lost_in_file"] = lost
    seconds = tally.seen.weights
    total_s = seconds.sum() + (silent + lost) * samples.weights.period_s
    return SampleCounts(
        total=sum(counts.values()) + silent + lost,
        compared=counts[Outcome.COMPARED],
        skipped=skipped,
        judged=tally.judged,
        coverage=round(float(seconds @ tally.seen.values / total_s), 12) if total_s else 0.0,
    )


def shortfalls(rows: Comparison, counts: SampleCounts, settings: Settings) -> list[str]:
    """Say why the data is too little for a pass, or nothing if it is enough."""
    if counts.compared == counts.total < FEWEST_SAMPLES and rows.run_info.is_posture_table:
        lack = remark("few_postures", needed=FEWEST_SAMPLES, total=counts.total)
    elif counts.compared < FEWEST_SAMPLES:
        lack = remark(
            "few_compared",
            compared=counts.compared,
            total=counts.total,
            coverage=counts.coverage,
            needed=FEWEST_SAMPLES,
        )
    elif counts.judged < FEWEST_SAMPLES:
        hold_s = round(_SAMPLES_A_HOLD * rows.period_ns / NS_PER_S)
        return [remark("never_settled", hold_s=hold_s if hold_s > 1 else None)]
    elif counts.coverage < settings.min_coverage:
        lack = remark("low_coverage", coverage=counts.coverage, needed=settings.min_coverage)
    else:
        return []
    return [lack, _cause(rows, counts, settings)]


def _silent_periods(rows: Comparison, tally: Tally, settings: Settings) -> int:
    """Count the samples that the robot would have given, at its own pace, while mocap ran on."""
    run_info = rows.run_info
    if run_info.is_posture_table:
        return run_info.unusable_rows
    at_end = missed_periods(np.array([run_info.trailing_silence_ns]), rows.period_ns, settings)
    return max(tally.silent + at_end, run_info.unusable_rows)


def _lost_in_file(rows: Comparison, silent: int, settings: Settings) -> int:
    """Count the samples that a damaged recording has lost, by its own count or by its gaps."""
    if not (share := rows.run_info.surviving_share):
        return 0
    in_gaps = missed_periods(np.diff(rows.stamps_ns), rows.period_ns, settings)
    return max(max(round(len(rows) * (1 / share - 1)), in_gaps) - silent, 0)


def _cause(rows: Comparison, counts: SampleCounts, settings: Settings) -> Remark:
    run_info, is_table = rows.run_info, rows.run_info.is_posture_table
    if not len(rows):
        return remark("no_poses")
    if run_info.other_frames:
        return remark("other_frames", frames=run_info.other_frames, wanted=settings.compared_frame)
    if run_info.mocap_span_ns is None:
        return remark("no_mocap_data")
    spans = remark(
        "spans",
        robot_from_s=rows.stamps_ns.min() / NS_PER_S,
        robot_to_s=rows.stamps_ns.max() / NS_PER_S,
        mocap_from_s=run_info.mocap_span_ns[0] / NS_PER_S,
        mocap_to_s=run_info.mocap_span_ns[1] / NS_PER_S,
        offset_s=settings.mocap_clock_offset_s,
    )
    if np.all(rows.outcome == Outcome.NO_MOCAP) and not counts.compared:
        return remark("clocks_apart", spans=spans)
    if not counts.skipped:
        return remark("record_more", is_table=is_table)
    most = max(counts.skipped.values())
    ranked = sorted(counts.skipped.items(), key=lambda each: -each[1])
    named = {reason: count for reason, count in ranked if count >= _WORTH_NAMING * most}
    said = [_skipped(run_info, *each) for each in named.items()]
    said += [spans] * (next(iter(named)) in ("no_mocap", "no_robot_pose") and not is_table)
    return together(*said) if said[1:] else said[0]


def _skipped(run_info: RunInfo, reason: str, count: int) -> Remark:
    if run_info.pictures and reason == "marker_lost":
        return remark("pictures_lacking", count=count)
    if run_info.is_posture_table and reason in ("marker_lost", "no_robot_pose"):
        return remark("blank_rows", count=count, measured=reason == "marker_lost", reason=reason)
    return remark(f"skipped_{reason}", count=count, reason=reason)
