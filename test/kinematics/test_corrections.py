from dataclasses import replace

import numpy as np
import pytest
from corrected_arm import CORRECTIONS, MODEL, OLD_URDF, by_hand, hand, joint, link, robot

from nino_pose_verify.formats.models.urdf import parse_urdf
from nino_pose_verify.kinematics.corrected_robot import CorrectedRobot
from nino_pose_verify.kinematics.corrections import (
    Corrections,
    JointCorrection,
    OriginCorrection,
)

Q = np.random.default_rng(0).uniform((-1, 0.5), (1, 2), (30, 2))


def corrected(**changes):
    return CorrectedRobot([MODEL.chain("base", "hand")], replace(CORRECTIONS, **changes))


def test_no_corrections_change_nothing():
    np.testing.assert_array_equal(corrected(joints={}).follow(Q), Q)


def test_sag_gear_ratio_and_harmonics_by_hand():
    np.testing.assert_allclose(corrected().joints(Q), by_hand(Q), atol=1e-9)


def test_a_joint_trails_its_last_move_and_starts_in_the_middle_of_its_gap():
    q = np.transpose([np.zeros(6), [1, 1, 1.1, 1.1, 0.9, 1.0]])
    chain = corrected()
    found = np.vstack([chain.follow(q[:3]), chain.follow(q[3:])])
    np.testing.assert_allclose(found, by_hand(q, np.array([0, 0, -1, -1, 1, -1])), atol=1e-9)
    chain.forget_moves()
    np.testing.assert_allclose(chain.follow(q[2:3]), by_hand(q[2:3]), atol=1e-9)


def test_gravity_holds_a_gap_to_one_side():
    chain = corrected(joints={"shoulder": JointCorrection(backlash=(0.02, 0, 0))})
    q = np.array([[0, 0], [np.pi, 0], [np.pi / 2, 0]])
    np.testing.assert_allclose((chain.joints(q) - q)[:, 0], [0.01, -0.01, 0], atol=1e-9)


def test_an_origin_s_turn_about_the_axis_becomes_a_turn_of_the_joint():
    chain = corrected(joints={}, origins={"elbow": OriginCorrection(turn_rad=(0, 0.01, 0))})
    np.testing.assert_allclose(chain.true(Q)[1].position_m, hand(Q + (0, 0.01))[0], atol=1e-12)
    np.testing.assert_allclose(chain.joints(Q), Q + (0, 0.01), atol=1e-5)


def test_flex_bends_the_arm_out_of_its_plane():
    origins = {"shoulder": OriginCorrection(flex_rad=(0, 0, 0.01))}
    _, pose = corrected(joints={}, origins=origins, down=(0, -1, 0)).true(np.zeros((1, 2)))
    np.testing.assert_allclose(pose.position_m[0], (0.7, -0.007, 0), atol=1e-9)


def test_slides_make_up_for_a_shift_as_far_as_they_can():
    parts = [link("base"), link("bridge"), link("tool")]
    parts += [joint("x", "base", "bridge", kind="prismatic", axis="1 0 0")]
    parts += [joint("y", "bridge", "tool", kind="prismatic")]
    chain = parse_urdf(robot(*parts)).chain("base", "tool")
    origins = {"x": OriginCorrection(shift_m=(0.001, -0.002, 0.003))}
    found = CorrectedRobot([chain], Corrections("base", "tool", "", origins=origins)).joints(Q)
    np.testing.assert_allclose(found, Q + (0.001, -0.002), atol=1e-6)


def test_a_posture_s_result_does_not_depend_on_the_others():
    chain = corrected(joints={}, origins={"elbow": OriginCorrection(shift_m=(1.2e-6, 0, 0))})
    alone = np.vstack([chain.joints(q[None]) for q in Q])
    np.testing.assert_allclose(chain.joints(Q), alone, atol=1e-13, rtol=0)


@pytest.mark.parametrize("other", [OLD_URDF, robot(link("base"))])
def test_corrections_know_their_model(other):
    assert CORRECTIONS.are_for(MODEL)
    assert not CORRECTIONS.are_for(parse_urdf(other))
