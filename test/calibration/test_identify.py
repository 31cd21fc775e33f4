"""What identify makes of recordings whose truth is known, from an independent generator."""

from dataclasses import replace

import four_joints
import numpy as np
import pytest
from scenarios import codes
from scipy.spatial.transform import Rotation

from bench import trust_files as files
from bench.trust_arm import Arm, forward, values
from bench.trust_lab import Lab
from bench.trust_robots import record
from nino_pose_verify import (
    CannotFitError,
    InputError,
    Pose,
    PoseSeries,
    Settings,
    identify,
    verify,
)
from nino_pose_verify.formats.models.reader import load_model

NOISE_M = 1e-4
FRAMES = ("mocap_in_reference", "gripper_in_body")
#: The groups that these robots have, which keeps the tests quick.
WITHOUT = ("backlash", "gear_ratio", "harmonics")


class Rig:
    def __init__(self, folder, scale=1.5, seed=5):
        self.folder, self.rng = folder, np.random.default_rng(seed)
        arm, self.lab = Arm.random(self.rng, scale), Lab.random(self.rng)
        self.arm, self.count = replace(arm, gaps_rad=0 * arm.gaps_rad), len(arm.zeros_rad)
        (folder / "robot.urdf").write_text(files.urdf(arm.design, inertials=True))
        self.settings = Settings(
            gripper_frame=files.GRIPPER, robot_model=str(folder / "robot.urdf")
        )
        self.true_frames = dict(
            zip(FRAMES, (values(X).tolist() for X in (self.lab.X_WM, self.lab.X_BG)), strict=True)
        )

    def postures(self, count):
        return self.arm.design.home_rad + self.rng.uniform(-1, 1, (count, self.count))

    def table(self, name, q, off_m=0.0, columns=3):
        X_WG = forward(self.arm.origins, self.arm.design.axes, self.arm.link_angles(q, 10.0))[-1]
        X_MB = values(np.linalg.inv(self.lab.X_WM) @ X_WG @ np.linalg.inv(self.lab.X_BG))
        X_MB[:, :3] += self.rng.normal(0, NOISE_M, (len(q), 3)) + off_m
        noise = Rotation.from_rotvec(self.rng.normal(0, 1e-3, (len(q), 3)))
        X_MB[:, 3:] = (noise * Rotation.from_quat(X_MB[:, 3:])).as_quat()
        header = [f"joint_{i + 1}" for i in range(self.count)]
        header += ["x", "y", "z", "qx", "qy", "qz", "qw"][:columns]
        rows = np.hstack([q, X_MB[:, :columns]])
        np.savetxt(self.folder / name, rows, "%.8f", ",", header=",".join(header), comments="")
        return self.folder / name

    def bag(self, name):
        signals, _ = record(self.rng, self.arm, self.lab, 0.9)
        files.write_chain_bag(self.folder / name, self.arm.design, signals)
        return self.folder / name


def rmse_m(errors):
    return errors.position_error_m.rmse


def test_the_files_do_on_new_postures_what_the_held_out_figures_promise(tmp_path):
    rig = Rig(tmp_path)
    result = identify(rig.table("a.csv", rig.postures(200)), rig.settings, out=tmp_path / "out")
    assert result.improved
    assert rmse_m(result.after) < 4 * NOISE_M < rmse_m(result.urdf_alone) < rmse_m(result.before)
    (tmp_path / "out").rename(tmp_path / "moved")
    new, file = rig.table("b.csv", rig.postures(200)), tmp_path / "moved" / "calibration.yaml"
    for promised, changes in ((result.after, {}), (result.urdf_alone, {"robot_corrections": ""})):
        found = verify(new, Settings.load(file, **changes))
        assert rmse_m(found) == pytest.approx(rmse_m(promised), rel=0.25)


