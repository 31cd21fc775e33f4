"""Both tf backends, fed as the nodes feed them."""

import numpy as np
import pytest
from scenarios import EPOCH_NS, SETTINGS, bag, edge, ns, static, wander
from scipy.spatial.transform import Rotation, Slerp

from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.nodes.tf_backend import backend_of, new_tree
from nino_pose_verify.pipeline.robot.side import RobotSide


@pytest.fixture(params=["builtin", "tf2_ros"])
def feed(request):
    if request.param == "tf2_ros":
        pytest.importorskip("tf2_ros", reason="tf2_ros is not installed")
    tree = new_tree(request.param)
    assert backend_of(tree) == request.param
    return RobotSide(SETTINGS, live=True, tree=tree)


def send(feed, *edges):
    feed.add(bag(edges))


def slide(stamps_ns, xs, parent="world", child="hand", w=1.0):
    quaternion = np.tile((0, 0, 0, w), (len(xs), 1))
    return Transforms(parent, child, np.array(stamps_ns), np.outer(xs, (1.0, 0, 0)), quaternion)


def x_at(feed, stamps_ns):
    X, known = feed.tree.lookup("world", "hand", np.array(stamps_ns))
    return np.where(known, X.position_m[:, 0], np.nan)


def test_lookups_agree_with_scipy_also_for_a_quaternion_that_is_a_little_long(feed):
    t, asked = np.arange(0, 30, 0.1), np.array([0.0, 0.03, 12.345, 29.9])
    position, quaternion = wander(t)
    base = Transforms("world", "base", ns(t), position, 1.004 * quaternion)
    send(feed, base, static("base", "hand", (0.1, 0.2, 0.3)))
    X, known = feed.tree.lookup("world", "hand", ns(asked))
    turn = Slerp(t, Rotation.from_quat(quaternion))(asked)
    origin = np.stack([np.interp(asked, t, column) for column in position.T], axis=1)
    assert known.all()
    np.testing.assert_allclose(X.position_m, origin + turn.apply((0.1, 0.2, 0.3)), atol=1e-9)
    assert (turn.inv() * Rotation.from_quat(X.quaternion_xyzw.copy())).magnitude().max() < 1e-9


def test_stamp_zero_is_a_time_like_any_other(feed):
    send(feed, slide([0, 10**9], [1, 3]))
    np.testing.assert_allclose(x_at(feed, [0, 10**9 // 4, 10**9 + 1]), [1, 1.5, np.nan])


def test_time_running_backwards_keeps_the_statics(feed):
    send(feed, static("base", "hand", (5, 0, 0)), slide(ns([100, 101]), [0, 1], child="base"))
    np.testing.assert_allclose(x_at(feed, ns([100.5])), [5.5])
    send(feed, slide(ns([80, 81]), [2, 4], child="base"))
    np.testing.assert_allclose(x_at(feed, ns([80.5, 100.5])), [8, np.nan])


def test_a_thousand_transforms_with_one_stamp_take_the_room_of_one(feed):
    send(feed, slide([EPOCH_NS] * 1000, np.arange(1000)))
    assert len(feed.tree.edges["hand"].stamps_ns) == 1
    assert x_at(feed, [EPOCH_NS]) == [0]


def test_an_edge_has_its_past_once_a_late_static_link_shows_that_it_matters(feed):
    for second in range(5):
        send(feed, slide(ns([second]), [second], child="base"))
    send(feed, static("base", "hand"))
    np.testing.assert_allclose(x_at(feed, ns([0.5, 3.5])), [0.5, 3.5])


def test_other_edges_are_known_but_not_kept(feed):
    for second in range(5):
        send(feed, edge(wander, [second]), edge(wander, [second], child="foot"))
    assert {name: len(e.stamps_ns) for name, e in feed.tree.edges.items()} == {"hand": 5, "foot": 1}


def test_a_frame_that_starts_to_move_stays_moving(feed):
    send(feed, static("world", "hand", (7, 0, 0)))
    assert x_at(feed, ns([0.5])) == [7]
    send(feed, slide(ns([0, 1]), [0, 1]))
    send(feed, static("world", "hand", (7, 0, 0)))
    np.testing.assert_allclose(x_at(feed, ns([0.5])), [0.5])


def test_with_two_parents_each_transform_keeps_its_own(feed):
    send(feed, static("world", "desk", (10, 0, 0)), slide(ns([0, 1]), [0, 1]))
    send(feed, slide(ns([2, 3]), [0, 1], parent="desk"))
    np.testing.assert_allclose(x_at(feed, ns([0.5, 1.5, 2.5])), [0.5, 1, 10.5])


def test_auto_takes_tf2_ros_exactly_where_it_is_installed():
    try:
        import tf2_ros  # noqa: F401
    except ImportError:
        assert backend_of(new_tree("auto")) == "builtin"
        with pytest.raises(InputError, match="set tf_backend to auto"):
            new_tree("tf2_ros")
    else:
        assert backend_of(new_tree("auto")) == "tf2_ros"


def test_non_unit_quaternions_above_a_frame_are_counted_but_missing_data_is_not(feed):
    send(feed, slide(ns([0, 1, 2]), [0, 1, 2], parent="base"), slide(ns([0]), [0], child="base"))
    send(feed, slide(ns([1, 2]), [0, 0], child="base", w=0.5))
    feed.tree.keep_last(0)
    send(feed, slide(ns([3]), [np.nan], parent="base"))
    assert feed.non_unit_quaternions == 2


def test_a_constant_that_is_repeated_slowly_holds_between_its_repeats_and_after_the_last(feed):
    t = np.arange(80) / 10
    send(feed, slide(ns(t), t, child="wrist"), slide(ns([0, 3, 6]), [0.5] * 3, "wrist"))
    feed.finish()
    samples = feed.passes[0].rows
    assert samples.stamps_ns.tolist() == ns(t).tolist()
    np.testing.assert_allclose(samples.poses.position_m[:, 0], t + 0.5, atol=1e-9)
