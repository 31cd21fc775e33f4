from dataclasses import replace

import numpy as np
import pytest
from scenarios import (
    SETTINGS,
    at_rest,
    bag,
    edge,
    mocap,
    mocap_times,
    ns,
    robot_times,
    static,
    wander,
)
from scipy.spatial.transform import Rotation

from nino_pose_verify.data.recording import Topic
from nino_pose_verify.doctor import LiveFacts, examine

T = robot_times(12)
ROBOT = edge(wander, T)
SEEN = mocap(wander, mocap_times(12), 0.0002)
READY = SETTINGS.replace(pose_convention="rep103", gripper_in_body=(0, 0, 0.01, 0, 0, 0, 1))
LIVE = LiveFacts({"/tf": 1, "/mocap": 1}, ("/mocap",), {}, int(ns(12)), None, {"/driver": False})


def lines(transforms=(ROBOT,), streams=(SEEN,), live=None, export=None, topics=None, **changes):
    recording = bag(list(transforms), *streams)
    recording.topics.update(
        {"/tf": Topic("tf2_msgs/msg/TFMessage", len(transforms)), **(topics or {})}
    )
    sections = examine(
        lambda _: ([recording], export and [export]), [READY.replace(**changes)], live
    ).sections
    return [line for section in sections.values() for line in section]


def on_the_floor(t):
    position, _ = wander(t)
    return position * (1, 1, 0), Rotation.from_rotvec(np.outer(t, (0, 0, 0.2))).as_quat()


def spinning(t):
    return np.tile((0.0, 0, 0.3), (len(t), 1)), wander(t)[1]


def lose_a_third(t, p, q):
    p[t > 8] = 0


def freeze_a_tenth(t, p, q):
    p[t > 10.8], q[t > 10.8] = p[t <= 10.8][-1], q[t <= 10.8][-1]


@pytest.mark.parametrize("live", [None, LIVE])
def test_a_healthy_system_is_all_ok_with_its_rates_and_noise(live):
    found = lines(live=live)
    assert {line.level for line in found} == {"ok"}
    text = " ".join(line.message for line in found)
    # The median length of three components of 0.2 mm is 0.31 mm.
    assert all(part in text for part in ("at 100 Hz", "at 120 Hz", "0.0% lost", "about 0.3"))


