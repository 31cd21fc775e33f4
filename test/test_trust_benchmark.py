"""The trust benchmark's generator, against the package and against hand calculations."""

from dataclasses import replace

import numpy as np
import pytest

from bench.trust_arm import Arm
from bench.trust_robots import make_robot
from nino_pose_verify import Settings, verify


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("robots")


@pytest.mark.parametrize(
    ("seed", "recording", "way"),
    [(0, "calibration", "model"), (0, "verification", "none"), (1, "verification", "model")],
)
def test_with_the_true_frames_the_package_finds_the_true_p95(cache, seed, recording, way):
    robot = make_robot(seed, cache)
    truth = robot.truth
    settings = Settings(
        **robot.settings(way),
        mocap_in_reference=truth.mocap_in_reference,
        gripper_in_body=truth.gripper_in_body,
        mocap_delay_s=truth.mocap_delay_s,
        position_tolerance_m=0.03,
        orientation_tolerance_deg=10.0,
    )
    result, true = verify(robot.bag(recording, way), settings), getattr(truth, recording)
    assert result.position_error_m.p95 == pytest.approx(true.position_p95_m, abs=0.0006)
    assert result.orientation_error_rad.p95 == pytest.approx(true.orientation_p95_rad, abs=0.005)
    model_check = {check.name: check.outcome for check in result.checks}["calculated_pose"]
    assert model_check == ("pass" if way == "model" else "not_tested")


def test_a_cached_robot_is_the_same_and_is_not_written_again(cache):
    first = make_robot(0, cache)
    written_ns = first.urdf.stat().st_mtime_ns
    assert make_robot(0, cache) == first
    assert first.urdf.stat().st_mtime_ns == written_ns


def level_beam(friction_nm):
    """Return one joint about y, with 1 kg at 0.1 m along x and a gap of 0.02 rad."""
    arm = Arm.random(np.random.default_rng(0), 1.0)
    return replace(
        arm,
        design=replace(arm.design, axes=np.array([[0.0, 1, 0]])),
        origins=np.tile(np.eye(4), (3, 1, 1)),
        masses_kg=np.ones(1),
        centres_m=np.array([[0.1, 0, 0]]),
        zeros_rad=np.zeros(1),
        gaps_rad=np.full(1, 0.02),
        friction_nm=np.full(1, friction_nm),
        compliance_rad_per_nm=np.full(1, 0.005),
    )


@pytest.mark.parametrize(("friction_nm", "play_rad"), [(0.0, 0.01), (2.0, -0.01)])
def test_a_lowered_beam_sags_and_leads_its_motor_unless_friction_holds_it(friction_nm, play_rad):
    q = np.linspace(-0.2, 0, 100)[:, None]
    angle_rad = level_beam(friction_nm).link_angles(q, 0.004)[-1, 0]
    assert angle_rad == pytest.approx(play_rad + 0.005 * 0.981)
