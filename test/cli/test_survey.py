import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from survey_samples import (
    POINTS,
    RATE_HZ,
    TIP,
    in_mocap,
    pivoting,
    sweeping,
    touching,
    write_table,
)

from nino_pose_verify import Settings, survey
from nino_pose_verify.cli.main import build_parser
from nino_pose_verify.data.recording import PoseStream, Recording
from nino_pose_verify.data.spread import spread_of
from nino_pose_verify.formats.bags.writer import write_bag
from nino_pose_verify.geometry.tf_edge import Transforms

MEASURED = in_mocap(POINTS)
EXAMPLE = (Path(__file__).parents[2] / "config/example_points.csv").read_text()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def refused(cli):
    def call(*arguments):
        status, out, err = cli("survey", *arguments, "--out", "rig")
        assert not out and not Path("rig").exists()
        return status, err

    return call


def typed(known=POINTS, measured=MEASURED, **more):
    return write_table("points.csv", False, known=(known, None), measured=(measured, None), **more)


def known_only(known=POINTS):
    return write_table("known.csv", False, known=(known, None))


def bar_table(ends, path="bar.csv"):
    return write_table(path, left=ends[0], right=ends[1])


def assert_origin(settings, atol=1e-6):
    values = settings.mocap_in_reference
    seen = Rotation.from_quat(values[3:]).apply(MEASURED) + values[:3]
    np.testing.assert_allclose(seen, POINTS, atol=atol)


def test_all_three_parts_give_one_file_and_the_next_command(cli, rng):
    pivot, bar = write_table("pivot.csv", hand=pivoting(rng)), bar_table(sweeping(rng))
    status, out, err = cli(
        "survey", "--points", typed(), "--pivot", pivot, "--bar", bar, "--out", "rig"
    )
    assert (status, err.count("note:"), err.count(" is read as ")) == (0, 4, 3)
    assert out.endswith(
        "Next: nino-verify calibrate TAKE --config rig/survey.yaml --keep mocap_in_reference "
        "--keep gripper_in_body --out rig\n"
    )
    for said in ("known to 1 mm", "radius", "at 1 m", "box that was swept", "cannot see"):
        assert said in out
    settings = Settings.load("rig/survey.yaml")
    assert_origin(settings)
    np.testing.assert_allclose(settings.gripper_in_body, [*TIP, 0, 0, 0, 1], atol=2e-4)
    assert list(settings.calibration.sources.values()) == ["surveyed", "pivoted"]
    assert list(spread_of(settings).any(axis=1)) == [True] * 9 + [False] * 4
    assert settings.position_uncertainty_m == pytest.approx(
        2.8 * np.hypot(3e-4, 2e-3 * np.linalg.norm(TIP)), rel=0.1
    )
    assert settings.orientation_uncertainty_deg == pytest.approx(np.degrees(2.8 * 2e-3), rel=0.1)
    assert settings.made_for["mocap_body"] == "hand"
    assert "already holds" in cli("survey", "--points", typed(), "--out", "rig")[2]


def test_the_files_of_separate_runs_stack(cli, refused, rng):
    pivot, bar = write_table("pivot.csv", hand=pivoting(rng)), bar_table(sweeping(rng))
    cli("survey", "--points", typed(), "--reference-frame", "base", "--out", "a")
    first = ("--config", "a/survey.yaml")
    document = json.loads(cli("survey", "--pivot", pivot, *first, "--out", "b", "--json")[1])
    cli("survey", "--bar", bar, "--out", "c")
    command = build_parser("calibrate").parse_args(shlex.split(document["next"])[1:])
    assert command.keep == ["mocap_in_reference", "gripper_in_body"]
    assert (document["origin"], document["bar"]) == (None, None)
    assert not [name for name in document["saved"] if name.startswith("mocap_in")]
    stacked = Settings.load(*command.config, "c/survey.yaml")
    assert (stacked.reference_frame, stacked.made_for["mocap_body"]) == ("base", "hand")
    L, together = spread_of(stacked), survey(points=typed(), pivot=pivot)
    np.testing.assert_allclose((L @ L.T)[:6, :6], together.origin.covariance, atol=1e-10)
    np.testing.assert_allclose((L @ L.T)[6:9, 6:9], together.pivot.covariance, atol=1e-11)
    assert "made for mocap_axes" in refused("--pivot", pivot, *first, "--mocap-axes", "y_up")[1]


@pytest.mark.parametrize(
    "text",
    [
        EXAMPLE,
        "\ufeffBench\r\n\r\n" + EXAMPLE.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        EXAMPLE.replace("known_", "").replace("measured_", "Mocap ").replace("_mm", " (mm)"),
        EXAMPLE.replace(",", "\t") + "F\t1\t2\t3\t\t\t\n",
    ],
    ids=["as shipped", "a spreadsheet", "other names", "a point not measured"],
)
def test_typed_tables(text):
    Path("points.csv").write_bytes(text.encode())
    result = survey(Settings(mocap_body="hand"), points="points.csv")
    R = Rotation.from_euler("z", -30, degrees=True)
    expected = [*R.apply([-0.8122, 0.44, -0.025]), *R.as_quat()]
    np.testing.assert_allclose(result.settings.mocap_in_reference, expected, atol=1e-3)
    assert result.origin.labels == tuple("ABCDE")
    assert any("'F'" in note for note in result.notes) == ("\nF" in text)


