"""A live run, its replay through the nodes, and verify on its bag give the same numbers."""

import numpy as np
from nodes.node_runs import columns, folder_of, result_in, rows_of, start_both, stop_quietly
from ros_support import Driver

from nino_pose_verify.api import verify
from nino_pose_verify.formats.bags.reader import read_bag
from nino_pose_verify.formats.bags.topics import Selection
from nino_pose_verify.formats.bags.writer import write_bag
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
