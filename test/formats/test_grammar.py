"""Headings as programs and people write them, and the setting for those beyond the grammar."""

import itertools
import shlex

import numpy as np
import pytest
from formats.table_samples import (
    PLAIN,
    POSITIONS,
    QUATERNIONS,
    STAMPS_NS,
    angle_to,
    lost_rows,
    read,
    with_header,
)
from scipy.spatial.transform import Rotation

from nino_pose_verify import InputError, Settings
from nino_pose_verify.formats.tables.plain.grammar import parse_heading

STYLES = {
    "snake": "_".join,
    "dots": ".".join,
    "path": "/".join,
    "spaces": " ".join,
    "camel": lambda words: "".join(word.title() for word in words),
    "capitals": lambda words: "_".join(words).upper(),
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    ("words", "part", "unit"),
    [
        ("pos x mm", "px", "mm"),
        ("quat w", "qw", None),
        ("rot z deg", "rz", "deg"),
        ("yaw rad", "yaw", "rad"),
    ],
)
def test_the_words_may_come_in_any_order(style, words, part, unit):
    for order in itertools.permutations(["hand", *words.split()]):
        heading = parse_heading(STYLES[style](order))
        assert (heading.body.lower().strip("_./ "), heading.part, heading.unit) == (
            "hand",
            part,
            unit,
        ), order


def columns(*forms):
    return ",".join(
        form.replace("@", axis)
        for form, axes in zip(forms, ("xyz", "xyzw"), strict=True)
        for axis in axes
    )


@pytest.mark.parametrize(
    ("header", "body", "units"),
    [
        ("time_s_," + columns("@_mm_", "q@"), "", "mm"),
        ("Time..s.," + columns("Position.@..mm.", "Rotation.@"), "", "mm"),
        ("X.time," + columns("field.pose.position.@", "field.pose.orientation.@"), "field", None),
        ("x__time," + columns("x_ee_pose_position_@", "x_ee_pose_orientation_@"), "x_ee", None),
        ("timeSec," + columns("TCP@", "TCPQuat_@"), "TCP", None),
        ("t," + columns("pos_hand_@", "quat_hand_@"), "hand", None),
        ("t," + columns("hand_@", "@"), "hand", None),
        ("t," + columns("@ axis (mm)", "o@"), "", "mm"),
        ("t,position[0],position[1],position[2],qx,qy,qz,q0", "", None),
        ("t,tvec_1,tvec_2,tvec_3,qx,qy,qz,qw", "", None),
        ("t," + columns("point_1_@", "point_1_q@"), "point_1", None),
    ],
)
def test_what_programs_write(tmp_path, header, body, units):
    (stream,) = read(tmp_path, with_header(header)).streams
    assert (stream.body, stream.units, stream.stamps_ns.tolist()) == (body, units, STAMPS_NS)
    assert (stream.position.tolist(), stream.quaternion.tolist()) == (POSITIONS, QUATERNIONS)


@pytest.mark.parametrize(
    ("header", "rotation"),
    [
        ("tvec_x,tvec_y,tvec_z,rvec_x,rvec_y,rvec_z", Rotation.from_rotvec([0.1, 0.2, 0.3])),
        ("tvec0,tvec1,tvec2,rvec0,rvec1,rvec2", Rotation.from_rotvec([0.1, 0.2, 0.3])),
        ("x1,y1,z1,phix1,phiy1,phiz1", Rotation.from_euler("xyz", [0.1, 0.2, 0.3])),
    ],
)
def test_opencv_and_figaroh_use_radians(tmp_path, header, rotation):
    (stream,) = read(tmp_path, f"{header}\n1,2,3,0.1,0.2,0.3\n").streams
    assert stream.position.tolist() == [[1, 2, 3]]
    assert angle_to(stream.quaternion, rotation) < 1e-12


@pytest.mark.parametrize(
    "names", ["x_joint,y_joint,z_joint", "position1,position2,position3", "p1,p2,p3"]
)
def test_three_joints_are_no_body(tmp_path, names):
    recording = read(tmp_path, f"{names},hand_x,hand_y,hand_z\n1,2,3,4,5,6\n")
    assert (recording.joints.names, len(recording.streams)) == (tuple(names.split(",")), 1)


def test_ndi_gives_a_body_for_each_port(tmp_path):
    port = "Port 0x0{}: Tool,Frame,Time [sec],Face,State,Q0,Qx,Qy,Qz,Tx,Ty,Tz,Error,"
    port += "Markers,State,Tx,Ty,Tz"
    row = "Port,7,{},1,{},0.8,0.6,0,0,{},2,3,0.1,1,OK,9,9,9"
    lines = [f"Tools,{port.format(1)},{port.format(2)}"]
    for t, state in enumerate(["OK", "Too Few Markers", "OK"]):
        lines.append(f"2,{row.format(t / 20, 'OK', 1)},{row.format(t / 20, state, 4)}")
    one, two = read(tmp_path, "\n".join(lines) + "\n").streams
    assert (one.body, lost_rows(one), lost_rows(two)) == ("Port 0x01: Tool", [], [1])
    assert (two.position[0].tolist(), two.quaternion[0].tolist()) == ([4, 2, 3], [0.6, 0, 0, 0.8])


