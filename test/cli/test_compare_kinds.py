"""Pairs of runs that differ in a known way, or whose difference `compare` cannot know."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scenarios import wander
from scipy.spatial.transform import Rotation

from nino_pose_verify import InputError, PoseSeries, Settings, compare, verify, write_report

FILES = Path(__file__).parents[1] / "cases/changes"
POS = Settings(position_tolerance_m=0.005)
TOL = POS.replace(orientation_tolerance_deg=2)
ARM6 = TOL.replace(robot_model=FILES / "arm6.urdf", gripper_frame="gripper")
RULER = POS.replace(robot_model=FILES / "ruler_dh.csv", dh_convention="standard")
X, Y, Z = np.eye(3)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("changes")
    for names, settings, fit in (
        (("before", "elbow_skips"), ARM6, False),
        (("ruler_before", "ruler_drops"), RULER, False),
        (("no_joints_before", "no_joints_after"), TOL, True),
    ):
        for name in names:
            write_report(verify(FILES / f"{name}.csv", settings, fit=fit), folder / name)
    return folder


@pytest.fixture
def compared(cli, folders):
    def of(*names):
        status, out, _ = cli("compare", *(folders / name for name in names), "--json")
        return status, json.loads(out)["changes"][0]

    return of


def test_an_elbow_that_skips(compared):
    status, change = compared("before", "elbow_skips")
    assert (status, change["kind"], change["joint"]) == (1, "intermittent", "elbow")
    assert change["position_m"] == pytest.approx(0.045, rel=0.05)
    assert change["joint_shift"] == pytest.approx(np.radians(15), rel=0.05)
    assert (change["share"], change["in_first"]) == (pytest.approx(8 / 60), False)


def test_an_elbow_that_skips_no_more(compared):
    status, change = compared("elbow_skips", "before")
    assert (status, change["joint"], change["in_first"]) == (1, "elbow", True)


def test_a_ruler_that_drops(compared):
    status, change = compared("ruler_before", "ruler_drops")
    assert (status, change["kind"], change["since"]) == (1, "partway", "row 11 (home)")
    assert change["position_m"] == pytest.approx(0.020, abs=5e-4)


def test_an_elbow_that_is_off_under_new_frames_and_without_joints(compared):
    assert compared("no_joints_before", "no_joints_after")[0] in (1, 3)


@pytest.mark.parametrize("name", ["elbow_skips", "ruler_drops"])
def test_a_fault_that_both_runs_have_is_no_change(compared, name):
    assert compared(name, name)[0] == 0


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: text.rindex("\n", 0, -1) + 1], "cut short.* 59 rows.* 60"),
        (lambda text: text[: text.index("\n") + 1], "cut short.* 0 rows"),
        (lambda text: text[:-3], "cut short"),
        (lambda text: text[:40], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: text + text.splitlines(keepends=True)[-1], "another run"),
    ],
)
def test_a_damaged_table_of_errors_is_refused(folders, tmp_path, damage, cause):
    errors = shutil.copytree(folders / "before", tmp_path / "copy") / "errors.csv"
    errors.write_text(damage(errors.read_text()))
    with pytest.raises(InputError, match=cause):
        compare(folders / "before", errors.parent)


def test_the_errors_of_another_run_are_refused(cli, folders, tmp_path):
    copy = shutil.copytree(folders / "elbow_skips", tmp_path / "copy")
    shutil.copy(folders / "before/errors.csv", copy)
    status, _, err = cli("compare", folders / "before", copy)
    assert (status, "another run" in err) == (2, True)


def run(fault=None, *, seed=1, settings=TOL, motion=wander, seconds=12, hz=10):
    """A run whose ``fault(t, position)`` gives a shift and a rotation vector, or NaN if unseen."""
    t, rng = np.arange(0, seconds, 1 / hz), np.random.default_rng(seed)
    p, q = motion(t + seed / 7)
    shift, turn = fault(t[:, None], p) if fault else (0, 0)
    turned = Rotation.from_rotvec(turn + rng.normal(0, 5e-4, p.shape)) * Rotation.from_quat(q)
    mocap = np.hstack([p + shift + rng.normal(0, 2e-4, p.shape), turned.as_quat()])
    return verify(PoseSeries(t, np.hstack([p, q])), settings, mocap=PoseSeries(t, mocap))


@pytest.fixture(scope="module")
def sound():
    return run(seed=0)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (None, ""),
        (lambda t, p: (0.002 * Z * (t > 7.95), 0), "partway"),
        (lambda t, p: (0.002 * Z * (t < 3), 0), "partway"),
        (lambda t, p: (0.003 * X * (p[:, 1:2] > 0.16), 0), "region"),
        (lambda t, p: (0.003 * Y * (t % 3 < 0.25), 0), "intermittent"),
        (lambda t, p: (np.random.default_rng(5).normal(0, 7e-4, p.shape), 0), "scatter"),
        (lambda t, p: (0, 0.01 * Z), "throughout"),
        (lambda t, p: (0, 0.01 * Z * (t > 7.95)), "partway"),
        (lambda t, p: (0, np.random.default_rng(5).normal(0, 0.003, p.shape)), "scatter"),
    ],
)
def test_each_kind_of_change_shows_while_both_runs_pass(sound, fault, kind):
    later = run(fault)
    [change] = compare(sound, later).changes
    assert (sound.verdict, later.verdict) == ("pass", "pass")
    assert (change.outcome, change.kind) == ("changed" if kind else "unchanged", kind)
    if kind == "partway":
        assert change.since in ("0.0 s", "8.0 s")
        size = max(change.position_m / 0.002, change.orientation_rad / 0.01)
        assert size == pytest.approx(1, abs=0.1)


def test_a_short_slip_in_a_long_run_shows_and_a_spike_does_not():
    before, slip, spike = (
        run(lambda t, p, s=s: (0.003 * Z * (abs(t - 100.3) < s), 0), seed=i, seconds=300, hz=50)
        for i, s in enumerate((0, 0.07, 0.01))
    )
    changes = compare(before, slip, spike).changes
    assert [change.kind for change in changes] == ["intermittent", ""]
    assert float(changes[0].since.split()[0]) == pytest.approx(100.3, abs=0.11)


def test_a_robot_that_has_become_late(sound):
    def late(t, p):
        (p_late, q_late), (_, q) = (wander(t[:, 0] + 1 / 7 - s) for s in (0.02, 0))
        return p_late - p, (Rotation.from_quat(q_late) * Rotation.from_quat(q).inv()).as_rotvec()

    [change] = compare(sound, run(late)).changes
    assert change.cause == "delay"
    assert "Mocap is 20" in change.reason or "Mocap is 19" in change.reason


def further(t):
    """The usual motion, which then goes on to half a metre away."""
    p, q = wander(t)
    return p + 0.5 * X * np.clip(t[:, None] - 8, 0, 1), q


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        (
            {"fault": lambda t, p: (0.004 * Z * (p[:, :1] > 0.8), 0), "motion": further},
            "unseen_poses",
        ),
        ({"fault": lambda t, p: (0.004 * Z * (abs(t - 5) < 0.01), 0)}, "one_sample"),
        ({"fault": lambda t, p: (np.where(abs(t - 6) < 3, np.nan, 0), 0)}, "coverage"),
        ({"settings": TOL.replace(mocap_in_reference=(1e-4, 0, 0, 0, 0, 0, 1))}, "calibration"),
    ],
)
def test_where_it_is_blind_it_says_so(sound, options, kind):
    [change] = compare(sound, run(**options)).changes
    assert (change.outcome, change.kind) == ("not_comparable", kind)


def test_a_tighter_tolerance_is_named():
    tight = TOL.replace(position_tolerance_m=0.002)
    runs = [
        run(lambda t, p: (0.003 * Z, 0), seed=i, settings=s) for i, s in enumerate((TOL, tight))
    ]
    [change] = compare(*runs).changes
    assert [each.verdict for each in runs] == ["pass", "fail"]
    assert (change.outcome, change.kind) == ("not_comparable", "verdict")
    assert "position_tolerance_m" in change.reason


def test_new_poses_without_new_errors_are_no_change(sound):
    assert compare(sound, run(motion=further)).outcome == "unchanged"


@pytest.mark.parametrize(
    ("first", "later", "outcome"),
    [
        ({"verdict": "pass"}, {"verdict": "fail"}, "not_comparable"),
        ({"verdict": "fail"}, {"verdict": "pass"}, "not_comparable"),
        (
            {"verdict": "inconclusive", "motion_verdict": "pass"},
            {"verdict": "fail"},
            "not_comparable",
        ),
        ({"verdict": "pass"}, {"verdict": "fail", "motion_verdict": "pass"}, "not_comparable"),
        ({"verdict": "pass"}, {"verdict": "inconclusive", "motion_verdict": "pass"}, "unchanged"),
    ],
)
def test_equal_errors_are_no_change_unless_the_verdict_has_turned(
    folders, tmp_path, first, later, outcome
):
    for name, verdicts in (("first", first), ("later", later)):
        path = shutil.copytree(folders / "ruler_before", tmp_path / name) / "result.json"
        document = json.loads(path.read_text())
        document.pop("motion_verdict", None)
        path.write_text(json.dumps(document | verdicts))
    assert compare(tmp_path / "first", tmp_path / "later").outcome == outcome


def test_frames_that_were_surveyed_anew_hide_nothing(sound):
    surveyed = TOL.replace(mocap_in_reference_source="surveyed")
    before = replace(sound, settings=surveyed)
    moved = TOL.replace(
        mocap_in_reference=(0, 0, 1, 0, 0, 0, 1), mocap_in_reference_source="surveyed"
    )
    later = [run(lambda t, p, z=z: (z * Z, 0), settings=moved) for z in (-1, -1.003)]
    assert [change.outcome for change in compare(before, later).changes] == ["unchanged", "changed"]


def test_a_rulers_last_digit_is_no_change(tmp_path):
    reported = np.tile(np.random.default_rng(0).integers(-200, 200, (5, 3)), (3, 1))
    header = ",".join(f"{side} {axis} (mm)" for side in ("reported", "measured") for axis in "xyz")
    runs = []
    for off_mm in (0, 1, 3):
        measured = reported + off_mm * np.outer(np.arange(15) % 4 == 0, Z)
        path = tmp_path / f"{off_mm}.csv"
        np.savetxt(path, np.hstack([reported, measured]), "%d", ",", header=header, comments="")
        runs.append(verify(path, POS))
    assert [change.outcome for change in compare(*runs).changes] == ["unchanged", "changed"]
