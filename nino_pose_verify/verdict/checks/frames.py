"""The checks of the frames themselves: rotations, the transform's direction and the origin."""

import numpy as np

from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.results import Check
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.registration import rotation_between
from nino_pose_verify.remarks import remark
from nino_pose_verify.verdict.judged_samples import JudgedSamples
from nino_pose_verify.wording import MM

#: A larger share of quaternions that are not of unit length is no accident.
_MOST_NON_UNIT = 0.01
#: One explanation is clearly better than another if its error is this many times smaller.
_CLEARLY = 3


def valid_rotations(samples: JudgedSamples, tolerance_m: float) -> Check:
    """Check that quaternions are rotations, and that mocap is no mirror image of the robot."""
    run_info, poses = samples.rows.run_info, samples.key_poses
    if run_info.non_unit_quaternions > _MOST_NON_UNIT * run_info.quaternions:
        count, total = run_info.non_unit_quaternions, run_info.quaternions
        detail = remark("non_unit_rotations", count=count, total=total)
        return Check("valid_rotations", "fail", detail)
    reported_m, measured_m = (
        X.position_m - X.position_m.mean(0) for X in (poses.reported, poses.measured)
    )
    depth_m = np.linalg.svd(reported_m, compute_uv=False)[-1] / np.sqrt(len(poses))
    solid = len(poses) > 3 and depth_m > tolerance_m
    if solid and _CLEARLY * _misfit_m(reported_m, -measured_m) < _misfit_m(reported_m, measured_m):
        return Check("valid_rotations", "fail", remark("mirrored_path"))
    if not run_info.position_only:
        return Check("valid_rotations", "pass", remark("unit_rotations", solid=solid))
    if solid:
        return Check("valid_rotations", "pass", remark("no_mirror"))
    return Check("valid_rotations", "not_tested", remark("flat_path"))


def transform_direction(samples: JudgedSamples, tolerance_m: float) -> Check:
    """Check that the pose fits and that its inverse does not, on the robot's side or mocap's.

    The round trip takes the tool centre into the reference frame by the reported pose, and back
    by the inverse of the measured one.
    """
    poses, limit = samples.key_poses, samples.position
    frames = Frames.of(samples.settings, poses.run_info.position_only)
    X_WG = poses.reported @ frames.X_GP.inverse()
    inverted = [_round_trip_m(X_WG.inverse() @ frames.X_GP, poses.measured)]
    if not frames.position_only:
        X_MB = frames.marker(poses.measured)
        inverted.append(_round_trip_m(poses.reported, frames.measured(X_MB.inverse())))
    as_given_m, inverted_m = _round_trip_m(poses.reported, poses.measured), min(inverted)
    name, fits = "transform_direction", limit.judge(as_given_m).outcome
    sizes = {"as_given": limit.amount(as_given_m), "inverted": limit.amount(inverted_m)}
    is_clear = fits == "pass" or _CLEARLY * as_given_m < inverted_m
    if is_clear and limit.judge(inverted_m).outcome == "fail":
        return Check(name, "pass", remark("direction_right", **sizes))
    if fits == "fail" and _CLEARLY * inverted_m < as_given_m:
        return Check(name, "fail", remark("direction_wrong", **sizes))
    if fits == "pass":
        needs = remark("needs_distance", distance=MM.brief(tolerance_m))
        return Check(name, "not_tested", remark("direction_untested", **sizes), needs)
    return Check(name, "inconclusive", remark("direction_unclear", **sizes))


def origin(samples: JudgedSamples, *, different_poses: bool) -> Check:
    """Split the error into a constant offset, which is judged, and a part that varies."""
    if samples.settings.calibration.is_fitted:
        return Check("origin", "not_tested", remark("origin_fitted"))
    if not different_poses:
        return Check("origin", "not_tested", remark("origin_needs_poses"))
    limit, weights = samples.position, samples.weights.seconds(samples.judged)
    rows, judged = samples.rows, samples.judged
    # An axis at a time, since a long run's vectors would double the memory that a verdict takes.
    sides = zip(rows.measured.position_m.T, rows.reported.position_m.T, strict=True)
    offset_m = np.array([np.average((a - b)[judged], weights=weights) for a, b in sides])
    square_m2 = np.average(rows.position_error_m[judged] ** 2, weights=weights)
    varying_m = float(np.sqrt(max(square_m2 - offset_m @ offset_m, 0)))
    (x, y, z), size_m = offset_m, float(norm(offset_m))
    varying, offset, standing = (
        limit.amount(varying_m),
        limit.amount(size_m),
        limit.standing(size_m),
    )
    detail = remark(
        "constant_offset", varying=varying, offset=offset, x=x, y=y, z=z, standing=standing
    )
    return Check("origin", limit.judge(size_m).outcome, detail)


def _round_trip_m(reported: Pose, measured: Pose) -> float:
    return float(np.median(norm(measured.inverse().transform_points(reported.position_m))))


def _misfit_m(a_m: Floats, b_m: Floats) -> float:
    """Return the RMS distance between centred points after the best proper rotation."""
    return float(np.sqrt(np.mean(norm(a_m - b_m @ rotation_between(a_m, b_m).T) ** 2)))