def test_units_and_axes_are_applied_and_recorded_but_not_the_probe(cli):
    y_up_mm = MEASURED[:, [0, 2, 1]] * [1000, 1000, -1000]
    flags = ("--mocap-units", "mm", "--mocap-axes", "y_up", "--mocap-body", "measured")
    out = cli("survey", "--points", typed(measured=y_up_mm), *flags, "--out", "rig")[1]
    settings = Settings.load("rig/survey.yaml")
    assert_origin(settings)
    assert (settings.mocap_units, settings.mocap_axes) == ("mm", "x,-z,y")
    assert "mocap_body" not in settings.made_for
    assert out.endswith("TAKE --config rig/survey.yaml --keep mocap_in_reference --out rig\n")


def test_points_are_measured_from_a_base_body_that_moves(rng):
    R, p = Rotation.random(5, random_state=1), rng.normal(size=(5, 3))
    table = typed(measured=R.apply(MEASURED) + p, torso=(p, R))
    settings = survey(Settings(mocap_base_body="torso"), points=table).settings
    assert_origin(settings)
    assert settings.made_for["mocap_base_body"] == "torso"


def test_rests_are_found_despite_lost_frames_and_a_pause(rng):
    p, _ = touching(rng, np.insert(MEASURED, [0, 3], [[1, 1, 0], [0.5, 1, 1]], axis=0))
    p[rng.random(len(p)) < 0.1] = 0
    result = survey(points=known_only(), touches=write_table("touches.csv", tip=(p, None)))
    assert_origin(result.settings, atol=1e-3)
    assert "left out" in result.notes[-2] and "no point" in result.notes[-1]


