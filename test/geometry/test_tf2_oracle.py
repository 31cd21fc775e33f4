"""The tf tree against the real C++ tf2, from Debian's python3-tf2 in a process of its own."""

import json
import os
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from nino_pose_verify.formats.bags.reader import read_bag
from nino_pose_verify.formats.bags.topics import Selection
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.geometry.tf_tree import TfTree

SYSTEM_PYTHON = "/usr/bin/python3"
TOLERANCE = 1e-9
START_NS = 1_700_000_000 * 10**9
SPAN_NS = 10 * 10**9


@pytest.fixture(scope="module")
def tf2():
    reason = "needs Debian's python3-tf2, python3-rospy and python3-geometry-msgs"
    give_up = pytest.fail if os.environ.get("NINO_REQUIRE_TF2_ORACLE") else pytest.skip
    if not Path(SYSTEM_PYTHON).exists():
        give_up(reason)
    command = [SYSTEM_PYTHON, "-I", Path(__file__).with_name("tf2_oracle.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    # An empty environment keeps ROS 2's geometry_msgs away from ROS 1's.
    with subprocess.Popen(command, env={}, text=True, **pipes) as oracle:

        def ask(trees):
            print(json.dumps(trees), file=oracle.stdin, flush=True)
            return json.loads(oracle.stdout.readline())

        if not oracle.stdout.readline():
            give_up(reason)
        yield ask


def compare(tree, lookups, expected):
    """Check that the same lookups succeed. Return their number and the largest difference."""
    by_pair = defaultdict(list)
    for (target, source, stamp_ns), values in zip(lookups, expected, strict=True):
        by_pair[target, source].append((stamp_ns, values))
    count, largest = 0, 0.0
    for (target, source), cases in by_pair.items():
        poses, known = tree.lookup(target, source, np.array([stamp for stamp, _ in cases]))
        assert known.tolist() == [values is not None for _, values in cases], (target, source)
        ours = poses.as_values()[known]
        theirs = np.array([values for _, values in cases if values]).reshape(-1, 7)
        theirs[:, 3:] *= np.sign(np.sum(ours[:, 3:] * theirs[:, 3:], axis=1, keepdims=True))
        count += len(ours)
        largest = max(np.abs(ours - theirs).max(initial=0), largest)
    return count, largest


def random_values(rng):
    quaternion = rng.normal(size=4)
    return [*rng.normal(size=3), *(quaternion / np.linalg.norm(quaternion))]


def random_tree(rng, feature):
    """Return transforms in order of arrival, and lookups before, on, between and after them."""
    frames = [f"f{i}" for i in range(rng.integers(4, 12))]
    transforms = []
    for i, child in enumerate(frames[1:], 1):
        if feature == "forest" and rng.random() < 0.2:
            continue
        static = bool(rng.random() < 0.35)
        parents = rng.choice(frames[:i], 2 if feature == "two parents" else 1).tolist()
        for stamp_ns in START_NS + rng.integers(SPAN_NS, size=2 if static else rng.integers(1, 40)):
            parent = parents[rng.integers(len(parents))]
            transforms.append([parent, child, int(stamp_ns), random_values(rng), static])
    if feature != "late":
        transforms.sort(key=lambda transform: transform[2])
    for transform in transforms:
        if feature == "bad values" and rng.random() < 0.2:
            scale = rng.choice([0.0, 0.994, 1.006, 2.0, np.nan])
            transform[3][3:] = [scale * value for value in transform[3][3:]]
        elif feature == "bad values" and rng.random() < 0.1:
            transform[3][rng.integers(3)] = np.nan
        elif feature == "slashes" and rng.random() < 0.5:
            transform[:2] = "/" + transform[0], "/" + transform[1]
    stamps = (START_NS + rng.integers(-SPAN_NS // 20, SPAN_NS * 21 // 20, size=25)).tolist()
    for index in rng.integers(len(transforms), size=8):
        stamps += [transforms[index][2] + step for step in (-1, 0, 1)]
    pairs = [rng.choice(frames, 2, replace=False).tolist() for _ in range(6)]
    return {"transforms": transforms, "lookups": [[*p, stamp] for p in pairs for stamp in stamps]}


def tree_of(transforms):
    return TfTree(
        Transforms(parent, child, np.array([stamp]), np.array([v[:3]]), np.array([v[3:]]), static)
        for parent, child, stamp, v, static in transforms
    )


@pytest.mark.parametrize(
    "feature", ["plain", "late", "two parents", "bad values", "forest", "slashes"]
)
def test_random_trees_agree_with_tf2(tf2, feature):
    trees = [random_tree(np.random.default_rng(seed), feature) for seed in range(25)]
    results = [
        compare(tree_of(tree["transforms"]), tree["lookups"], expected)
        for tree, expected in zip(trees, tf2(trees), strict=True)
    ]
    answered, largest = sum(count for count, _ in results), max(worst for _, worst in results)
    asked = sum(len(tree["lookups"]) for tree in trees)
    print(f"{answered} of {asked} lookups answered, largest difference {largest:.1e}")
    assert 0.2 * asked < answered < 0.95 * asked
    assert largest < TOLERANCE


def transforms_by_rosbags(path):
    with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
        wanted = [each for each in reader.connections if each.topic in ("/tf", "/tf_static")]
        for connection, _, raw in reader.messages(wanted):
            for each in reader.deserialize(raw, connection.msgtype).transforms:
                p, q, stamp = each.transform.translation, each.transform.rotation, each.header.stamp
                yield [
                    each.header.frame_id,
                    each.child_frame_id,
                    stamp.sec * 10**9 + stamp.nanosec,
                    [p.x, p.y, p.z, q.x, q.y, q.z, q.w],
                    connection.topic == "/tf_static",
                ]


@pytest.mark.parametrize("name", ["nav2_turtlebot.mcap", "tf_example.bag", "tf_example"])
def test_real_bags_agree_with_tf2(tf2, shared_data, name):
    path = shared_data / "bags" / "evo" / name
    transforms = list(transforms_by_rosbags(path))
    rng = np.random.default_rng(0)
    recorded = [stamp for _, _, stamp, _, static in transforms if not static]
    stamps = rng.integers(min(recorded) - 10**9, max(recorded) + 10**9, size=70).tolist()
    stamps += rng.choice(recorded, 30).tolist()
    frames = sorted({frame for transform in transforms for frame in transform[:2]})
    pairs = [(target, source) for target in (frames[0], "odom", "map") for source in frames]
    lookups = [[*pair, stamp] for pair in pairs if pair[0] != pair[1] for stamp in stamps]

    [expected] = tf2([{"transforms": transforms, "lookups": lookups}])
    tree = TfTree(read_bag(path, Selection(pose_topics=())).transforms)
    answered, largest = compare(tree, lookups, expected)
    print(f"{answered} of {len(lookups)} lookups answered, largest difference {largest:.1e}")
    assert len(lookups) / 2 < answered < len(lookups)
    assert largest < TOLERANCE
