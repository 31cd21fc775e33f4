from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from nino_pose_verify.formats.models.reader import load_model
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.limbs import Limbs
from nino_pose_verify.sim.flaws import FlawedArm, Flaws, TrueWeight, draw_flaws
from nino_pose_verify.sim.robot import STAND_IN_URDF
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator

WEIGHT_N = 0.55 * 9.81
NOW = np.zeros(1)


def joint(name, parent, child, x=0.0, kind="revolute", axis="0 1 0", more=""):
    return (
        f'<link name="{child}"/><joint name="{name}" type="{kind}"><parent link="{parent}"/>'
        f'<child link="{child}"/><origin xyz="{x} 0 0"/><axis xyz="{axis}"/>{more}'
        '<limit lower="-2" upper="2" effort="1" velocity="1"/></joint>'
    )


# Each arm lies level along x at zero, and a positive angle lowers it.
ROD = joint("a", "world", "rod", 0.5) + joint("mount", "rod", "tip", 0.3, "fixed")
ELBOW = joint("a", "world", "upper") + joint("b", "upper", "lower", 0.2, more="{}")
ELBOW += joint("mount", "lower", "tip", 0.1, "fixed")
LIFT = joint("a", "world", "tip", kind="prismatic", axis="0 0 1")


@pytest.fixture
def urdf(tmp_path):
    def write(joints):
        path = tmp_path / "arm.urdf"
        path.write_text(f'<robot name="arm"><link name="world"/>{joints}</robot>')
        return path

    return write


@pytest.fixture
def rod(urdf):
    """Return a 0.3 m rod on one joint, with the given flaws alone."""

    def make(drive, **flaws):
        model = load_model(urdf(ROD))
        none = Flaws(*np.zeros((4, 1)), {}, Pose(), 0.0)
        flaws = {k: v if isinstance(v, dict) else np.array([v]) for k, v in flaws.items()}
        chain = model.chain("world", "tip")
        return FlawedArm(model, Limbs([chain]), replace(none, **flaws), lambda t: drive(t)[:, None])

    return make


def simulator(**values):
    return Simulator(SimSettings(**{"duration_s": 4, "flaw_scale": 1, **values}))


@pytest.mark.parametrize(
    ("joints", "q", "levers_m"),
    [
        (ROD, [0], [0.15]),
        (ROD, [np.pi / 3], [0.075]),
        (ROD, [np.pi], [-0.15]),
        (ELBOW.format(""), [0, 0], [0.15, 0.05 / 3]),
        (ELBOW.format(""), [0, np.pi / 2], [2 / 3 * 0.1 + 1 / 3 * 0.2, 0]),
        (ELBOW.format('<mimic joint="a" multiplier="2"/>'), [0], [0.15 + 2 * 0.05 / 3]),
        (LIFT, [0.1], [-1]),
    ],
)
def test_loads_by_hand(urdf, joints, q, levers_m):
    model = load_model(urdf(joints))
    loads = TrueWeight(model, model.chain("world", "tip")).loads(np.array([q], dtype=float))
    assert loads[0] == pytest.approx(WEIGHT_N * np.array(levers_m), abs=1e-12)


def test_a_level_rod_sags_by_its_compliance_times_its_torque(rod):
    angle = 0.01 * WEIGHT_N * 0.15
    tip = rod(np.zeros_like, compliance=0.01).gripper(NOW).position_m[0]
    assert tip == pytest.approx([0.5 + 0.3 * np.cos(angle), 0, -0.3 * np.sin(angle)])


def test_a_zero_and_an_origin_error_by_hand(rod):
    shifted_and_yawed = Pose.from_rotation_vector((0, 0, 0.001), (0, 0, np.pi / 2))
    arm = rod(np.zeros_like, zeros=np.pi / 6, origin_errors={"a": shifted_and_yawed})
    assert arm.gripper(NOW).position_m[0] == pytest.approx([0.5, 0.15 * 3**0.5, 0.001 - 0.15])


@pytest.mark.parametrize(
    ("centre", "friction", "sides"),
    [
        (0, 0.05, [1, 1, 1]),  # Level: gravity holds it down, whichever way it moves.
        (np.pi, 0.05, [-1, -1, -1]),  # Level on the far side, where down lowers q.
        (0, 1.0, [0, -1, 1]),  # Friction beats 0.81 N m, so it trails its drive.
        (np.pi / 2, 0.05, [0, -1, 1]),  # It hangs, and its load stays under 0.041 N m.
    ],
)
def test_gravity_picks_the_side_of_the_gap_unless_friction_wins(rod, centre, friction, sides):
    def there_and_back(t):
        return centre + np.interp(t, [0, 1, 2], [0, 0.05, 0])

    times_s = np.array([-0.03, 0.9, 1.9])
    q = rod(there_and_back, gaps=0.01, friction=friction).joints(times_s)[:, 0]
    assert q - there_and_back(times_s) == pytest.approx(0.005 * np.array(sides))