def test_with_kept_frames_a_zero_is_within_its_interval_or_said_to_be_open(tmp_path):
    rig = Rig(tmp_path)
    table, settings = (
        rig.table("a.csv", rig.postures(60), columns=7),
        rig.settings.replace(**rig.true_frames),
    )
    result = identify(table, settings, keep=FRAMES, without=WITHOUT)
    zeros = [each for each in result.values if each.group == "zeros"]
    # Joints 2 to 4 are parallel, so a zero there is much the same as a shift of the next.
    assert [zero.determined for zero in zeros][:3] == [True, False, False]
    for zero, true_rad in zip(zeros, rig.arm.zeros_rad, strict=True):
        assert not zero.determined or abs(zero.value - true_rad) < 1.5 * zero.uncertainty < 0.015
    assert result.calibration.settings.mocap_in_reference == settings.mocap_in_reference
    assert "mixes_with_origin" not in codes(result.inseparable)
    assert (
        {each.group for each in result.values}
        == set(result.groups)
        == {"zeros", "geometry", "compliance"}
    )


@pytest.mark.parametrize("count", [1, 12])
def test_outliers_are_named_and_do_not_bend_the_fit(tmp_path, count):
    rig = Rig(tmp_path)
    off_m, rows = np.zeros((60, 3)), np.arange(3, 60, 5)[:count] + np.arange(count) % 2
    off_m[rows] = 0.02 * Rotation.random(count, random_state=0).apply((1, 0, 0))
    result = identify(rig.table("a.csv", rig.postures(60), off_m), rig.settings, without=WITHOUT)
    assert [each.row for each in result.outliers] == [f"row {row + 1}" for row in rows]
    assert [each.position_error_m for each in result.outliers] == pytest.approx(
        [0.02] * count, rel=0.05
    )
    assert rmse_m(result.after) < 4 * NOISE_M
    mixed = [said for said in result.inseparable if "the origin of your measurements" in said]
    assert any("zeros at joint_1" in said for said in mixed)


@pytest.mark.parametrize("count", [12, 100])
def test_a_perfect_robot_is_left_alone(tmp_path, count):
    rig = Rig(tmp_path, scale=0.0)
    result = identify(rig.table("a.csv", rig.postures(count)), rig.settings)
    assert not (result.improved or result.zeros or result.corrections.joints or result.outliers)


def test_visits_to_one_posture_are_held_out_together(tmp_path):
    rig = Rig(tmp_path)
    table = rig.table("a.csv", np.tile(rig.postures(12), (3, 1)))
    # A fit that had seen another visit would leave about the noise, whose RMS is 1.7 NOISE_M.
    assert rmse_m(identify(table, rig.settings, without=WITHOUT).after) > 3 * NOISE_M


def test_a_motion_and_a_table_are_fitted_together(tmp_path):
    rig = Rig(tmp_path)
    off_m = np.outer(np.arange(30) == 6, (0.03, 0, 0))
    inputs = [rig.table("a.csv", rig.postures(30), off_m, columns=7), rig.bag("bag")]
    result = identify(inputs, rig.settings, without=WITHOUT)
    assert rmse_m(result.after) < rmse_m(result.before) / 2
    assert result.calibration.settings.mocap_delay_s == pytest.approx(rig.lab.delay_s, abs=0.002)
    assert (str(inputs[0]), "row 7") in [(each.input, each.row) for each in result.outliers]
    assert len(result.rows.outlying) > 1000


def test_a_joint_that_never_moved_is_named(tmp_path):
    rig = Rig(tmp_path)
    q = rig.postures(40)
    q[:, 2] = 0.3
    result = identify(rig.table("a.csv", q), rig.settings, without=WITHOUT)
    assert result.improved
    assert any(note.startswith("joint_3 never moved") for note in result.notes)


@pytest.mark.parametrize(
    ("rows", "words"), [([*range(8)] * 3, "from 8 different postures"), ([0, 1, 2], "Record")]
)
def test_too_few_postures_are_refused_with_what_to_record(tmp_path, rows, words):
    rig = Rig(tmp_path)
    with pytest.raises(CannotFitError, match=words):
        identify(rig.table("a.csv", rig.postures(8)[rows]), rig.settings)


def test_a_wrong_unit_is_named_and_not_fitted(tmp_path):
    rig = Rig(tmp_path)
    with pytest.raises(CannotFitError, match="factor of 1000"):
        identify(rig.table("a.csv", rig.postures(30)), rig.settings.replace(mocap_units="mm"))


