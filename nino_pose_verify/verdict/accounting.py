"""Every sample accounted for, and why there are too few where there are."""

import numpy as np

from nino_pose_verify.data.comparison import Comparison, Outcome
from nino_pose_verify.data.results import SampleCounts
from nino_pose_verify.errors import listing
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Ints, to_ns
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.judged_samples import FEWEST_SAMPLES, JudgedSamples

#: A hold takes two settled samples, and one more at each end.
_SAMPLES_A_HOLD = 4
_REMEDIES = {
    "no_mocap": "Keep mocap running for the whole recording.",
    "mocap_gap": "Keep the markers in view, or raise max_gap_s if mocap is that slow.",
    "marker_lost": "Keep the markers in view of the cameras.",
    "mocap_glitch": "Remove reflections, and give the body an asymmetric marker pattern.",
    "mocap_still": "Keep the markers in view, and check that the gripper really moves.",
    "lost_in_file": "The recording is damaged. Copy it again whole, or record anew.",
    "not_fitted": "Record a motion that supports the fit.",
    "no_robot_pose": "Keep the robot's driver running, or raise max_tf_gap_s if tf is that slow.",
}


def count_samples(samples: JudgedSamples, to_judge: Bools) -> SampleCounts:
    """Count the samples. ``to_judge`` selects those that would be judged if all were compared."""
    rows = samples.rows
    tally = np.bincount(rows.outcome, minlength=len(Outcome))
    skipped = {o.name.lower(): int(tally[o]) for o in Outcome if o != Outcome.COMPARED and tally[o]}
    if silent := _silent_periods(rows, samples.settings):
        skipped["no_robot_pose"] = silent
    if lost := _lost_in_file(rows, silent, samples.settings):
        skipped["lost_in_file"] = lost
    to_judge = to_judge | (rows.outcome == Outcome.WRONG_FRAME)
    seconds = samples.weights.seconds(to_judge)
    total_s = seconds.sum() + (silent + lost) * samples.weights.period_s
    compared_s = seconds[rows.compared[to_judge]].sum()
    return SampleCounts(
        total=len(rows) + silent + lost,
        compared=int(tally[Outcome.COMPARED]),
        skipped=skipped,
        judged=int(samples.judged.sum()),
        coverage=round(float(compared_s / total_s), 12) if total_s else 0.0,
    )


def shortfalls(rows: Comparison, counts: SampleCounts, settings: Settings) -> list[str]:
    """Say why the data is too little for a pass, or nothing if it is enough."""
    if counts.compared == counts.total < FEWEST_SAMPLES and rows.run_info.is_posture_table:
        lack = f"A verdict needs {FEWEST_SAMPLES} postures, and the table has {counts.total}."
    elif counts.compared < FEWEST_SAMPLES:
        lack = (
            f"Only {counts.compared} of {counts.total} samples could be compared "
            f"(coverage {counts.coverage:.0%}), and a verdict needs {FEWEST_SAMPLES}."
        )
    elif counts.judged < FEWEST_SAMPLES:
        hold_s = max(1, round(_SAMPLES_A_HOLD * rows.period_ns / NS_PER_S))
        how_long = "a second" if hold_s == 1 else f"{hold_s} s or sample faster"
        return [
            "Mocap never saw the robot settled, and judged_samples is settled. "
            f"Hold each pose for {how_long}, or set judged_samples to all."
        ]
    elif counts.coverage < settings.min_coverage:
        lack = f"Coverage is {counts.coverage:.1%}, and a pass needs {settings.min_coverage:.0%}."
    else:
        return []
    return [lack, _cause(rows, counts, settings)]


def _silent_periods(rows: Comparison, settings: Settings) -> int:
    """Count the samples that the robot would have given, at its own pace, while mocap ran on."""
    run_info = rows.run_info
    if run_info.is_posture_table:
        return run_info.unusable_rows
    silences_ns = np.append(rows.silence_ns, run_info.trailing_silence_ns)
    return max(_periods_in(silences_ns, rows.period_ns, settings), run_info.unusable_rows)


def _lost_in_file(rows: Comparison, silent: int, settings: Settings) -> int:
    """Count the samples that a damaged recording has lost, by its own count or by its gaps."""
    if not (share := rows.run_info.surviving_share):
        return 0
    in_gaps = _periods_in(np.diff(rows.stamps_ns), rows.period_ns, settings)
    return max(max(round(len(rows) * (1 / share - 1)), in_gaps) - silent, 0)


def _periods_in(gaps_ns: Ints, period_ns: int, settings: Settings) -> int:
    long_ns = gaps_ns[gaps_ns > max(to_ns(settings.max_tf_gap_s), period_ns) + period_ns]
    return int(np.sum(np.round(long_ns / period_ns) - 1))


def _cause(rows: Comparison, counts: SampleCounts, settings: Settings) -> str:
    run_info = rows.run_info
    if not len(rows):
        return "The robot gave no pose. Check that its driver and the sampler are running."
    if run_info.other_frames:
        return (
            f"Poses given in {listing(run_info.other_frames)} are not compared, since the "
            f"reference frame is {settings.compared_frame!r}. "
            "Set reference_frame, or publish the missing link."
        )
    if run_info.mocap_span_ns is None:
        return "No mocap data came. Check the mocap driver, and mocap_topic or mocap_frame."
    robot_s = rows.stamps_ns.min() / NS_PER_S, rows.stamps_ns.max() / NS_PER_S
    mocap_s = run_info.mocap_span_ns[0] / NS_PER_S, run_info.mocap_span_ns[1] / NS_PER_S
    spans = (
        f"The robot's stamps run from {robot_s[0]:.3f} to {robot_s[1]:.3f} s, and mocap's from "
        f"{mocap_s[0]:.3f} to {mocap_s[1]:.3f} s."
    )
    if settings.mocap_clock_offset_s:
        spans += f" mocap_clock_offset_s takes {settings.mocap_clock_offset_s:.3f} s off mocap's."
    if np.all(rows.outcome == Outcome.NO_MOCAP):
        return f"{spans} If the clocks differ, use --sync or set mocap_clock_offset_s."
    if not counts.skipped:
        return "Measure more postures." if run_info.is_posture_table else "Record for longer."
    reason = max(counts.skipped, key=counts.skipped.__getitem__)
    if run_info.is_posture_table and reason in ("marker_lost", "no_robot_pose"):
        side = "measured" if reason == "marker_lost" else "robot's"
        return f"{counts.skipped[reason]} rows lack the {side} pose ({reason}). Fill them in."
    most = f"{counts.skipped[reason]} samples were skipped as {reason}. {_REMEDIES[reason]}"
    timed = reason in ("no_mocap", "no_robot_pose") and not run_info.is_posture_table
    return f"{most} {spans}" if timed else most
