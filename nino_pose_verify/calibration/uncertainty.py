"""What stays unknown about a calibration's values."""

from functools import partial

import numpy as np

from nino_pose_verify.calibration.levelling import levelling_spread
from nino_pose_verify.data.calibration_results import CalibrationUncertainty, PoseUncertainty
from nino_pose_verify.data.pictures import FITTED, LENS_SIZE
from nino_pose_verify.data.spread import LENS_ROWS, ROWS, spread_with
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.linear_system import jacobian
from nino_pose_verify.estimation.solver import Estimate
from nino_pose_verify.estimation.terms import DELAY, MOUNT, ORIGIN, Term
from nino_pose_verify.estimation.terms.frames import MOUNT_TURN
from nino_pose_verify.estimation.terms.lens import Lens, by_lens
from nino_pose_verify.geometry.arrays import RADIUS_SIGMAS, Floats, norm
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.uncertainty.absorbed import absorbed_spread
from nino_pose_verify.verdict.uncertainty.noise import Noise

_NAMES: dict[Term, str] = dict(zip((ORIGIN, MOUNT, DELAY), ROWS, strict=True))


def covariance(estimate: Estimate, given: Settings, noise: Noise | None) -> Floats:
    """Return the covariance of the 13 values, and of any lens, in the order of `data.spread`.

    A value that is kept keeps its spread, and passes it on to those that were fitted beside it.
    """
    model, columns = estimate.model, estimate.system.columns
    spread = spread_with(model.block.pictures, given)
    by_step = np.zeros((len(spread), len(estimate.system.values)))
    for term, name in (*_NAMES.items(), (MOUNT_TURN, _NAMES[MOUNT])):
        if term in columns:
            by_step[ROWS[name], columns[term]] = term.in_setting(model)
    J = np.zeros((*estimate.system.r.shape, len(spread)))
    for lens in Lens.candidates(model.block):
        J[..., LENS_ROWS] = estimate.stack.by_quantity(_by_lens)
        if lens in columns:
            by_step[LENS_ROWS, columns[lens]] = lens.in_setting(model)
            spread[LENS_ROWS, LENS_ROWS] *= ~FITTED
    for term, name in _NAMES.items():
        if term in columns:
            spread[ROWS[name]] = 0
        elif spread[ROWS[name]].any() and term in type(term).candidates(model.block):
            per_step = estimate.stack.by_quantity(partial(jacobian, terms=[term]))
            J[..., ROWS[name]] = per_step @ np.linalg.pinv(term.in_setting(model))
    spread += by_step @ estimate.response(J @ spread)
    if model.observations.arm is None:
        fitted = [name for term, name in _NAMES.items() if term in columns]
        measured, reported = (X[model.known] for X in model.at_tool)
        speed = np.sqrt(np.mean(norm(model.velocity[0]) ** 2)) if DELAY in columns else 0.0
        bound = absorbed_spread(measured, reported, noise, model.frames, fitted, speed or np.inf)
        bounds = bound, levelling_spread(model)
        spread = np.hstack(
            [spread, *(np.pad(b, ((0, len(spread) - len(b)), (0, 0))) for b in bounds)]
        )
    own = by_step @ estimate.covariance(correlated=True) @ by_step.T
    return np.asarray(own + spread @ spread.T)


def _by_lens(model: ErrorModel) -> Floats:
    """Every recording's pictures are of the same print, by the same camera."""
    shape = model.residuals.shape
    return by_lens(model)[: shape[0]] if model.block.pictures else np.zeros((*shape, LENS_SIZE))


def of_values(covariance: Floats, fit: ErrorModel, other_clock: bool) -> CalibrationUncertainty:
    """Return half the 95% interval of each fitted value."""
    halves = tuple((1.96 * np.sqrt(np.abs(np.diag(covariance)))).tolist())
    origin, mount, (late_s,) = (halves[rows] for rows in ROWS.values())
    turn_rad = mount[3:] if fit.observations.has_orientation else None
    fits_mount = MOUNT in fit.values or MOUNT_TURN in fit.values
    return CalibrationUncertainty(
        PoseUncertainty(origin[:3], origin[3:]) if ORIGIN in fit.values else None,
        PoseUncertainty(mount[:3], turn_rad) if fits_mount else None,
        mocap_delay_s=late_s if DELAY in fit.values and not other_clock else None,
        mocap_clock_offset_s=late_s if DELAY in fit.values and other_clock else None,
    )


def with_noise(given: Settings, noise: Noise | None, fit: Estimate) -> tuple[Settings, list[str]]:
    """Return the settings with mocap's noise as their uncertainty, and a note if none shows."""
    model = fit.model
    if model.block.pictures:  # Each picture says how sure it is.
        return given, []
    if noise:
        noise_m, noise_rad = noise.mocap
        return given.with_fitted_uncertainty(
            noise_m, noise_rad * model.observations.has_orientation
        ), []
    if given.position_uncertainty_m:
        return given, []
    if model.observations.arm:
        noise_m, noise_rad = np.append(RADIUS_SIGMAS / np.sqrt(fit.system.W.max(axis=1)), 0)[:2]
        lever_m = model.at_tool[0][0].distance_m(model.measured[0])
        given = given.with_fitted_uncertainty(np.hypot(noise_m, noise_rad * lever_m), noise_rad)
    return given, [remark("noise_unseen", from_fit=bool(model.observations.arm))]
