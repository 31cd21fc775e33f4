import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

FILES = Path(__file__).parents[1] / "cases/files"
TOL = ("--position-tolerance-m", "0.005", "--orientation-tolerance-deg", "2")


@pytest.fixture
def junit(cli, tmp_path):
    def call(*arguments):
        status = cli("verify", *arguments, "--junit", tmp_path / "ci/checks.xml")[0]
        return status, ElementTree.parse(tmp_path / "ci/checks.xml").getroot()

    return call


@pytest.mark.parametrize(
    ("name", "status", "kind"),
    [
        ("droop.csv", 0, None),
        ("one_typo.csv", 1, "fail"),
        ("worked_example.csv", 3, "inconclusive"),
    ],
)
def test_only_a_pass_has_no_failure(junit, name, status, kind):
    got, root = junit(FILES / name, *TOL)
    failure = root.find(".//testcase[@name='verdict']/failure")
    assert (got, None if failure is None else failure.get("type")) == (status, kind)
    assert root.get("tests") == "15"
    assert int(root.get("failures")) == len(root.findall(".//failure")) >= bool(status)
    assert root.find(".//testcase[@name='calculated_pose']/skipped") is not None


def test_each_input_is_a_suite_whose_name_stays_text(junit, tmp_path):
    odd = shutil.copy(FILES / "droop.csv", tmp_path / '<a b="&">\x01.csv')
    status, root = junit(odd, tmp_path / "absent.csv", *TOL)
    assert (status, [suite.get("errors") for suite in root]) == (2, ["0", "1"])
    assert '<a b="&">' in root[0].get("name")


def test_an_earlier_pass_does_not_outlive_bad_input(junit, tmp_path):
    junit(FILES / "droop.csv", *TOL)
    status, root = junit(tmp_path / "absent.csv", *TOL)
    assert (status, root.get("tests"), root.get("errors")) == (2, "1", "1")


def test_no_other_file_is_written_over(cli, tmp_path):
    table = shutil.copy(FILES / "droop.csv", tmp_path)
    assert cli("verify", table, "--junit", table)[0] == 2
    assert Path(table).read_bytes() == (FILES / "droop.csv").read_bytes()
