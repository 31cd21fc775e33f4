"""The three nodes with a camera."""

from nodes.node_runs import folder_of, result_in, start_both, stop_quietly

from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator


def test_the_verifier_shows_the_board_and_judges_the_rests(ros):
    from sensor_msgs.msg import Image

    simulated = {"measured_by": "camera", "duration_s": 21.5}
    settings = Simulator(SimSettings(**simulated)).true_settings() | {"position_tolerance_m": 0.01}
    nodes = start_both(ros, **settings)
    ros.status("pose_verifier: camera", saying="has no publisher")
    pictures = ros.listen(Image, "/pose_verifier/picture")
    simulator = ros.start("nino_sim", **simulated)
    ros.status("pose_verifier: camera", 0, saying="Next: tilt the board")
    assert simulator.wait() == 0
    stop_quietly(*nodes)
    result = result_in(folder_of(ros, "pose_verifier"))
    assert result["verdict"] == "pass" and result["samples"]["compared"] >= 8
    blue, green, _ = (bytes(pictures[-1].data)[i::3] for i in range(3))
    assert (
        pictures[-1].width == 640
        and sum(g > b + 80 for b, g in zip(blue, green, strict=True)) > 100
    )
