"""Headings that the model's names, their numbers or their values explain."""

import numpy as np
import pytest
from formats.table_samples import angle_to, read
from scipy.spatial.transform import Rotation

from nino_pose_verify import InputError, Settings, verify
from nino_pose_verify.formats.tables.reader import open_sheet, read_sheet_as

VALUES = np.random.default_rng(0).uniform(0.1, 0.9, (6, 12)).round(3)


def table(header, values=VALUES):
    rows = values[:, : header.count(",") + 1].tolist()
    return "\n".join([header, *(",".join(map(str, row)) for row in rows), ""])


def joints_in(folder, header, joints):
    (folder / "table.csv").write_text(table(f"{header},hand_x,hand_y,hand_z"))
    recording = read_sheet_as(
        open_sheet(folder / "table.csv", Settings()), Settings(), joints=joints
    )
    assert [each.body for each in recording.streams if each.body != "wrist"] == ["hand"]
    feedback, commands = (
        {
            name: VALUES[0].tolist().index(q)
            for name, q in (zip(each.names, each.positions[0], strict=True) if each else ())
            if name in joints
        }
        for each in (recording.joints, recording.joint_commands)
    )
    return feedback, commands


@pytest.mark.parametrize(
    "joints", ["x y z", "roll pitch yaw", "t name id", "linear twist delta", "a_x a_y axis_m"]
)
def test_a_joint_may_have_any_name(tmp_path, joints):
    feedback, _ = joints_in(tmp_path, joints.replace(" ", ","), joints.split())
    assert feedback == {name: i for i, name in enumerate(joints.split())}


@pytest.mark.parametrize(
    ("header", "feedback", "commands"),
    [
        ("wrist.vel,wrist.pos,wrist_roll.pos", {"wrist": 1, "wrist_roll": 2}, {}),
        ("action.wrist,observation.state.wrist", {"wrist": 1}, {"wrist": 0}),
        ("/left/wrist/position [rad],WristRoll", {"wrist": 0, "wrist_roll": 1}, {}),
        ("Winkel wrist (deg),wrist_roll_current", {"wrist": 0}, {}),
        ("wrist_filtered,wrist", {"wrist": 1}, {}),
        ("left_wrist,right_wrist", {}, {}),
        ("wrist_x,wrist_y,wrist_z,wrist_2,wrist_temperature", {}, {}),
    ],
)
def test_the_heading_with_the_least_beside_a_joints_name_counts(
    tmp_path, header, feedback, commands
):
    assert joints_in(tmp_path, header, ["wrist", "wrist_roll"]) == (feedback, commands)


@pytest.mark.parametrize(
    ("form", "first", "body"),
    [
        ("actual_TCP_pose_{}", 0, "actual_TCP_pose"),
        ("eePose[{}]", 0, "eePose"),
        ("pose{}", 1, "pose"),
    ],
)
def test_six_numbered_columns_are_a_position_and_a_rotation_vector(tmp_path, form, first, body):
    (stream,) = read(tmp_path, table(",".join(form.format(first + i) for i in range(6)))).streams
    assert (stream.body, stream.position.tolist()) == (body, VALUES[:, :3].tolist())
    assert angle_to(stream.quaternion, Rotation.from_rotvec(VALUES[:, 3:6])) < 1e-12


def test_numbered_angles_in_degrees_need_their_order(tmp_path):
    text = table(",".join(f"pose_{i}" for i in range(6)), VALUES * 100)
    with pytest.raises(InputError, match="euler-order"):
        read(tmp_path, text)
    (stream,) = read(tmp_path, text, euler_order="rzyz").streams
    turns = Rotation.from_euler("ZYZ", 100 * VALUES[:, 3:6], degrees=True)
    assert angle_to(stream.quaternion, turns) < 1e-12


def test_seven_numbered_columns_end_with_a_quaternion(tmp_path):
    header, q = ",".join(f"pose_{i}" for i in range(7)), Rotation.random(6, 0).as_quat()
    (stream,) = read(tmp_path, table(header, np.hstack([VALUES[:, :3], q]))).streams
    assert stream.quaternion.tolist() == q.tolist()
    with pytest.raises(InputError, match="no quaternion"):
        read(tmp_path, table(header))


