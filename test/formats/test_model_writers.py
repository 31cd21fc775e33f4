import csv
import math
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from pinocchio_oracle import assert_same_poses
from scipy.spatial.transform import Rotation

from nino_pose_verify import Pose
from nino_pose_verify.formats.models.dh_table import format_dh_table
from nino_pose_verify.formats.models.reader import load_model, parse_urdf
from nino_pose_verify.formats.models.urdf_writer import corrections_for_urdf, format_urdf
from nino_pose_verify.kinematics.corrected_robot import CorrectedRobot
from nino_pose_verify.kinematics.corrections import (
    Corrections,
    JointCorrection,
    OriginCorrection,
)
from nino_pose_verify.kinematics.model import RobotModel

URDF = """\
<?xml version='1.0'?>
<!-- Caf\xe9 <joint name="a"><origin xyz="9 9 9"/></joint> -->
<robot name="r" xmlns:lab="urn:lab">
\t<link name="base"/> <link name="one"/> <link name="two"/> <link name="three"/>
\t<link name="four"><visual><origin xyz="1 1 1"/>
		<geometry><box size="1 1 1"/></geometry></visual></link>
\t<transmission name="t"><joint name="a"><origin xyz="7 7 7"/></joint></transmission>
\t<joint name="a" type="revolute">
\t\t<parent link="base"/><child link="one"/><axis xyz="0 0 1"/>
\t\t<origin lab:note='xyz="1" >' rpy = '0 0 3.14'
\t\t        xyz="0 0 0.10" ></origin>
\t\t<limit effort="1" lower="-2.0" upper="2.0" velocity="1"/>
\t</joint>
\t<joint name="b" type="continuous" >
\t\t<parent link="one"/><child link="two"/><limit effort="1" velocity="1" lower="-1" upper="1"/>
\t</joint>
\t<joint name="c" type="prismatic">
\t\t<parent link="two"/><child link="three"/><origin/>
\t\t<limit effort="1" velocity="1" upper="0.5"/>
\t</joint>
\t<joint name="d" type="revolute">
\t\t<parent link="three"/><child link="four"/><mimic joint="a" multiplier="2"/>
\t\t<limit effort="1" velocity="1" lower="-1" upper="1"/>
\t</joint>
\t<gazebo><joint name="b"><![CDATA[<origin/>]]></joint></gazebo>
</robot>
""".replace("\n", "\r\n")


def changed(text, **origins):
    model = parse_urdf(text)
    joints = [replace(j, origin=origins.get(name, j.origin)) for name, j in model.joints.items()]
    return RobotModel(model.links, joints, document=model.document)


def test_an_unchanged_model_is_its_document():
    assert format_urdf(parse_urdf(URDF)) == URDF.encode()


def test_only_the_changed_numbers_change():
    model = changed(
        URDF,
        a=Pose.from_euler((0, 0, 0.1), (0, 0, 3.15), "sxyz"),
        b=Pose((0.001, 0, 0)),
        c=Pose.from_euler((0, 0.2, 0), (0.5, 0, 0), "sxyz"),
    )
    expected = URDF
    for old, new in {
        "'0 0 3.14'": "'0 0 3.15'",
        '<parent link="one"/>': '<origin xyz="0.001 0 0" />\r\n\t\t<parent link="one"/>',
        '"three"/><origin/>': '"three"/><origin xyz="0 0.2 0" rpy="0.5 0 0"/>',
    }.items():
        expected = expected.replace(old, new)
    assert format_urdf(model).decode() == expected
    assert_same_poses(expected.encode(), model, "four")


@pytest.mark.parametrize("off", [0, 1e-15, 1e-12, 1e-10, 1e-8, 1e-5, -1e-9, 0.01])
@pytest.mark.parametrize("pitch", [math.pi / 2, -math.pi / 2])
def test_a_pitch_near_a_right_angle_keeps_the_rotation(pitch, off):
    turn = Rotation.from_euler("xyz", (0.3, pitch, -1.1)) * Rotation.from_rotvec((0, off, off))
    written = ElementTree.fromstring(format_urdf(changed(URDF, a=Pose((0, 0, 0), turn.as_quat()))))
    rpy = [float(word) for word in written.find("joint/origin").get("rpy").split()]
    assert (Rotation.from_euler("xyz", rpy).inv() * turn).magnitude() < 1e-11


