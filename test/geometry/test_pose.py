import copy
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report.examples import judge, rows
from scipy.spatial.transform import Rotation, Slerp

from nino_pose_verify import InputError, Pose
from nino_pose_verify.settings.kinds import EULER_ORDERS

coordinate = st.floats(-10, 10)
vector = st.tuples(coordinate, coordinate, coordinate)
poses = st.builds(Pose.from_rotation_vector, vector, vector)
law = settings(deadline=None, database=None)


def batch(count, seed=0):
    rng = np.random.default_rng(seed)
    return Pose(rng.normal(size=(count, 3)), rng.normal(size=(count, 4)))


def assert_same(a, b):
    np.testing.assert_allclose(a.as_matrix(), b.as_matrix(), atol=1e-9)


@law
@given(poses, poses, poses)
def test_composition_is_associative_and_is_the_matrix_product(a, b, c):
    assert_same((a @ b) @ c, a @ (b @ c))
    np.testing.assert_allclose((a @ b).as_matrix(), a.as_matrix() @ b.as_matrix(), atol=1e-9)


@law
@given(poses, vector)
def test_the_inverse_returns_the_point(X, point):
    assert_same(X @ X.inverse(), Pose())
    back = X.inverse().transform_points(X.transform_points(point))
    np.testing.assert_allclose(back, point, atol=1e-9)


@law
@given(poses)
def test_every_form_round_trips(X):
    assert_same(Pose.from_matrix(X.as_matrix()), X)
    assert_same(Pose.from_values(X.as_values()), X)
    assert_same(Pose.from_quaternion_wxyz(X.position_m, X.quaternion_wxyz), X)
    assert_same(Pose.from_axis_angle(X.position_m, *X.as_axis_angle_rad()), X)


def test_a_quarter_turn_by_hand():
    X = Pose.from_axis_angle((1, 2, 3), (0, 0, 5), np.pi / 2)
    np.testing.assert_allclose(X.transform_points((1, 0, 0)), (1, 3, 3), atol=1e-12)
    np.testing.assert_allclose(X.quaternion_wxyz, np.array([1, 0, 0, 1]) / np.sqrt(2))


def test_rotations_agree_with_scipy():
    X = batch(200)
    R = Rotation.from_quat(X.quaternion_xyzw.copy())
    np.testing.assert_allclose(X.as_matrix()[:, :3, :3], R.as_matrix(), atol=1e-12)
    np.testing.assert_allclose(X.as_rotation_vector_rad(), R.as_rotvec(), atol=1e-12)


@pytest.mark.parametrize("order", EULER_ORDERS)
def test_euler_angles_agree_with_scipy(order):
    angles = np.random.default_rng(1).uniform(0.1, 1.4, (5, 3))
    R = Rotation.from_euler(order[1:] if order[0] == "s" else order[1:].upper(), angles)
    X = Pose.from_euler((0, 0, 0), angles, order)
    assert_same(X, Pose(quaternion_xyzw=R.as_quat()))
    assert_same(Pose.from_euler((0, 0, 0), X.as_euler_rad(order), order), X)


def test_slerp_agrees_with_scipy():
    ends, fractions = batch(2), np.linspace(0, 1, 7)
    rotations = Slerp([0, 1], Rotation.from_quat(ends.quaternion_xyzw.copy()))(fractions)
    expected = Pose(np.linspace(*ends.position_m, 7), rotations.as_quat())
    assert_same(ends[0].slerp(ends[1], fractions), expected)
    flipped = Pose(ends[1].position_m, -ends[1].quaternion_xyzw)
    assert_same(ends[0].slerp(flipped, fractions), expected)


@pytest.mark.parametrize("angle", [0, 1e-12, 1e-7, 1, np.pi])
def test_angles_keep_their_digits(angle):
    turned = Pose.from_axis_angle((0, 0, 0), (1, 2, 3), angle)
    assert Pose().angle_rad(turned) == pytest.approx(angle, rel=1e-9, abs=0)


def test_leading_axes_broadcast():
    a, b = batch(3), batch(4, seed=1)
    product = a[:, None] @ b
    assert product.shape == (3, 4)
    assert_same(product[2, 1], a[2] @ b[1])


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (Pose((1, 2, 3), (0, 0.6, 0, 0.8)), Pose((1, 2, 3), (0, -0.6, 0, -0.8))),
        (Pose((0, 0, 0), (1, 0, 0, 0)), Pose((-0.0, 0, 0), (-1, 0, 0, 0))),
        (Pose(np.ones((2, 3))), Pose((1, 1, 1), [(0, 0, 0, 1), (0, 0, 0, -1)])),
        (batch(0), batch(3)[:0]),
    ],
)
def test_equal_poses_compare_equal_and_hash_alike(a, b):
    assert (a == b) is True
    assert len({a, b}) == 1


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (Pose((1, 2, 3)), Pose((1, 2, np.nextafter(3, 4)))),
        (Pose((0, 0, 0), (0, 0.6, 0, 0.8)), Pose((0, 0, 0), (0, -0.6, 0, 0.8))),
        (Pose(), Pose(np.zeros((1, 3)))),
        (Pose(np.zeros((2, 3))), Pose((0, 0, 0), [(0, 0, 0, 1), (1, 0, 0, 0)])),
        (batch(2), batch(3)),
        (Pose(), (0, 0, 0, 0, 0, 0, 1)),
    ],
)
def test_other_poses_differ(a, b):
    assert (a != b) is True


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda X: pickle.loads(pickle.dumps(X))]
)
def test_a_copy_is_equal_and_as_immutable(clone):
    X = batch(50) @ batch(50, seed=1)
    assert (clone(X), hash(clone(X))) == (X, hash(X))
    with pytest.raises(ValueError, match="read-only"):
        clone(X).position_m[0] = 2


def test_the_holds_and_targets_of_two_like_runs_are_equal():
    first, again, other = (judge(rows(error_m=(x, 0, 0))) for x in (0.001, 0.001, 0.002))
    assert len(first.targets) == 4
    assert (first.holds, first.targets) == (again.holds, again.targets)
    assert pickle.loads(pickle.dumps(first.holds)) == first.holds
    assert first.targets != other.targets


def test_a_pose_cannot_be_changed():
    position = np.ones(3)
    X = Pose(position)
    position[0] = 9
    assert X.position_m[0] == 1
    for pose in (X, X @ X, X.inverse()):
        with pytest.raises(ValueError, match="read-only"):
            pose.position_m[0] = 2
    with pytest.raises(AttributeError):
        X.position_m = position


@pytest.mark.parametrize(
    ("build", "said"),
    [
        (lambda: Pose((0, 0, 0), (0, 0, 0, 0)), "all-zero"),
        (lambda: Pose((0, np.nan, 0)), "NaN"),
        (lambda: Pose((0, 0)), "3 values"),
        (lambda: Pose("abc"), "numbers"),
        (lambda: Pose(np.zeros((2, 3)), np.ones((3, 4))), "do not go with"),
        (lambda: Pose.from_matrix(np.diag([1, 1, -1, 1])), "reflection"),
        (lambda: Pose.from_matrix(np.diag([1, 1, 1.01, 1])), "orthonormal"),
        (lambda: Pose.from_matrix(Pose((1, 2, 3)).as_matrix().T), "transposed"),
        (lambda: Pose.from_euler((0, 0, 0), (0, 0, 0), "xyz"), "sxyz"),
        (lambda: Pose.from_axis_angle((0, 0, 0), (0, 0, 0), 1), "axis"),
    ],
)
def test_what_is_no_pose_is_refused(build, said):
    with pytest.raises(InputError, match=said):
        build()
