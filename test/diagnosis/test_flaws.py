"""Causes for robots with several flaws, from the trust benchmark's independent generator."""

from dataclasses import replace

import numpy as np
import pytest

from bench import trust_files as files
from bench.identify_robots import sizes_m
from bench.trust_arm import Arm, values
from bench.trust_lab import Lab
from bench.trust_robots import record
from bench.trust_trials import LIMITS
from nino_pose_verify import Settings, calibrate, verify

FRAME_KINDS = {"world_offset", "tool_offset"}


class Rig:
    """An arm with small flaws and one change to them, in a lab whose frames are known."""

    def __init__(self, folder, seed, scale=0.4):
        self.folder, self.rng = folder, np.random.default_rng(seed)
        self.arm, self.lab = Arm.random(self.rng, scale), Lab.random(self.rng)
        (folder / "robot.urdf").write_text(files.urdf(self.arm.design, inertials=True))
        self.plain = Settings(
            gripper_frame=files.GRIPPER, robot_model=str(folder / "robot.urdf"), **LIMITS
        )
        self.surveyed = self.plain.replace(
            mocap_in_reference=values(self.lab.X_WM).tolist(),
            gripper_in_body=values(self.lab.X_BG).tolist(),
            mocap_delay_s=self.lab.delay_s,
        )

    def change(self, name, joint, value):
        changed = getattr(self.arm, name).copy()
        changed[joint] = value
        self.arm = replace(self.arm, **{name: changed})

    def bag(self, name, breadth_rad=0.9):
        self.signals, _ = record(self.rng, self.arm, self.lab, breadth_rad)
        files.write_chain_bag(self.folder / name, self.arm.design, self.signals)
        return self.folder / name


@pytest.mark.parametrize("seed", [0, 5])
def test_the_flaws_of_an_ordinary_robot_are_ranked_by_their_share(tmp_path, seed):
    rig = Rig(tmp_path, seed, scale=2.0)
    findings = verify(rig.bag("run"), rig.surveyed).findings
    sizes = sizes_m(rig.arm, rig.signals.feedback_rad, 1 / rig.arm.rate_hz)
    assert sizes[findings[0].kind] > max(sizes.values()) / 2
    assert len({each.kind for each in findings}) == len(findings)
    assert {each.kind for each in findings} <= set(sizes)
    assert findings[0].position_after_m < 0.7 * findings[0].position_before_m


@pytest.mark.parametrize("seed", [0, 5])
def test_backlash_that_gravity_holds_to_one_side_is_no_offset(tmp_path, seed):
    rig, gap_rad = Rig(tmp_path, seed), np.radians(5)
    rig.change("gaps_rad", 1, gap_rad)
    bag = rig.bag("run", breadth_rad=1.1)
    torques = rig.arm.gravity_torques(rig.signals.feedback_rad)[:, 1]
    assert 0.03 < np.mean(torques > 0) < 0.97
    first, *others = verify(bag, rig.surveyed).findings
    assert first.kind == "backlash"
    assert first.joints["joint_2"] == pytest.approx(gap_rad, rel=0.3)
    assert not any(each.joints for each in others if each.kind == "joint_offset")


def test_a_soft_joint_is_named_also_with_a_chain_from_tf(tmp_path):
    rig = Rig(tmp_path, 5)
    rig.change("compliance_rad_per_nm", 1, np.radians(15))
    bag = rig.bag("run")
    for settings, name in (
        (rig.surveyed, "joint_2"),
        (rig.surveyed.replace(robot_model=""), "link_2"),
    ):
        first = verify(bag, settings).findings[0]
        assert first.kind == "compliance"
        assert name in first.message


@pytest.mark.parametrize("fitted_with", ["model", "no joints"])
@pytest.mark.parametrize("seed", [0, 5])
def test_frames_that_absorbed_a_zero_are_not_said_to_have_moved(tmp_path, seed, fitted_with):
    rig = Rig(tmp_path, seed)
    rig.change("zeros_rad", 1, np.radians(4))
    first = rig.bag("first", breadth_rad=0.5)
    if fitted_with == "no joints":
        first = tmp_path / "single edge"
        files.write_single_edge_bag(first, rig.arm.design, rig.signals)
    findings = verify(rig.bag("second", 1.1), calibrate(first, rig.plain).settings).findings
    assert findings[0].kind == "joint_offset"
    assert findings[0].joints["joint_2"] == pytest.approx(np.radians(4), rel=0.25)
    assert not FRAME_KINDS & {each.kind for each in findings}
    assert not findings[0].settings.keys() & {"mocap_in_reference", "gripper_in_body"}


def test_a_marker_that_did_slip_is_still_named(tmp_path):
    rig = Rig(tmp_path, 0, scale=1.0)
    fitted = calibrate(rig.bag("first"), rig.plain).settings
    slipped = rig.lab.X_BG.copy()
    slipped[:3, 3] += (0.02, -0.015, 0.01)
    rig.lab = replace(rig.lab, X_BG=slipped)
    assert verify(rig.bag("second"), fitted).findings[0].kind == "tool_offset"
