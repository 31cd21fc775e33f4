import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from report.examples import KINDS, LATE, MOVED, biased

from nino_pose_verify.report.files import RESULT_FILES, write_results
from nino_pose_verify.settings import Settings


def names(folder):
    return {path.name for path in folder.iterdir()}


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_every_result_is_written(kind, tmp_path):
    result = KINDS[kind]()

    write_results(result, tmp_path)

    optional = {"suggested.yaml": result.findings, "arm.json": result.arm}
    assert names(tmp_path) == {name for name in RESULT_FILES if optional.get(name, True)}
    document = json.loads((tmp_path / "result.json").read_text(), parse_constant=pytest.fail)
    assert document["verdict"] == result.verdict
    assert len((tmp_path / "errors.csv").read_text().splitlines()) == 1 + len(result.rows)
    assert f'"word">{result.verdict.upper()}<' in (tmp_path / "report.html").read_text("utf-8")


def test_the_suggestion_loads_as_settings_whatever_its_message_holds(tmp_path):
    message = "The body 'a\x1b\n/**:\udcff' has moved."
    with ThreadPoolExecutor() as other_thread:
        result = biased(replace(MOVED, message=message))
        other_thread.submit(write_results, result, tmp_path).result()

    text = (tmp_path / "suggested.yaml").read_text()
    assert Settings.load(tmp_path / "suggested.yaml").mocap_in_reference[0] == 0.02
    assert "world_offset" in text
    assert "hide a real robot error" in text


def test_writing_again_leaves_no_suggestion_from_before(tmp_path):
    (tmp_path / "suggested.yaml").write_text("earlier")

    write_results(KINDS["no samples"](), tmp_path)

    assert "suggested.yaml" not in names(tmp_path)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")
def test_a_full_disk_keeps_the_result_and_leaves_no_half_file(tmp_path):
    (tmp_path / ".errors.csv.partial").symlink_to("/dev/full")

    with pytest.raises(OSError, match="No space"):
        write_results(biased(LATE), tmp_path)

    assert names(tmp_path) == {"result.json"}
