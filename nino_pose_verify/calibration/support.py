"""Whether a motion can support a calibration, and if not, which motion to add."""

from collections.abc import Collection

import numpy as np

from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.motion import mostly_moving, scatter, spread, swings_rad
from nino_pose_verify.estimation.outliers import outlier_limit
from nino_pose_verify.estimation.solver import solve
from nino_pose_verify.estimation.stack import Stack
from nino_pose_verify.estimation.starting_values import rotation_from_orientations, with_rotation
from nino_pose_verify.estimation.terms import MOUNT, ORIGIN, Term
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import PoseTimeline
from nino_pose_verify.geometry.twists import cross_matrix
from nino_pose_verify.wording import DEG, MM

#: A motion counts if its RMS is this many times the median noise, within the bounds below. What
#: is larger than the upper bound is no noise, however badly it fits.
_NOISE_RATIO = 2.5
SWING_BOUNDS_RAD = (np.radians(2), np.radians(10))
WIDTH_BOUNDS_M = (0.005, 0.03)

#: Motion that only outliers show does not count. Smaller residuals may be a real robot's.
_LEAST_OUTLIER = np.array([0.02, np.radians(5)])
#: About a hand's length, for a marker that sits on the gripper's origin.
_LEAST_LEVER_M = 0.1

#: Two frames need three poses or four points, and a fit must be able to leave some out.
LEAST_POSTURES, LEAST_POINTS = 4, 6

_TURN_BOTH = "Turn it by 30 degrees or more about each of two different axes"


def motion_shortfall(robot: PoseTimeline, position_only: bool) -> str:
    """Return which motion to add for a calibration, or nothing if the robot's is enough."""
    if len(robot) < 2:
        return "there are too few reported poses. Record the gripper while it moves and turns."
    poses = robot.poses[mostly_moving(robot, robot.stamps_ns, 5000)]
    noise_m, noise_rad = _own_noise(robot)
    shortfall = turn_shortfall(poses, noise_rad)
    if position_only and not shortfall:
        return _path_shortfall(poses.position_m, None, noise_m)
    return shortfall


def fit_shortfall(stack: Stack, terms: Collection[Term], leniency: float = 1.0) -> str:
    """Return which motion the observations lack for the fitted frames, given their noise.

    ``leniency`` divides what is asked for. Several recordings lack nothing if one of them has it.
    """
    shortfall = _shortfall(stack.as_one, stack.first.observations.robot, terms, leniency)
    for block in stack.blocks if shortfall and stack.blocks[1:] else ():
        own = solve([block], [t for t in terms if t.applies_to(block)], stack.values).model
        if len(block) >= LEAST_POINTS and not _shortfall(
            own, own.observations.robot, terms, leniency
        ):
            return ""
    return shortfall


def _shortfall(
    fit: ErrorModel, robot: PoseTimeline, terms: Collection[Term], leniency: float
) -> str:
    lengths = norm(fit.residuals)[:, fit.known]
    usual = np.all(lengths <= outlier_limit(lengths, _LEAST_OUTLIER[: len(lengths)]), axis=0)
    X_WG = fit.X_WG[fit.known][usual]
    if ORIGIN in terms and MOUNT in terms and turn_shortfall(X_WG, np.inf, leniency):
        shortfall = turn_shortfall(X_WG, _orientation_noise_rad(fit, robot), leniency)
        if shortfall:
            return shortfall
    if ORIGIN in terms and not (fit.block.has_orientation or fit.is_poor()):
        p_WB = (X_WG @ fit.X_GB).position_m
        return _path_shortfall(p_WB, X_WG if MOUNT in terms else None, fit.misfit()[0], leniency)
    return ""