@pytest.mark.parametrize("on_tf", [False, True])
def test_a_bag_with_no_robot_in_it(rng, on_tf):
    left, right = sweeping(rng)
    bodies = {"hand": pivoting(rng), "probe": touching(rng, MEASURED), "a": left, "b": right}
    streams, edges = [], []
    for name, (p, R) in bodies.items():
        stamps_ns = 10**18 + np.arange(len(p)) * (10**9 // RATE_HZ)
        q = np.tile([0.0, 0, 0, 1], (len(p), 1)) if R is None else R.as_quat()
        streams.append(PoseStream(stamps_ns, p, q, f"/vrpn/{name}/pose"))
        edges.append(Transforms("world", name, stamps_ns, p, q))
    write_bag("bag", Recording("", "bag", *((edges, ()) if on_tf else ((), streams))))
    given = Settings(mocap_frame="hand") if on_tf else Settings(mocap_topic="/vrpn/hand/pose")
    parts = {"touches": "bag", "pivot": "bag", "bar": "bag"}
    result = survey(given, points=known_only(), probe="probe", bar_bodies=("a", "b"), **parts)
    assert_origin(result.settings, atol=1e-3)
    np.testing.assert_allclose(result.pivot.tool_in_body_m, TIP, atol=2e-4)
    assert result.bar.length_m == pytest.approx(0.3, abs=1e-4)
    assert "hand" in result.settings.made_for["mocap_body"]


LINE = np.outer([0, 1, 2, 4], [0.1, 0.05, 0]) + [[0, 0, 0], [0, 0, 0.002], [0, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize(
    ("known", "measured", "said"),
    [
        (POINTS[:2], MEASURED[:2], "needs 3 points"),
        (LINE, in_mocap(LINE), "in a line"),
        (POINTS * 0, MEASURED * 0 + 1, "in a line"),
        (POINTS, MEASURED + np.outer([0, 0, 1, 0, 0], [0.009, 0, 0]), "as if point '3' does not"),
        (POINTS, MEASURED[[0, 3, 2, 1, 4]], "as if points '2' and '4' are swapped"),
        (POINTS, MEASURED[::-1], "in reverse"),
        (POINTS, MEASURED * [1, -1, 1], "mirror image"),
        (POINTS * 100, MEASURED, "0.01 times"),
        (POINTS, MEASURED + np.random.default_rng(0).normal(0, 0.004, (5, 3)), "No single mistake"),
    ],
)
def test_points_that_do_not_fit(refused, known, measured, said):
    status, err = refused("--points", typed(known, measured))
    assert status == 3 and said in err


def test_what_few_points_cannot_show_is_said(cli):
    out = cli("survey", "--points", typed(POINTS[:3] * [1, -1, 1], MEASURED[:3]))[1]
    assert "Three points" in out and "mirror image" in out and "z points down" in out


def test_a_missed_point(refused, rng):
    touches = write_table("touches.csv", tip=touching(rng, MEASURED[:4]))
    status, err = refused("--points", known_only(), "--touches", touches)
    assert status == 3 and "'tip' rests in 4 places" in err


def test_the_pivot_keeps_the_given_rotation_and_tool(cli, rng):
    R, tool = Rotation.from_rotvec([0.4, 0.1, -1.0]), (0.0, 0.01, 0.08, 0.0, 0.0, 0.0, 1.0)
    flags = ("--gripper-in-body", 1, 2, 3, *R.as_quat(), "--tool-in-gripper", *tool)
    pivot = write_table("pivot.csv", hand=pivoting(rng))
    out = cli("survey", "--pivot", pivot, *flags, "--out", "rig")[1]
    saved = Settings.load("rig/survey.yaml")
    expected = [*(TIP - R.apply(tool[:3])), *R.as_quat()]
    np.testing.assert_allclose(saved.gripper_in_body, expected, atol=2e-4)
    assert saved.tool_in_gripper == tool
    assert out.endswith("TAKE --config rig/survey.yaml --keep gripper_in_body --out rig\n")


def test_a_tip_that_is_seated_late_is_left_out_until_then(rng):
    lifted_m = np.outer(np.maximum(1 - np.arange(600) / 90, 0), [0, 0.05, 0.2])
    result = survey(pivot=write_table("pivot.csv", hand=pivoting(rng, moved_m=lifted_m)))
    np.testing.assert_allclose(result.pivot.tool_in_body_m, TIP, atol=2e-4)
    assert result.notes[1].fields["unusual"]


@pytest.mark.parametrize(
    ("motion", "said"),
    [
        ({"tilts_deg": (3, 3, 3)}, "tilts too little"),
        ({"tilts_deg": (0, 0, 0)}, "tilts too little"),
        ({"count": 1}, "tilts too little"),
        ({"tilts_deg": (40, 1, 0)}, "one axis only"),
        ({"moved_m": np.outer(np.arange(600) > 300, [0.002, 0, 0])}, "at about 10."),
        ({"moved_m": np.outer(np.arange(600) > 400, [0.01, 0, 0])}, "slipped or lifted for 3"),
        ({"moved_m": 0.02 * np.sin(np.outer(np.arange(600), [0.1, 0.13, 0]))}, "stays still"),
    ],
)
def test_poor_pivoting(refused, rng, motion, said):
    status, err = refused("--pivot", write_table("pivot.csv", hand=pivoting(rng, **motion)))
    assert status == 3 and said in err


def test_lone_markers_show_a_scale_error_and_leave_orientation_alone(rng):
    bar = bar_table([(1.004 * p, None) for p, _ in sweeping(rng)])
    result = survey(bar=bar, bar_length_m=0.3)
    assert result.bar.scale_error == pytest.approx(0.004, abs=2e-4)
    assert list(result.saved) == ["position_uncertainty_m"]
    assert result.settings.position_uncertainty_m > 0.004 * 0.4 * 3**0.5


def test_the_bar_never_lowers_the_users_uncertainty(cli, rng):
    out = cli("survey", "--bar", bar_table(sweeping(rng)), "--position-uncertainty-m", 0.002)[1]
    assert "position_uncertainty_m: 0.002\n" in out and "your own larger value" in out


@pytest.mark.parametrize(
    ("motion", "flags", "said"),
    [
        ({"count": 10}, (), "seen together"),
        ({"reach_m": 0.01}, (), "hardly moves"),
        ({"turns": (0, 0, 2)}, (), "one plane"),
        ({"sigma_m": 0.005}, (), "not on one rigid bar"),
        ({}, ("--bar-length-m", 300), "in metres"),
    ],
)
def test_a_poor_sweep(refused, rng, motion, flags, said):
    status, err = refused("--bar", bar_table(sweeping(rng, **motion)), *flags)
    assert status == 3 and said in err


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("", "nothing to survey"),
        ("--touches bar.csv", "need a table"),
        ("--points points.csv --bar-length-m 0.3", "need a recording"),
        ("--points points.csv --points-uncertainty-m 1", "1 mm is 0.001"),
        ("--bar bar.csv --bar-length-m nan", "above 0"),
        ("--points known.csv", "no measured positions"),
        ("--points bar.csv", "no table of known points"),
        ("--points known.csv --touches bar.csv", "holds 2 bodies"),
        ("--points known.csv --touches bar.csv --probe lefd", "did you mean 'left'"),
        ("--pivot known.csv", "needs orientations"),
        ("--bar known.csv", "two bodies"),
        ("--bar bar.csv --bar-bodies left LEFT", "twice"),
        ("--bar bar.csv --mocap-units mm", "--mocap-units m."),
        ("--points mm.csv", "--mocap-units mm."),
    ],
)
def test_bad_input(refused, rng, arguments, said):
    Path(typed(POINTS * 1000, MEASURED * 1000)).rename("mm.csv")
    typed(), known_only(), bar_table(sweeping(rng, count=50))
    status, err = refused(*arguments.split())
    assert status == 2 and said in err
