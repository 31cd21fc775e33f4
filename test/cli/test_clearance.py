"""What plan and template propose, checked along the whole motion by the oracle."""

import csv
import re
import shlex

import numpy as np
import pytest
from clearance_oracle import Swept, dh_twins, finely, urdf_of

from nino_pose_verify.sim.robot import STAND_IN_URDF

X, Y, Z = "1 0 0", "0 1 0", "0 0 1"
UR5 = [(0, 0.09, 90), (-0.425, 0, 0), (-0.392, 0, 0), (0, 0.11, 90), (0, 0.095, -90), (0, 0.08, 0)]
#: Stretched out level at zero, so that half of the postures around there are under its table.
ARM = [
    ("base", "a", "0 0 0.1", Z),
    ("a", "b", "0 0 0.05", Y),
    ("b", "c", "0.3 0 0", Y),
    ("c", "d", "0.25 0 0", Y),
    ("d", "tip", "0.1 0 0", None),
]
ARM_FLAGS = "--gripper-frame tip --joints a_joint b_joint c_joint d_joint"
RIGHT_ARM = "r_shoulder_pitch r_shoulder_roll r_elbow r_wrist_roll r_wrist_pitch r_wrist_yaw"
KINDS = {"motion": "plan --visits 3", "postures": "plan --postures 12", "template": "template"}
every_kind = pytest.mark.parametrize("kind", KINDS)


def collision(geometry, xyz="0 0 0", rpy="0 0 0"):
    return (
        f'<collision><origin xyz="{xyz}" rpy="{rpy}"/><geometry>{geometry}</geometry></collision>'
    )


@pytest.fixture
def run(cli, tmp_path):
    def call(model, flags, kind="motion"):
        (tmp_path / "model").write_text(model)
        command, *more = KINDS[kind].split() + ["--format", "csv"] * (kind == "template")
        out = ("--out", tmp_path / "out")
        return cli(command, tmp_path / "model", *shlex.split(flags), *more, *out)

    return call


@pytest.fixture
def propose(run, tmp_path):
    """Return the robot all along what is proposed, the stated margin, and the printed text."""

    def call(model, flags, kind="motion", urdf=None, still=None):
        status, out, err = run(model, flags, kind)
        assert status == 0, err
        file = tmp_path / "out" / ("postures.csv" if kind == "template" else "trajectory.csv")
        lines = file.read_text(encoding="utf-8-sig").splitlines()
        header, *rows = csv.reader(line for line in lines if not line.startswith("#"))
        pattern = r"commanded (.*) \((deg|mm)\)" if kind == "template" else r"(.*) \[(rad|m)\]"
        found = {i: match for i, cell in enumerate(header) if (match := re.match(pattern, cell))}
        units = [{"deg": np.pi / 180, "mm": 0.001}.get(match[2], 1) for match in found.values()]
        q = np.array(
            [[float(row[i]) for i in found] for row in rows[: 6 if kind == "template" else None]]
        )
        swept = Swept(urdf or model, [m[1] for m in found.values()], finely(q * units), still)
        return swept, float(re.search(r"Margin: ([\d.]+) mm", out)[1]) / 1000, out

    return call


@every_kind
def test_the_ur10e_stays_above_its_mounting_plane(propose, shared_data, kind):
    joints = "shoulder_pan shoulder_lift elbow wrist_1 wrist_2 wrist_3".replace(" ", "_joint ")
    flags = f"--gripper-frame ur10e_tooltip_link --joints {joints}_joint"
    robot, margin_m, out = propose((shared_data / "ur10e/robot.urdf").read_text(), flags, kind)
    assert "z above 900 mm in world" in out
    assert "Left out" not in out
    assert robot.lowest() >= 0.9 + margin_m > 0.95
    assert robot.nearest(margin_m) >= margin_m


@every_kind
def test_a_dh_table_stays_above_its_base(propose, kind):
    table, urdf = dh_twins(UR5)
    flags = "--dh-convention standard --joints " + " ".join(f"turn{i}_joint" for i in range(6))
    robot, margin_m, out = propose(table, flags, kind, urdf)
    assert "Left out" not in out
    assert min(robot.lowest(), robot.nearest(margin_m)) >= margin_m > 0.03


def test_postures_from_all_over_are_joined_by_clear_moves(propose):
    robot, margin_m, _ = propose(urdf_of(ARM), f"{ARM_FLAGS} --swing-deg 180", "postures")
    assert min(robot.lowest(), robot.nearest(margin_m)) >= margin_m
    assert np.ptp(robot.at[:, -1], axis=0).max() > 0.6


