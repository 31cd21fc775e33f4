import pytest

from nino_pose_verify.cli.main import main
from nino_pose_verify.formats.plans import read_trajectory
from nino_pose_verify.sim.robot import STAND_IN_URDF

JOINTS = ("r_shoulder_pitch", "r_shoulder_roll", "r_elbow")


@pytest.fixture
def plan(tmp_path, capsys):
    def run(*arguments):
        common = [str(STAND_IN_URDF), "--gripper-frame", "r_gripper", "--out", str(tmp_path)]
        return main(["plan", *common, *arguments]), *capsys.readouterr()

    return run


def test_only_the_named_joints_move_and_the_rest_is_said(plan, tmp_path):
    arguments = ["--reference-frame", "r_sole", "--posture", "r_elbow=-1.5", "--joints", *JOINTS]
    status, out, _ = plan(*arguments, "--visits", "3", "--max-joint-speed-deg-per-s", "10")
    trajectory = read_trajectory(tmp_path / "trajectory.csv")
    assert status == 0
    assert trajectory.joint_names == JOINTS
    assert trajectory.positions[0, 2] == -1.5
    assert trajectory.labels.count("target 2") == 3
    assert abs(trajectory.positions[1:] - trajectory.positions[:-1]).max() / 0.02 < 0.1746
    for words in ("must stay still: r_ankle_roll", "Left out the turns", "Not known: the room"):
        assert words in out

    before = (tmp_path / "trajectory.csv").read_bytes()
    assert plan(*arguments)[0] == 2
    assert (tmp_path / "trajectory.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "'r_shoulder_pitch', 'r_shoulder_roll'"),
        ("--joints l_knee", "no joint between"),
        ("--joints r_elbow --visits 2", "--visits must be"),
        ("--joints r_elbow --posture -90", "outside its limits"),
        ("--joints r_elbow --object-pose 0 0 0 0 0 0 1", "--grasp-pose"),
    ],
)
def test_bad_arguments(plan, tmp_path, arguments, words):
    status, _, err = plan(*arguments.split())
    assert status == 2
    assert words in err
    assert not (tmp_path / "trajectory.csv").exists()
