"""Postures or motion by what tables hold, and joints and measurements in two files."""

from pathlib import Path

import numpy as np
import pytest
from formats.table_samples import read

from nino_pose_verify import InputError, Settings, verify

FILES = Path(__file__).parents[1] / "cases/files"
ARM = Settings(robot_model=FILES / "arm.urdf", gripper_frame="r_tcp", position_tolerance_m=0.005)
HEADER, *ROWS = (line.split(",") for line in (FILES / "timed_postures.csv").read_text().split())
TIME, NAME, JOINTS, HAND = [0], [1], [2, 3, 4, 5, 6], [7, 8, 9]


def both_sides(times, smooth):
    x = np.arange(20) / 100 if smooth else np.random.default_rng(0).random(20)
    rows = (f"{times(i)},{x[i]},1,1,{x[i]},1,1\n" for i in range(20))
    return "time,robot_x,robot_y,robot_z,hand_x,hand_y,hand_z\n" + "".join(rows)


@pytest.mark.parametrize(
    ("times", "smooth", "kind"),
    [
        (lambda i: i / 50, False, "table"),
        (lambda i: i * 1.0, True, "table"),
        (lambda i: i * 1.0, False, "postures"),
        (lambda i: 1_700_000_000 + 17 * i, True, "postures"),
        (lambda i: 17 * i, False, "postures"),
        (lambda i: f"14:{i // 3:02}", False, "postures"),
        (lambda i: f"01/02/2026 14:{i // 3:02}", False, "postures"),
        (lambda i: 46055.5 + i / 1440, False, "postures"),
        (lambda i: "2.02E+13", True, "postures"),
        (lambda i: "" if i % 5 else i * 20, False, "postures"),
    ],
)
def test_a_table_is_what_its_rows_show(tmp_path, times, smooth, kind):
    recording = read(tmp_path, both_sides(times, smooth))
    assert (recording.kind, len(recording.streams[0])) == (kind, 20)
    assert (recording.notes[0].code == "taken_for_postures") == (kind == "postures")


def test_a_path_needs_its_unit_of_time_and_the_setting_wins(tmp_path):
    path = both_sides(lambda i: 17 * i, smooth=True)
    with pytest.raises(InputError, match=r"--time-units.*--table-kind postures"):
        read(tmp_path, path)
    assert read(tmp_path, path, table_kind="postures").kind == "postures"
    assert read(tmp_path, path, table_kind="motion", time_units="s").kind == "table"
    with pytest.raises(InputError, match="no time column"):
        read(tmp_path, "x,y,z\n1,2,3\n", table_kind="motion")


def written(path, columns, rows=ROWS):
    path.write_text("".join(",".join(row[i] for i in columns) + "\n" for row in [HEADER, *rows]))
    return path


@pytest.mark.parametrize("with_joints", [[], TIME, NAME])
@pytest.mark.parametrize("with_hand", [[], TIME, NAME])
def test_two_files_give_what_one_does(tmp_path, with_joints, with_hand):
    later = [[str(float(row[0]) + 3), *row[1:]] for row in ROWS]
    joints = written(tmp_path / "joints.csv", with_joints + JOINTS)
    result = verify(joints, ARM, mocap=written(tmp_path / "hand.csv", with_hand + HAND, later))
    whole = verify(FILES / "timed_postures.csv", ARM)
    assert (result.position_error_m, len(result.holds)) == (whole.position_error_m, 25)


def test_two_files_pair_up_by_name(tmp_path):
    joints = written(tmp_path / "joints.csv", NAME + JOINTS)
    others = sorted(ROWS[:-1], key=lambda row: row[1])
    result = verify(joints, ARM, mocap=written(tmp_path / "hand.csv", NAME + HAND, others))
    assert (result.verdict, result.samples.compared, result.samples.total) == ("pass", 24, 25)
    assert "paired by name. hand.csv has no row for 'p4'" in " ".join(result.notes)
    with pytest.raises(InputError, match=r"has 25 postures and .* has 24"):
        verify(joints, ARM, mocap=written(tmp_path / "hand.csv", HAND, others))