def test_recordings_that_do_not_go_together_are_refused(tmp_path):
    rig = Rig(tmp_path)
    points, poses = (rig.table(f"{n}.csv", rig.postures(20), columns=n) for n in (3, 7))
    for inputs, more, words in (
        ([points, poses], {}, "orientation"),
        ([points, points], {}, "only once"),
        ([], {}, "one or more"),
        ([points, poses], {"mocap": points}, "once for each"),
    ):
        with pytest.raises(InputError, match=words):
            identify(inputs, rig.settings, **more)
    with pytest.raises(InputError, match="robot_model"):
        identify(rig.bag("bag"), rig.settings.replace(robot_model=""))


def test_a_model_that_is_far_off_is_corrected_as_well(tmp_path):
    rig = Rig(tmp_path, scale=0.0)
    origins = rig.arm.origins.copy()
    origins[:, :3, 3] += rig.rng.normal(0, 0.01, (len(origins), 3))
    rig.arm = replace(rig.arm, origins=origins, zeros_rad=rig.rng.normal(0, 0.15, rig.count))
    result = identify(rig.table("a.csv", rig.postures(30)), rig.settings, without=WITHOUT)
    assert rmse_m(result.before) > 0.01
    assert max(rmse_m(result.urdf_alone), rmse_m(result.after)) < 4 * NOISE_M


@pytest.mark.parametrize("first", [False, True])
def test_a_short_table_that_disagrees_is_left_out_whole(tmp_path, first):
    rig = Rig(tmp_path)
    tables = [rig.table("a.csv", rig.postures(60)), rig.table("b.csv", rig.postures(3), 0.05)]
    result = identify(tables[::-1] if first else tables, rig.settings, without=WITHOUT)
    assert {(each.input, each.row) for each in result.outliers} == {
        (str(tables[1]), f"row {number}") for number in (1, 2, 3)
    }
    assert rmse_m(result.after) < 6 * NOISE_M


@pytest.mark.parametrize("seed", range(6))
def test_no_fit_is_worse_than_a_simpler_one_with_outliers_and_flipped_poses(tmp_path, seed):
    rig = Rig(tmp_path, seed=seed)
    rng, count = rig.rng, (20, 40, 64)[seed % 3]
    q = rig.postures(count)
    X = Pose.from_values(
        np.loadtxt(rig.table("a.csv", q, columns=7), delimiter=",", skiprows=1)[:, -7:]
    )
    wild, flipped = (rng.random((count, 1)) < share for share in (0.05, 0.15))
    shift_m = rng.normal(0, 0.002 + 0.08 * wild, (count, 3))
    turn_rad = rng.normal(0, 0.01, (count, 3)) + flipped * rng.uniform(0.5, 3, (count, 1)) * (
        1,
        0,
        0,
    )
    seen = Pose(shift_m) @ X @ Pose.from_rotation_vector((0, 0, 0), turn_rad)
    joints = {f"joint_{i + 1}": column for i, column in enumerate(q.T)}
    reported = PoseSeries(None, np.tile([0, 0, 0, 0, 0, 0, 1.0], (count, 1)), joints=joints)
    result = identify(reported, rig.settings, mocap=PoseSeries(None, seen.as_values()))
    simplest = min(map(rmse_m, [result.frames_alone, *result.groups.values()]))
    assert rmse_m(result.after) < min(1.1 * simplest, 0.008)


@pytest.mark.parametrize("slant_deg", [0, 35])
def test_gravity_is_fitted_for_a_robot_on_a_slant(tmp_path, slant_deg):
    rng, down = (
        np.random.default_rng(0),
        Rotation.from_rotvec((np.radians(slant_deg), 0, 0)).apply((0, 0, -1)),
    )
    q = rng.uniform(-1.5, 1.5, (80, 4))
    chain = load_model(four_joints.URDF).chain("world", "gripper")
    # A weight in the hand pulls each joint by the Jacobian's transpose.
    sag = 0.1 * np.einsum("nij,i->nj", chain.jacobian(q)[:, :3], down)
    table = four_joints.write(
        tmp_path / "a.csv", measured=four_joints.seen(four_joints.gripper(q + sag), rng), joints=q
    )
    result = identify(table, Settings(**four_joints.MODEL), without=WITHOUT)
    assert ("gravity" in codes(result.notes)) == bool(slant_deg)
    assert (result.corrections.down or (0, 0, -1)) == pytest.approx(down, abs=0.05)
