from dataclasses import replace
from xml.etree import ElementTree

import pytest

from nino_pose_verify import Pose, Settings
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.models.corrections import load_robot
from nino_pose_verify.formats.models.reader import load_model, parse_urdf
from nino_pose_verify.formats.models.urdf_writer import format_urdf
from nino_pose_verify.kinematics.model import RobotModel


def urdf(inside='<origin xyz="1 2 3"/>', kind="revolute"):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<robot name="r"><link name="a"><visual><geometry><capsule/></geometry></visual></link>
<link name="b"/><ros2_control/><transmission name="t"/>
<joint name="j" type="{kind}" extra="1"><parent link="a"/><child link="b"/>{inside}</joint>
</robot>"""


XACRO = """<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">
<xacro:property name="reach" value="0.25"/><link name="a"/><link name="b"/>
<joint name="j" type="fixed"><parent link="a"/><child link="b"/><origin xyz="${2 * reach} 0 0"/>
</joint></robot>"""


def test_tags_that_do_not_matter_are_passed_over_in_silence(capfd):
    model = parse_urdf(urdf('<limit lower="-1" upper="2"/><dynamics D="1"/><pitch/>'))
    joint = model.joints["j"]
    assert (joint.lower, joint.upper, joint.axis) == (-1, 2, (1, 0, 0))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_urdf_is_known_by_its_content(tmp_path, encoding):
    (tmp_path / "model.csv").write_text("\n" + urdf(), encoding=encoding)
    X = load_model(tmp_path / "model.csv").chain("a", "b").forward([0])
    assert X.position_m.tolist() == [1, 2, 3]


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1", "windows-1252"])
def test_names_survive_a_declared_encoding(tmp_path, encoding):
    text = urdf().replace("UTF-8", encoding).replace('name="j"', 'name="épaule"')
    (tmp_path / "robot.urdf").write_text(text, encoding=encoding)
    assert list(load_model(tmp_path / "robot.urdf").joints) == ["épaule"]


@pytest.mark.parametrize(
    "endless",
    [
        '<xacro:macro name="m" params="n"><xacro:if value="${n}">'
        '<xacro:m n="${n-1}"/><xacro:m n="${n-1}"/></xacro:if></xacro:macro><xacro:m n="30"/>',
        '<link name="${9**9**9}"/>',
    ],
    ids=["a macro", "an expression"],
)
def test_xacro_that_has_no_end_is_refused(tmp_path, endless):
    (tmp_path / "robot").write_text(XACRO.replace("</robot>", f"{endless}</robot>"))
    with pytest.raises(InputError, match="did not finish"):
        load_model(tmp_path / "robot")


def test_xacro_is_expanded(tmp_path):
    pytest.importorskip("xacro")
    (tmp_path / "robot").write_text(XACRO)
    assert load_model(tmp_path / "robot").chain("a", "b").forward([]).position_m[0] == 0.5
    (tmp_path / "robot").write_text(XACRO.replace("2 * reach", "length"))
    with pytest.raises(InputError, match=r"xacro cannot expand.*length"):
        load_model(tmp_path / "robot")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<!DOCTYPE r [<!ENTITY a "x">]><robot name="&a;"/>', "entities"),
        ("<a>" * 200, "nested"),
        ("<robot>" + " " * 20_000_000, "20 MB"),
        ("<robot>" + "<link/>" * 10_001 + "</robot>", "10000 links or joints, the limit"),
        ("<robot>" + "<a/>" * 500_001, "500000 elements, the limit"),
        ("<robot", "not valid XML"),
        ("", "not valid XML"),
        ("<sdf/>", "not <sdf>"),
        ("<robot/>", "at least one <link>"),
        (XACRO, "still holds xacro"),
        (urdf('<origin xyz="1 2"/>'), "joint 'j'"),
        (urdf('<origin xyz="0,1 0 0"/>'), "joint 'j'.*0,1"),
        (urdf('<origin rpy="nan 0 0"/>'), "joint 'j'.*NaN"),
        (urdf('<axis xyz="0 0 0"/>'), "no direction"),
        (urdf("<axis/>"), "joint 'j'"),
        (urdf('<axis xyz="0 0 z"/>'), "joint 'j'.*0 0 z"),
        (urdf(kind="ball"), "joint 'j'.*ball"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_urdf_gets_a_clear_error(text, words):
    with pytest.raises(InputError, match=words):
        parse_urdf(text).chain("a", "b")


def with_finger(joint):
    return urdf().replace("</robot>", f'<link name="f"/>{joint}</robot>')


FINGER = '<joint name="k" type="{}"><parent link="b"/><child link="{}"/>{}</joint>'


@pytest.mark.parametrize(
    ("joint", "words"),
    [
        (FINGER.format("revolute", "f", '<mimic joint="gone"/>'), "cannot mimic 'gone'"),
        (FINGER.format("revolute", "f", '<mimic joint="k"/>'), "cannot mimic 'k'"),
        (FINGER.format("revolute", "f", '<axis xyz="0 0 0"/>'), "no direction"),
        (FINGER.format("fixed", "f", '<origin xyz="1 2"/>'), "not 3 numbers"),
        (FINGER.format("fixed", "f", '<origin rpy="0 0 0" quat_xyzw="0 0 0 1"/>'), "both rpy"),
        (FINGER.format("ball", "f", ""), "'ball' is unknown"),
        (FINGER.format("fixed", "gone", ""), "lead to no link"),
        (FINGER.format("fixed", "f", "") * 2, "2 joints have the child link 'f'"),
        ("", "'f' have no joint"),
    ],
)
def test_a_flaw_off_the_chain_is_a_note(joint, words):
    model = parse_urdf(with_finger(joint))
    assert model.chain("a", "b").forward([0]).position_m.tolist() == [1, 2, 3]
    assert words in model.notes[0]
    assert format_urdf(model).decode() == with_finger(joint)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<link", "<!-- ---- arm --- & <joint> ---><link"),
        ('name="r"', 'name="R&D <2>"'),
        ("<ros2_control/>", "<gazebo>a && b&nbsp;\x0c</gazebo>"),
        ('name="j" ', 'name="j"'),
        ("<?xml", "<!-- licence -->\n<?xml"),
        ("</robot>", "</robot>\n<gazebo/>"),
    ],
)
def test_the_slips_that_ros_passes_over_are_mended(tmp_path, old, new):
    (tmp_path / "robot.urdf").write_text(urdf().replace(old, new))
    model = load_model(tmp_path / "robot.urdf")
    assert model.chain("a", "b").forward([0]).position_m.tolist() == [1, 2, 3]
    assert ElementTree.fromstring(format_urdf(model)).tag == "robot"


def test_a_corrected_quaternion_origin_stays_a_quaternion():
    model = parse_urdf(urdf('<origin quat_xyzw="0 0 0.6 0.8"/>'))
    turned = replace(model.joints["j"], origin=Pose((0, 0, 0), (0.6, 0, 0, 0.8)))
    written = format_urdf(RobotModel(model.links, [turned], document=model.document))
    assert b'<origin quat_xyzw="0.6 0 0 0.8"/>' in written
    assert 'version="1.1"' in model.notes[0]


@pytest.mark.parametrize("arguments", [["length:=0.75", "name:=a b"], "length:=0.75 name:=b"])
def test_xacro_takes_arguments(tmp_path, arguments):
    path = tmp_path / "robot.xacro"
    path.write_text(XACRO.replace("${2 * reach}", "$(arg length)"))
    with pytest.raises(InputError, match=r"length.*xacro_args"):
        load_model(path)
    model, _ = load_robot(Settings(robot_model=path, xacro_args=arguments))
    assert model.chain("a", "b").forward([]).position_m[0] == 0.75


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"none\.urdf"):
        load_model(tmp_path / "none.urdf")
