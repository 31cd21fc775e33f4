"""Learned widths, on a planar table of postures whose flaws are drawn here."""

from itertools import pairwise

import numpy as np
import pytest

from nino_pose_verify import Pose, Settings
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.block import Paired
from nino_pose_verify.estimation.solver import solve
from nino_pose_verify.estimation.terms.joints import Harmonics, Zeros
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.kinematics.loads import Weight
from nino_pose_verify.kinematics.model import RobotModel

JOINTS, ROWS, LINK_M = 12, 150, 0.1
NAMES = [f"link{i}" for i in range(JOINTS + 2)]
AXIS = (0.0, 0.0, 1.0)


def planar_chain():
    joints = [
        Joint(b, "continuous" if b != NAMES[-1] else "fixed", a, b, Pose((LINK_M, 0, 0)), AXIS)
        for a, b in pairwise(NAMES)
    ]
    return RobotModel(NAMES, joints).chain(NAMES[0], NAMES[-1])


def widths(zeros_rad, rng):
    q = rng.uniform(-1, 1, (ROWS, JOINTS))
    headings = np.cumsum(q + zeros_rad, axis=1)
    tip_m = LINK_M * np.column_stack(
        [1 + np.cos(headings).sum(1), np.sin(headings).sum(1), 0 * q[:, 0]]
    )
    chain, frames = planar_chain(), Frames.of(Settings(), position_only=True)
    X_MB = Pose(tip_m + rng.normal(0, 5e-5, tip_m.shape))
    seen = Paired.of(X_MB, chain.forward(q), frames, Arm(chain, q, Pose()))
    terms = [Zeros(chain.joint_names), Harmonics(chain.joint_names)]
    system = solve([seen], terms, learns="wide").system
    return [system.precision[columns[0]] ** -0.5 for columns in system.columns.values()]


@pytest.mark.parametrize("sigma_rad", [0.0005, 0.005, 0.05])
def test_a_width_is_learned_and_a_flaw_that_is_absent_shrinks(sigma_rad):
    rng = np.random.default_rng(1)
    zeros_rad = rng.normal(0, sigma_rad, JOINTS)
    of_zeros, of_harmonics = widths(zeros_rad, rng)
    assert of_zeros == pytest.approx(np.sqrt(np.mean(zeros_rad**2)), rel=0.25)
    assert of_harmonics < Harmonics.prior_sigma / 20


def test_the_load_is_that_of_the_links_and_the_hand():
    chain = planar_chain()
    q = np.zeros((1, JOINTS))
    (level,) = Weight(chain, (0, 1, 0)).on(chain, q).torques
    # Beyond a joint lies a share s of the links, with its centre at s / 2, and the hand at s.
    share = np.arange(JOINTS, 0, -1) / JOINTS
    carried = share * share / 2 + share
    np.testing.assert_allclose(level, np.sqrt(carried / carried[0]), rtol=1e-6)
    np.testing.assert_allclose(Weight(chain, (1, 0, 0)).on(chain, q).torques, 0, atol=1e-12)
