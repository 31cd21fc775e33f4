"""Chosen postures, on arms whose flaws are drawn here and then fitted from noisy points."""

import numpy as np
import pytest

from nino_pose_verify import Pose
from nino_pose_verify.calibration.flaws import fit_flaws
from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.block import Paired
from nino_pose_verify.estimation.design import informative_postures, next_postures
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.solver import solve
from nino_pose_verify.estimation.terms import FRAMES, ROBOT_FLAWS
from nino_pose_verify.formats.models.reader import load_model
from nino_pose_verify.geometry.arrays import norm
from nino_pose_verify.kinematics.limbs import Limbs
from nino_pose_verify.kinematics.planning.trajectory import mid_range
from nino_pose_verify.sim.flaws import TrueWeight, draw_flaws
from nino_pose_verify.sim.robot import STAND_IN_URDF

MODEL = load_model(STAND_IN_URDF)
CHAIN = MODEL.chain("base_link", "r_gripper")
X_GB, NOISE_M = Pose((0.01, 0.03, 0.02)), 1e-4
ELBOW, MIDDLE = CHAIN.joint_names.index("r_elbow"), mid_range(CHAIN.joints)


def postures(count, seed=0):
    return MIDDLE + np.random.default_rng(seed).uniform(-0.8, 0.8, (count, len(MIDDLE)))


def measured(robot, q, noise_m):
    """Return the observations of one of the simulator's robots, with gravity in its gaps."""
    flaws = draw_flaws(Limbs([CHAIN]), robot, 1.0)
    changes = [flaws.origin_errors.get(step.joint.name, Pose()) for step in CHAIN.places]
    built = CHAIN.with_origins(Pose.from_values([X.as_values() for X in changes]))
    noise = Pose(np.random.default_rng(robot).normal(0, noise_m, (len(q), 3)))
    loads = TrueWeight(MODEL, CHAIN).loads(q)
    sag = flaws.compliance * loads + flaws.gaps / 2 * np.tanh(loads / flaws.friction)
    X_WG = noise @ built.forward(q + flaws.zeros + sag)
    return Paired.exact(Arm(CHAIN, q, Pose()), X_GB, position_only=True, X_WG=X_WG)


def quick_fit(robot, q):
    seen = measured(robot, q, NOISE_M)
    flaws = [term for flaw in ROBOT_FLAWS for term in flaw.shared_by([seen])]
    return solve([seen], [*FRAMES, *flaws], most_steps=2)


def true_error_m(fit, robot, q):
    residuals = ErrorModel(measured(robot, q, 0.0), fit.model.values).residuals
    return np.sqrt(np.mean(norm(residuals) ** 2))


def test_chosen_postures_beat_random_ones():
    q, errors = postures(400), []
    chosen = informative_postures(CHAIN, X_GB, q, 12)
    assert len(set(chosen)) == 12
    for robot in range(16):
        drawn = np.random.default_rng(robot).choice(len(q), 12, replace=False)
        errors.append([true_error_m(quick_fit(robot, q[i]), robot, q) for i in (chosen, drawn)])
    when_chosen, at_random = norm(np.transpose(errors))
    assert when_chosen < 0.85 * at_random


def test_the_order_of_the_candidates_does_not_matter():
    q = postures(200)
    chosen = [each[informative_postures(CHAIN, X_GB, each, 10)] for each in (q, q[::-1])]
    np.testing.assert_array_equal(*chosen)


@pytest.fixture(scope="module")
def stiff_elbow():
    q = postures(30, seed=1)
    q[:, ELBOW] = MIDDLE[ELBOW] + 0.02 * (q[:, ELBOW] - MIDDLE[ELBOW])
    return q


def test_the_next_postures_move_the_joint_that_hardly_moved(stiff_elbow):
    q, fit = postures(300), fit_flaws([measured(0, stiff_elbow, NOISE_M)], FRAMES, ROBOT_FLAWS, {})
    moves = (q[next_postures(fit, q, 4)[0]] - MIDDLE)[:, ELBOW]
    # Half of the candidates are within 0.4 rad.
    assert np.abs(moves).min() > 0.4
    assert moves.min() < -0.6 < 0.6 < moves.max()


@pytest.mark.parametrize("stiff", [True, False])
def test_the_predicted_gain_is_what_measuring_them_brings(stiff_elbow, stiff):
    q, had = postures(300), stiff_elbow if stiff else postures(30, seed=1)
    gains, errors = [], []
    for robot in range(6):
        fit = fit_flaws([measured(robot, had, NOISE_M)], FRAMES, ROBOT_FLAWS, {})
        chosen, gain = next_postures(fit, q, 5)
        more = measured(robot, np.vstack([had, q[chosen]]), NOISE_M)
        again = fit_flaws([more], FRAMES, ROBOT_FLAWS, fit.model.values)
        gains.append(gain)
        errors.append([true_error_m(each, robot, q) for each in (fit, again)])
    before, after = norm(np.transpose(errors))
    assert np.mean(gains) == pytest.approx(1 - after / before, abs=0.15)
