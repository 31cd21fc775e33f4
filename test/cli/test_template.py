import csv
import json
import shlex
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from nino_pose_verify.formats.models.reader import load_model
from nino_pose_verify.settings import Settings

FILES = Path(__file__).parents[1] / "cases/files"
DH = (FILES / "dh.csv", "--dh-convention", "standard")
URDF = (FILES / "arm.urdf", "--gripper-frame", "r_tcp")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name):
    if name.endswith("xlsx"):
        header, *rows = openpyxl.load_workbook(name).active.values
    else:
        lines = Path(name).read_text(encoding="utf-8-sig").splitlines()
        header, *rows = csv.reader(line for line in lines if not line.startswith("#"))
    return [dict(zip(header, row, strict=True)) for row in rows]


def fill(name, **sides_mm):
    """Type positions into the file as it is."""
    rows = read(name)
    for side, positions in sides_mm.items():
        for row, position in zip(rows, positions, strict=False):
            row |= {f"{side} {a} (mm)": float(v) for a, v in zip("xyz", position, strict=True)}
    if name.endswith("xlsx"):
        book = openpyxl.load_workbook(name)
        for cells, row in zip(book.active.iter_rows(min_row=2), rows, strict=True):
            for cell, value in zip(cells, row.values(), strict=True):
                cell.value = value
        book.save(name)
    else:
        helps = [line for line in Path(name).read_text().splitlines(True) if "#" in line[:2]]
        with Path(name).open("w", newline="") as file:
            file.writelines(helps)
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])


def run_printed(cli, out):
    status = cli(*shlex.split(out.splitlines()[-1])[1:])[0]
    return status, json.loads(Path("report/result.json").read_text())


@pytest.mark.parametrize("name", ["my form.xlsx", "form.csv"])
@pytest.mark.parametrize(
    ("model", "ends"), [(DH, ("base", "tool")), (URDF, ("base_link", "r_tcp"))], ids=["dh", "urdf"]
)
def test_the_suggested_postures_complete_the_procedure(cli, name, model, ends):
    status, out, _ = cli("template", *model, "--out", name)
    assert status == 0
    settings = Settings(robot_model=model[0], dh_convention="standard" if model is DH else None)
    chain = load_model(model[0], settings.dh_convention).chain(*ends)
    q = np.radians(
        [[float(r[f"commanded {j} (deg)"]) for j in chain.joint_names] for r in read(name)]
    )
    for joint, angles in zip(chain.joints, q.T, strict=True):
        assert joint.lower < angles.min() and angles.max() < joint.upper
    fill(name, measured=np.round(chain.forward(q).position_m * 1000))
    status, result = run_printed(cli, out)
    assert (status, result["procedure_complete"]) == (0, True)
    assert [target["visits"] for target in result["targets"]] == [3] * 5
    assert result["commanded_error_m"]["max"] < 0.001


@pytest.mark.parametrize("name", ["form.xlsx", "form.csv"])
def test_without_a_model_positions_are_enough(cli, name):
    out = cli("template", "--out", name)[1]
    p = np.tile(200 + 80 * np.vstack([np.zeros(3), np.eye(3), -np.ones(3)]), (3, 1))
    fill(name, reported=p, measured=p + np.array([0, 12, 0]))
    status, result = run_printed(cli, out)
    assert status == 1
    assert result["position_error_m"]["p95"] == pytest.approx(0.012)


@pytest.mark.parametrize("name", ["form.xlsx", "form.csv"])
@pytest.mark.parametrize("model", [(), DH], ids=["none", "dh"])
def test_an_empty_form_asks_to_be_filled_in(cli, name, model):
    out = cli("template", *model, "--out", name)[1]
    status, _, err = cli(*shlex.split(out.splitlines()[-1])[1:])
    assert status == 2
    assert "Fill i" in err


@pytest.mark.parametrize("name", ["form.xlsx", "form.csv"])
def test_a_form_with_only_its_first_visits_is_verified(cli, name):
    out = cli("template", "--out", name)[1]
    p = 200 + 80 * np.vstack([np.zeros(3), np.eye(3), -np.ones(3)])
    fill(name, reported=p, measured=p + 1)
    _, result = run_printed(cli, out)
    assert result["samples"]["compared"] == 5
    assert result["position_error_m"]["p95"] == pytest.approx(3**0.5 / 1000)


def test_a_filled_form_is_never_written_over(cli):
    assert cli("template")[0] == 0
    Path("postures.xlsx").write_text("an hour of work")
    assert cli("template")[0] == 2
    assert Path("postures.xlsx").read_text() == "an hour of work"


def test_a_joint_name_is_no_formula(cli):
    Path("dh.csv").write_text(DH[0].read_text().replace("q2", "=1+1"))
    assert cli("template", "dh.csv", *DH[1:])[0] == 0
    header = openpyxl.load_workbook("postures.xlsx").active[1]
    assert {cell.data_type for cell in header} == {"s"}
    assert header[2].value == "commanded =1+1 (deg)"
