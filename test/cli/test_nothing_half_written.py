"""What verify leaves behind when its files collide, or the disk fails."""

import errno
from pathlib import Path

import pytest

from nino_pose_verify.report import files

TABLE = Path(__file__).parents[1] / "cases/sheets/sum_row.csv"
RUN = ("verify", "--position-tolerance-m", 0.005, "--out", "out/a")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def written():
    return sorted(str(each) for each in Path().rglob("*") if each.is_file())


@pytest.mark.parametrize(
    "name",
    ["out/a/result.json", "out/b/../a/REPORT.html", "out/a/2_sum_row/errors.csv", "out/a", "out"],
)
def test_junit_may_not_name_what_the_run_writes(cli, name):
    status, _, err = cli(*RUN, "--junit", name, TABLE, TABLE)
    assert (status, "--junit" in err, written()) == (2, True, [])


def test_but_it_may_lie_beside_that(cli):
    assert cli(*RUN, "--junit", "out/a/checks.xml", TABLE)[0] == 0
    assert {"out/a/checks.xml", "out/a/result.json"} <= {*written()}


def test_several_inputs_are_written_all_or_none(cli, monkeypatch):
    write = files.write_results

    def until_full(result, folder):
        if folder.name.startswith("2_"):
            raise OSError(errno.ENOSPC, "No space left on device", str(folder / "errors.csv"))
        write(result, folder)

    with monkeypatch.context() as patch:
        patch.setattr(files, "write_results", until_full)
        status, _, err = cli(*RUN, TABLE, TABLE)
    assert (status, "out/a/2_sum_row/errors.csv" in err, [*Path("out/a").iterdir()]) == (
        2,
        True,
        [],
    )
    assert cli(*RUN, TABLE, TABLE)[0] == 0
    before = written()
    assert {"out/a/1_sum_row/result.json", "out/a/2_sum_row/result.json"} <= {*before}
    assert (cli(*RUN, TABLE, TABLE)[0], written()) == (2, before)
