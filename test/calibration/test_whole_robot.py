"""Several grippers and several tracker positions in one fit, on tables of a known robot."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scenarios import codes

from nino_pose_verify import InputError, Pose, Settings, calibrate, identify, verify, write_report
from nino_pose_verify.api import load
from nino_pose_verify.calibration.calibrate import fit_grippers, frames_alone
from nino_pose_verify.cli.main import main
from nino_pose_verify.formats.models.reader import load_model
from nino_pose_verify.kinematics.limbs import Limbs
from nino_pose_verify.sim.flaws import FlawedArm, Flaws, TrueWeight
from nino_pose_verify.sim.robot import STAND_IN_URDF, TWO_ARMS_URDF

NOISE_M = 1e-4
X_MW = Pose.from_rotation_vector((1, -0.5, 0.2), (0, 0, 0.7))
MOVED = Pose.from_rotation_vector((0.3, 0.1, 0), (0, 0.01, 0.5)) @ X_MW
HANDS = {"right": "r_gripper", "left": "l_gripper"}
WITHOUT = ("backlash", "gear_ratio", "harmonics")


class Robot:
    """Its zeros are off, and each joint sags under all that hangs on it."""

    def __init__(self, folder, urdf=TWO_ARMS_URDF):
        self.folder, self.urdf, self.rng = folder, folder / "robot.urdf", np.random.default_rng(1)
        self.model = load_model(urdf)
        self.limbs = Limbs([self.model.chain("base_link", link) for link in HANDS.values()])
        text, masses = urdf.read_text(), Counter()
        for chain, mass_kg in TrueWeight(self.model, *self.limbs.chains)._masses:
            masses[chain.source] += mass_kg
        for link, mass_kg in masses.items():
            inertial = f'<inertial><mass value="{mass_kg}"/></inertial>'
            text = text.replace(f'<link name="{link}"/>', f'<link name="{link}">{inertial}</link>')
        self.urdf.write_text(text)
        none = np.zeros(len(self.limbs.joints))
        zeros = self.rng.normal(0, 0.01, len(none))
        self.flaws = Flaws(zeros, none, none, none + 0.02, {}, Pose(), 0.0)

    def table(self, name, count=60, hands=HANDS, X_MW=X_MW, columns=3, signs=1, joints=slice(None)):
        low, high = np.transpose([(j.lower, j.upper) for j in self.limbs.joints])
        q = self.rng.uniform(low, high, (count, len(low)))
        built = FlawedArm(
            self.model, self.limbs, self.flaws, lambda t: q[np.round(t).astype(int) % count] * signs
        )
        header, parts = [*np.array(self.limbs.joint_names)[joints]], [q[:, joints]]
        for hand in hands:
            X_WG = built.gripper(np.arange(count, dtype=float), [*HANDS].index(hand))
            noise = Pose.from_rotation_vector(*self.rng.normal(0, NOISE_M, (2, count, 3)))
            parts.append((X_MW @ X_WG @ Pose((0.03, 0.02, 0)) @ noise).as_values()[:, :columns])
            header += [
                f"{hand}_{axis}" for axis in ("x", "y", "z", "qx", "qy", "qz", "qw")[:columns]
            ]
        np.savetxt(
            self.folder / name, np.hstack(parts), "%.8f", ",", header=",".join(header), comments=""
        )
        return self.folder / name

    def settings(self, hand):
        frames = {"reference_frame": "base_link", "gripper_frame": HANDS[hand]}
        return Settings(namespace=hand, robot_model=self.urdf, mocap_body=hand, **frames)

    @property
    def both(self):
        return [*map(self.settings, HANDS)]


def rmse_m(table, folder, hand):
    settings = Settings.load(folder / "calibration.yaml", namespace=hand)
    return verify(table, settings).position_error_m.rmse


def test_a_torso_that_sags_under_both_arms_needs_them_together(tmp_path):
    robot = Robot(tmp_path)
    take, new = robot.table("a.csv"), robot.table("b.csv")
    together = identify(take, robot.both, without=WITHOUT, out=tmp_path / "both")
    for hand in HANDS:
        identify(take, robot.settings(hand), without=WITHOUT, out=tmp_path / hand)
        found = rmse_m(new, tmp_path / "both", hand)
        assert found < 0.5 * rmse_m(new, tmp_path / hand, hand)
        assert found == pytest.approx(together[hand].after.position_error_m.rmse, rel=0.3)
    right, left = (each.calibration.settings for each in together.values())
    assert right.mocap_in_reference == left.mocap_in_reference
    assert {value.joint for value in together["left"].zeros} == {*robot.limbs.chains[1].joint_names}


def test_the_commands_take_a_section_for_each_gripper(tmp_path, capsys):
    robot = Robot(tmp_path)
    take, new = robot.table("a.csv", columns=7), robot.table("b.csv", columns=7)
    sections = (
        f"/{hand}/**:\n  ros__parameters: {{gripper_frame: {link}, mocap_body: {hand}}}\n"
        for hand, link in HANDS.items()
    )
    (tmp_path / "hands.yaml").write_text("".join(sections))
    given = ["--config", str(tmp_path / "hands.yaml"), "--robot-model", str(robot.urdf)]
    given += ["--reference-frame", "base_link", "--json"]
    for command, more in (("calibrate", given), ("identify", ["--json"])):
        assert main([command, str(take), *given, "--out", str(tmp_path / command)]) == 0
        each = json.loads(capsys.readouterr().out)["grippers"].values()
        assert len({tuple(one["calibration"]["mocap_in_reference"]) for one in each}) == 1
        main(["verify", str(new), *more, "--config", str(tmp_path / command / "calibration.yaml")])
        judged = json.loads(capsys.readouterr().out)["grippers"]
        assert [*judged] == [*HANDS]
    assert all(each["position_error_m"]["p95"] < 0.001 for each in judged.values())
    assert "Gripper: left" in (tmp_path / "identify" / "report.html").read_text()


def test_without_a_model_the_grippers_still_share_their_origin(tmp_path):
    assert (
        main(
            [
                "simulate",
                "--second-gripper-link",
                "l_gripper",
                "--duration-s",
                "8",
                "--out",
                str(tmp_path),
            ]
        )
        == 0
    )

    alones = []
    for name in ("first", "second"):
        data = load(
            tmp_path / "bag", Settings.load(tmp_path / "settings.yaml", namespace=name), None, None
        )
        alones.append(
            frames_alone(replace(data.longest, feedback=None, links=None), data.settings, ())
        )
    first, second = (each.settings for each in fit_grippers(alones, ()))
    assert first.mocap_in_reference == second.mocap_in_reference
    assert first.mocap_in_reference == pytest.approx((0, 0, 0, 0, 0, 0, 1), abs=1e-3)


def test_each_hand_may_have_a_table_of_its_own(tmp_path):
    robot = Robot(tmp_path)
    tables = [robot.table(f"{hand}.csv", hands=[hand]) for hand in HANDS]
    found = identify(tables, robot.both, without=WITHOUT, out=tmp_path / "out")
    assert "gripper_not_in" in codes(found["left"].notes)
    new = robot.table("b.csv")
    assert max(rmse_m(new, tmp_path / "out", hand) for hand in HANDS) < 6 * NOISE_M


def test_arms_that_share_no_joint_need_none_of_each_other_s(tmp_path):
    robot = Robot(tmp_path, STAND_IN_URDF)
    own = dict(zip(HANDS, robot.limbs.columns, strict=True))
    tables = [robot.table(f"{hand}.csv", hands=[hand], joints=own[hand]) for hand in HANDS]
    write_report(identify(tables, robot.both, without=WITHOUT), tmp_path / "out")
    for hand in HANDS:
        new = robot.table("new.csv", hands=[hand], joints=own[hand])
        assert rmse_m(new, tmp_path / "out", hand) < 6 * NOISE_M


def test_arms_that_share_joints_need_each_other_s(tmp_path):
    robot = Robot(tmp_path)
    own = dict(zip(HANDS, robot.limbs.columns, strict=True))
    tables = [robot.table(f"{hand}.csv", hands=[hand], joints=own[hand]) for hand in HANDS]
    with pytest.raises(InputError, match=r"no positions of 'l_shoulder_pitch'.*Record those"):
        identify(tables, robot.both)
    with pytest.raises(InputError, match="namespace of its own"):
        calibrate(tables[0], [robot.settings("left")] * 2)


def test_a_reversed_joint_of_the_torso_is_corrected_for_both(tmp_path):
    robot = Robot(tmp_path)
    signs = np.where(np.isin(robot.limbs.joint_names, ("waist_pitch", "l_elbow")), -1, 1)
    found = identify(
        robot.table("a.csv", signs=signs), robot.both, without=WITHOUT, out=tmp_path / "out"
    )
    assert {joint for each in found["left"].faults for joint in each.joints} == {
        "waist_pitch",
        "l_elbow",
    }
    new = robot.table("b.csv", signs=signs)
    assert max(rmse_m(new, tmp_path / "out", hand) for hand in HANDS) < 6 * NOISE_M


@pytest.mark.parametrize("hands", [["right"], HANDS])
@pytest.mark.parametrize("columns", [3, 7])
def test_each_tracker_position_gets_an_origin_and_the_last_is_saved(tmp_path, hands, columns):
    robot = Robot(tmp_path)
    places = {"a.csv": X_MW, "b.csv": MOVED, "c.csv": Pose((0.004, 0, 0)) @ X_MW, "d.csv": X_MW}
    tables = [robot.table(name, 20, X_MW=X, columns=columns) for name, X in places.items()]
    found = identify(tables, [*map(robot.settings, hands)], without=WITHOUT, out=tmp_path / "out")
    (said,) = found["right"].moves
    moved = [each.fields["path"] for each in said.fields["moved"]]
    assert (moved, said.fields["saved"]) == (
        [*map(str, tables[1:3])],
        [str(tables[0]), str(tables[3])],
    )
    assert not found["right"].outliers
    limit_m = (6 if len(hands) > 1 else 20) * NOISE_M
    assert found["right"].after.position_error_m.rmse < limit_m
    assert rmse_m(robot.table("new.csv", columns=columns), tmp_path / "out", "right") < limit_m


def test_recordings_that_agree_share_one_origin(tmp_path):
    robot = Robot(tmp_path)
    tables = [robot.table(f"{number}.csv", 25) for number in range(3)]
    assert not identify(tables, robot.settings("right"), without=WITHOUT).moves


def test_a_kept_origin_stays_with_the_recording_that_it_fits(tmp_path):
    robot = Robot(tmp_path)
    tables = [robot.table("a.csv", 30), robot.table("b.csv", 30, X_MW=MOVED)]
    given = [
        each.replace(mocap_in_reference=X_MW.inverse().as_values().tolist()) for each in robot.both
    ]
    found = identify(tables, given, keep=["mocap_in_reference"], without=WITHOUT)["left"]
    assert found.moves[0].fields["saved"] == [str(tables[0])]
    assert found.calibration.settings.mocap_in_reference == given[1].mocap_in_reference
    assert found.after.position_error_m.rmse < 6 * NOISE_M
