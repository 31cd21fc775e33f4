"""The budget of a measurement's uncertainty, and the interval that it gives the judged error."""

from dataclasses import replace
from functools import cache

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.results import Budget
from nino_pose_verify.data.spread import LENS_ROWS, SIZE, spread_with
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import NS_PER_S, Bools, Floats, Ints, norm
from nino_pose_verify.geometry.twists import frame_jacobian
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.limits import Limit
from nino_pose_verify.verdict.statistic import Weights, judged_statistic, judged_statistics
from nino_pose_verify.verdict.uncertainty.absorbed import absorbed_spread
from nino_pose_verify.verdict.uncertainty.camera import CameraErrors, breathing_m
from nino_pose_verify.verdict.uncertainty.noise import Noise
from nino_pose_verify.verdict.uncertainty.region import beyond

#: So many calibrations are drawn, and each is tried on so many samples.
_DRAWS, _SAMPLES = 400, 200
#: This bounds the time.
_MOST_FOR_NOISE = 20_000
#: The widths behind the draws err on the wide side. In bench.trust the true error is over their
#: 92nd percentile as rarely as it is under their 5th, for about one robot in twenty.
_PERCENTILES = (5, 92)
#: The robot's own error counts as so many independent values, however many samples show it.
_OWN_VALUES = 1.5
#: A camera's noise hides how small that error is, so more is put down to the frames. Chosen on the
#: seeds of bench.camera below FIRST_SEED.
_OWN_VALUES_BY_CAMERA = 5.0


