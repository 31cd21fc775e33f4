"""Gravity's loads, against moments worked out by hand and against Pinocchio."""

import numpy as np
import pytest
from corrected_arm import MODEL, joint, link, robot

from nino_pose_verify.formats.models.reader import load_model, parse_urdf
from nino_pose_verify.kinematics.loads import Weight

Q = np.random.default_rng(0).uniform(-2, 2, (20, 2))
A, B = Q.T


def loads(model, target, source, q=Q, down=None):
    chain = model.chain(target, source)
    return Weight(chain, down).on(chain, q)


def test_the_masses_of_the_urdf_give_the_torques():
    shoulder, elbow = 0.8 * np.cos(A) + 0.15 * np.cos(A + B), 0.15 * np.cos(A + B)
    found = loads(MODEL, "base", "hand")
    np.testing.assert_allclose(found.torques.T, [shoulder / 0.95, elbow / np.sqrt(0.15 * 0.95)])
    np.testing.assert_allclose(found.bending, 0, atol=1e-12)


def test_an_arm_on_its_side_is_bent_and_not_turned():
    found = loads(MODEL, "base", "hand", np.zeros((1, 2)), down=(0, -2, 0))
    np.testing.assert_allclose(found.torques, 0, atol=1e-12)
    np.testing.assert_allclose(found.bending[0, :, 2], [-1, -np.sqrt(0.15 / 0.95), 0])


def test_a_head_and_an_arm_each_carry_their_own_branch():
    model = parse_urdf(
        robot(
            *(link("torso", 50), link("head", 1, "0.1 0 0"), link("arm", 2, "-0.2 0 0")),
            joint("neck", "torso", "head", "0 0 0.3"),
            joint("shoulder", "torso", "arm", "0 0.2 0"),
        )
    )
    expected = [0.1 * np.cos(A) / np.sqrt(0.1 * 0.4), -np.cos(B)]
    np.testing.assert_allclose(loads(model, "head", "arm").torques.T, expected)


def test_a_sliding_joint_carries_the_weight_along_it():
    model = parse_urdf(
        robot(
            *(link("base"), link("boom", 1), link("rod", 2, "0.5 0 0")),
            joint("tilt", "base", "boom"),
            joint("slide", "boom", "rod", kind="prismatic", axis="1 0 0"),
        )
    )
    expected = [2 * (0.5 + B) * np.cos(A), np.sin(A)]
    np.testing.assert_allclose(loads(model, "base", "rod").torques.T, expected, atol=1e-8)


def test_a_mimic_joint_loads_the_one_that_drives_it():
    model = parse_urdf(
        robot(
            *(link("base"), link("upper", 2, "0.2 0 0"), link("lower", 1, "0.15 0 0")),
            joint("drive", "base", "upper"),
            joint(
                "link", "upper", "lower", "0.4 0 0", more='<mimic joint="drive" multiplier="-1"/>'
            ),
        )
    )
    expected = (0.8 * np.cos(A) + 0.15) / 0.95 - np.sqrt(0.15 / 0.95)
    np.testing.assert_allclose(loads(model, "base", "lower", Q[:, :1]).torques[:, 0], expected)


def test_without_masses_a_level_arm_has_its_full_load():
    parts = [link(name) for name in ("base", "arm", "hand")]
    parts += [joint("pivot", "base", "arm"), joint("end", "arm", "hand", "0.5 0 0", "fixed")]
    found = loads(parse_urdf(robot(*parts)), "base", "hand", Q[:, :1])
    np.testing.assert_allclose(found.torques[:, 0], np.cos(A))


def test_each_torque_of_talos_is_a_fixed_multiple_of_pinocchio_s(shared_data):
    pin = pytest.importorskip("pinocchio")
    file = shared_data / "talos/talos_full_v2.urdf"
    model, oracle = load_model(file), pin.buildModelFromUrdf(str(file))
    names = model.chain("base_link", "arm_left_7_link").joint_names
    columns = [oracle.joints[oracle.getJointId(name)].idx_v for name in names]
    q, theirs = np.random.default_rng(1).uniform(-1, 1, (10, len(names))), []
    for posture in q:
        step = np.zeros(oracle.nv)
        step[columns] = posture
        at = pin.integrate(oracle, pin.neutral(oracle), step)
        theirs.append(-pin.computeGeneralizedGravity(oracle, oracle.createData(), at)[columns])
    ours = loads(model, "base_link", "arm_left_7_link", q).torques
    scales = np.linalg.norm(ours, axis=0) / np.maximum(np.linalg.norm(theirs, axis=0), 1e-9)
    assert np.sum(np.abs(ours).max(axis=0) > 0.01) >= 7
    np.testing.assert_allclose(ours, scales * theirs, atol=1e-9)
