import numpy as np
import pytest

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.plans import read_trajectory, write_trajectory
from nino_pose_verify.kinematics.planning.trajectory import Trajectory


def test_names_and_values_survive_and_no_name_starts_a_formula(tmp_path):
    names, q = ("=a,b", "slide_mm"), np.array([[0.1, -0.2], [0.3, 0.4]])
    trajectory = Trajectory(names, np.array([0, 1.5]), q, ("start", "home"))
    write_trajectory(tmp_path / "t.csv", trajectory, [True, False])
    assert (tmp_path / "t.csv").read_text().startswith('time_s,step,"\'=a,b [rad]",slide_mm [m]\n')
    read = read_trajectory(tmp_path / "t.csv")
    assert (read.joint_names, read.labels) == (names, ("start", "home"))
    assert read.at(np.array([-1, 0.75, 9])) == pytest.approx(np.array([q[0], [0.2, 0.1], q[1]]))


def test_a_table_typed_in_degrees(tmp_path):
    (tmp_path / "t.csv").write_text("elbow (deg);Time (s)\n0;1\n90;2,5\n")
    read = read_trajectory(tmp_path / "t.csv")
    assert (read.duration_s, read.positions[1, 0]) == (1.5, np.pi / 2)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b\n0,1\n", "time_s"),
        ("time_s,a,a\n0,1,1\n1,1,1\n", "one column"),
        ("time_s,a [rpm]\n0,1\n1,1\n", "one column"),
        ("time_s,a\n0,1\n", "two rows"),
        ("time_s,a\n0,1\n0,2\n", "line 3"),
        ("time_s,a,b\n0,1,1\n1,2\n", "line 3"),
    ],
)
def test_bad_trajectories_get_a_clear_error(tmp_path, text, words):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=words):
        read_trajectory(tmp_path / "t.csv")