def _own_noise(robot: PoseTimeline) -> tuple[float, float]:
    """Return the median noise in m and rad. Poses a second apart, as postures are, show none."""
    if len(robot) < 2 or np.median(np.diff(robot.stamps_ns)) >= NS_PER_S:
        return 0.0, 0.0
    noise_m, noise_rad = (float(np.median(samples)) for samples in scatter(robot.poses))
    return noise_m, noise_rad


def turn_shortfall(X_WG: Pose, noise_rad: float = 0.0, leniency: float = 1.0) -> str:
    """Return which turn to add, unless the gripper turns about two axes by more than the noise."""
    swings, directions = swings_rad(X_WG)
    needed_rad = np.clip(_NOISE_RATIO * noise_rad, *SWING_BOUNDS_RAD) / leniency
    if swings[0] >= needed_rad:
        return ""
    noisy = " with this much noise" if _NOISE_RATIO * noise_rad > SWING_BOUNDS_RAD[0] else ""
    turned, needed = DEG.fixed(swings[0], 1), DEG.fixed(needed_rad, 1)
    amount = f"{turned} degrees RMS, and a fit needs {needed}{noisy}"
    if swings[2] >= needed_rad and swings[2] > 2 * swings[0]:
        return (
            f"the gripper turns about one axis only, {axis_name(directions[0])}: about any other "
            f"by {amount}. Add a rotation of 30 degrees or more about a second axis, at right "
            "angles to that one."
        )
    if spread(X_WG)[0] < WIDTH_BOUNDS_M[0]:
        return f"the gripper is at rest, or nearly. {_TURN_BOTH}, and move it about."
    return f"the gripper's rotation is too small: {amount}. {_TURN_BOTH}."


def _orientation_noise_rad(fit: ErrorModel, robot: PoseTimeline) -> float:
    """Return the median noise between the two sides, such that a gross mistake is none.

    Wrong axes, a wrong quaternion order and an inverted pose all leave orientations that fit
    either as they are or inverted.
    """
    if fit.block.has_orientation:
        ways = (fit, fit.with_marker(fit.X_MB.inverse()))
        fits = [fit, *(with_rotation(each, rotation_from_orientations(each)) for each in ways)]
        return float(min(each.misfit()[1] for each in fits))
    own_rad = _own_noise(robot)[1]
    lever_m = max(float(norm(fit.X_GB.position_m)), _LEAST_LEVER_M)
    return own_rad if fit.is_poor() else max(own_rad, float(fit.misfit()[0]) / lever_m)


def _path_shortfall(p_WB: Floats, X_WG: Pose | None, noise_m: float, leniency: float = 1.0) -> str:
    """Ask for a wider path if some turn of the mocap frame hardly moves a lone marker.

    With ``X_WG``, what a shift of the marker on the gripper can make up for does not count.
    """
    moves = cross_matrix(p_WB - p_WB.mean(axis=0)).reshape(-1, 3)
    if X_WG is not None:
        R_WG = quaternion.to_matrix(X_WG.quaternion_xyzw)
        shifts = (R_WG - R_WG.mean(axis=0)).reshape(-1, 3)
        moves = moves - shifts @ np.linalg.lstsq(shifts, moves, rcond=None)[0]
    width_m = np.linalg.svd(moves, compute_uv=False)[-1] / np.sqrt(len(p_WB))
    if width_m >= np.clip(_NOISE_RATIO * noise_m, *WIDTH_BOUNDS_M) / leniency:
        return ""
    return (
        "only positions are measured, and they lie too near one line to fix the axes "
        f"({MM.amount(width_m)} RMS). Move the gripper 100 mm or more in each of two directions."
    )


def axis_name(direction: Floats) -> str:
    """Return a direction in the reference frame as words."""
    nearest = int(np.argmax(np.abs(direction)))
    if abs(direction[nearest]) > 0.98:
        return f"the reference frame's {'xyz'[nearest]}"
    x, y, z = np.round(direction * np.sign(direction[nearest]), 2) + 0.0
    return f"({x:g}, {y:g}, {z:g}) in the reference frame"
