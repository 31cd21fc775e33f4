"""The terminal gives the verdict, the cause and the next step, and --details the rest."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CASES = ROOT / "test/cases/correction"
OFF = (CASES / "ruler.csv", "--robot-model", CASES / "ruler_dh.csv", "--dh-convention", "standard")
GOOD = (ROOT / "examples/ruler.csv", "--robot-model", ROOT / "examples/arm_dh.csv", *OFF[3:])
TOLERANCE = ("--position-tolerance-m", 0.005)


def test_a_failure_takes_ten_lines_and_the_reading_of_its_table_one(cli):
    status, out, err = cli("verify", *OFF, *TOLERANCE)
    assert status == 1 and len((out + err).splitlines()) <= 12
    assert "is 11.1 mm off, and 5 mm is allowed" in out and "nino-verify identify" in out
    assert [line for line in err.splitlines() if "ruler.csv" in line] == [
        "note: ruler.csv is read as still postures, 12 rows, in mm."
    ]
    _, out, err = cli("verify", *OFF, *TOLERANCE, "--details")
    assert "rmse" in out and "'measured_x_mm'" in err


def test_a_pass_of_the_model_is_not_worded_as_one_of_the_robot(cli):
    status, out, _ = cli("verify", *GOOD, *TOLERANCE, "--judged-pose", "calculated")
    assert status == 0 and "is where the model says" in out


def test_after_a_guess_each_column_is_named(cli, tmp_path):
    table = tmp_path / "bare.csv"
    table.write_text((CASES / "ruler.csv").read_text().replace("_mm", ""))
    assert "'measured_x'" in cli("verify", table, *OFF[1:], *TOLERANCE)[2]


@pytest.mark.parametrize(
    "name", ["position-tolerance", "command-tolerance", "position-uncertainty"]
)
def test_a_length_of_5_gets_a_hint_about_metres_and_no_pass(cli, name):
    assert cli("verify", *GOOD, *TOLERANCE)[0] == 0
    status, out, _ = cli("verify", *GOOD, *TOLERANCE, f"--{name}-m", 5)
    assert status == 3
    assert "5 means 5000 mm. For 5 mm, write 0.005." in out and "in metres, and verify" in out


def test_a_repeatability_that_the_check_does_not_take_stands_beside_the_one_that_it_does(
    cli, tmp_path
):
    """The robot reports scatter of 4 mm at home, and is measured 0.1 mm from each report."""
    places = [(200, 0, 150), (280, 0, 150), (204, 0, 150), (200, 80, 230), (196, 0, 150)]
    names = ["home", "a", "home", "b", "home"]
    rows = [
        f"{n},{x},{y},{z},{x},{y},{z + 0.1}" for n, (x, y, z) in zip(names, places, strict=True)
    ]
    head = ",".join(f"{side}_{axis}_mm" for side in ("reported", "measured") for axis in "xyz")
    (table := tmp_path / "t.csv").write_text("\n".join([f"name,{head}", *rows]))
    (target,) = json.loads(cli("verify", table, *TOLERANCE, "--json")[1])["targets"]
    assert target["repeatability_m"] == pytest.approx(0.00959, abs=1e-5)
    out = cli("verify", table, *TOLERANCE, "--details")[1]
    assert "unreported (mm)" in out and "takes the unreported scatter" in out
