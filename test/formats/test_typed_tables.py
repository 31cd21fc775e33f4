"""What people put in a table besides poses: flags, summaries, units and second clocks."""

import pytest
from formats.table_samples import lost_rows, read

from nino_pose_verify.errors import InputError


def flagged(name, cells):
    rows = (f"0.{i},1,2,{i},1,2,{i},{cell}\n" for i, cell in enumerate(cells))
    return f"t,robot_x,robot_y,robot_z,hand_x,hand_y,hand_z,{name}\n" + "".join(rows)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("valid", ["1", "0", "1.0"]),
        ("Tracked?", ["TRUE", "False", "yes"]),
        ("trackingValid", ["1", "", "1"]),
        ("is_visible", ["", "no", ""]),
        ("Hand_Tracked", ["1", "0", "1"]),
        ("occluded_hand", ["", "1", ""]),
        ("lost", ["0", "1", "0"]),
    ],
)
def test_a_flag_marks_measured_frames_as_lost(tmp_path, name, cells):
    recording = read(tmp_path, flagged(name, cells))
    assert (lost_rows(recording.streams[0]), lost_rows(recording.reported)) == ([1], [])
    assert recording.joints is None
    assert "marks 1 of 3 rows as lost" in recording.notes[0]


@pytest.mark.parametrize(("name", "robot"), [("robot_valid", [1]), ("imu_valid", [])])
def test_a_flag_of_something_else_leaves_the_body_alone(tmp_path, name, robot):
    recording = read(tmp_path, flagged(name, "101"))
    assert (lost_rows(recording.streams[0]), lost_rows(recording.reported)) == ([], robot)


def test_a_flag_must_say_yes_or_no(tmp_path):
    with pytest.raises(InputError, match="line 3: the column 'tracked' holds '4'"):
        read(tmp_path, flagged("tracked", "141"))


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    ("labels", "postures"),
    [
        ("A B Mean C D Mean:", "A B C D"),
        ("A B Average Std.dev. Maximum", "A B"),
        ("A B SD STDEV", "A B"),
        ("home min max", "home min max"),
        ("A meanwhile summit", "A meanwhile summit"),
    ],
)
def test_summary_rows_are_no_postures(tmp_path, labels, postures, delimiter):
    text = "Test No.,x,y,z\n" + "".join(f"{label},1,2,3\n" for label in labels.split())
    assert read(tmp_path, text.replace(",", delimiter)).labels == tuple(postures.split())


@pytest.mark.parametrize(
    "text", ["Positions in mm\nt,x,y,z\n0,1,2,3\n", "t,x,y,z,unit\n0,1,2,3,mm\n"]
)
def test_a_unit_outside_the_header_gets_a_note(tmp_path, text):
    assert "name their columns x_mm" in read(tmp_path, text).notes[0]
    assert "x_mm" not in " ".join(read(tmp_path, text, mocap_units="mm").notes)


TWO_CLOCKS = "{},robot_x,robot_y,robot_z,{},x1,y1,z1\n0,1,2,3,0.03,1,2,3\n0.1,1,2,4,0.12,1,2,4\n"


@pytest.mark.parametrize("names", [("robot_t", "time_1"), ("time", "1_timestamp")])
def test_each_body_keeps_its_own_times(tmp_path, names):
    recording = read(tmp_path, TWO_CLOCKS.format(*names))
    assert recording.reported.stamps_ns.tolist() == [0, 100_000_000]
    assert recording.streams[0].stamps_ns.tolist() == [30_000_000, 120_000_000]


def test_t1_stays_a_joint(tmp_path):
    assert read(tmp_path, TWO_CLOCKS.format("time", "t1")).joints.names == ("t1",)


def test_two_times_of_one_name_are_refused(tmp_path):
    with pytest.raises(InputError, match="'time' repeat"):
        read(tmp_path, TWO_CLOCKS.format("time", "time"))


def test_a_markdown_table(tmp_path):
    text = "| name | x | y | z |\n|:--|--:|--:|--:|\n| A | 1 | 2 | 3 |\n| B | 4 | 5 | 6 |\n"
    assert read(tmp_path, text).streams[0].position.tolist() == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize("size", [39, 40, 41, 300])
def test_a_very_long_number_is_read_or_refused(tmp_path, size):
    text = "t,x,y,z\n0,{},2,3\n0.1,1,2,3\n"
    position = read(tmp_path, text.format("1.5".ljust(size, "0"))).streams[0].position
    assert position[:, 0].tolist() == [1.5, 1]
    with pytest.raises(InputError, match="not a usable number"):
        read(tmp_path, text.format("1" * size))


@pytest.mark.parametrize("lost", ["nan " * 7, "NaN " * 3 + "0 0 0 0", "nan " * 3 + "0 0 0 1"])
@pytest.mark.parametrize("count", [1, 300])
def test_a_tum_file_may_begin_with_lost_frames(tmp_path, lost, count):
    rows = [lost] * count + ["1 2 3 0 0 0 1"] * 3
    text = "".join(f"{i / 100} {row}\n" for i, row in enumerate(rows))
    assert lost_rows(read(tmp_path, text).streams[0]) == list(range(count))
