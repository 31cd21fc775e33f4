"""Who measures with a ruler or a camera never reads of mocap, but in the name of a setting."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from camera.takes import LAB, Take
from scipy.spatial.transform import Rotation

from bench.camera_lab import SHEET
from nino_pose_verify import Settings, verify
from nino_pose_verify.cli.main import main
from nino_pose_verify.live.briefs import Brief
from nino_pose_verify.remarks import remark, together, within, worded

CASES = Path(__file__).parents[1] / "cases"
POS = ["--position-tolerance-m", "0.005"]
TOL = [*POS, "--orientation-tolerance-deg", "2"]
BARE = re.compile(r".{0,60}(?<![\w-])mocap(?![\w-]).{0,60}", re.IGNORECASE)


def dh(name):
    return ["--robot-model", CASES / name, "--dh-convention", "standard"]


def texts(value):
    if isinstance(value, dict | list):
        return [t for v in (value.values() if isinstance(value, dict) else value) for t in texts(v)]
    return [value] * isinstance(value, str)


@pytest.fixture
def run(capsys, monkeypatch, tmp_path_factory):
    """Run a command, see that none of its words is mocap, and return its status and its folder."""
    monkeypatch.chdir(tmp_path_factory.mktemp("runs"))

    def run(command, *arguments):
        out = Path(f"out{len([*Path().iterdir()])}").absolute()
        more = ["--details"] * (command in ("verify", "identify"))
        status = main([command, *map(str, arguments), *more, "--out", str(out)])
        said = [*capsys.readouterr()]
        for file in out.glob("*.json"):
            said += texts(json.loads(file.read_text()))
        said += [file.read_text() for file in out.glob("*.yaml")]
        assert any(said)
        found = [each for text in said for each in BARE.findall(text)]
        assert not found
        return status, out

    return run


def kinds(out):
    return [each["kind"] for each in json.loads((out / "result.json").read_text())["findings"]]


def typed(path, fault=lambda p, R: (p, R), *, angles=True, count=16):
    """Write a table whose measured side has a fault, in millimetres and quaternions."""
    rng = np.random.default_rng(0)
    p, R = rng.uniform(100, 300, (count, 3)), Rotation.from_rotvec(rng.normal(0, 0.5, (count, 3)))
    measured, turned = fault(p + rng.normal(0, 0.3, p.shape), R)
    names = ["x_mm", "y_mm", "z_mm", "qx", "qy", "qz", "qw"][: 7 if angles else 3]
    sides = [np.hstack([a, b.as_quat()])[:, : len(names)] for a, b in ((p, R), (measured, turned))]
    rows = [[f"{side}_{name}" for side in ("reported", "measured") for name in names]]
    rows += [["" if np.isnan(v) else f"{v:.5f}" for v in row] for row in np.hstack(sides)]
    path.write_text("".join(",".join(row) + "\n" for row in rows))
    return path


Y_UP = Rotation.from_euler("x", -90, degrees=True)
FAULTS = {
    "none": lambda p, R: (p, R),
    "origin": lambda p, R: (p + np.array([11, 0, 0]), R),
    "far origin": lambda p, R: (p + np.array([400, 0, 200]), R),
    "other point": lambda p, R: (p + R.apply([0, 0, 30]), R),
    "metres": lambda p, R: (p / 1000, R),
    "centimetres": lambda p, R: (p / 10, R),
    "scale": lambda p, R: (p * 1.08, R),
    "mirror": lambda p, R: (p * [1, -1, 1], R),
    "y up": lambda p, R: (Y_UP.apply(p), Y_UP * R * Y_UP.inv()),
    "inverse": lambda p, R: (-R.inv().apply(p), R.inv()),
    "inverse rotation": lambda p, R: (p, R.inv()),
    "w first": lambda p, R: (p, Rotation.from_quat(np.roll(R.as_quat(), 1, axis=1))),
    "knock": lambda p, R: (p + 30 * (np.arange(len(p)) >= 8)[:, None], R),
    "typos": lambda p, R: (p + 90 * (np.arange(len(p)) % 7 == 3)[:, None], R),
    "blanks": lambda p, R: (np.where(p[:, 2:] < 200, np.nan, p), R),
    "all blank": lambda p, R: (p * np.nan, R),
    "all zero": lambda p, R: (p * 0, R),
}


@pytest.mark.parametrize("angles", [False, True], ids=["positions", "poses"])
@pytest.mark.parametrize("fault", FAULTS)
def test_typed_tables(run, tmp_path, fault, angles):
    table = typed(tmp_path / "t.csv", FAULTS[fault], angles=angles)
    status, _ = run("verify", table, *(TOL if angles else POS), "--position-uncertainty-m", 0.001)
    is_unseen = not angles and fault in ("inverse rotation", "w first")
    assert (status == 0) == (fault == "none" or is_unseen)
    run("doctor", table, *POS)
    run("calibrate", table)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("files/worked_example.csv", []),
        ("files/no_measurement.csv", TOL),
        ("files/one_typo.csv", TOL),
        ("files/timed_postures.csv", POS),
        ("files/three_points.csv", [*TOL, "--sync"]),
        ("files/droop.csv", [*TOL, *dh("files/dh.csv")]),
        ("files/joint_offset.csv", [*TOL, *dh("files/dh.csv")]),
        ("files/five_targets.csv", [*TOL, "--fit"]),
        ("files/five_targets.csv", [*POS, "--position-uncertainty-m", 0.006]),
        ("sheets/sum_row.csv", [*TOL, "--mocap-topic", "/a", "--mocap-inverted", "pose"]),
        ("sheets/sum_row.csv", [*POS, "--mocap-body", "other"]),
        ("sheets/sum_row.csv", [*POS, "--mocap", CASES / "sheets/sum_row.csv"]),
        ("sheets/one_formula_uncalculated.xlsx", POS),
    ],
)
def test_tables_that_students_have_typed(run, name, flags):
    assert run("verify", CASES / name, *flags)[0] in (0, 1, 2, 3)


def test_a_rulers_way_through_the_commands(run, tmp_path):
    table, model = CASES / "correction/ruler.csv", dh("correction/ruler_dh.csv")
    assert run("verify", table, *model, *POS)[0] == 1
    for command in ("calibrate", "identify"):
        status, out = run(command, table, *model)
        assert status in (0, 3)
        for other in ("verify", "doctor"):
            run(other, table, *model, *POS, "--config", out / "calibration.yaml")
    runs = {f: run("verify", typed(tmp_path / "t.csv", FAULTS[f]), *TOL)[1] for f in FAULTS}
    for fault in ("origin", "other point", "mirror"):
        assert run("compare", runs["none"], runs[fault])[0] != 0
    run("compare", runs["mirror"], runs["mirror"])
    for fault in ("none", "centimetres", "all blank"):
        known = typed(tmp_path / "known.csv", FAULTS[fault], count=5)
        known.write_text(known.read_text().replace("reported", "known"))
        for part in ("--points", "--rests"):
            assert (run("survey", part, known)[0] == 0) == (fault == "none")


def test_a_cameras_way_through_the_commands(run, tmp_path):
    take = Take.of(replace(LAB, sheet=SHEET), tmp_path / "take", 16)
    board = ["--board", take.folder / "board.yaml"]
    model = ["--robot-model", take.folder / "robot.urdf", "--gripper-frame", "hand"]
    status, bare = run("verify", take.table, *board, *TOL)
    assert status == 1
    assert "world_offset" in kinds(bare)
    status, fitted = run("calibrate", take.table, *board)
    assert status == 0
    run("identify", take.table, *board, *model)
    run("doctor", take.table, *board)
    assert run("verify", take.table, *board, *TOL, "--mocap-axes", "x,-z,y")[0] == 2
    take.edit(lambda rows: [*rows[:-5], *([c * (".jpg" not in c) for c in r] for r in rows[-5:])])
    run("doctor", take.table, *board)
    status, later = run("verify", take.table, *board, *TOL, "--config", fitted / "calibration.yaml")
    assert status == 3
    run("compare", bare, later)


def test_each_instrument_is_named_and_users_text_stays():
    said = together(remark("wrong_frame", chosen="mocap", fitting="{@marker}"), "the marker")
    for instrument, marker in (("mocap", "The marker"), ("measurements", "The point that you")):
        new = worded(said, instrument)
        assert new.startswith(marker)
        assert new.endswith("with 'mocap', but '{@marker}' fits. the marker")
        assert [r.code for r in within(new)] == ["together", "wrong_frame"]
        assert new.fields["parts"][0].fields == said.fields["parts"][0].fields
    assert "the camera's" in Brief.of("world_offset").after("FAIL", "camera")


def test_a_table_of_postures_is_measurements_and_a_stream_is_mocap(tmp_path):
    limits = Settings(position_tolerance_m=0.005)
    result = verify(typed(tmp_path / "t.csv", FAULTS["origin"]), limits)
    assert result.rows.run_info.instrument == "measurements"
    assert result.findings[0].message.startswith("The origin of your measurements lies")
    pair = CASES / "files/vertical_offset"
    result = verify(pair / "robot.tum", limits.replace(max_gap_s=0.15), mocap=pair / "mocap.tum")
    assert result.rows.run_info.instrument == "mocap"
    assert result.findings[0].message.startswith("The mocap origin lies 400")
