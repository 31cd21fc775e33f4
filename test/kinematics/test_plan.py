from dataclasses import replace

import numpy as np
import pytest

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.models.reader import load_model
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.planning.inverse import PlannedArm
from nino_pose_verify.kinematics.planning.plan import (
    SHORT_FORM,
    PickAndPlace,
    Procedure,
    plan_procedure,
)
from nino_pose_verify.sim.robot import STAND_IN_URDF

ROBOTS = {
    "stand-in": (None, "r_gripper", 6, (0.02, 0, 0.01)),
    "op3": ("urdf/op3/robotis_op3.urdf", "r_el_link", 3, (0, -0.12, 0)),
    "nao": ("urdf/nao/nao.urdf", "r_gripper", 5, (0, 0, 0)),
    "talos": ("talos/talos_full_v2.urdf", "arm_left_7_link", 7, (0, 0, -0.1)),
}


def arm_of(path=STAND_IN_URDF, link="r_gripper", count=6, tool_m=(0, 0, 0)):
    model = load_model(path)
    chain = model.chain(model.root, link)
    return PlannedArm(chain, chain.joint_names[-count:], Pose(tool_m))


def holds(arm, trajectory, label):
    return arm.pose(trajectory.positions[np.array(trajectory.labels) == label])


def home_of(trajectory):
    return trajectory.positions[trajectory.labels.index("home")]


@pytest.fixture(scope="module", params=ROBOTS)
def planned(request):
    file, *rest = ROBOTS[request.param]
    arm = arm_of(request.getfixturevalue("shared_data") / file if file else STAND_IN_URDF, *rest)
    # The search for a home posture is the slow part, so the second plan is given the first's.
    q_home = home_of(plan_procedure(arm, Procedure(visits=0)).trajectory)
    home = arm.pose(q_home)
    task = PickAndPlace(Pose((0, 0, -0.03)) @ home, Pose((0, 0.01, -0.03)) @ home, Pose())
    return arm, plan_procedure(arm, Procedure(visits=3, pick_and_place=task), q_home)


def test_limits_and_speed_caps_hold(planned):
    arm, plan = planned
    q, dt = plan.trajectory.positions, np.diff(plan.trajectory.times_s)
    X = arm.pose(q)
    assert (q >= arm.lower).all() and (q <= arm.upper).all()
    assert 0.09 < (X[:-1].distance_m(X[1:]) / dt).max() <= 0.1
    assert (np.abs(np.diff(q, axis=0)).max(axis=1) / dt).max() <= 0.5


def test_each_axis_move_is_a_straight_50_mm(planned):
    arm, plan = planned
    home = holds(arm, plan.trajectory, "home")[0]
    for name, axis in zip("xyz", np.eye(3), strict=True):
        (label,) = {f"move +{name}", f"move -{name}"} & set(plan.trajectory.labels)
        shift = holds(arm, plan.trajectory, f"to {label}").position_m - home.position_m
        assert np.abs(shift[-1]) == pytest.approx(0.05 * axis, abs=1e-4)
        assert np.abs(np.cross(shift, axis)).max() < 2e-4


def test_five_distinct_targets_are_visited_three_times(planned):
    arm, plan = planned
    visits = [holds(arm, plan.trajectory, f"target {n}").position_m for n in range(1, 6)]
    assert np.shape(visits) == (5, 3, 3)
    assert np.ptp(visits, axis=1).max() < 1e-9
    apart = np.linalg.norm(np.array(visits)[:, None, 0] - np.array(visits)[None, :, 0], axis=-1)
    assert apart[np.triu_indices(5, 1)].min() > 0.03
    assert not any("curves" in sentence for sentence in plan.left_out)


def test_a_turn_keeps_the_tool_centre_or_is_said_to_be_left_out(planned):
    arm, plan = planned
    home, turn = holds(arm, plan.trajectory, "home")[0], holds(arm, plan.trajectory, "to turn 1")
    if len(arm.joints) == 3:
        assert not turn
        assert "Left out the turns in place" in plan.left_out[0]
    else:
        assert home.distance_m(turn).max() < 2e-4
        assert np.degrees(home.angle_rad(turn[-1])) > 19


def test_the_short_form_takes_about_20_s_and_leaves_nothing_out():
    plan = plan_procedure(arm_of(), SHORT_FORM)
    assert 18 < plan.trajectory.duration_s < 24
    assert plan.left_out == ()
    assert plan.trajectory.labels.count("home") >= 3


def test_one_joint_plans_what_it_can():
    plan = plan_procedure(arm_of(count=1), Procedure(visits=3))
    assert sum("Left out" in sentence for sentence in plan.left_out) == 5
    assert plan.trajectory.labels.count("target 5") == 3


def test_a_start_and_a_home_at_the_limits_are_kept_without_a_jump():
    arm = arm_of()
    trajectory = plan_procedure(arm, SHORT_FORM, home=arm.upper, start=arm.lower).trajectory
    assert trajectory.positions[0] == pytest.approx(arm.lower)
    assert home_of(trajectory) == pytest.approx(arm.upper)
    speeds = np.diff(trajectory.positions, axis=0) / np.diff(trajectory.times_s)[:, None]
    assert np.abs(speeds).max() <= 3.0


def test_pick_and_place_keyframes():
    arm, X_OT = arm_of(), Pose.from_euler((0, 0, 0.02), (0, 0.3, 0), "sxyz")
    X_WO, placed = (Pose((0.22, y, 0.08)) for y in (-0.22, -0.17))
    procedure = replace(SHORT_FORM, pick_and_place=PickAndPlace(X_WO, placed, X_OT))
    trajectory = plan_procedure(arm, procedure).trajectory
    names = [label for label in trajectory.labels if not label.startswith("to ")][-8:-1]
    assert names == ["initial", "pre-pick", "pick", "post-pick", "pre-place", "place", "post-place"]
    expected = {"pre-pick": (0.22, -0.22, 0.15), "place": (0.22, -0.17, 0.1)}
    for name, position in expected.items():
        X = holds(arm, trajectory, name)[0]
        assert X.position_m == pytest.approx(position, abs=1e-4)
        assert X.angle_rad(X_OT) < 1e-3

    far = replace(SHORT_FORM, pick_and_place=PickAndPlace(Pose((1, 0, 0)), placed, X_OT))
    with pytest.raises(InputError, match="cannot reach the pre-pick pose"):
        plan_procedure(arm, far)


def test_a_mimic_joint_stays_within_its_own_limits(tmp_path):
    home = None
    for velocity in (0.2, 100):
        follower = f"""<link name="rod"/><joint name="rod" type="revolute">
            <parent link="base_link"/><child link="rod"/>
            <limit lower="2.4" upper="3.6" velocity="{velocity}"/>
            <mimic joint="r_elbow" multiplier="-2" offset="0.5"/></joint></robot>"""
        path = tmp_path / f"{velocity}.urdf"
        path.write_text(STAND_IN_URDF.read_text().replace("</robot>", follower))
        trajectory = plan_procedure(arm_of(path, count=4), Procedure(visits=3), home).trajectory
        home = home_of(trajectory)
        rod = -2 * trajectory.positions[:, trajectory.joint_names.index("r_elbow")] + 0.5
        assert 2.4 - 1e-9 <= rod.min() < rod.max() - 0.5 <= 3.1 + 1e-9
        assert np.abs(np.diff(rod) / np.diff(trajectory.times_s)).max() <= min(velocity, 0.5)
