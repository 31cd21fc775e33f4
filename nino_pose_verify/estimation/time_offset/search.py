"""Find the offset between the two clocks. Correlation proposes offsets, and fits decide.

A constant bias of the robot does not move the offset, nor do wrong frames, units or axes. Whatever
looks like lag does: a robot that reports late, and part of any backlash.
"""

import numpy as np

from nino_pose_verify.data.frames import Frames
from nino_pose_verify.errors import CannotFitError, InputError
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.motion import LEVER_M, mostly_moving, scatter, sparse, spread
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import solve
from nino_pose_verify.estimation.terms import DELAY, FRAMES
from nino_pose_verify.estimation.time_offset import trials
from nino_pose_verify.estimation.time_offset.correlation import Peaks, correlate
from nino_pose_verify.estimation.time_offset.trials import SAME_OFFSET_NS, OffsetTrial
from nino_pose_verify.geometry.arrays import NS_PER_S, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import PoseTimeline
from nino_pose_verify.geometry.units import decades
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings import Settings

LEAST_PAIRS = 20
#: These bound the time of the search.
_PEAKS_TRIED, _NEAREST_TRIED = 8, 4
_TRIAL_FRAMES, _FINAL_PAIRS = 20_000, 4000
#: Moving means going this far, and this many times the noise.
_LEAST_MOTION_M, _NOISE_RATIO = 0.005, 5
#: Once a fit leaves less than this, peaks below this share of its correlation are passed over.
_CLOSE_MISMATCH, _RIVAL_CORRELATION = 0.05, 0.85
#: A shift in time that must make the fit this many times worse.
_PROBE_S, _PROBE_PAIRS, _CLEARLY_WORSE = 0.5, 1000, 1.1


def fit_time_offset(segment: Segment, settings: Settings) -> Settings:
    """Return the settings with the ``mocap_clock_offset_s`` at which the motions agree."""
    if segment.is_posture_table:
        raise InputError("the rows of a posture table are paired already. Leave --sync out.")
    offset_ns = find_offset_ns(segment, settings, segment.marker(settings))
    return settings.replace(
        mocap_clock_offset_s=(offset_ns - to_ns(settings.mocap_delay_s)) / NS_PER_S
    )


def find_offset_ns(segment: Segment, settings: Settings, marker: PoseTimeline) -> int:
    """Return the mocap stamp minus the robot's for one instant, or raise `CannotFitError`."""
    frames = Frames.of(settings, segment.position_only)
    _refuse_rest(segment.robot, marker)
    marker = _in_robot_units(marker, segment.robot)
    X_WB = PoseTimeline(segment.robot.stamps_ns, segment.robot.poses @ frames.X_BG.inverse())
    peaks = correlate(X_WB, marker, not segment.position_only)
    thinned = sparse(marker, _TRIAL_FRAMES)
    tried: list[OffsetTrial] = []
    for start_ns, correlation in _starts(peaks, frames.offset_ns):
        if _worth_trying(start_ns, correlation, tried):
            paired = Observations.of(segment, settings, start_ns, thinned)
            tried += (
                [OffsetTrial.of(paired, correlation or 0.0)] if len(paired) >= LEAST_PAIRS else []
            )
    paired = Observations.of(segment, settings, trials.choose(tried, settings).offset_ns, marker)
    fit = trials.fit_with_own_frames(paired.thinned(_FINAL_PAIRS))
    _refuse_steady(fit)
    return fit.offset_ns


def _starts(peaks: Peaks, given_ns: int) -> list[tuple[int, float | None]]:
    """Return the offsets to try, each with its correlation if it is a peak."""
    # Of the many peaks of a periodic motion, those next to the given offset must be tried too.
    high = np.flatnonzero(peaks.correlation > _RIVAL_CORRELATION * peaks.correlation[:1].sum())
    nearest = high[np.argsort(np.abs(peaks.offsets_ns[high] - given_ns))[:_NEAREST_TRIED]]
    chosen = dict.fromkeys([*range(min(_PEAKS_TRIED, len(peaks.offsets_ns))), *nearest])
    return [*((int(peaks.offsets_ns[i]), peaks.correlation[i]) for i in chosen), (given_ns, None)]


def _worth_trying(start_ns: int, correlation: float | None, tried: list[OffsetTrial]) -> bool:
    close = [t for t in tried if t.mismatch.min() < _CLOSE_MISMATCH]
    if any(abs(start_ns - t.offset_ns) < SAME_OFFSET_NS for t in close):
        return False
    return correlation is None or all(
        correlation > _RIVAL_CORRELATION * t.correlation for t in close
    )


def _refuse_rest(robot: PoseTimeline, marker: PoseTimeline) -> None:
    for side, timeline in (("reported", robot), ("mocap", marker)):
        if len(timeline) < LEAST_PAIRS:
            raise CannotFitError(
                f"{len(timeline)} {side} poses are too few to find the time offset from. "
                "Record 10 s or more of motion, or set mocap_clock_offset_s."
            )
    if not _moves(robot, _LEAST_MOTION_M):
        raise CannotFitError(
            "there is too little motion to find the time offset from. Record the gripper moving "
            "to and fro unevenly. Or set mocap_clock_offset_s and fit no time: verify without "
            "--sync, or calibrate with --keep mocap_delay_s."
        )
    if not _moves(marker, 0.0):
        raise CannotFitError(
            "the gripper moves, but mocap shows too little motion to find the time offset "
            "(mocap_clock_offset_s) from. Check that mocap_body is the body on the gripper."
        )


def _refuse_steady(fit: ErrorModel) -> None:
    """Raise if other frames make up for a shift in time, as on a line or circle at one speed."""
    here = ErrorModel(fit.observations.thinned(_PROBE_PAIRS), fit.values)
    later = here.having({DELAY: here.values[DELAY] + _PROBE_S})
    if later.known.sum() < LEAST_PAIRS:
        return
    shifted = solve([later.block[later.known]], FRAMES, later.values, most_steps=5).model
    if all(np.all(shifted.misfit(p) < _CLEARLY_WORSE * here.misfit(p)) for p in (75, 95)):
        raise CannotFitError(
            "there is too little change of motion to find the time offset from. Record the "
            "gripper starting, stopping and turning back, or set mocap_clock_offset_s."
        )


def _moves(timeline: PoseTimeline, least_m: float) -> bool:
    noise = np.array([np.median(samples) for samples in scatter(timeline.poses)])
    needed = np.maximum(_NOISE_RATIO * noise, (least_m, least_m / LEVER_M))
    return bool(np.any(np.array(spread(_in_motion(timeline))) > needed + 1e-9))


def _in_robot_units(marker: PoseTimeline, robot: PoseTimeline) -> PoseTimeline:
    """Undo a wrong power of ten in the marker's positions."""
    robot_m, marker_m = (spread(_in_motion(each))[0] for each in (robot, marker))
    if robot_m < _LEAST_MOTION_M or not marker_m:
        return marker
    # A marker far from the gripper makes a larger path, but not by two powers of ten.
    if abs(power := decades(robot_m / marker_m)) < 2:
        return marker
    X_MB = Pose(marker.poses.position_m * 10.0**power, marker.poses.quaternion_xyzw)
    return PoseTimeline(marker.stamps_ns, X_MB)


def _in_motion(timeline: PoseTimeline) -> Pose:
    return timeline.poses[mostly_moving(timeline, timeline.stamps_ns, 2000)]
