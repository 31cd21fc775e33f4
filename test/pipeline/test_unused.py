"""Every row and column is used, counted or named, and every idle setting is noted."""

from pathlib import Path

import numpy as np
import pytest
from formats.table_samples import MOTIVE, PLAIN, POSTURES, QUALISYS, ROSTOPIC, VICON, read
from scenarios import bag, edge, judge, live_rows, mocap, mocap_times, robot_times, wander

from nino_pose_verify import Settings, verify

SETTINGS = Settings(position_tolerance_m=0.005, orientation_tolerance_deg=2, max_gap_s=0.15)
T = 1_700_000_000 + np.arange(40) / 10
POSE = ("x", "y", "z", "qx", "qy", "qz", "qw")
ARM = Path(__file__).parents[1] / "cases/files/arm.urdf"


def table(path, bodies, change=None, timed=True):
    """Write the same motion for each body. ``change`` may alter the list of rows."""
    values = np.hstack(wander(T - T[0]))
    rows = [[t] * timed + [*pose] * len(bodies) for t, pose in zip(T, values, strict=True)]
    if change:
        change(rows)
    header = ["time"] * timed + [f"{body}_{part}" for body in bodies for part in POSE]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *rows]))
    return path


def spoil(rows):
    rows[5][0] += 1000
    rows[10][1:] = [""] * (len(rows[10]) - 1)
    rows[15], rows[16] = rows[16], rows[15]
    rows[20][0] = rows[19][0]
    rows += [rows[-1]] * 2


SPOILT = (
    "1 blank or lost; 2 left out for repeating an earlier row; 1 left out for repeating an earlier "
    "row's time with other values; 1 left out for a time that is zero or far from its neighbours'; "
    "1 out of order and sorted in."
)


@pytest.mark.parametrize("side", ["robot", "mocap"])
def test_odd_rows_are_counted_in_either_file(tmp_path, side):
    robot, seen = (
        table(tmp_path / f"{name}.csv", ["hand"], spoil if name == side else None)
        for name in ("robot", "mocap")
    )
    (note,) = (n for n in verify(robot, SETTINGS, mocap=seen).notes if n.startswith("Rows"))
    assert f"{side}.csv: {SPOILT}" in note


@pytest.mark.parametrize("sample_rate_hz", [None, 50])
def test_rows_that_share_a_time_cannot_be_left_out_of_a_pass(tmp_path, sample_rate_hz):
    def pairs(rows):
        for first, second in zip(rows[::2], rows[1::2], strict=True):
            second[0], second[8] = first[0], second[8] + 0.04

    path = table(tmp_path / "run.csv", ["robot", "hand"], pairs)
    result = verify(path, SETTINGS.replace(sample_rate_hz=sample_rate_hz))
    assert (result.verdict, result.samples.compared, result.samples.total) == (
        "inconclusive",
        20,
        40,
    )


def test_bodies_that_are_not_used_are_named_in_either_file(tmp_path):
    robot = table(tmp_path / "robot.csv", ["robot", "camera"])
    seen = table(tmp_path / "mocap.csv", ["hand", "wand", "tf"])
    notes = verify(robot, SETTINGS.replace(mocap_body="hand"), mocap=seen).notes
    assert notes[-2:] == (
        "Not used from robot.csv: the poses of 'camera'.",
        "Not used from mocap.csv: the poses of 'wand', 'tf'.",
    )


def test_a_clean_table_is_noted_only_for_how_it_is_read(tmp_path):
    path = table(tmp_path / "run.csv", ["robot", "hand"])
    how, robot, hand = verify(path, SETTINGS.replace(mocap_body="hand")).notes
    assert how.startswith("run.csv is read as motion, 40 rows: the time from 'time' in s")
    assert "taken to be in m. Set pose_units" in robot and "Set mocap_units" in hand