@pytest.mark.parametrize(
    ("xyz", "rpy", "planes"),
    [
        ("0 0 0.8", "0 0 1", [((0, 0, 1), 0.8)]),
        ("0 0 0", "-1.5707963 0 0", [((0, 1, 0), 0)]),
        ("0 0 0.5", "3.1415927 0 0", [((0, 0, -1), -0.5), ((0, 0, 1), 0)]),
        ("1 0 0.3", "0 1.5707963 0", [((1, 0, 0), 1), ((0, 0, 1), 0)]),
    ],
    ids=["pedestal", "y_up", "ceiling", "wall"],
)
def test_the_mounting_plane_is_where_the_model_has_it(propose, xyz, rpy, planes):
    model = urdf_of([("world", "base", xyz, None, rpy), *ARM])
    robot, margin_m, out = propose(model, ARM_FLAGS, "template")
    assert out.count("Surface:") == len(planes)
    for up, height_m in planes:
        assert robot.lowest(up) >= height_m + margin_m


@pytest.mark.parametrize(("d_m", "side"), [(0, "above"), (0.01, "above"), (-0.2, "below")])
def test_an_arm_hangs_only_if_it_is_built_downwards(run, d_m, side):
    table = dh_twins([(0, d_m, 90), (0.3, 0, 0), (0.3, 0, 0)])[0]
    assert f"z {side} 0 mm" in run(table, "--dh-convention standard", "template")[1]


def test_an_arm_that_is_drawn_with_y_up_stands_on_y(propose):
    joints = [("base", "a", "0 0.1 0", Y), ("a", "b", "0 0.05 0", Z), ("b", "c", "0.3 0 0", Z)]
    model = urdf_of([*joints, ("c", "tip", "0.3 0 0", None)])
    robot, margin_m, out = propose(model, "--gripper-frame tip", "template")
    assert (out.count("Surface:"), "y above 0 mm" in out) == (1, True)
    assert robot.lowest((0, 1, 0)) >= margin_m


@every_kind
def test_a_ceiling_and_a_wall_can_be_given(propose, kind):
    flags = f"{ARM_FLAGS} --surface z below 0.2 --wall y above -0.1 --clearance-m 0.04"
    robot, margin_m, _ = propose(urdf_of(ARM), flags, kind)
    assert margin_m == 0.04
    assert robot.lowest((0, 0, -1)) >= -0.2 + margin_m
    assert robot.lowest((0, 1, 0)) >= -0.1 + margin_m
    assert robot.lowest() < 0


@every_kind
def test_a_sliding_joint_stops_short_of_the_table(propose, kind):
    scara = [
        ("base", "a", "0 0 0.2", Z),
        ("a", "b", "0.25 0 0", Z, "0 0 0", (-2.5, 2.5)),
        ("b", "tip", "0.2 0 0", "slide 0 0 -1", "0 0 0", (0, 0.4)),
    ]
    flags = "--gripper-frame tip --joints a_joint b_joint tip_joint"
    robot, margin_m, _ = propose(urdf_of(scara), flags, kind)
    assert margin_m <= robot.lowest() < 0.17


@every_kind
def test_collision_shapes_keep_the_margin(propose, kind):
    bodies = {
        "shelf": collision('<box size="0.3 2 0.02"/>', "0.55 0 0.45"),
        "post": collision('<cylinder radius="0.08" length="1"/>', "0.3 0.25 0.5"),
        "c": collision('<cylinder radius="0.04" length="0.25"/>', "0.125 0 0", "0 1.5708 0"),
        "tip": collision('<sphere radius="0.09"/>'),
    }
    fixed = [("base", name, "0 0 0", None) for name in ("shelf", "post")]
    robot, margin_m, _ = propose(urdf_of([*fixed, *ARM], bodies), ARM_FLAGS, kind)
    for moving in ("c", "tip"):
        assert min(robot.nearest_shapes(moving, each) for each in ("shelf", "post")) >= margin_m
    assert robot.at[:, -1, 2].min() >= 0.09 + margin_m


@pytest.mark.parametrize(
    ("file", "flags", "floor_mm"),
    [
        (
            "urdf/nao/nao.urdf",
            "r_gripper --joints RShoulderPitch RShoulderRoll RElbowYaw RElbowRoll RWristYaw",
            -333,
        ),
        (
            "urdf/op3/robotis_op3.urdf",
            "r_el_link --tool-in-gripper 0 -0.12 0 0 0 0 1 --joints r_sho_pitch r_sho_roll r_el",
            -249,
        ),
        (
            "talos/talos_full_v2.urdf",
            "arm_left_7_link --joints " + " ".join(f"arm_left_{i}_joint" for i in range(1, 8)),
            -1083,
        ),
    ],
    ids=["nao", "op3", "talos"],
)
def test_a_humanoid_stands_on_its_feet_and_makes_every_move(
    propose, shared_data, file, flags, floor_mm
):
    robot, margin_m, out = propose((shared_data / file).read_text(), f"--gripper-frame {flags}")
    assert f"z above {floor_mm} mm" in out
    assert "Left out the move" not in out
    assert robot.nearest(margin_m) >= margin_m


def test_a_hand_may_hang_below_the_pelvis_and_keeps_off_the_other_arm(propose):
    left = {"l_shoulder_pitch": -0.6, "l_shoulder_roll": -0.4, "l_wrist_roll": 0, "l_elbow": -0.3}
    posture = " ".join(f"{name}={value}" for name, value in left.items())
    flags = f"--gripper-frame r_gripper --joints {RIGHT_ARM} --swing-deg 180 --posture {posture}"
    robot, margin_m, _ = propose(STAND_IN_URDF.read_text(), flags, "postures", still=left)
    assert robot.lowest() < -0.05
    assert robot.nearest(margin_m) >= margin_m