def test_plotjugglers_topics_keep_their_own_stamps_and_joints(tmp_path):
    pose = [f"/m/pose/position/{a}" for a in "xyz"] + [
        f"/m/pose/orientation/{a}" for a in ("x", "y", "z", "w", "roll", "pitch", "yaw", "yaw_deg")
    ]
    joint = [
        f"/joint_states/{field}" for field in ("header/stamp", "elbow/position", "elbow/effort")
    ]
    rows = [
        f"5.{i}1,5.{i},1,2,{i},0,0,0,1,0,0,0,0,,,\n5.{i}6{',' * 13}5.{i}5,{i},9\n" for i in range(3)
    ]
    recording = read(
        tmp_path, ",".join(["__time", "/m/header/stamp", *pose, *joint]) + "\n" + "".join(rows)
    )
    (stream,), joints = recording.streams, recording.joints
    assert (stream.stamps_ns / 1e9).tolist() == [5, 5.1, 5.2]
    assert (joints.stamps_ns / 1e9).tolist() == [5.05, 5.15, 5.25]
    assert (joints.names, joints.positions.tolist()) == (("elbow",), [[0], [1], [2]])


@pytest.mark.parametrize("column", ["tag_id", "Sensor", "marker"])
def test_any_column_may_name_the_bodies_that_take_turns(tmp_path, column):
    rows = "".join(f"{i / 50},{i % 2 + 4},{i % 2},2,{i / 100}\n" for i in range(20))
    streams = read(tmp_path, f"time,{column},x,y,z\n{rows}").streams
    assert [(s.body, s.position[:, 0].tolist()) for s in streams] == [
        ("4", [0] * 10),
        ("5", [1] * 10),
    ]
    one_body = "".join(f"{i / 50},{i % 2 + 4},1,2,{i / 100}\n" for i in range(20))
    assert len(read(tmp_path, f"time,{column},x,y,z\n{one_body}").streams) == 1


def test_a_bodys_name_may_be_typed_in_two_ways(tmp_path):
    text = "t,body,x,y,z\n0,Hand,1,2,3\n0.1,hand,1,2,3\n0.2,hand,1,2,3\n"
    assert [(each.body, len(each)) for each in read(tmp_path, text).streams] == [("hand", 3)]


def test_ros_lines_among_the_rows_are_counted(tmp_path):
    lost = "A message was lost!!!\n\ttotal count change:1\n\ttotal count: 1---\n"
    lost += "[WARN] [1.5] [n]: 1,2,3\n"
    recording = read(tmp_path, PLAIN.replace("1700000000.2", lost + "1700000000.2") + "^C")
    assert recording.streams[0].position.tolist() == POSITIONS
    assert "messages from ROS, and are left out: 5 of them" in recording.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        with_header("Zeit,Ost Wert,Nord,Höhe,a,b,c,d"),
        with_header("time,x,y,z,x,y,z,w"),
        "".join(f"{i},{line}\n" for i, line in enumerate(PLAIN.splitlines()[1:])),
    ],
    ids=["unknown", "repeated", "none"],
)
def test_the_setting_in_the_error_reads_the_table(tmp_path, text):
    with pytest.raises(InputError) as error:
        read(tmp_path, text)
    (stream,) = read(
        tmp_path, text, columns=shlex.split(str(error.value).partition("--columns")[2])
    ).streams
    assert (stream.position.tolist(), stream.quaternion.tolist()) == (POSITIONS, QUATERNIONS)
    assert stream.stamps_ns.tolist() == STAMPS_NS


def test_stated_columns_win_over_headings(tmp_path):
    text = "time,x,y,z,clock,filtered\n0,1,2,3,10,7\n0.1,1,2,3,30,8\n"
    recording = read(tmp_path, text, columns="time_ms=clock x=6")
    assert recording.streams[0].stamps_ns.tolist() == [10**7, 3 * 10**7]
    assert recording.streams[0].position[:, 0].tolist() == [7, 8]
    assert "not read: 'time', 'x'" in recording.notes[0]
    assert read(tmp_path, text, columns=["ignore=time"]).kind == "postures"


@pytest.mark.parametrize(
    ("given", "words"),
    [("x=9", "from 1 to 8"), ("x=tim", "did you mean 'time'"), ("x=2 y=2", "ambiguous")],
)
def test_a_wrong_mapping_is_refused(tmp_path, given, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, PLAIN, columns=given)


def test_a_mapping_needs_its_sign():
    with pytest.raises(InputError, match="such as time=1"):
        Settings(columns="x")


def test_values_that_contradict_their_heading_are_refused(tmp_path):
    with pytest.raises(InputError, match="as millimetres would"):
        read(tmp_path, with_header("t,x_m,y_m,z_m,qx,qy,qz,qw"))
    with pytest.raises(InputError, match="too little if they are in ms"):
        read(tmp_path, "time_ms,x,y,z\n0,1,2,3\n0.01,1,2,3\n")
    with pytest.raises(InputError, match=r"line 3: 90 in 'elbow_rad'"):
        read(tmp_path, "elbow_rad,x,y,z\n0,1,2,3\n90,1,2,3\n", robot_model="arm.urdf")


def test_unwrapped_radians_contradict_nothing(tmp_path):
    rows = "".join(f"{i / 10},1,2,3,0,0,{i / 2}\n" for i in range(20))
    (stream,) = read(tmp_path, f"t,x,y,z,roll_rad,pitch_rad,yaw_rad\n{rows}").streams
    assert (
        angle_to(stream.quaternion, Rotation.from_rotvec(np.outer(range(20), [0, 0, 0.5]))) < 1e-12
    )
