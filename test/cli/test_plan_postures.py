import csv
import shlex

import numpy as np
import pytest

from nino_pose_verify import Pose, Settings, api
from nino_pose_verify.cli.main import main
from nino_pose_verify.formats.models.reader import load_model
from nino_pose_verify.formats.plans import read_trajectory
from nino_pose_verify.sim.robot import STAND_IN_URDF

ARM = "r_shoulder_pitch r_shoulder_roll r_elbow r_wrist_roll r_wrist_pitch r_wrist_yaw"
STAND_IN = f"{shlex.quote(str(STAND_IN_URDF))} --gripper-frame r_gripper"
SLIDER = """joint,type,a_mm,d_mm,alpha_deg
turn,revolute,50,300,-90
lift,revolute,200,0,90
slide,prismatic,0,200,-90
hand,revolute,0,0,90
"""


@pytest.fixture
def plan(tmp_path, capsys):
    def run(arguments, model=STAND_IN):
        status = main(["plan", *shlex.split(f"{model} {arguments}"), "--out", str(tmp_path)])
        return status, *capsys.readouterr()

    return run


def table(folder):
    header, *rows = csv.reader((folder / "postures.csv").read_text().splitlines())
    return header, [row[0] for row in rows], np.array([row[1:] for row in rows], float)


def test_the_trajectory_holds_each_row_of_the_table_in_turn(plan, tmp_path):
    status, out, _ = plan(
        "--reference-frame r_sole --joints r_elbow r_shoulder_roll r_shoulder_pitch --postures 15 "
        "--posture r_knee=0.3 r_elbow=-1.5 --max-joint-speed-deg-per-s 10"
    )
    (header, names, q), motion = table(tmp_path), read_trajectory(tmp_path / "trajectory.csv")
    chain = load_model(STAND_IN_URDF).chain("r_sole", "r_gripper")
    assert status == 0
    assert header == ["name", *(f"{name} [rad]" for name in chain.joint_names)]
    moved = [chain.joint_names.index(name) for name in motion.joint_names]
    still = np.delete([0.3 * (name == "r_knee") for name in chain.joint_names], moved)
    assert (np.delete(q, moved, axis=1) == still).all()

    holds = np.array([motion.labels.index(name) for name in names])
    assert len(holds) == 15
    assert (np.diff(holds) > 0).all()
    for before_s in (0, 1.5):
        np.testing.assert_allclose(
            motion.at(motion.times_s[holds] - before_s), q[:, moved], 0, 1e-6
        )
    speeds = np.diff(motion.positions, axis=0) / np.diff(motion.times_s)[:, None]
    assert np.degrees(np.abs(speeds).max()) <= 10
    home = motion.positions[0]
    assert home[0] == motion.positions[-1, 0] == -1.5
    assert 25 < np.degrees(np.abs(motion.positions - home).max()) <= 30
    assert "Not known: the room" in out
    assert "cannot fit the frames" not in out
    assert out.splitlines()[-1].startswith(f"  nino-verify identify {tmp_path / 'postures.csv'} ")


def test_the_region_can_be_widened_and_narrowed(plan, tmp_path):
    flags = "--swing-deg 180 --range r_elbow -40 -20 --joint-units deg"
    assert plan(f"--joints {ARM} --postures 20 {flags}")[0] == 0
    q = table(tmp_path)[2]
    assert (q == q.round()).all()
    # The shoulder's limits are -2.2 and 1.2 rad, of which 0.17 at each end stay unused.
    assert -2.03 <= np.radians(q[:, 0].min()) < -1.7
    assert 0.7 < np.radians(q[:, 0].max()) <= 1.03
    elbow = np.degrees(read_trajectory(tmp_path / "trajectory.csv").positions[:, 2])
    assert -40.001 < elbow.min() < elbow.max() < -19.999


