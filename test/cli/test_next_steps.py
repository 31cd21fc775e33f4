"""Each kind of next step that is printed as a command, run as it is printed."""

import json
import shlex
import shutil
from pathlib import Path

import four_joints
import pytest

from nino_pose_verify.cli.main import main

CASES = Path(__file__).parents[1] / "cases"
POS = ["--position-tolerance-m", "0.005"]
ARM4 = ["--robot-model", "my arm.urdf", "--gripper-frame", "gripper"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(four_joints.URDF, "my arm.urdf")

    def command(*words):
        """Return the status, what is printed, and the words of the next command."""
        status, said = main([*map(str, words)]), capsys.readouterr().out
        step = said.rpartition("Next: ")[2].partition("\n")[0]
        return (
            status,
            said,
            shlex.split(step.partition("nino-verify ")[2]) if "'nino" not in step else [],
        )

    return command


def rmse_mm(folder, model):
    document = json.loads(Path(folder, "result.json").read_text())
    return 1000 * document["held_out"][model]["position_error_m"]["rmse"]


def test_identify_keeps_the_frames_that_the_verdict_took_as_given(run):
    model = ["--robot-model", CASES / "correction/ruler_dh.csv", "--dh-convention", "standard"]
    step = run("verify", CASES / "correction/ruler.csv", *model, *POS)[2]
    status, _, then = run(*step)
    assert (step[0], status) == ("identify", 0)
    assert rmse_mm("corrected", "before") == pytest.approx(9.81, abs=0.01)
    assert rmse_mm("corrected", "after") == pytest.approx(2.19, abs=0.15)
    assert run(*(CASES / "correction/ruler.csv" if w == "NEW_TAKE" else w for w in then))[0] in (
        0,
        3,
    )
    assert run("verify", CASES / "correction/ruler.csv", *model, *POS)[2][-1] == "corrected2"


def test_identify_fits_the_frames_that_the_verdict_fitted(run):
    table = four_joints.postures(Path("take 1.csv"), (0, 6, 0, 0))
    step = run("verify", table, *ARM4, *POS, "--fit", "--out", "first run")[2]
    assert "--keep" not in step and run(*step)[0] == 0
    assert rmse_mm("first run/corrected", "after") < 0.5


def test_a_gross_fault_leads_to_a_robot_that_passes(run):
    folder = CASES / "causes/swapped_joints"
    model = [
        "--robot-model",
        folder / "arm.urdf",
        "--gripper-frame",
        "tool",
        "--reference-frame",
        "base",
    ]
    step = run("verify", folder / "run.csv", *model, *POS, "--orientation-tolerance-deg", 2)[2]
    then = run(*step)[2]
    assert run(*(folder / "run.csv" if word == "NEW_TAKE" else word for word in then))[0] == 0


def test_a_fix_replaces_the_flag_that_it_corrects(run):
    folder = CASES / "causes/dh_convention"
    model = ["--robot-model", folder / "dh.csv", "--dh-convention", "standard"]
    limits = [*POS, "--orientation-tolerance-deg", 2]
    status, _, step = run("verify", folder / "run.csv", *model, *limits, "--out", "first")
    assert (status, run(*step)[0]) == (1, 0)


def test_a_calibration_leads_to_a_verdict_on_the_motion(run):
    take, new = (four_joints.postures(Path(f"{seed}.csv"), seed=seed) for seed in (0, 1))
    step = run("calibrate", take, *ARM4, "--out", "frames")[2]
    filled = [{"NEW_TAKE": new, "METRES": 0.005, "DEGREES": 2}.get(word, word) for word in step]
    status, said, _ = run(*filled)
    assert status == 3 and "add --judged-claim motion" in said
    assert run(*filled, "--judged-claim", "motion")[0] == 0


def test_identify_is_no_command_where_it_would_be_refused(run):
    table = four_joints.postures(
        Path("few.csv"),
        (0, 6, 0, 0),
        count=9,
        X_WM=four_joints.pose([0] * 3, [0] * 3),
        X_BG=four_joints.pose([0] * 3, [0] * 3),
    )
    status, said, step = run("verify", table, *ARM4, *POS)
    assert (status, step) == (1, [])
    assert "10 postures or more" in said
