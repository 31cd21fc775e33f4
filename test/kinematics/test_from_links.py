import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from nino_pose_verify import Pose
from nino_pose_verify.kinematics.from_links import chain_of

ROWS = 50


def link(rng, kind):
    """Return a link's poses, a fixed transform to either side of its motion, and its travel."""
    before, after = (
        Pose(rng.normal(0, 0.1, 3), Rotation.random(random_state=rng).as_quat()) for _ in "ab"
    )
    axis, q = Rotation.random(random_state=rng).apply([1, 0, 0]), rng.uniform(-1.4, 1.4, (ROWS, 1))
    motions = {
        "turns": Pose(quaternion_xyzw=Rotation.from_rotvec(q * axis).as_quat()),
        "slides": Pose(q * axis),
        "still": Pose(0 * q * axis),
        "walks": Pose(rng.normal(size=(ROWS, 3)), Rotation.random(ROWS, rng).as_quat()),
    }
    return before @ motions[kind] @ after, q[:, 0]


def found(seed, kinds):
    rng = np.random.default_rng(seed)
    links, travels = zip(*(link(rng, kind) for kind in kinds), strict=True)
    product = Pose()
    for X in links:
        product = product @ X
    stacked = Pose.from_values(np.stack([X.as_values() for X in links], axis=1))
    return chain_of(stacked, [f"link{i}" for i in range(len(kinds))]), product, travels


@pytest.mark.parametrize("seed", range(5))
def test_the_chain_gives_the_product_and_begins_below_a_base_that_walks(seed):
    kinds = ["turns", "walks", "turns", "still", "slides", "turns"]
    (chain, q, X_WA), product, travels = found(seed, kinds)
    assert chain.joint_names == ("link2", "link4", "link5")
    assert chain.angular.tolist() == [True, False, True]
    np.testing.assert_allclose(
        (X_WA @ chain.forward(q)).as_matrix(), product.as_matrix(), atol=1e-9
    )
    for column, i in zip(q.T, (2, 4, 5), strict=True):
        np.testing.assert_allclose(np.abs(column), np.abs(travels[i] - travels[i][0]), atol=1e-9)


@pytest.mark.parametrize("kinds", [["walks"], ["turns"], ["turns", "turns", "walks"]])
def test_there_is_no_chain_without_two_joints_above_the_gripper(kinds):
    assert found(0, kinds)[0] is None
