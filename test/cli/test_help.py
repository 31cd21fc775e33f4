import re
import shlex
import subprocess
import sys

import pytest

from nino_pose_verify.camera.board import HAND_BOARD
from nino_pose_verify.cli.main import COMMANDS, build_parser, command_parser, main
from nino_pose_verify.formats.pictures.printing import PAPERS_MM

every_command = pytest.mark.parametrize("command", ["", *COMMANDS])


@pytest.fixture
def shown(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def show(command, flag):
        with pytest.raises(SystemExit, match="0"):
            main([*command.split(), flag])
        return capsys.readouterr().out

    return show


def flags_in(text):
    return set(re.findall(r"^  (?:-h, )?(--[\w-]+)", text, re.MULTILINE))


@every_command
def test_help_fits_a_screen_and_leads_to_the_rest(command, shown):
    text = shown(command, "--help")
    assert len(text.splitlines()) <= 50 and max(map(len, text.splitlines())) <= 80
    assert 0 < len(flags_in(text)) <= 15 and "--help-all" in text
    assert flags_in(text) < flags_in(shown(command, "--help-all"))
    assert shown(command, "-h") == text


@every_command
def test_the_examples_parse_as_they_are_printed(command, shown):
    examples = re.findall(
        r"^  nino-verify (.*)", shown(command, "--help").replace("\\\n", ""), re.M
    )
    assert examples
    for words in map(shlex.split, examples):
        assert words[0] == (command or words[0])
        assert build_parser(words[0]).parse_args(words).run


@pytest.mark.parametrize(
    ("command", "listed", "idle"),
    [
        ("verify", "--junit --sync --min-coverage --euler-order --author", "--mesh-resource"),
        ("doctor", "--mocap-units --sheet --position-tolerance-m", "--publish-mocap-tf"),
        ("fk", "--station --robot-model --robot-corrections", "--mocap-topic"),
        ("simulate", "--mocap-table --outlier-share", "--mocap-topic"),
    ],
)
def test_help_all_lists_what_has_an_effect(command, listed, idle, shown):
    flags = flags_in(shown(command, "--help-all"))
    assert flags >= set(listed.split()) and idle not in flags


def test_a_flag_that_no_help_lists_is_still_taken():
    assert command_parser("fk").parse_args(["--mocap-topic", "/a"]).mocap_topic == "/a"


def test_the_help_of_board_agrees_with_what_is_drawn(shown):
    text = shown("board", "--help")
    assert f"{{{','.join(PAPERS_MM)}}}" in text
    assert f"{HAND_BOARD.columns * HAND_BOARD.square_m:g})" in text


def test_no_help_loads_numpy():
    program = (
        "import contextlib, sys; from nino_pose_verify.cli.main import COMMANDS, main\n"
        "for name in COMMANDS:\n"
        "    with contextlib.suppress(SystemExit): main([name, '--help-all'])\n"
        "    assert 'numpy' not in sys.modules, name"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("typed", ["5mm", "5 mm", "'5 mm'"])
def test_a_tolerance_in_millimetres_gives_no_verdict(typed, cli):
    status, out, err = cli("verify", "table.csv", "--position-tolerance-m", *shlex.split(typed))
    assert (status, out) == (2, "") and "metres" in err and "write 0.005" in err
