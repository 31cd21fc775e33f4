"""A live run, its replay through the nodes, and verify on its bag give the same numbers."""

from dataclasses import replace

import numpy as np
import pytest
from formats.bag_samples import NAMED, write_channels
from nodes.node_runs import (
    VERIFIER,
    columns,
    folder_of,
    result_in,
    rows_of,
    start_both,
    stop_quietly,
)
from ros_support import Driver, need_ros
from scenarios import bag, edge, mocap, robot_times, shifted, wander
from scipy.spatial.transform import Rotation

from nino_pose_verify.api import verify
from nino_pose_verify.data.recording import Topic
from nino_pose_verify.formats.bags.reader import read_bag
from nino_pose_verify.formats.bags.topics import Selection
from nino_pose_verify.formats.bags.writer import write_bag
from nino_pose_verify.report.document import result_document
from nino_pose_verify.report.files import write_results
from nino_pose_verify.settings import Settings
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator

SIMULATED = {
    "duration_s": 6.0,
    "start_stamp_s": 1.7e9,
    "feedback_jitter_s": 0.002,
    "occlusions_s": (2.0, 2.5),
    "lost_marker": "frozen",
    "outlier_share": 0.01,
    "true_mocap_in_reference": (1.0, -2.0, 0.1, 0.0, 0.0, 0.6, 0.8),
    "true_mocap_delay_s": 0.02,
}
NUMBERS = ("reported_x_m", "measured_y_m", "position_error_m", "orientation_error_rad")


def rows_by_stamp(folder):
    return {int(row["stamp_ns"]): row for row in rows_of(folder / "errors.csv")}


def test_live_replay_and_bag_pick_the_same_stamps_and_agree(ros, tmp_path):
    simulator = Simulator(SimSettings(**SIMULATED))
    settings = {
        **simulator.true_settings(),
        "sample_rate_hz": 30.0,
        "position_tolerance_m": 0.005,
        "orientation_tolerance_deg": 2.0,
    }
    write_bag(tmp_path / "bag", simulator.recording())
    write_results(verify(tmp_path / "bag", Settings(**settings)), tmp_path)
    offline = rows_by_stamp(tmp_path)
    assert {row["outcome"] for row in offline.values()} >= {"compared", "marker_lost"}

    def live():
        sim = ros.start("nino_sim", **SIMULATED)
        assert sim.wait() == 0
        assert "stand-in" in sim.output

    def replay():
        recording = read_bag(tmp_path / "bag", Selection(joint_states_topic="/joint_states"))
        Driver(ros, recording, {"/tf": 2, settings["mocap_topic"]: 1}, speed=2).finish()

    for play in (live, replay):
        nodes = start_both(ros, **settings)
        play()
        stop_quietly(*nodes)
        folder = folder_of(ros, "pose_verifier")
        rows = rows_by_stamp(folder)
        # A node can join late, in the middle of a period and without the frames before a glitch.
        first_ns = min(stamp for stamp, row in rows.items() if row["outcome"] == "compared")
        first_ns += 300_000_000
        stamps = [stamp for stamp in offline if stamp >= first_ns]
        assert len(stamps) > 90
        assert [stamp for stamp in rows if stamp >= first_ns] == stamps
        assert [rows[s]["outcome"] for s in stamps] == [offline[s]["outcome"] for s in stamps]
        compared = [stamp for stamp in stamps if rows[stamp]["outcome"] == "compared"]
        np.testing.assert_allclose(
            columns([rows[stamp] for stamp in compared], *NUMBERS),
            columns([offline[stamp] for stamp in compared], *NUMBERS),
            rtol=0,
            atol=1.001e-9,
        )
        checks = {check["name"]: check["outcome"] for check in result_in(folder)["checks"]}
        assert checks["calculated_pose"] == "pass"


T, MOCAP_T = robot_times(6), np.arange(-2, 6.1, 1 / 120)
ROBOT = [edge(wander, T)]


def turned_once_it_has_an_orientation():
    def spoil(t, _, q):
        q[:] = (Rotation.from_quat(q) * Rotation.from_euler("x", 29, degrees=True)).as_quat()
        q[t < 1] = np.nan

    body = replace(mocap(wander, MOCAP_T, 0.0002, spoil), body="hand")
    return replace(bag(ROBOT, body), topics={"/mocap": Topic(NAMED, 1)})


def spike():
    return bag(ROBOT, mocap(wander, MOCAP_T, 0.0002, shifted((0.02, 0, 0), 3.025, 3.075)))


def in_millimetres():
    seen = mocap(wander, MOCAP_T, 0.0002)
    return bag(ROBOT, replace(seen, position=1000 * seen.position))


@pytest.mark.parametrize(
    ("make", "changes", "total", "finding"),
    [
        (turned_once_it_has_an_orientation, {}, 600, "tool_offset"),
        (spike, {"judged_statistic": "max"}, 600, None),
        (in_millimetres, {"sample_rate_hz": 3.0}, 18, "units"),
    ],
)
def test_live_and_bag_give_one_verdict_with_the_same_counts_and_findings(
    ros, tmp_path, make, changes, total, finding
):
    recording = make()
    need_ros(recording.topics["/mocap"].type.partition("/")[0])
    write_channels(tmp_path / "bag", recording)
    offline = result_document(verify(tmp_path / "bag", Settings(**VERIFIER, **changes)))
    assert (offline["verdict"], offline["samples"]["total"]) == ("fail", total)
    assert finding is None or offline["findings"][0]["kind"] == finding

    nodes = start_both(ros, **changes)
    Driver(ros, recording, {"/tf": 2, "/mocap": 1}, speed=2).finish()
    stop_quietly(*nodes)
    live = result_in(folder_of(ros, "pose_verifier"))
    assert (live["verdict"], live["samples"]) == (offline["verdict"], offline["samples"])
    for name, value in offline["judged"]["position"].items():
        assert live["judged"]["position"][name] == pytest.approx(value, abs=1e-9)
    for part, key in (("checks", "outcome"), ("findings", "kind")):
        assert [each[key] for each in live[part]] == [each[key] for each in offline[part]]
    recorded = rows_of(folder_of(ros, "pose_sampler") / "poses.csv")
    assert len(recorded) == 6 * changes.get("sample_rate_hz", 10)
