"""The tool centre from pivoting on it: ``R_MB p_BT + p_MB = p_MT + noise``, which is linear."""

import numpy as np
from scipy.special import fdtri

from nino_pose_verify.calibration.survey import intervals
from nino_pose_verify.calibration.survey.bodies import TrackedBody
from nino_pose_verify.data.survey_results import PivotSurvey
from nino_pose_verify.errors import CannotFitError, InputError
from nino_pose_verify.estimation.motion import sparse, swings_rad
from nino_pose_verify.estimation.starting_values import without_outliers
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import PoseTimeline
from nino_pose_verify.remarks import remark
from nino_pose_verify.wording import DEG, MM

#: Mocap's error drifts and follows the tilt, so more frames do not average it out. Poses this far
#: apart count as independent, up to as many as the solver has blocks of time.
_APART_RAD, _MOST_POSES, _LEAST_POSES = np.radians(10), 12, 4
#: With less, RMS, an error of the tip is over ten times the residual that it leaves.
_LEAST_TILT_RAD = np.radians(5)
#: Ordinary optical mocap drifts by less. A wider wander is no tip in a socket.
_LEAST_SLIP_M, _WIDEST_WANDER_M = 0.001, 0.005
#: Noise alone leaves a few outliers in a hundred. At a half, they would pass for the socket.
_USUAL_OUTLIERS, _MOST_OUTLIERS = 0.05, 0.25
#: These bound the time of leaving outliers out.
_MOST_FRAMES, _ROUNDS = 2000, 10
_TILT = "Keep the tip in its socket, and tilt by 30 degrees to the front, the back and both sides."
_SEAT = "Seat it in a socket that cannot move, press lightly, and record only while it is there."


def survey_pivot(body: TrackedBody, notes: list[str]) -> PivotSurvey:
    """Return the point of the body that stood still."""
    if not body.has_orientation:
        raise InputError("pivoting needs orientations. Track the gripper as a rigid body.")
    every = used = sparse(body.moving(), _MOST_FRAMES)
    for _ in range(_ROUNDS):
        tips_m = every.poses.transform_points(_fit(used.poses)[0])
        usual = without_outliers((tips_m - np.median(tips_m, axis=0))[None])
        used = every if usual is None else every[usual]
    tilt_rad, poses = _tilt(used.poses), _independent(used.poses)
    p_BT, residuals_m = _fit(used.poses)
    _refuse_slip(body, used, poses)
    wander_m = float(np.percentile(norm(residuals_m), 95))
    if wander_m > _WIDEST_WANDER_M:
        raise CannotFitError(
            f"no point of the gripper stays still: the best wanders by {MM.amount(wander_m)}. "
            f"{_SEAT} If it was, check mocap_body, mocap_quaternion_order and mocap_inverted."
        )
    share = 1 - len(used) / len(every)
    if share > _MOST_OUTLIERS:
        raise CannotFitError(f"the tip slipped or lifted for {share:.0%} of the motion. {_SEAT}")
    if share:
        notes.append(remark("pivot_outliers", share=share, unusual=share > _USUAL_OUTLIERS))
    A = _centred(quaternion.to_matrix(used.poses.quaternion_xyzw), len(used)).reshape(-1, 3)
    variance = intervals.widened_variance(np.sum(residuals_m**2), 3 * poses - 6)
    return PivotSurvey(p_BT, variance * np.linalg.inv(A.T @ A), len(used), tilt_rad, wander_m)


def _fit(X_MB: Pose, slip: int = 0) -> tuple[Floats, Floats]:
    """Return p_BT, and the residuals (n, 3). From the frame ``slip`` on, p_MT is another."""
    A = _centred(quaternion.to_matrix(X_MB.quaternion_xyzw), slip)
    b = _centred(X_MB.position_m, slip)
    p_BT: Floats = np.linalg.lstsq(A.reshape(-1, 3), -b.ravel(), rcond=None)[0].astype(float)
    return p_BT, A @ p_BT + b


def _centred(values: Floats, cut: int) -> Floats:
    """Take the mean from the rows before ``cut`` and from the rest, which eliminates p_MT."""
    return np.concatenate([v - v.mean(axis=0) for v in np.split(values, [cut]) if len(v)])


def _tilt(X_MB: Pose) -> float:
    least, _, most = swings_rad(X_MB)[0]
    if least >= _LEAST_TILT_RAD:
        return float(least)
    amount = (
        f"{DEG.fixed(least, 1)} degrees RMS, and pivoting needs {DEG.fixed(_LEAST_TILT_RAD, 0)}"
    )
    if most >= max(_LEAST_TILT_RAD, 2 * least):
        raise CannotFitError(
            f"the gripper turns about one axis only: about any other by {amount}. "
            "Also tilt it by 30 degrees each way at right angles to that motion."
        )
    raise CannotFitError(f"the gripper tilts too little: {amount}. {_TILT}")


def _independent(X_MB: Pose) -> int:
    count = 0
    while len(X_MB) and count < _MOST_POSES:
        X_MB, count = X_MB[X_MB.angle_rad(X_MB[0]) > _APART_RAD], count + 1
    if count < _LEAST_POSES:
        raise CannotFitError(
            f"pivoting needs {_LEAST_POSES} clearly different tilts and has {count}. {_TILT}"
        )
    return count


def _refuse_slip(body: TrackedBody, track: PoseTimeline, poses: int) -> None:
    """Raise if a socket that moved once fits better than chance allows (an F test)."""
    cuts = np.unique(np.linspace(0, len(track), 50, dtype=int))[1:-1]
    cut = min(cuts, key=lambda cut: np.sum(_fit(track.poses, cut)[1] ** 2))
    (_, fixed), (p_BT, moved) = _fit(track.poses), _fit(track.poses, cut)
    before, after = np.split(track.poses.transform_points(p_BT), [cut])
    step_m, freedom = float(norm(after.mean(axis=0) - before.mean(axis=0))), 3 * poses - 9
    by_chance = 1 + 3 / freedom * fdtri(3, freedom, 1 - intervals.FALSE_ALARM)
    if step_m > _LEAST_SLIP_M and np.sum(fixed**2) > by_chance * np.sum(moved**2):
        when = body.when(track.stamps_ns[cut])
        raise CannotFitError(f"the tip slipped by {MM.amount(step_m)} at about {when}. {_SEAT}")