@pytest.mark.parametrize(
    ("declared", "name", "written"),
    [
        ("ISO-8859-1", "b\xe4se", "ISO-8859-1"),
        ("utf-8", "\u57fa", "utf-8"),
        ("ISO-8859-1", "\u57fa", "UTF-8"),
        ("UTF-16", "b\xe4se", "UTF-8"),
        ("unheard-of", "base", "UTF-8"),
    ],
)
def test_the_declaration_names_the_encoding_that_is_written(declared, name, written):
    text = URDF.replace("'1.0'", f"'1.0' encoding='{declared}'").replace('"base"', f'"{name}"')
    data = format_urdf(parse_urdf(text))
    assert data == text.replace(declared, written).encode(written)
    assert ElementTree.fromstring(data).find("link").get("name") == name


DH = """\
Notes;Joint;type;a [mm];d [mm];alpha [deg];min (deg);max (deg)
hip, left;=1+1;r;100;250;90;-170;170
;"<a & b>";p;20;100;-90;;
;j;r;5;0;0;;
;j_axis;r;150;30;45;;
flange;tool;f;40;60;30;;
"""


@pytest.fixture
def dh_file(tmp_path):
    (tmp_path / "dh.csv").write_text(DH)
    return tmp_path / "dh.csv"


@pytest.mark.parametrize("convention", ["standard", "modified"])
def test_a_dh_table_becomes_a_urdf_with_the_same_names(dh_file, convention):
    model = load_model(dh_file, convention)
    urdf = format_urdf(model)
    joints = {joint.get("name"): joint for joint in ElementTree.fromstring(urdf).findall("joint")}
    kinds = [joints[name].get("type") for name in ("=1+1", "<a & b>", "j", "tool")]
    assert kinds == ["revolute", "prismatic", "continuous", "fixed"]
    assert float(joints["=1+1"].find("limit").get("upper")) == pytest.approx(math.radians(170))
    assert_same_poses(urdf, model, "base")


@pytest.mark.parametrize("ends", [("base", "tool"), ("tool", "base"), ("base", "j_axis")])
def test_the_corrections_of_a_dh_table_do_the_same_to_its_urdf(dh_file, ends):
    model, rng = load_model(dh_file, "standard"), np.random.default_rng(0)
    chain, written = model.chain(*ends), parse_urdf(format_urdf(model)).chain(*ends)
    corrections = Corrections(
        *ends,
        "",
        joints={name: JointCorrection(compliance=0.01) for name in chain.joint_names},
        origins={
            step.joint.name: OriginCorrection(*map(tuple, rng.normal(0, 0.01, (3, 3))))
            for step in chain.places
        },
    )
    q = rng.uniform(-1, 1, (5, len(chain.joint_names)))
    ours = CorrectedRobot(
        [written], corrections_for_urdf(corrections, model, parse_urdf(format_urdf(model)))
    ).true(q)[1]
    meant = CorrectedRobot([chain], corrections).true(q)[1]
    np.testing.assert_allclose(ours.as_matrix(), meant.as_matrix(), atol=1e-9, rtol=0)


def rewritten(dh_file, **first_row):
    table = load_model(dh_file, "standard").document
    table = replace(table, rows=(replace(table.rows[0], **first_row), *table.rows[1:]))
    new = dh_file.with_name("new.csv")
    new.write_text(format_dh_table(table, dh_file))
    for again, row in zip(load_model(new, "standard").document.rows, table.rows, strict=True):
        assert vars(again) == pytest.approx(vars(row), abs=1e-12)
    return list(csv.reader(new.read_text().splitlines()))


def test_a_dh_table_keeps_its_columns_units_and_notes(dh_file):
    header, first, *_ = rewritten(dh_file, a_m=0.1005, theta_rad=math.radians(-0.25))
    assert header == [*DH.splitlines()[0].split(";"), "theta_deg"]
    assert first == ["hip, left", "'=1+1", "r", "100.5", "250", "90", "-170", "170", "-0.25"]


def test_an_angle_that_the_reader_would_take_for_radians_is_written_in_them(dh_file):
    header, first, *_ = rewritten(dh_file, theta_rad=math.radians(1.571))
    assert (header[-1], float(first[-1])) == ("theta_rad", pytest.approx(0.02741912))