def nameless(urdf):
    """Return the stand-in with names that do not say what is a leg or an arm."""
    words = "hip thigh shin knee ankle foot sole forearm arm elbow wrist hand gripper shoulder"
    for number, word in enumerate(words.split()):
        urdf = urdf.replace(f"_{word}", f"_{number}")
    return urdf


def with_y_up(urdf):
    world = '<link name="world"/><joint name="w" type="fixed"><parent link="world"/>'
    turn = '<child link="base_link"/><origin xyz="0 0.33 0" rpy="-1.5707963 0 0"/></joint>'
    return urdf.replace("</robot>", f"{world}{turn}</robot>")


@every_kind
@pytest.mark.parametrize(
    ("change", "flags"),
    [
        (str, "--reference-frame r_sole --gripper-frame r_gripper --joints r_elbow r_hip_yaw"),
        (str, "--gripper-frame l_sole --joints l_knee"),
        (str, "--reference-frame r_sole --gripper-frame l_sole"),
        (nameless, "--gripper-frame l_6 --joints l_3"),
        (lambda urdf: with_y_up(nameless(urdf)), "--gripper-frame l_6"),
    ],
    ids=["reference", "gripper", "both", "nameless", "nameless_y_up"],
)
def test_a_leg_that_the_robot_stands_on_is_not_moved(run, tmp_path, kind, change, flags):
    status, _, err = run(change(STAND_IN_URDF.read_text()), flags, kind)
    assert (status, list(tmp_path.glob("out/*"))) == (2, [])
    assert "--legs-free" in err


def test_a_template_leaves_the_legs_alone(propose):
    flags = "--reference-frame r_sole --gripper-frame r_gripper"
    robot, _, out = propose(with_y_up(STAND_IN_URDF.read_text()), flags, "template")
    moves = dict(zip(robot.links, np.ptp(robot.poses, axis=0).max(axis=(1, 2)), strict=True))
    assert moves["r_sole"] == 0 < moves["r_gripper"]
    assert "y above 0 mm in world" in out


def test_free_legs_keep_off_each_other(propose):
    flags = "--gripper-frame l_sole --legs-free --surface z above -0.5"
    robot, margin_m, _ = propose(STAND_IN_URDF.read_text(), flags, "template")
    assert np.ptp(robot.at[:, -1], axis=0).max() > 0.05
    assert robot.nearest(margin_m) >= margin_m


def test_a_home_that_is_given_in_part_is_completed_above_the_table(propose):
    table, urdf = dh_twins(UR5)
    joints = " ".join(f"turn{i}_joint" for i in range(6))
    flags = f"--dh-convention standard --joints {joints} --posture turn0_joint=1"
    robot, margin_m, out = propose(table, flags, urdf=urdf)
    assert re.search(r"turn0_joint \(deg\) +57.3 ", out)
    assert robot.lowest() >= margin_m


def test_a_wide_margin_holds_for_each_link_that_can_keep_it(propose):
    robot, margin_m, _ = propose(urdf_of(ARM), f"{ARM_FLAGS} --clearance-m 0.3", "template")
    assert robot.at[:, -3:, 2].min() >= margin_m == 0.3


def test_a_grasp_near_the_table_takes_a_smaller_margin(run, propose):
    task = "--posture 0 -0.8 1.4 0.6 --object-pose 0.42 0 0.02 0 0 0 1 --grasp-pose 0 0 0 0 0 0 1"
    status, _, err = run(urdf_of(ARM), f"{ARM_FLAGS} {task}")
    assert status == 2
    assert re.search("'tip' comes within 20 mm of the surface.*--clearance-m", err)
    robot, _, _ = propose(urdf_of(ARM), f"{ARM_FLAGS} {task} --clearance-m 0.015")
    assert 0.015 <= robot.lowest() < 0.035


@pytest.mark.parametrize(
    ("kind", "flags", "words"),
    [
        ("motion", "--posture 0 0.5 0 0", "'tip' goes 162 mm through the surface"),
        ("motion", "--posture 0 -1 3.1 0", "is not clear"),
        ("motion", "--joints d_joint --posture b_joint=0.5", "through the surface"),
        ("postures", "--range b_joint 0.8 1.2", "through the surface"),
        *((kind, "--surface z above 1", "through the surface") for kind in KINDS),
        ("motion", "--surface up z 0", "--surface z above 0"),
        ("template", "--wall x above far", "--wall must be"),
        ("template", "--clearance-m 20", "--clearance-m must be"),
        ("template", "--joints e_joint", "no joint between"),
    ],
)
def test_what_cannot_be_safe_is_refused_with_the_cause(run, tmp_path, kind, flags, words):
    status, _, err = run(urdf_of(ARM), f"{ARM_FLAGS} {flags}", kind)
    assert (status, list(tmp_path.glob("out/*"))) == (2, [])
    assert words in err