def measured_limits(
    rows: Comparison,
    judged: Bools,
    weights: Weights,
    settings: Settings,
    scatter: tuple[float, float],
) -> tuple[Limit, Limit]:
    """Return the limits on position and orientation, with all that is unknown about these rows.

    ``scatter`` is the part of each stated uncertainty that is known to be in the errors already.
    """
    limits = [Limit.position(settings), Limit.orientation(settings)]
    if not judged.any():
        return limits[0], limits[1]
    frames, index = Frames.of(settings, rows.run_info.position_only), np.flatnonzero(rows.compared)
    seen = rows[index[:_MOST_FOR_NOISE]]
    noise = Noise.of(seen.stamps_ns, seen.measured, seen.reported)
    saved = spread = spread_with(rows.run_info.pictures, settings)
    camera = CameraErrors.at(rows, index, settings)
    if settings.calibration.bare_fits:
        seen = rows[index[:: 1 + len(index) // _MOST_FOR_NOISE]]
        bound = absorbed_spread(
            seen.measured, seen.reported, noise, frames, settings.calibration.bare_fits
        )
        spread = np.hstack([saved, np.pad(bound, ((0, len(saved) - SIZE), (0, 0)))])
    # A fit with a chain has put mocap's distortion into the spread, and only noise into U.
    has_warp = settings.calibration.knows_flaws
    own = [limit(settings.with_own_uncertainty()) for limit in (Limit.position, Limit.orientation)]
    for i, sizes in enumerate((rows.position_error_m, rows.orientation_error_rad)):
        if i and frames.position_only:
            break
        stated = limits[i].uncertainty
        white, jitter = (noise.mocap[i], noise.jitter[i]) if noise else (0.0, 0.0)
        if camera:
            white = np.hypot(camera.noise[i], 0.0 if i else breathing_m(rows, settings))
        # What changes slowly cannot be told from the robot's error. It is taken to be no smaller
        # than the noise, as is usual for optical mocap.
        slow = np.sqrt(max(stated**2 - white**2 - jitter**2, white**2))
        if rounded_s := rows.run_info.shared_time_ns / NS_PER_S:
            # Of rows that share a time the first is kept, which is late or early by up to a step.
            speeds = norm(rows.velocity(index[:: 1 + len(index) // _MOST_FOR_NOISE])[i])
            jitter = np.hypot(jitter, rounded_s * np.percentile(speeds, 95))
        late = moved = optics = down = up = 0.0
        if spread.any():
            some = weights.representatives(sizes, judged, limits[i].tolerance, _SAMPLES)
            J = sensitivity(rows, some, frames)[i]
            errors = rows.measured[some].minus(rows.reported[some])[i]
            # Outside the region of the fit, all that the fit left out grows with the distance.
            X_WG = rows.reported[some] @ frames.X_GP.inverse()
            growth = 1 + beyond(settings.calibration.region, X_WG)[:, None, None]
            of_delay, of_frames = (
                J[..., -1:] @ spread[SIZE - 1 : SIZE],
                J[..., :-1] @ spread[: SIZE - 1],
            )
            known, of_lens = J @ saved[:SIZE], np.zeros((*errors.shape, 0))
            if near := CameraErrors.at(rows, some, settings):
                # The first columns are the frames', which make up for some of the lens.
                known, whole = (
                    known + near.by_lens[i] @ saved[SIZE:],
                    near.by_lens[i] @ spread[SIZE:],
                )
                refocused = near.by_focus[i] * near.pictures.refocused
                of_lens = growth * np.concatenate([whole[..., LENS_ROWS], refocused], axis=-1)
                known, whole[..., LENS_ROWS] = np.concatenate([known, refocused], axis=-1), 0
                of_frames, optics = of_frames + whole, _sizes(of_lens)
            late, moved = _sizes(of_delay), _sizes(growth * of_frames)
            least = _least_errors(
                errors, growth.mean() * known, _OWN_VALUES_BY_CAMERA if camera else _OWN_VALUES
            )
            effects = np.concatenate([of_delay + growth * of_frames, of_lens], axis=-1)
            down, up = _margins(errors, effects, least, settings.judged_statistic)
        budget = Budget(*map(float, (white, slow, np.hypot(jitter, late), moved, optics)))
        of_mocap = max(stated, float(np.sqrt(white**2 + jitter**2 + slow**2)))
        # Noise only adds to the errors, unless there are few. What lasts may also cancel them.
        e = weights.judged_error(sizes, judged, limits[i].tolerance) or 0.0
        bias, drift = stated, white - (e - np.sqrt(max(e**2 - white**2, 0)))
        if has_warp and stated < 2 * white and not camera:
            bias, drift = own[i].uncertainty, 0.0
        lasting = max(np.sqrt(max(bias**2 - scatter[i] ** 2, 0)), drift)
        unseen = max(lasting, of_mocap / np.sqrt(judged.sum()))
        limits[i] = replace(
            limits[i],
            uncertainty=float(np.hypot(of_mocap, np.hypot(late, np.hypot(moved, optics)))),
            margins=(float(np.hypot(down, of_mocap)), float(np.hypot(up, unseen))),
            budget=budget,
        )
    return limits[0], limits[1]


def sensitivity(rows: Comparison, index: Ints, frames: Frames) -> Floats:
    """Return d(error) / d(calibration) at some rows as (2, n, 3, 13), in `data.spread`'s order."""
    X_WP = rows.reported[index]
    X_WG = X_WP @ frames.X_GP.inverse()
    R_WB = quaternion.to_matrix((X_WG @ frames.X_BG.inverse()).quaternion_xyzw)
    of_origin = frame_jacobian(X_WP.position_m - frames.X_WM.position_m)
    of_mount = frame_jacobian(X_WP.position_m - X_WG.position_m, R_WB)
    return np.concatenate([of_origin, of_mount, rows.velocity(index)[..., None]], axis=-1)


def _sizes(effects: Floats) -> float:
    """Return the 95% size of what standard normal values do, through effects (n, 3, k)."""
    return float(np.percentile(norm(_drawn(effects)), 95))


def _margins(errors: Floats, effects: Floats, least: Floats, name: str) -> tuple[float, float]:
    """Return how far below and above its value the statistic of errors (n, 3) may truly lie."""
    as_given = judged_statistic(name, norm(errors))
    drawn = judged_statistics(name, norm(errors + _drawn(effects)))
    low, high = np.percentile(drawn, _PERCENTILES)
    low = min(low, judged_statistic(name, norm(least)))
    return max(as_given - low, 0.0), max(high - as_given, 0.0)


def _least_errors(errors: Floats, effects: Floats, n: float) -> Floats:
    """Return the errors under the calibration that is likeliest once they are seen as well.

    Hardly any draw hits the one calibration that would explain the errors away, and without this
    a perfect robot could fail on uncertain frames. It minimises ``|z|^2 + n log(mean square)``,
    for a robot whose own error is n values of an unknown size.
    """
    U, sizes, _ = np.linalg.svd(effects.reshape(errors.size, -1), full_matrices=False)
    e = errors.ravel()
    if not e.any():
        return errors
    # The minimum is a ridge regression's, with a ridge of the sum of squares that is left over n.
    ridges = e @ e / n * np.geomspace(1, 1e-6, 60)[:, None]
    z = sizes * (e @ U) / (sizes**2 + ridges)
    left = e - z * sizes @ U.T
    costs = np.sum(z**2, axis=1) + n * np.log(np.sum(left**2, axis=1) + ridges[-1])
    return np.asarray(left[np.argmin(costs)].reshape(errors.shape))


def _drawn(effects: Floats) -> Floats:
    """Return (draws, n, 3)."""
    return np.tensordot(_normals(effects.shape[-1]), effects, (1, 2))


@cache
def _normals(count: int) -> Floats:
    """Return the same draws in every run, with a mean of just 0 and a covariance of just 1."""
    half = np.linalg.qr(np.random.default_rng(0).normal(size=(_DRAWS // 2, count)))[0]
    return np.asarray(np.vstack([half, -half]) * np.sqrt(len(half)))
