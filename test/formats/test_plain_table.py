import re

import numpy as np
import pytest
from formats.table_samples import (
    PLAIN,
    POSITIONS,
    POSTURES,
    QUATERNIONS,
    STAMPS_NS,
    angle_to,
    lost_rows,
    read,
    with_header,
)
from scipy.spatial.transform import Rotation

from nino_pose_verify.errors import InputError

VARIANTS = {
    "clean": PLAIN,
    "bom and crlf": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "upper case": PLAIN.upper(),
    "semicolons and decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "tabs": PLAIN.replace(",", "\t"),
    "aligned": PLAIN.replace(",", "   "),
    "spaces after commas": PLAIN.replace(",", ", "),
    "quoted": re.sub(r"[^,\n]+", r'"\g<0>"', PLAIN),
    "title": "Run 3, right arm,,,\nDate,2024,1,31\n\n" + PLAIN,
    "empty rows": PLAIN.replace("\n", "\n,,,,,,,\n\n"),
    "padded": PLAIN.replace("\n", ",,,\n"),
    "no last line break": PLAIN.rstrip(),
    "footer": PLAIN + "Mean,584.8,-81.25,311.1,0,0,0,0\nExported by hand\n",
    "header again": PLAIN.replace("1700000000.3", "time,x,y,z,qx,qy,qz,qw\n1700000000.3"),
    "no header": PLAIN.partition("\n")[2],
    "tum": with_header("# x y z in a sentence\n# timestamp tx ty tz qx qy qz qw").replace(",", " "),
    "tum below a sentence": with_header("# the x y z values are in metres"),
    "title without a header": with_header("Run 3, day 2, right arm"),
    "rule": with_header("time,x,y,z,qx,qy,qz,qw\n--------"),
    "time in another language": with_header("Zeit (s),x,y,z,qx,qy,qz,qw"),
    "units row": with_header("time,x,y,z,qx,qy,qz,qw\ns,-,-,-,,,,"),
    "two header rows": with_header(",Position,,,Orientation,,,\nTime,X,Y,Z,X,Y,Z,W"),
    "bare w": with_header("t,px,py,pz,qx,qy,qz,w"),
    "camel case": with_header("Time,PosX,PosY,PosZ,RotX,RotY,RotZ,RotW"),
    "message fields": with_header(
        "time,pose.position.x,pose.position.y,pose.position.z,"
        + ",".join(f"pose.orientation.{axis}" for axis in "xyzw")
    ),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_an_ordinary_variant_reads_as_the_clean_file(tmp_path, variant):
    recording = read(tmp_path, VARIANTS[variant])
    (stream,) = recording.streams
    assert (recording.kind, recording.incomplete, recording.joints) == ("table", False, None)
    assert (stream.body, stream.units) == ("", None)
    assert stream.stamps_ns.tolist() == STAMPS_NS
    assert stream.position.tolist() == POSITIONS
    assert stream.quaternion.tolist() == QUATERNIONS


@pytest.mark.parametrize(
    "header",
    ["t,x,y,z,qw,qx,qy,qz", "# columns are t x y z qw qx qy qz", "t,x,y,z,q0,q1,q2,q3"],
)
def test_the_names_give_the_quaternion_order(tmp_path, header):
    stream = read(tmp_path, with_header(header)).streams[0]
    assert stream.quaternion[1].tolist() == [0, 0, 0.8, 0.6]


@pytest.mark.parametrize(
    ("header", "units", "x"),
    [
        ("t,x_mm,y_mm,z_mm,qx,qy,qz,qw", "mm", 1250.5),
        ("t,x (mm),y (mm),z (mm),qx,qy,qz,qw\n,mm,mm,mm,-,-,-,-", "mm", 1250.5),
        ("t,x,y,z,qx,qy,qz,qw\n[s],[m],[m],[m]", "m", 1250.5),
        ("t,X [cm],Y [cm],Z [cm],qx,qy,qz,qw", "m", 12.505),
        ("t,x (inches),y (inches),z (inches),qx,qy,qz,qw", "m", 31.7627),
    ],
)
def test_stated_units(tmp_path, header, units, x):
    (stream,) = read(tmp_path, with_header(header), mocap_units="m", pose_units="m").streams
    assert (stream.body, stream.units) == ("", units)
    assert stream.position[0, 0] == pytest.approx(x, rel=1e-15)


@pytest.mark.parametrize(
    ("header", "bodies"),
    [
        ("Hand_x,hand_y,HAND_Z,r_x,r_y,r_z", ["Hand", "r"]),
        ("x_hand,y_hand,z_hand,x base,y base,z base", ["hand", "base"]),
        ("x_mm_a,y_mm_a,z_mm_a,x_mm_b,y_mm_b,z_mm_b", ["a", "b"]),
        ("x1,y1,z1,X2,Y2,Z2", ["1", "2"]),
        ("handPosX,handPosY,handPosZ,left arm X,left arm Y,left arm Z", ["hand", "left arm"]),
        ("x,y,z,vel_x,vel_y,vel_z", [""]),
    ],
)
def test_bodies_by_prefix_or_suffix(tmp_path, header, bodies):
    streams = read(tmp_path, f"t,{header}\n0,1,2,3,4,5,6\n").streams
    assert [stream.body for stream in streams] == bodies
    assert [s.position.tolist() for s in streams] == [[[1, 2, 3]], [[4, 5, 6]]][: len(bodies)]
    assert streams[0].quaternion is None


@pytest.mark.parametrize("column", ["body", "name"])
def test_bodies_in_alternate_rows(tmp_path, column):
    rows = "0,hand,1,2,3\n0,base,4,5,6\n0.1,hand,1,2,4\n0.1,base,4,5,7\n"
    hand, base = read(tmp_path, f"time,{column},x,y,z\n{rows}").streams
    assert (hand.body, hand.position[:, 2].tolist()) == ("hand", [3, 4])
    assert (base.body, base.stamps_ns.tolist()) == ("base", [0, 10**8])


@pytest.mark.parametrize(
    ("names", "settings", "expected"),
    [
        ("roll_deg,pitch_deg,yaw_deg", {}, ("xyz", [10, 20, 30])),
        ("Yaw (°),Pitch (°),Roll (°)", {}, ("xyz", [30, 20, 10])),
        ("roll,pitch,yaw", {}, ("xyz", [10, 20, 30])),
        ("roll,pitch,yaw", {"angle_units": "rad"}, ("xyz", np.degrees([10, 20, 30]))),
        ("roll,pitch,yaw", {"euler_order": "szyx"}, ("zyx", [30, 20, 10])),
        ("rx,ry,rz", {"euler_order": "rxyz"}, ("XYZ", [10, 20, 30])),
        ("euler1,euler2,euler3", {"euler_order": "rzyz"}, ("ZYZ", [10, 20, 30])),
    ],
)
def test_euler_angles(tmp_path, names, settings, expected):
    (stream,) = read(tmp_path, f"t,x,y,z,{names}\n0,1,2,3,10,20,30\n", **settings).streams
    assert angle_to(stream.quaternion, Rotation.from_euler(*expected, degrees=True)) < 1e-12
    assert sorted(stream.euler.angles[0]) == [10, 20, 30]


def test_the_assumed_euler_order_is_noted(tmp_path):
    recording = read(tmp_path, "t,x,y,z,roll_rad,pitch_rad,yaw_rad\n0,1,2,3,0.1,0.2,0.3\n")
    assert "as in ROS" in recording.notes[0]


@pytest.mark.parametrize(
    ("names", "values"),
    [
        ("r11,r12,r13,r21,r22,r23,r31,r32,r33", "0,-1,0,1,0,0,0,0,1"),
        ("rotvec_x_deg,rotvec_y_deg,rotvec_z_deg", "0,0,90"),
    ],
)
def test_matrices_and_rotation_vectors(tmp_path, names, values):
    (stream,) = read(tmp_path, f"t,x,y,z,{names}\n0,1,2,3,{values}\n").streams
    assert stream.quaternion[0] == pytest.approx([0, 0, 0.5**0.5, 0.5**0.5])


@pytest.mark.parametrize("row", ["1700000000.15,,,,,,,", "1700000000.15,1,2,3,0,0,nan,1"])
def test_a_lost_frame_is_kept_as_nan(tmp_path, row):
    (stream,) = read(tmp_path, PLAIN.replace("1700000000.2", f"{row}\n1700000000.2")).streams
    assert lost_rows(stream) == [1]
    assert np.isnan(stream.quaternion[1]).all()


def test_empty_orientation_columns_leave_the_positions(tmp_path):
    (stream,) = read(tmp_path, "x,y,z,qx,qy,qz,qw\n1,2,3,,,,\n4,5,6,,,,\n").streams
    assert stream.quaternion is None
    assert stream.position.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_a_file_cut_anywhere_in_its_last_line_gives_no_wrong_pose(tmp_path):
    rows = [f"{i / 100:.2f} 0.123456 -0.234567 0.345678 0.6 0.0 0.0 0.812345\n" for i in range(30)]
    for cut in range(1, len(rows[-1]) - 1):
        recording = read(tmp_path, "".join(rows[:-1]) + rows[-1][:cut])
        assert (len(recording.streams[0]), recording.incomplete) == (29, True)
        assert "line 30" in recording.damage[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,x,y,z,roll,pitch,yaw\n0,1,2,3,0.1,0.2,3\n", "--angle-units"),
        ("t,x,y,z,rx_deg,ry_deg,rz_deg\n0,1,2,3,1,2,3\n", "--euler-order"),
        (with_header("t,x,y,z,q1,q2,q3,q4"), "do not say which is w"),
        (with_header("t,x,y,z,qx,qy,qz,speed"), "no whole quaternion"),
        (with_header("t,x,y,z,x,y,z,w"), "repeat earlier ones"),
        (with_header("t,x_mm,y_m,z_m,qx,qy,qz,qw"), "the same unit"),
        (with_header("t,x (yd),y (yd),z (yd),qx,qy,qz,qw"), "are in 'yd'"),
        (with_header("t,x_m,y_m,z_m,qx,qy,qz,qw\ns,mm,mm,mm"), "Keep one unit"),
        (with_header("t (min),x,y,z,qx,qy,qz,qw"), "--time-units"),
        (with_header("a,b,c,d,e,f,g,h"), "found no position among the columns 'a', 'b'"),
        ("0,1,2,3,10,20,30\n1,1,2,3,10,20,30\n", "7 columns without a header"),
        ("0,1,2,3,4,5,6,7\n1,1,2,3,4,5,6,7\n", "not TUM's"),
        (PLAIN.replace("251.5", "25l.5"), "line 3: '25l.5' in column 2"),
        (PLAIN.replace("251.5,", ""), "line 3: 7 cells"),
        (PLAIN.replace(".", ","), "Decimal commas need semicolons"),
        ("body,x,y,z\nhand,1,2,3\nbase,4,5,6\n", "one row a posture"),
        ("x,y,z,a,a\n1,2,3,4,5\n", "two columns are named 'a'"),
        ("x,y,z\n", "no rows"),
        ("", "found no poses"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_posture_table(tmp_path):
    recording = read(tmp_path, POSTURES)
    (point,) = recording.streams
    assert (recording.kind, recording.labels) == ("postures", ("home pose", "left", "up"))
    assert point.stamps_ns.tolist() == [0, 2 * 10**9, 4 * 10**9]
    assert (point.body, lost_rows(point)) == ("1", [1])
    assert recording.reported.position[1].tolist() == [0.15, 0.25, -0.35]
    assert recording.joints.units == {"Shoulder": "deg", "elbow": "deg"}
    assert recording.joints.positions[1].tolist() == [20, -30.5]
    assert recording.joint_commands.names == ("elbow",)
    assert recording.joint_commands.positions[:, 0].tolist() == [10, -30, 5]


def test_a_remark_left_off_the_last_row_is_no_damage(tmp_path):
    recording = read(tmp_path, POSTURES.rstrip())
    assert (len(recording.labels), recording.incomplete) == (3, False)


@pytest.mark.parametrize(
    "names",
    [
        "S,L,U,T",
        "q1,q2,q3,q4",
        "hip_roll,hip_pitch,hip_yaw,joint_s",
        "j1,j2,j3,settle_time",
        "yaw,pitch,theta,elbow",
    ],
)
def test_joints_are_not_taken_for_a_time_or_an_orientation(tmp_path, names):
    recording = read(tmp_path, f"{names},x,y,z\n" + "0.1,0.2,0.3,2,1,2,3\n" * 3)
    assert (recording.kind, recording.streams[0].quaternion) == ("postures", None)
    assert recording.joints.names == tuple(names.split(","))


def test_joints_in_mixed_units(tmp_path):
    joints = read(tmp_path, "t,a_deg,b_rad,lift_mm,x,y,z\n0.5,90,0.5,250,1,2,3\n").joints
    assert (joints.units, joints.stamps_ns.tolist()) == ({"a": "deg", "b": "rad"}, [500_000_000])
    assert joints.positions[0] == pytest.approx([90, 0.5, 0.25])
