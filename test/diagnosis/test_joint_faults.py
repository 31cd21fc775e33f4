"""Gross faults of the joints, and the third rule of evidence, on arms from the benchmarks."""

from dataclasses import replace

import four_joints
import numpy as np
import pytest
from scenarios import codes

from bench import joint_faults
from nino_pose_verify import CannotFitError, Pose, Settings, calibrate, identify, verify
from nino_pose_verify.formats.bags.writer import write_bag
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator

LIMITS = {"position_tolerance_m": 0.005, "orientation_tolerance_deg": 2}


@pytest.mark.parametrize("seed", range(8))
def test_every_fault_is_named_and_corrected(seed):
    outcome = joint_faults.run(seed)
    assert outcome.named and outcome.corrected and not outcome.blames_other


@pytest.mark.parametrize("fit", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_a_fault_that_nothing_describes_gets_no_cause_and_no_model(tmp_path, seed, fit):
    rng = np.random.default_rng(seed)
    q = rng.uniform((-1.6, -1, -0.9, -1.8), (0, 0, 0.9, -0.3), (40, 4))
    true = four_joints.gripper(q + 0.5 * np.sin(7 * np.roll(q, 1, axis=1)))
    measured = four_joints.seen(true, rng, np.eye(4), np.eye(4))
    table = four_joints.write(tmp_path / "a.csv", measured=measured, joints=q)
    settings = Settings(**four_joints.MODEL, **LIMITS)
    result = verify(table, settings, fit=fit)
    assert result.verdict != "pass" and {each.kind for each in result.findings} <= {"unexplained"}
    assert not any(each.settings for each in result.findings)
    with pytest.raises(CannotFitError):
        identify(table, settings)


def test_a_mirror_and_a_reversed_joint_are_both_named_and_neither_is_corrected():
    folder = four_joints.URDF.parent / "first_joint_reversed"
    settings = Settings(
        robot_model=folder / "arm.urdf", gripper_frame="tool", reference_frame="base"
    )
    kinds = [each.kind for each in calibrate(folder / "run.csv", settings).findings]
    assert sorted(kinds) == ["handedness", "joint_sign"]
    with pytest.raises(CannotFitError, match=r"left-handed.*other way|other way.*left-handed"):
        identify(folder / "run.csv", settings)


@pytest.mark.parametrize(("duration_s", "turn_rad", "fit"), [(35, 0, False), (60, 0.3, True)])
def test_a_good_biped_that_takes_a_step_is_told_so_and_nothing_else(
    tmp_path, duration_s, turn_rad, fit
):
    rates = {"tf_rate_hz": 25, "mocap_rate_hz": 30}
    simulator = Simulator(SimSettings(duration_s=duration_s, flaw_scale=0.3, **rates))
    recording = simulator.recording()
    (seen,) = recording.streams
    done = np.clip((seen.stamps_ns - simulator.start_ns) / 1e9 - 27.5, 0, 1)[:, None]
    step = Pose.from_rotation_vector(done * (0.12, 0, 0), done * (0, 0, turn_rad))
    X = step @ Pose(seen.position, seen.quaternion)
    moved = replace(seen, position=X.position_m, quaternion=X.quaternion_xyzw)
    write_bag(tmp_path / "bag", replace(recording, streams=[moved]))
    settings = Settings(**simulator.true_settings(), **LIMITS)
    (finding,) = verify(tmp_path / "bag", settings, fit=fit).findings
    assert (finding.kind, codes(finding.message)) == ("base_motion", {"base_shifts", "partway"})
    assert finding.message.fields["when"].fields["at_s"] == pytest.approx(28, abs=0.5)
    assert turn_rad or finding.message.fields["by_m"] == pytest.approx(0.12, abs=0.003)
    assert calibrate(tmp_path / "bag", settings).poor_fit
