"""Files that release 0.1.0 wrote from simulated data still open, and give the same numbers."""

import json

import pytest
import yaml
from released.surface import FILES, key_paths, plain, run

from nino_pose_verify import InputError, Settings, verify

CONFIGS = [FILES / name for name in ("settings.yaml", "calibration.yaml", "suggested.yaml")]
TAKE, MOCAP = FILES / "take" / "poses.csv", FILES / "mocap" / "poses.csv"
MOTION = ("--judged-claim", "motion")
#: Wording may improve, the uncertainty counts more parts, and paths depend on where the files are.
FREE = (
    "uncertainty_m",
    "uncertainty_rad",
    "version",
    "headline",
    "reasons",
    "detail",
    "needs",
    "notes",
    "inputs",
)


def assert_holds(now, then, path=""):
    if isinstance(then, dict):
        for key in then.keys() - FREE:
            assert_holds(now[key], then[key], f"{path}.{key}")
    elif path == ".checks":
        by_name = {check["name"]: check for check in now}
        assert by_name["origin"]["outcome"] == "not_tested"
        assert_holds(by_name, {c["name"]: c for c in then if c["name"] != "origin"}, "check")
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=1e-6), path
    else:
        assert now == then, path


@pytest.mark.parametrize("file", CONFIGS, ids=lambda file: file.name)
def test_every_value_of_a_parameter_file_is_read(file):
    written = yaml.safe_load(file.read_text())["/**"]["ros__parameters"]
    read = plain(Settings.load(file).as_dict())
    assert {name: read[name] for name in written} == written


def test_a_recording_is_read_whole_and_gives_the_same_errors():
    result = verify(TAKE, Settings.load(*CONFIGS, max_gap_s=0.3), mocap=MOCAP)
    assert (result.samples.total, result.samples.compared) == (15, 15)
    # That release passed it, but did not allow for what its frames may have absorbed.
    assert result.verdict == "inconclusive"
    assert result.notes[-1].code == "bare_fits"
    assert not result.inputs["incomplete"]
    assert result.position_error_m.rmse == pytest.approx(0.0012869253, rel=1e-6)
    assert result.position_error_m.max == pytest.approx(0.0019096717, rel=1e-6)
    assert result.orientation_error_rad.rmse == pytest.approx(0.010207030, rel=1e-6)
    assert result.orientation_error_rad.max == pytest.approx(0.014791152, rel=1e-6)


def test_a_live_runs_folder_is_judged_and_says_that_it_has_no_raw_data():
    result = verify(FILES / "live_run", Settings(mocap_delay_s=0.1))
    assert (result.verdict, result.samples.compared) == ("fail", 60)
    assert result.position_error_m.mean == pytest.approx(0.007, abs=1e-4)
    assert (result.settings.mocap_delay_s, result.notes[-1].code) == (0, "settings_of_run")
    with pytest.raises(InputError, match="no raw data"):
        verify(FILES / "live_run", fit=True)


def test_converted_poses_are_read_whole(tmp_path):
    assert json.loads(run("convert", MOCAP, "--out", tmp_path, "--json"))["poses"] == 40


def test_the_settings_in_a_result_give_that_result_again(tmp_path):
    then = json.loads((FILES / "result.json").read_text())
    given = {name: value for name, value in then["settings"].items() if value is not None}
    # As that release took them: exact.
    given |= {"mocap_in_reference_source": "fitted", "mocap_in_reference_spread": [0.0] * 21}
    given |= {"gripper_in_body_source": "fitted", "gripper_in_body_spread": [0.0] * 57}
    config = tmp_path / "settings.yaml"
    config.write_text(yaml.safe_dump({"/**": {"ros__parameters": given}}))
    now = json.loads(run("verify", TAKE, "--mocap", MOCAP, "--config", config, *MOTION, "--json"))
    assert set(key_paths(then)) <= set(key_paths(now))
    assert_holds(now, then)


def test_the_same_take_gives_the_same_events_and_comments(tmp_path):
    rates = ("--tf-rate-hz", 5, "--mocap-rate-hz", 5)
    run("simulate", "--out", tmp_path, "--duration-s", 8, *rates)
    frames = ("--reference-frame", "map", "--fallback-reference-frame", "world")
    options = ("--config", CONFIGS[0], "--pose-convention", "unity", *frames)
    run("sample", tmp_path / "bag", *options, "--out", tmp_path / "take")
    then, now = (json.loads((f / "take" / "events.jsonl").read_text()) for f in (FILES, tmp_path))
    assert then.items() <= now.items()
    comments = {line for line in TAKE.read_text().splitlines() if line.startswith("#")}
    assert comments <= set((tmp_path / "take" / "poses.csv").read_text().splitlines())