def test_the_sizes_over_many_robots():
    chain = load_model(STAND_IN_URDF).chain("base_link", "r_gripper")
    robots = [draw_flaws(Limbs([chain]), seed, 2.0) for seed in range(200)]
    origins = Pose.concatenate([X for each in robots for X in each.origin_errors.values()])
    leans = Pose.concatenate([each.lean for each in robots]).as_rotation_vector_rad()
    for values, deviation in [
        (np.degrees([each.zeros for each in robots]), 0.45),
        (origins.position_m, 0.0003),
        (np.degrees(origins.as_rotation_vector_rad()), 0.12),
        (np.degrees(leans[:, :2]), 0.04),
    ]:
        assert np.std(values) == pytest.approx(2 * deviation, rel=0.1)
    for name, ends in {"gaps": [0.15, 0.5], "compliance": [0.4, 1.0]}.items():
        values = np.degrees([getattr(each, name) for each in robots]) / 2
        assert [values.min(), values.max()] == pytest.approx(ends, abs=0.005)
    assert {each.feedback_step_deg / 2 for each in robots} == {0.088, 0.29}


def test_the_error_grows_with_the_scale():
    small, large = (simulator(flaw_scale=s).true_errors().position_p95_m for s in (0.5, 2))
    assert large / small == pytest.approx(4, rel=0.1)
    assert simulator(flaw_scale=0).true_errors().position_m.max() < 1e-9


def test_robot_seed_draws_the_robot_and_seed_does_not():
    def at_rest(**seeds):
        return simulator(motion="rest", sway_m=0, **seeds).robot.truth(NOW)[1]

    assert at_rest(seed=1) == at_rest(seed=2)
    assert at_rest(robot_seed=1).distance_m(at_rest(robot_seed=2)) > 1e-3


def test_feedback_has_the_drawn_steps_unless_the_user_sets_them():
    def step_deg(**values):
        q = simulator(**values).recording().joints.positions[:, 0]
        return round(np.degrees(np.diff(np.unique(q)).min()), 6)

    assert step_deg() in (0.088, 0.29)
    assert step_deg(feedback_step_deg=1) == 1


def test_a_fault_comes_on_top_of_the_flaws():
    flawed, faulty = (simulator(fault=f) for f in ((), "joint_offset:r_wrist_roll:5"))
    X_WG = [each.robot.truth(np.linspace(0, 4, 50))[1] for each in (flawed, faulty)]
    assert np.degrees(np.median(X_WG[0].angle_rad(X_WG[1]))) == pytest.approx(5, abs=0.05)
    assert np.array_equal(flawed.recording().joints.positions, faulty.recording().joints.positions)


def test_true_errors_of_known_faults():
    biased = simulator(flaw_scale=0, position_bias_m=(0.003, 0, 0.004)).true_errors()
    assert biased.position_m == pytest.approx(np.full(400, 0.005))
    turned = simulator(flaw_scale=0, fault="joint_offset:r_elbow:3 units").true_errors()
    assert np.degrees(turned.orientation_p95_rad) == pytest.approx(3)
    based = simulator(flaw_scale=0, fault="base_motion", marker_bodies="gripper_and_base")
    assert based.true_errors().position_m.max() < 1e-9


def test_the_base_leans_and_tf_does_not_know():
    flawed, perfect = simulator(), simulator(flaw_scale=0)
    up = [
        Rotation.from_quat(each.robot.truth(NOW)[0].quaternion_xyzw.copy()).apply([0, 0, 1])
        for each in (flawed, perfect)
    ]
    assert 0.001 < np.degrees(np.linalg.norm(up[0] - up[1])) < 0.2
    odometry = [each.recording().transforms[0].quaternion for each in (flawed, perfect)]
    assert np.array_equal(*odometry)


@pytest.mark.parametrize("joints", [ROD, LIFT, ELBOW.format('<mimic joint="a"/>')])
def test_other_models_get_flaws_of_millimetres(urdf, joints):
    errors = simulator(true_model=urdf(joints), true_gripper_link="tip").true_errors()
    assert 0.0003 < errors.position_p95_m < 0.02