@pytest.mark.parametrize(
    ("text", "unread"),
    [
        (POSTURES, "'Notes'"),
        (MOTIVE, "'Mean Marker Error', 'Marker'"),
        (QUALISYS, "'Roll', 'Pitch', 'Yaw'"),
        (ROSTOPIC, "'time (ns)', 'header.seq'"),
        (
            VICON.replace("RX,RY,RZ,TX,TY,TZ\n", "RX,RY,RZ,TX,TY,TZ,Q\n"),
            "'Global Angle nino:base Q'",
        ),
        ("t,x,y,z,qx,qy,qz,qw,roll,vel_x,name\n0,1,2,3,0,0,0,1,,4,a\n", "'roll', 'vel_x', 'name'"),
        ("t,,x,y,z,\n0,7,1,2,3,\n", "1 without a name, from column 2"),
    ],
)
def test_columns_that_are_not_read_are_named_once(tmp_path, text, unread):
    notes = [note for note in read(tmp_path, text).notes if note.startswith("Columns")]
    assert notes == [f"Columns of table.csv that are not read: {unread}."]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (
            PLAIN.replace("\n1700000000.2", "\n,,,,\n-,-,-\n1700000000.2"),
            "blank, and are left out: 2",
        ),
        (PLAIN.replace("\n1700000000.2", "\n%1700000000.2"), "comments, and are left out: 1"),
        (PLAIN + "mean,1,2,3\n" * 7, "no measurements, and are left out: 2"),
        (VICON + "\n" + VICON, "'Objects' from line 1 is read, and not 'Objects'"),
    ],
)
def test_lines_that_are_not_read_are_counted(tmp_path, text, note):
    assert note in " ".join(read(tmp_path, text).notes)


def idle(notes):
    return "".join(note for note in notes if note.code == "idle_settings")


@pytest.mark.parametrize(
    "setting",
    [
        {"mocap_topic": "/mocap"},
        {"mocap_frame": "markers"},
        {"pose_topic": "/pose"},
        {"gripper_frame": "tool"},
        {"euler_order": "rzyx"},
        {"angle_units": "deg"},
        {"time_units": "ms"},
        {"joint_units": "deg"},
        {"dh_convention": "standard", "robot_model": ARM},
        {"mocap_delay_s": 0.1},
        {"sample_rate_hz": 0.1},
        {"max_tf_gap_s": 10},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_a_setting_that_is_idle_on_a_posture_table_is_noted(tmp_path, setting):
    path = table(tmp_path / "run.csv", ["robot", "hand"], timed=False)
    result = verify(path, SETTINGS.replace(max_gap_s=None, **setting))
    assert f"input: {next(iter(setting))} (" in idle(result.notes)
    assert result.samples.compared == 40


def run():
    return bag([edge(wander, robot_times(4))], mocap(wander, mocap_times(4)))


@pytest.mark.parametrize(
    "setting",
    [
        {"pose_body": "hand"},
        {"pose_units": "mm"},
        {"time_units": "s"},
        {"mocap_body": "hand"},
        {"mocap_origin_frame": "cameras"},
        {"joint_commands_topic": "/commands"},
    ],
    ids=lambda setting: next(iter(setting)),
)
def test_a_setting_that_is_idle_on_a_bag_is_noted_but_not_live(setting):
    assert f"input: {next(iter(setting))} (" in idle(judge(run(), **setting).notes)
    assert not idle(live_rows([run()], Settings(gripper_frame="hand", **setting))[1].notes)


def test_settings_that_take_effect_are_not_noted(tmp_path):
    path = tmp_path / "run.csv"
    names = "t,x,y,z,rx,ry,rz,r_sho_pitch,r_sho_roll,r_arm_yaw,r_elbow,r_wrist\n"
    path.write_text(names + "".join(f"{10 * i},1,2,3,4,5,6,1,2,3,4,{i}\n" for i in range(9)))
    reading = {
        "time_units": "ms",
        "angle_units": "deg",
        "euler_order": "rxyz",
        "joint_units": "deg",
    }
    settings = SETTINGS.replace(robot_model=ARM, gripper_frame="r_tcp", **reading)
    assert not idle(verify(path, settings.replace(sample_rate_hz=100, mocap_delay_s=0.01)).notes)


def test_the_nodes_settings_and_a_calibration_s_own_are_not_noted(tmp_path):
    path = table(tmp_path / "run.csv", ["robot", "hand"], timed=False)
    calibration = {"mocap_delay_s": 0.02, "calibrated_for": ["gripper_frame=tool"]}
    live = {"pose_convention": "unity", "gaze_frame": "head", "tf_backend": "builtin"}
    assert not idle(verify(path, Settings.load(**calibration, **live)).notes)