@pytest.mark.parametrize(("sliding", "unit"), [(False, "rad"), (True, "deg")])
def test_identify_reads_the_table_once_it_is_measured(plan, tmp_path, sliding, unit):
    path, joints, model = STAND_IN_URDF, ARM, STAND_IN
    if sliding:
        (path := tmp_path / "dh.csv").write_text(SLIDER)
        joints, model = "turn lift slide hand", f"{path} --dh-convention standard"
    status, out, _ = plan(f"--joints {joints} --postures 20 --joint-units {unit}", model)
    assert status == 0
    # The settings are those of the command that plan prints.
    flags = shlex.split(out.splitlines()[-1])[3:-2]
    names = [flag[2:].replace("-", "_") for flag in flags[::2]]
    settings = Settings(**dict(zip(names, flags[1::2], strict=True)))
    chain = load_model(path, "standard").chain(settings.reference_frame, settings.gripper_frame)

    q, rng = table(tmp_path)[2], np.random.default_rng(0)
    q *= np.where(chain.angular & (unit == "deg"), np.pi / 180, 1)
    q[:, 1] += 0.03
    marker = Pose((1, 2, 0)) @ chain.forward(q) @ Pose((0.01, 0.03, 0.02))
    points_mm = 1000 * marker.position_m + rng.normal(0, 0.03, (len(q), 3))
    added = ["marker_x_mm,marker_y_mm,marker_z_mm", *(",".join(map(str, p)) for p in points_mm)]
    file = tmp_path / "postures.csv"
    lines = zip(file.read_text().splitlines(), added, strict=True)
    file.write_text("".join(f"{line},{more}\n" for line, more in lines))

    result = api.identify(file, settings)
    assert result.improved
    assert {zero.joint: zero.value for zero in result.zeros}[chain.joint_names[1]] == pytest.approx(
        0.03, abs=0.005
    )


def test_one_joint_gets_different_postures_and_a_warning(plan, tmp_path):
    status, out, _ = plan("--joints r_elbow --postures 10")
    assert status == 0
    assert np.diff(np.sort(table(tmp_path)[2][:, 2])).min() > 0.017
    assert "cannot fit the frames" in out


def test_an_earlier_table_is_kept(plan, tmp_path):
    (tmp_path / "postures.csv").write_text("measured")
    status, _, err = plan(f"--joints {ARM} --postures 10")
    assert (status, (tmp_path / "postures.csv").read_text()) == (2, "measured")
    assert "already holds postures.csv" in err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--postures 9", "identify needs 10"),
        ("--postures 0", "identify needs 10"),
        ("--postures 1000000000", "from 10 to 200"),
        ("--postures r_elbow=-1", "use --posture, without the s"),
        ("--postures 30 -45", "use --posture, without the s"),
        ("--posture 20", "write --postures, with an s"),
        ("--posture 20 --joints r_elbow", "write --postures, with an s"),
        ("--postures 20 --visits 5", "--visits belongs to the test motion"),
        ("--postures 20 --place-pose 0 0 0 0 0 0 1", "--place-pose belongs to the test motion"),
        ("--swing-deg 40", "only bounds the postures"),
        ("--range r_elbow -2 -1", "only bounds the postures"),
        ("--postures 20 --swing-deg 0.5", "from 5 to 180"),
        ("--postures 20 --range r_elbo -2 -1", "did you mean 'r_elbow'"),
        ("--postures 20 --range r_elbow -1 -2", "lowest position first"),
        ("--postures 20 --range r_elbow -90 -20", "--joint-units deg"),
        ("--postures 20 --range r_elbow -2 -1 --range r_elbow -2 -1", "twice"),
        ("--postures 20 --joints r_elbow --swing-deg 5", "room for only 10 different"),
    ],
)
def test_bad_arguments(plan, tmp_path, arguments, words):
    status, _, err = plan(f"--joints r_shoulder_roll r_elbow {arguments}")
    assert status == 2
    assert words in err
    assert not list(tmp_path.iterdir())
