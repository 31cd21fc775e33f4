"""How sure the fitted values are, and the uncertainty U of a measurement made with them."""

import numpy as np

from nino_pose_verify.data.calibration_results import (
    CalibrationUncertainty,
    FitErrors,
    PoseUncertainty,
)
from nino_pose_verify.estimation.error_model import ErrorModel, carried, cross_matrix
from nino_pose_verify.estimation.motion import progress, scatter
from nino_pose_verify.estimation.solver import Estimate
from nino_pose_verify.estimation.terms import DELAY, MOUNT, ORIGIN, Term
from nino_pose_verify.geometry.arrays import Floats, norm

_OUTLIER_MEDIANS = 5
_LEAST_REPEATS = 3
_DRAWS = 8000


def of_values(estimate: Estimate, other_clock: bool) -> CalibrationUncertainty:
    """Return half the 95% interval of each fitted value."""
    model, columns = estimate.model, estimate.system.columns
    covariance = 1.96**2 * estimate.covariance(correlated=True)

    def of_frame(term: Term, lever_m: Floats, turns: bool = True) -> PoseUncertainty | None:
        """A step turns about a point that is ``lever_m`` short of the frame's own origin."""
        if term not in columns:
            return None
        A = np.eye(len(covariance))[columns[term]]
        A[:3] -= turns * cross_matrix(lever_m) @ A[3:]
        halves = tuple(np.sqrt(np.abs(np.diag(A @ covariance @ A.T))).tolist())
        return PoseUncertainty(halves[:3], halves[3:] if turns else None)

    late_s = float(np.sqrt(np.diag(covariance)[columns[DELAY][0]])) if DELAY in columns else None
    return CalibrationUncertainty(
        of_frame(ORIGIN, model.X_WM.position_m - ORIGIN.pivot_m(model)),
        of_frame(MOUNT, model.X_GB.inverse().position_m, model.observations.has_orientation),
        mocap_delay_s=None if other_clock else late_s,
        mocap_clock_offset_s=late_s if other_clock else None,
    )


def of_measurement(estimate: Estimate, noise: Floats | None, residual: FitErrors) -> Floats:
    """Return U at the tool centre in metres and radians: mocap's noise and the values' scatter."""
    model, J, turns = estimate.model, estimate.system.J, residual.orientation_error_rad
    if turns:
        J = carried(J, model.at_tool[0].position_m - model.measured.position_m)
    variances, axes = np.linalg.eigh(estimate.covariance())
    draws = np.random.default_rng(0).normal(size=(_DRAWS, len(axes))) * np.sqrt(np.abs(variances))
    errors = np.einsum("knij,nj->kni", J[:, np.arange(_DRAWS) % J.shape[1]], draws @ axes.T)
    from_fit = np.percentile(norm(errors), 95, axis=1) * (1, turns is not None)
    # Scatter beyond the whole residual is quick motion that the robot reports too.
    ceiling = (residual.position_error_m.p95, turns.p95 if turns else 0.0)
    return np.asarray(np.hypot(0 if noise is None else np.minimum(noise, ceiling), from_fit))


def mocap_noise(model: ErrorModel) -> Floats | None:
    """Return mocap's 95% noise at the tool centre in metres and radians, or None if none shows.

    It is read from the scatter between frames, or between rows that repeat a posture.
    """
    measured, reported = model.at_tool
    if model.observations.is_posture_table:
        done = progress(model.observations.robot, model.stamps_ns, is_posture_table=True)
        repeats, error = np.diff(done) == 0, reported.inverse() @ measured
        if repeats.sum() < _LEAST_REPEATS:
            return None
        first, second = error[:-1][repeats], error[1:][repeats]
        samples = first.distance_m(second) / np.sqrt(2), first.angle_rad(second) / np.sqrt(2)
    else:
        samples = scatter(measured)
    return np.array([np.percentile(s[s <= _OUTLIER_MEDIANS * np.median(s)], 95) for s in samples])
