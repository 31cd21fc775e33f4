"""Repeated trials: a survey's 95% intervals hold the truth, and are not much wider than need be."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import chi
from survey_samples import P_WM, POINTS, R_WM, RATE_HZ, TIP, in_mocap, pivoting, sweeping

from nino_pose_verify import CannotFitError, Pose, Settings
from nino_pose_verify.calibration.survey.bar import survey_bar
from nino_pose_verify.calibration.survey.bodies import TrackedBody
from nino_pose_verify.calibration.survey.origin import survey_origin
from nino_pose_verify.calibration.survey.pivot import survey_pivot
from nino_pose_verify.calibration.survey.points import Points
from nino_pose_verify.geometry.timeline import PoseTimeline

RADIUS_SIGMAS = chi(3).ppf(0.95)


def body(p, R, is_posture_table=False):
    track = PoseTimeline(np.arange(len(p)) * (10**9 // RATE_HZ), Pose(p, R.as_quat()))
    return TrackedBody(track, "", "", True, is_posture_table, 0)


def origin_trials(count, truly_mm, shared_mm=0.0, trials=100):
    """Points said to be known to 1 mm. Return errors over their half intervals, if not refused."""
    rng, values, far = np.random.default_rng(count), [], []
    for _ in range(trials):
        known = POINTS[:count] if count <= len(POINTS) else rng.uniform(0, 0.4, (count, 3))
        off_mm = rng.normal(size=(count, 3)) * truly_mm + rng.normal(size=3) * shared_mm
        measured = in_mocap(known + off_mm / 1000 / RADIUS_SIGMAS)
        try:
            found = survey_origin(Points(("",) * count, known, measured, ""), 0.001, 0.0)
        except CannotFitError:
            continue
        p, R = np.split(found.mocap_in_reference.as_values(), [3])
        error = np.append(p - P_WM, (Rotation.from_quat(R) * R_WM.inv()).as_rotvec())
        values.append(np.abs(error) / (1.96 * np.sqrt(np.diag(found.covariance))))
        place = known.mean(axis=0) + Rotation.random(random_state=rng).apply([1.0, 0, 0])
        seen = Rotation.from_quat(R).apply(in_mocap(place)) + p
        far.append(np.linalg.norm(seen - place) / found.uncertainties_m[-1])
    return np.array(values), np.array(far)


def pivot_trials(trials=25, rows=slice(None), **errors):
    rng, ratios, halves = np.random.default_rng(1), [], []
    for _ in range(trials):
        p, R = pivoting(rng, **errors)
        found = survey_pivot(body(p[rows], R[rows], rows != slice(None)), [])
        halves.append(1.96 * np.sqrt(np.diag(found.covariance)))
        ratios.append(np.abs(found.tool_in_body_m - TIP) / halves[-1])
    return np.array(ratios), np.array(halves)


def bar_trials(slow_s, trials=20):
    """Return the share of single measurements' errors that each trial's uncertainties hold."""
    rng, held = np.random.default_rng(2), []
    for _ in range(trials):
        found = survey_bar(*(body(*end) for end in sweeping(rng, slow_s)), None, Settings())
        sigmas = found.position_uncertainty_m / 3e-4, found.orientation_uncertainty_rad / 2e-3
        held.append(chi(3).cdf(sigmas))
    return np.array(held)


@pytest.mark.parametrize(
    ("count", "truly_mm", "shared_mm"),
    [(3, 1.0, 0), (4, 1.0, 0), (4, 1.5, 0), (12, 0.3, 1.0), (12, (0.3, 0.3, 1.7), 0)],
    ids=["three", "four", "worse than stated", "a shared error", "poor heights"],
)
def test_the_origins_intervals_hold_the_truth(count, truly_mm, shared_mm):
    values, far = origin_trials(count, truly_mm, shared_mm)
    assert len(far) >= (98 if truly_mm == 1.0 else 80)
    assert np.mean(values <= 1, axis=0).min() >= 0.9
    assert np.mean(far <= 1) >= 0.9
    assert np.percentile(values, 95) > 0.4


@pytest.mark.parametrize(
    "errors",
    [{}, {"slow_s": 2.0}, {"warp": 3e-4}, {"rows": slice(0, 300, 50)}],
    ids=["white", "slow", "following the tilt", "six postures"],
)
def test_the_tips_intervals_hold_the_truth(errors):
    ratios, halves_m = pivot_trials(**errors)
    assert np.mean(ratios <= 1) >= 0.9
    assert np.median(halves_m) < 0.001


@pytest.mark.parametrize("slow_s", [0.0, 1.0])
def test_the_bars_uncertainty_holds_single_measurements(slow_s):
    held = bar_trials(slow_s).mean(axis=0)
    assert np.all((held > 0.9) & (held < 0.97))