CAMERA = static("hand", "cam_optical_frame")
SILENT = {"/mocap": Topic("geometry_msgs/msg/PoseStamped", 0)}
FAULTS = {
    "did you mean 'hand'": ("failure", {"gripper_frame": "hnad"}),
    "no link joins": (
        "failure",
        {"transforms": [edge(wander, T, "base"), static("world", "desk")]},
    ),
    "in force is 'odom'": ("warning", {"transforms": [edge(wander, T[:300], "odom")]}),
    "two parents": ("failure", {"transforms": [ROBOT, edge(wander, T + 0.005, "arm")]}),
    "both /tf and /tf_static": ("failure", {"transforms": [static("world", "hand"), ROBOT]}),
    "bad quaternions": (
        "failure",
        {"transforms": [replace(ROBOT, quaternion=ROBOT.quaternion * 2)]},
    ),
    "share one stamp": ("failure", {"transforms": [replace(ROBOT, stamps_ns=ns(0 * T))]}),
    "'head' is stale": ("warning", {"transforms": [ROBOT, edge(wander, T[:100], child="head")]}),
    "gaps of 0.50 s": ("failure", {"transforms": [edge(wander, T[::50])]}),
    "at 20 Hz": ("warning", {"transforms": [edge(wander, T[::5])]}),
    "loop": ("failure", {"transforms": [ROBOT, static("hand", "world")]}),
    "can never move": ("warning", {"transforms": [static("world", "hand")]}),
    "pose is planar": ("warning", {"transforms": [edge(on_the_floor, T)]}),
    "'base' is planar": (
        "warning",
        {"transforms": [edge(on_the_floor, T, child="base"), edge(spinning, T, "base")]},
    ),
    "gaze frame does not resolve": ("warning", {"gaze_frame": "eye"}),
    "suggests optical_forward_z": (
        "warning",
        {
            "transforms": [ROBOT, CAMERA],
            "gaze_frame": CAMERA.child,
            "gaze_frame_convention": "body_forward_x",
        },
    ),
    "33.4% lost": ("failure", {"streams": [mocap(wander, mocap_times(12), 0.0002, lose_a_third)]}),
    "frozen": ("warning", {"streams": [mocap(wander, mocap_times(12), 0.0002, freeze_a_tenth)]}),
    "noise of about 3": ("warning", {"streams": [mocap(wander, mocap_times(12), 0.0023)]}),
    "in gaps of over max_gap_s": ("failure", {"streams": [SEEN[::12]]}),
    "m from the origin": (
        "warning",
        {"streams": [replace(SEEN, position=SEEN.position * 1000)]},
    ),
    "did you mean '/mocap'": ("failure", {"mocap_topic": "/mocpa"}),
    "calibration was made for": ("failure", {"calibrated_for": ["mocap_axes=y,x,z"]}),
    "another clock, +3.0 s": (
        "failure",
        {"streams": [replace(SEEN, stamps_ns=SEEN.stamps_ns + 3 * 10**9)]},
    ),
    "is on another clock": (
        "warning",
        {"export": bag([], replace(SEEN, stamps_ns=SEEN.stamps_ns - ns(0)))},
    ),
    "falls silent": ("warning", {"transforms": [ROBOT[:500]]}),
    "cannot support a calibration": ("warning", {"transforms": [edge(at_rest, T)]}),
    "Nothing can pass": ("failure", {"position_uncertainty_m": 0.006}),
    "/mocap has no publisher": (
        "failure",
        {
            "streams": [],
            "mocap_topic": "/mocap",
            "live": replace(LIVE, publishers={}, pose_topics=()),
        },
    ),
    "/mocap has a publisher, but it is silent": (
        "failure",
        {"streams": [], "topics": SILENT, "mocap_topic": "/mocap", "live": LIVE},
    ),
    "/tf has no publisher": ("failure", {"transforms": [], "live": replace(LIVE, publishers={})}),
    "nothing comes on /clock": ("failure", {"live": replace(LIVE, use_sim_time={"/driver": True})}),
    "use_sim_time is false in '/driver'": (
        "warning",
        {"live": replace(LIVE, sim_clock_ns=int(ns(12)))},
    ),
    "from this computer's clock": ("warning", {"live": replace(LIVE, wall_clock_ns=int(ns(99)))}),
}


@pytest.mark.parametrize("said", FAULTS)
def test_each_fault_gets_its_line_and_a_remedy(said):
    level, system = FAULTS[said]
    found = [line for line in lines(**system) if said in line.message and line.level != "ok"]
    assert found
    assert all(line.level == level and line.remedy for line in found)


def test_a_marker_that_is_lost_on_tf_is_no_fault_of_tf():
    marker = edge(wander, mocap_times(12), child="marker")
    marker.quaternion[100:130] = 0
    found = lines((ROBOT, marker), (), mocap_frame="marker")
    assert {line.level for line in found} == {"ok"}
    assert any("2.1% lost (30 empty)" in line.message for line in found)


def test_mocap_that_never_changes_is_a_warning():
    found = lines(streams=(mocap(at_rest, mocap_times(12)),))
    unchanging, no_fit = (line.message for line in found if line.level != "ok")
    assert "never changes" in unchanging
    assert "cannot support a calibration" in no_fit


def test_sparse_poses_at_the_robot_s_stamps_show_neither_gaps_nor_noise():
    t = np.arange(12.0)
    found = lines((edge(wander, t),), (mocap(wander, t),), max_tf_gap_s=2)
    assert [line.level for line in found if "'/mocap'" in line.message] == ["ok", "ok"]


def test_a_jump_is_seen_across_a_gap_in_the_reference_frame():
    def relocalising(t):
        return np.outer(t > 6, (2.0, 0, 0)), np.tile((0.0, 0, 0, 1), (len(t), 1))

    odom = edge(relocalising, T[np.abs(T - 6) > 0.5], child="odom")
    found = lines([odom, edge(wander, T, "odom")])
    assert "The reported pose jumps 1 times." in [line.message for line in found]
