"""The mocap origin from known points: ``X_WM p_M = p_W + noise``.

Points in one plane cannot show a mirror image, nor a rectangle that it was touched in reverse.
"""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from nino_pose_verify.calibration.survey import intervals
from nino_pose_verify.calibration.survey.points import Points
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.survey_results import OriginSurvey
from nino_pose_verify.errors import CannotFitError
from nino_pose_verify.estimation.block import Paired
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.solver import Estimate, solve
from nino_pose_verify.estimation.starting_values import closed_form
from nino_pose_verify.estimation.terms import ORIGIN
from nino_pose_verify.geometry.arrays import RADIUS_SIGMAS, Floats, Ints, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.twists import about
from nino_pose_verify.wording import MM

#: Points are in a line if they leave the turn about it this uncertain: 10 mm at 0.3 m.
_LOOSEST_RAD = np.radians(2)
#: The reach of a small arm, and of a large one.
_DISTANCES_M = (0.0, 0.3, 1.0)
#: A mistake is named if correcting it makes the points fit, or leaves this share of the squares.
_LEFT_OVER = 0.01
#: Mistakes are looked for among so many of the points that fit worst.
_SUSPECTS = 6


def survey_origin(points: Points, stated_m: float, mocap_m: float) -> OriginSurvey:
    """Fit X_WM, given the 95% uncertainties of a known point and of a measured one."""
    known_m, count = points.known_m, len(points.labels)
    if count < 3:
        raise CannotFitError(f"the origin needs 3 points and has {count}. Touch 4 or more.")
    sigma_m = float(np.hypot(stated_m, mocap_m)) / RADIUS_SIGMAS
    estimate = _fit(known_m, points.measured_m)
    model, residuals_m = estimate.model, norm(estimate.system.r[0])
    if np.sum(residuals_m**2) > _allowed(count, sigma_m):
        raise CannotFitError(_mistake(points, residuals_m, sigma_m, stated_m))
    _, widths_m, directions = np.linalg.svd(known_m - known_m.mean(axis=0), full_matrices=False)
    if 1.96 * sigma_m > _LOOSEST_RAD * norm(widths_m[1:]):
        raise CannotFitError(
            "the points lie in a line, or nearly for how well they are known, which leaves the "
            "turn about it open. Add a point well to the side of that line."
        )
    step = _covariance(estimate, sigma_m)
    # An error that all the points share, such as that of their datum, does not average out.
    step[:3, :3] += np.eye(3) * (stated_m / RADIUS_SIGMAS) ** 2

    def at(point_m: Floats) -> Floats:
        """Return the covariance of a shift of this point in W, and of a turn about it."""
        A = about(model.pivot_m - point_m)
        return np.asarray(A @ step @ A.T)

    places_m = known_m.mean(axis=0) + np.multiply.outer(_DISTANCES_M, directions)
    return OriginSurvey(
        mocap_in_reference=model.X_WM,
        covariance=at(model.X_WM.position_m),
        labels=points.labels,
        residuals_m=residuals_m,
        points_uncertainty_m=stated_m,
        distances_m=_DISTANCES_M,
        uncertainties_m=tuple(max(intervals.radius(at(p)[:3, :3]) for p in ps) for ps in places_m),
        is_flat=_squares(known_m, -points.measured_m) <= _allowed(count, sigma_m),
    )


def _fit(known_m: Floats, measured_m: Floats) -> Estimate:
    """No point loses weight: one that does not fit is named, and not passed over."""
    frames = Frames(Pose(), Pose(), Pose(), 0, position_only=True)
    points = Paired.of(Pose(measured_m), Pose(known_m), frames)
    points = replace(points, least_outlier=np.full(2, np.inf))
    return solve([points], [ORIGIN], closed_form(ErrorModel(points), [ORIGIN]).values)


def _squares(known_m: Floats, measured_m: Floats) -> float:
    return float(np.sum(_fit(known_m, measured_m).system.r ** 2))


def _allowed(count: int, sigma_m: float) -> float:
    """Return the largest sum of squares that noise explains. Two points share one distance."""
    return float(chdtri(max(3 * count - 6, 1), intervals.FALSE_ALARM)) * sigma_m**2


def _covariance(estimate: Estimate, sigma_m: float) -> Floats:
    """Return, in each direction, the larger of the solver's covariance and that of even noise.

    Few residuals can be small by luck, and those of three points all lie in their plane.
    """
    J, r = estimate.system.J.reshape(-1, 6), estimate.system.r
    variance = max(sigma_m**2, intervals.widened_variance(np.sum(r**2), r.size - 6))
    L = np.linalg.cholesky(variance * np.linalg.inv(J.T @ J))
    whiten = np.linalg.inv(L)
    ratios, axes = np.linalg.eigh(whiten @ estimate.covariance() @ whiten.T)
    return np.asarray(L @ axes * np.maximum(ratios, 1) @ (L @ axes).T)


def _mistake(points: Points, residuals_m: Floats, sigma_m: float, stated_m: float) -> str:
    """Say why the points do not fit. One is left out only if nothing explains them all."""
    suspects = np.sort(np.argsort(-residuals_m)[:_SUSPECTS])
    rows, squares = np.arange(len(residuals_m)), np.sum(residuals_m**2)
    whole = [(said, points.known_m, moved) for said, moved in _corrections(points, suspects)]
    but_one = [
        (f"point {points.labels[i]!r} does not fit the others: look for a typo, or touch it again",
         points.known_m[rows != i], points.measured_m[rows != i])
        for i in suspects
    ]  # fmt: skip
    start = f"the points are up to {MM.amount(residuals_m.max())} from where they are known to be."
    for tries in (whole, but_one):
        left = {said: _squares(known_m, measured_m) for said, known_m, measured_m in tries}
        allowed = _allowed(len(tries[0][1]), sigma_m)
        likely = [said for said in left if left[said] <= allowed]
        if not likely and min(left.values()) <= _LEFT_OVER * squares:
            likely = [min(left, key=left.__getitem__)]
        if likely:
            return f"{start} It looks as if {'. Or '.join(likely)}."
    return (
        f"{start} No single mistake explains that: check their order, their units and the "
        f"marker's radius. If they are known less well than to {MM.brief(stated_m)}, say how well "
        "with --points-uncertainty-m."
    )


def _corrections(points: Points, suspects: Ints) -> Iterator[tuple[str, Floats]]:
    """Yield mistakes, each with the measured points as they would be without it."""
    measured_m, labels = points.measured_m, points.labels
    known, measured = (np.linalg.norm(p - p.mean(axis=0)) for p in (points.known_m, measured_m))
    if known and measured:
        said = (
            f"the measured distances are {measured / known:.4g} times the known ones: check "
            "mocap_units and the unit in the header (as in known_x_mm). If both are right, the "
            "instrument's scale is off"
        )
        yield said, measured_m * known / measured
    if len(labels) > 3:
        said = "one side is the mirror image of the other: check mocap_axes, and the sign and "
        yield said + "order of the known x, y and z", -measured_m
        yield "the points were touched in reverse: follow the table's order", measured_m[::-1]
    for i, j in itertools.combinations(suspects, 2):
        swapped = measured_m.copy()
        swapped[[i, j]] = measured_m[[j, i]]
        yield f"points {labels[i]!r} and {labels[j]!r} are swapped: check their order", swapped
