import json
from pathlib import Path

import numpy as np
import pytest
from four_joints import MODEL, X_BG, X_WM, gripper, pose, postures, seen, write
from scipy.spatial.transform import Rotation

from bench.trust_arm import matrix, values
from nino_pose_verify import Settings, calibrate, survey, verify, write_report
from nino_pose_verify.data.spread import spread_of

LIMITS = {"position_tolerance_m": 0.005, "orientation_tolerance_deg": 2}
RESTS = gripper([[-0.5, -0.3, 0, -1], [-1, -0.2, 0.6, -0.5], [-0.3, -0.8, -0.5, -1.5]])
POINTS = np.array([[0, 0, 0], [0.4, 0, 0], [0.3, -0.3, 0], [0, -0.25, 0], [0.2, -0.1, 0.3]])
SQUARE = np.eye(4)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def rests(rng, count=1, X_WM=SQUARE, true=RESTS, columns=7):
    measured = seen(true[:count], rng, X_WM)[:, :columns]
    return write("rests.csv", known=values(RESTS[:count]), measured=measured)


def points(rng, sigma_m=0.0):
    touched = matrix(POINTS + rng.normal(0, 1, POINTS.shape) * sigma_m, Rotation.identity(5))
    return write("points.csv", known=POINTS, measured=values(np.linalg.inv(X_WM) @ touched)[:, :3])


def mount_error(settings):
    found, true = np.array(settings.gripper_in_body), values(X_BG)
    turn = Rotation.from_quat(found[3:]) * Rotation.from_quat(true[3:]).inv()
    return np.append(found[:3] - true[:3], turn.as_rotvec())


@pytest.mark.parametrize(
    ("zeros_deg", "verdict"),
    [((0, 0, 0, 0), "pass"), ((3, 0, 0, 0), "fail"), ((0, 0, 0, 3), "fail")],
)
def test_one_rest_and_the_square_on_the_origin_are_enough(cli, rng, zeros_deg, verdict):
    status, out, _ = cli("survey", "--rests", rests(rng), "--out", "rig")
    assert status == 0 and "--keep mocap_in_reference --keep gripper_in_body" in out
    settings = Settings.load("rig/survey.yaml", **MODEL, **LIMITS)
    assert np.abs(mount_error(settings)[:3]).max() < 5e-4 and not settings.calibration.lacks_frames
    result = verify(postures("run.csv", zeros_deg, X_WM=SQUARE), settings)
    assert (result.verdict, result.claim) == (verdict, "pose")


@pytest.mark.parametrize("together", [True, False])
def test_rests_stand_on_a_surveyed_origin(rng, together):
    parts = {"points": points(rng)}
    files = [] if together else [write_report(survey(**parts), "origin")]
    more = survey(Settings.load(*files), rests=rests(rng, 3, X_WM), **parts if together else {})
    settings = Settings.load(*files, write_report(more, "mount"), **MODEL, **LIMITS)
    fitted = calibrate(postures("a.csv"), settings, keep=settings.calibration.surveyed)
    settings = Settings.load(write_report(fitted, "rig"), **MODEL, **LIMITS)
    result = verify(postures("b.csv", seed=1), settings)
    assert result.verdict == "pass" and set(result.scope.frames.values()) == {"surveyed"}


def test_the_spread_holds_the_truth_and_follows_the_origin(rng):
    errors, spreads = [], []
    for _ in range(40):
        turns = Rotation.from_rotvec(rng.normal(0, np.radians(0.5) / 2.8, (3, 3)))
        seated = RESTS @ matrix(rng.normal(0, 0.001 / 2.8, (3, 3)), turns)
        parts = {"points": points(rng, 0.003 / 2.8), "rests": rests(rng, 1, X_WM, seated)}
        settings = survey(**parts, points_uncertainty_m=0.003).settings
        origin_m = np.subtract(settings.mocap_in_reference[:3], X_WM[:3, 3])
        errors.append([*origin_m, *mount_error(settings)])
        spreads.append(spread_of(settings)[[0, 1, 2, *range(6, 12)]])
    errors, covariance = np.array(errors), np.mean([L @ L.T for L in spreads], axis=0)
    sigmas = np.sqrt(np.diag(covariance))
    assert np.mean(np.abs(errors) < 1.96 * sigmas) > 0.93
    assert np.all(errors.std(axis=0) > 0.4 * sigmas)
    expected = (covariance / np.outer(sigmas, sigmas))[:3, 3:]
    assert np.sum(np.corrcoef(errors.T)[:3, 3:] * expected) > 0.7 * np.sum(expected**2) > 0.5


def test_a_lone_marker_gets_its_place_on_the_gripper(rng):
    settings = survey(rests=rests(rng, 2, columns=3)).settings
    assert settings.gripper_in_body == pytest.approx(
        [*-np.linalg.inv(X_BG)[:3, 3], 0, 0, 0, 1], abs=3e-4
    )


@pytest.mark.parametrize(
    ("count", "origin", "cause"),
    [
        (1, X_WM, "m from the gripper"),
        (3, pose([0.02, 0, 0], [0, 0, 0]), "disagree"),
        (2, pose([0, 0, 0], [0, 0, 8]), "disagree"),
    ],
)
def test_an_origin_that_is_elsewhere_is_refused(cli, rng, count, origin, cause):
    status, out, err = cli("survey", "--rests", rests(rng, count, origin), "--out", "rig")
    assert (status, out) == (3, "") and cause in err and "--points" in err
    assert not Path("rig").exists()


def test_a_fitted_origin_cannot_vouch_for_the_rests(cli, rng):
    fitted = write_report(calibrate(postures("a.csv"), Settings(**MODEL)), "rig")
    status, _, err = cli("survey", "--rests", rests(rng, 1, X_WM), "--config", fitted)
    assert status == 2 and "fitted to the robot" in err


@pytest.mark.parametrize(
    ("bodies", "flags", "cause"),
    [
        ({"known": 3, "measured": 7}, (), "no known orientation"),
        ({"known": 7}, (), "no measured poses"),
        ({"reported": 7, "measured": 7}, (), "no table of known rests"),
        ({"known": 7, "measured": 7}, ("--rests-uncertainty-m", 1), "1 mm is 0.001"),
        ({"known": 7, "measured": 7}, ("--rests-uncertainty-deg", 0), "degrees"),
        ({"known": 7, "measured": 7}, ("--pivot", "rests.csv"), "Keep one"),
    ],
)
def test_bad_input_names_its_cause(cli, bodies, flags, cause):
    write("rests.csv", **{name: values(RESTS)[:, :columns] for name, columns in bodies.items()})
    status, _, err = cli("survey", "--rests", "rests.csv", *flags)
    assert status == 2 and cause in err


def test_the_form_gives_the_mount_that_it_was_made_up_for(cli):
    _, out, _ = cli(
        "survey", "--rests", Path(__file__).parents[2] / "config/example_rests.csv", "--json"
    )
    mount = json.loads(out)["rests"]["gripper_in_body"]
    assert mount == pytest.approx([0.03, 0, -0.04, 0, 0, 0, 1], abs=1e-3)
