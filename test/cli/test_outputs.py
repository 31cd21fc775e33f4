"""A command leaves all of its files whole or none, and only a verdict exits with 1."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest

from nino_pose_verify import api
from nino_pose_verify.cli.main import main
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.output import all_or_none, claim_folder

FILES = Path(__file__).parents[1] / "cases/files"
ARM = ["--robot-model", FILES / "arm.urdf", "--gripper-frame", "r_tcp"]
TABLE = [FILES / "other_unit_column.csv", *ARM, "--joint-units", "rad"]
COMMANDS = {
    "verify": TABLE,
    "calibrate": TABLE,
    "identify": TABLE,
    "doctor": TABLE,
    "convert": [FILES / "frozen.tum"],
    "sample": [
        FILES / "slow_edge/run.mcap",
        "--gripper-frame",
        "tool",
        "--pose-convention",
        "unity",
    ],
    "plan": [*ARM, "--joints", "r_sho_pitch", "r_sho_roll", "r_arm_yaw", "r_elbow", "r_wrist"],
    "simulate": ["--duration-s", "2"],
}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_leaves_nothing_and_is_named(tmp_path, command):
    done = subprocess.run(
        [
            sys.executable,
            "-Bm",
            "nino_pose_verify.cli",
            command,
            *COMMANDS[command],
            "--out",
            "out",
        ],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("error: cannot read or write 'out")
    assert not list((tmp_path / "out").iterdir())


def test_of_two_runs_into_one_folder_the_first_to_end_keeps_its_files(tmp_path):
    def run(text, names, meanwhile=lambda: None):
        with all_or_none(claim_folder(tmp_path, names)) as draft:
            meanwhile()
            for name in names:
                (draft / name).write_text(text)

    with pytest.raises(InputError, match="already holds b"):
        run("slow", "abc", lambda: run("quick", "bc"))
    assert {f.name: f.read_text() for f in tmp_path.iterdir()} == {"b": "quick", "c": "quick"}


@pytest.mark.parametrize(
    ("error", "words"),
    [(MemoryError(), "out of memory"), (KeyError("a\nb"), "unexpected KeyError")],
)
def test_a_failure_that_is_no_verdict_exits_2_with_one_line(monkeypatch, capsys, error, words):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(api, "verify", fail)
    assert main(["verify", "any.csv"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is guarded")
def test_a_library_that_ends_the_process_gives_no_verdict():
    code = (
        "import ctypes; from nino_pose_verify import api;"
        "from nino_pose_verify.cli.main import main;"
        "api.verify = lambda *_, **__: ctypes.CDLL(None).exit(1); main(['verify', 'any.csv'])"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 2