def test_a_controllers_own_pose_is_not_taken_for_mocap(tmp_path):
    header = "robot_x,robot_y,robot_z," + ",".join(f"actual_TCP_pose_{i}" for i in range(6))
    values = np.hstack([VALUES[:, :3] + 1e-4, VALUES])
    (tmp_path / "log.csv").write_text(table(header, values))
    result = verify(tmp_path / "log.csv", Settings(position_tolerance_m=0.005))
    assert (result.verdict, result.reasons[0].code) == ("inconclusive", "nothing_measured")


@pytest.mark.parametrize("form", ["U95 {}", "{} unc", "±{}", "u({})", "Messfehler {}", "d_{}"])
def test_uncertainties_are_no_body_under_any_name(tmp_path, form):
    header = ",".join(f"{each} [mm]" for each in [*"XYZ", *map(form.format, "XYZ")])
    values = np.hstack([1000 * VALUES[:, :3], VALUES[:, 3:6] / 10])
    assert [each.body for each in read(tmp_path, table(header, values)).streams] == [""]


def test_a_body_without_a_name_can_be_chosen(tmp_path):
    header = "robot_x,robot_y,robot_z,x,y,z,other_x,other_y,other_z"
    values = np.hstack([VALUES[:, :3] + 1e-4, VALUES])
    (path := tmp_path / "table.csv").write_text(table(header, values))
    settings = Settings(position_tolerance_m=0.005)
    with pytest.raises(InputError, match="'unnamed', 'other'"):
        verify(path, settings)
    assert verify(path, settings.replace(mocap_body="unnamed")).verdict == "pass"


@pytest.mark.parametrize("form", ["hand ({})", "hand [{}] (mm)", "hand ({}, mm)", "hand (pos {})"])
def test_an_axis_may_stand_in_brackets(tmp_path, form):
    header = ";".join(map(form.format, "xyz"))
    (stream,) = read(tmp_path, f"{header}\n1;2;3\n").streams
    assert (stream.body, stream.position.tolist()) == ("hand", [[1, 2, 3]])
    assert stream.units == ("mm" if "mm" in form else None)


@pytest.mark.parametrize(
    ("header", "scales", "guess"),
    [
        ("a,b,c", 1, "x=a y=b z=c"),
        ("a,b,c,d,e,f", 1, "x=COLUMN y=COLUMN z=COLUMN"),
        ("q1,q2,q3", 1, "x=COLUMN y=COLUMN z=COLUMN"),
        ("q1,q2,q3,d,e,f", 1, "x=COLUMN y=COLUMN z=COLUMN"),
        ("a,b,c,d_mm,e_mm,f_mm", 1, "x_mm=d_mm y_mm=e_mm z_mm=f_mm"),
        ("a,b,c,d,e,f", [1, 1, 1, 5000, 5000, 5000], "x=d y=e z=f"),
    ],
)
def test_a_guess_is_offered_only_if_the_table_bears_it_out(tmp_path, header, scales, guess):
    with pytest.raises(InputError) as error:
        read(tmp_path, table(header, VALUES[:, :6] * scales))
    assert str(error.value).endswith(f"--columns {guess}")


def test_ndi_ports_are_found_after_any_number_of_markers(tmp_path):
    port = "Port {},Frame,Face,State,Q0,Qx,Qy,Qz,Tx,Ty,Tz,Error,Markers,State,Tx,Ty,Tz"
    row = "Port {},7,1,OK,1,0,0,0,{},2,3,0.1,{}"
    lines = [f"Tools,{port.format(1)},{port.format(2)}"]
    for count in (1, 0, 3):
        markers = str(count) + ",OK,9,9,9" * count
        lines.append(f"2,{row.format(1, 4, markers)},{row.format(2, count, markers)}")
    one, two = read(tmp_path, "\n".join(lines) + "\n").streams
    assert (one.position[:, 0].tolist(), two.position[:, 0].tolist()) == ([4] * 3, [1, 0, 3])


def test_a_trc_file_may_double_its_tabs_in_every_row(tmp_path):
    text = "PathFileType\t4\nDataRate\t\tUnits\n50\t\tmm\nFrame#\t\tTime\ta\t\t\t\tb\n"
    text += "1\t\t0\t1\t2\t3\t\t4\t5\t6\n2\t\t0.02\t\t\t\t\t7\t8\t9\n"
    a, b = read(tmp_path, text).streams
    assert (np.isnan(a.position[:, 0]).tolist(), b.position[1].tolist()) == (
        [False, True],
        [7, 8, 9],
    )
