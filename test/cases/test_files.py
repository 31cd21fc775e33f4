"""Small files as people have them, with the values that they were made to have."""

import json
from pathlib import Path

import numpy as np
import pytest

from nino_pose_verify import InputError, Settings, calibrate, verify
from nino_pose_verify.cli.main import main
from nino_pose_verify.data.recording_log import join_chunks
from nino_pose_verify.formats.inputs import input_chunks
from nino_pose_verify.formats.models.reader import load_model
from nino_pose_verify.pipeline.valid_poses import valid_poses

FILES = Path(__file__).parent / "files"
ARM = Settings(
    robot_model=FILES / "arm.urdf",
    gripper_frame="r_tcp",
    reference_frame="base_link",
    position_tolerance_m=0.005,
)
NINETY, TEN = (90, 2.9667, (0.160784, -0.148666, 0.195399)), (10, 0.9, (0.6166, 0.31164, 0.41671))


def converted(name, **values):
    settings = Settings(**values)
    return valid_poses(join_chunks(input_chunks(FILES / name, settings, robot=False)), settings)[0]


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("matlab.csv", {}, NINETY),
        ("book.xlsx", {}, NINETY),
        ("echo_warning.csv", {}, NINETY),
        ("day_numbers.csv", {"time_units": "days"}, NINETY),
        ("degrees_headed_rad.csv", {"angle_units": "deg"}, NINETY),
        ("ndi.csv", {}, TEN),
        ("wxyz.csv", {}, TEN),
        ("markers.trc", {}, (20, 0.19, (0.47692, 0.37369, 0.68562))),
        ("boot_clock.csv", {"time_units": "ns"}, (20, 19 / 120, (0.47692, 0.37369, 0.68562))),
    ],
)
def test_a_table_gives_its_poses(name, settings, expected):
    poses, (count, span_s, last_m) = converted(name, **settings), expected
    assert (len(poses), np.ptp(poses.stamps_ns) / 1e9) == (count, pytest.approx(span_s, abs=1e-4))
    assert poses.position[-1] == pytest.approx(last_m, abs=1e-5)
    if expected is NINETY:
        assert poses.quaternion[0] == pytest.approx(
            [-0.22134, 0.06353, -0.26894, 0.93522], abs=2e-5
        )
    if expected is TEN:
        assert poses.quaternion[0] == pytest.approx(
            [-0.29692, 0.83489, -0.14348, 0.44069], abs=2e-5
        )


@pytest.mark.parametrize(
    ("name", "settings", "count"),
    [
        ("row_a_body.csv", {"mocap_body": "hand"}, 40),
        ("frozen.tum", {}, 80),
        ("bags/named_pose_array_v2.mcap", {}, 10),
        ("bags/ros1_profile.mcap", {}, 50),
        ("bags/split", {}, 30),
    ],
)
def test_a_file_gives_all_of_its_poses_and_no_others(name, settings, count):
    assert len(converted(name, **settings)) == count


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("day_numbers.csv", "day numbers"),
        ("degrees_headed_rad.csv", "line 2: .*'roll_rad'.* over a full turn"),
        ("boot_clock.csv", "8.33333 s if they are Unix times"),
        ("row_a_body.csv", "2 bodies: 'hand', 'table'"),
    ],
)
def test_what_is_ambiguous_or_contradictory_is_refused(name, words):
    with pytest.raises(InputError, match=words):
        converted(name)


def test_a_blank_of_plotjuggler_belongs_to_the_other_topic():
    settings = Settings(pose_body="/ee", mocap_body="/mocap", max_gap_s=0.15)
    assert verify(FILES / "plotjuggler.csv", settings).samples.compared == 39


@pytest.mark.parametrize("heading", ["time_s", "time"])
def test_postures_with_times_are_postures(tmp_path, heading):
    path = tmp_path / "postures.csv"
    path.write_text((FILES / "timed_postures.csv").read_text().replace("time_s", heading))
    result = verify(path, ARM)
    assert (result.verdict, len(result.holds), len(result.targets)) == ("pass", 25, 5)
    assert verify(path, ARM, fit=True).samples.compared == 25
    assert np.linalg.norm(calibrate(path, ARM).settings.mocap_in_reference[:3]) < 0.005


@pytest.mark.parametrize("name", ["reported_points.csv", "other_unit_column.csv"])
def test_a_good_arm_passes(name):
    result = verify(FILES / name, ARM)
    assert (result.verdict, result.position_error_m.p95) == ("pass", pytest.approx(47e-5, abs=1e-5))


@pytest.mark.parametrize("command", ["doctor", "convert"])
def test_long_quaternions_are_named(tmp_path, capsys, command):
    main([command, str(FILES / "bags/long_quaternions.mcap"), "--out", str(tmp_path)])
    assert "quaternions have a length of about 13.2" in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    ("name", "position_m"),
    [("quaternion_origin", (0, 0.5, 0.1)), ("stray_mimic", (0.5, 0, 0)), ("dashes", (0.5, 0, 0))],
)
def test_what_ros_loads_is_loaded(name, position_m):
    X = load_model(FILES / f"models/{name}.urdf").chain("a", "c").forward([0])
    assert X.position_m == pytest.approx(position_m, abs=1e-8)


def test_the_public_ur10e_table_reads_as_it_is(shared_data, tmp_path, capsys):
    folder = shared_data / "ur10e"
    flags = ["--robot-model", str(folder / "robot.urdf"), "--mocap-units", "mm", "--json"]
    flags += ["--reference-frame", "base_link", "--gripper-frame", "wrist_3_link"]
    main(["verify", str(folder / "postures.csv"), *flags])
    assert json.loads(capsys.readouterr().out)["samples"]["compared"] == 1495
    poses = converted(folder / "postures.csv", mocap_body="measurement", mocap_units="mm")
    assert poses.position[0] == pytest.approx([0.38376294, -3.2408734, 0.20193157])
