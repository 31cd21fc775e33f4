"""Several blocks in one fit, on a planar robot with two arms whose truth is worked out here."""

from dataclasses import replace

import numpy as np
import pytest

from nino_pose_verify import Pose
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.block import Names, Paired
from nino_pose_verify.estimation.solver import solve
from nino_pose_verify.estimation.terms import MOUNT, ORIGIN, MarkerMount, MocapOrigin
from nino_pose_verify.estimation.terms.joints import Zeros
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.kinematics.model import RobotModel

Z = (0.0, 0.0, 1.0)
SIDES = {"left": 0.2, "right": -0.2}
MODEL = RobotModel(
    ["base", "torso", "left_arm", "left", "right_arm", "right"],
    [
        Joint("waist", "revolute", "base", "torso", axis=Z),
        *(
            joint
            for side, y_m in SIDES.items()
            for joint in (
                Joint(f"{side}_elbow", "revolute", "torso", f"{side}_arm", Pose((0, y_m, 0)), Z),
                Joint(f"{side}_hand", "fixed", f"{side}_arm", side, Pose((0.3, 0, 0))),
            )
        ),
    ],
)
ZEROS = {"waist": 0.03, "left_elbow": -0.02, "right_elbow": 0.05}


def block(side, seed, *, count=30, X_WM=None, names=None, position_only=False, noise_m=1e-5):
    rng = np.random.default_rng(seed)
    q = rng.uniform(-1, 1, (count, 2))
    waist, hand = np.cumsum(q + (ZEROS["waist"], ZEROS[f"{side}_elbow"]), axis=1).T
    x, y = -SIDES[side] * np.sin(waist), SIDES[side] * np.cos(waist)
    p_m = np.column_stack([x + 0.3 * np.cos(hand), y + 0.3 * np.sin(hand), 0 * x])
    turns = np.outer(hand, Z) + rng.normal(0, 1e-4, (count, 3))
    X_WB = Pose.from_rotation_vector(p_m + rng.normal(0, noise_m, p_m.shape), turns)
    arm = Arm(MODEL.chain("base", side), q, Pose())
    frames = Frames(Pose(), Pose(), Pose(), 0, position_only)
    seen = Paired.of((X_WM or Pose()).inverse() @ X_WB, arm.poses(), frames, arm)
    return replace(seen, names=names or Names())


@pytest.mark.parametrize("lone_marker", [False, True])
def test_two_arms_share_the_joint_that_carries_both(lone_marker):
    blocks = [block("left", 0, position_only=lone_marker), block("right", 1)]
    fit = solve(blocks, Zeros.shared_by(blocks))
    assert {joint: fit["zero", joint][0] for joint in ZEROS} == pytest.approx(ZEROS, abs=1e-4)
    (waist,) = fit.columns["zero", "waist"]
    alone = solve(blocks[1:], Zeros.shared_by(blocks[1:]))
    assert fit.covariance()[waist, waist] < 0.8 * alone.covariance()[0, 0]


def test_the_order_of_the_blocks_does_not_matter():
    blocks = [block("left", 0), block("right", 1, count=12)]
    fits = [solve(b, [ORIGIN, *Zeros.shared_by(b)], settled=1e-7) for b in (blocks, blocks[::-1])]
    for parameter in fits[0].columns:
        np.testing.assert_allclose(fits[0][parameter], fits[1][parameter], atol=1e-6)


def test_each_recording_may_have_its_own_origin_and_one_robot():
    moved = Pose.from_euler((0.3, -0.1, 0.05), (0.02, 0.01, 0.4), "sxyz")
    blocks = [block("left", 0), block("left", 1, X_WM=moved, names=Names(origin="later"))]
    fit = solve(blocks, [MocapOrigin("later"), *Zeros.shared_by(blocks)])
    first, later = fit.stack.models
    assert Pose() == first.X_WM
    assert later.X_WM.distance_m(moved) < 1e-4
    assert later.X_WM.angle_rad(moved) < 2e-4
    assert fit["zero", "waist"] == pytest.approx(ZEROS["waist"], abs=1e-4)


def test_each_body_has_its_own_mount():
    left, right = (
        block("left", 0, names=Names(mount="a")),
        block("right", 1, names=Names(mount="b")),
    )
    blocks = [left.measuring(left.X_MB @ Pose((0, 0, 0.04))), right]
    fit = solve(blocks, [*MarkerMount.shared_by(blocks), *Zeros.shared_by(blocks)])
    assert fit["mount", "a"][2] == pytest.approx(0.04, abs=1e-4)
    assert fit["mount", "b"][2] == pytest.approx(0, abs=1e-4)


def at_rest(X_MB, covariance=None, X_WM=None):
    said = Pose(np.zeros((len(X_MB), 3)))
    seen = Paired.of(X_MB, said, Frames(X_WM or Pose(), Pose(), Pose(), 0, False))
    return replace(seen, covariance=covariance, least_outlier=np.full(2, np.inf))


@pytest.mark.parametrize("seed", range(5))
def test_observations_weigh_by_their_own_covariance(seed):
    rng = np.random.default_rng(seed)
    X_WM = Pose.from_rotation_vector((0, 0, 0), rng.normal(size=3))
    # Without coupling to the turns, generalised least squares gives the mean shift in one line.
    factors = rng.normal(0, 1e-3, (20, 3, 3)) * rng.uniform(0.1, 10, (20, 1, 1))
    covariance = np.tile(1e-6 * np.eye(6), (20, 1, 1))
    covariance[:, :3, :3] = factors @ factors.swapaxes(1, 2)
    p_M = (factors @ rng.normal(size=(20, 3, 1)))[..., 0]
    weights = np.linalg.inv(covariance[:, :3, :3])
    mean_M = np.linalg.solve(weights.sum(axis=0), np.einsum("nij,nj->i", weights, p_M))
    X_MB = Pose(p_M, X_WM.inverse().quaternion_xyzw)
    fit = solve([at_rest(X_MB, covariance, X_WM)], [MOUNT])
    np.testing.assert_allclose(fit["mount", ""][:3], X_WM.rotate_vectors(mean_M), atol=1e-8)


def test_a_turn_that_is_measured_well_corrects_the_shift_that_goes_with_it():
    rng = np.random.default_rng(0)
    # As for a board seen from afar: a tilt about y comes with 0.5 m times that along x.
    factor = np.diag([1e-5, 1e-5, 1e-5, 1e-2, 1e-2, 1e-2])
    factor[0, 4] = 0.5e-2
    noise = rng.normal(size=(200, 6)) @ factor.T
    X_MB = Pose.from_rotation_vector(noise[:, :3], noise[:, 3:])
    system = solve([at_rest(X_MB, np.tile(factor @ factor.T, (200, 1, 1)))], []).system
    assert abs(np.corrcoef(noise[:, 0], noise[:, 4])[0, 1]) > 0.99
    assert abs(np.corrcoef(system.r[0, :, 0], system.r[1, :, 1])[0, 1]) < 0.2


def test_a_block_without_a_covariance_counts_as_typical():
    rows = np.zeros((4, 3))
    stated = at_rest(Pose(rows + (0.002, 0, 0)), np.tile(np.eye(6), (4, 1, 1)))
    fit = solve([stated[:2], at_rest(Pose(rows)), stated[2:]], [MOUNT])
    assert fit["mount", ""][0] == pytest.approx(0.001)
