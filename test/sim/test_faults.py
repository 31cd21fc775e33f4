import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.sim.motions import Backlash
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator


def record(fault=(), **values):
    settings = SimSettings(
        fault=fault, duration_s=2, position_noise_m=0, orientation_noise_deg=0, **values
    )
    return Simulator(settings).recording()


def test_faults_may_be_listed_with_commas_or_spaces():
    faults = SimSettings(fault="axis_map:y,-x,z,units:100 joint_offset:r_elbow:-2").faults
    assert [(fault.kind, fault.size, fault.variant) for fault in faults.values()] == [
        ("axis_map", 0, "y,-x,z"),
        ("units", 100, ""),
        ("joint_offset", -2, "r_elbow"),
    ]


def test_reading_faults_by_hand():
    healthy = record().streams[0]
    (x, y, z), (qx, qy, qz, qw) = healthy.position.T, healthy.quaternion.T
    expected = {
        "units axis_map": (1000 * x, 1000 * z, -1000 * y, qx, qz, -qy, qw),
        "handedness": (x, -y, z, qx, -qy, qz, -qw),
        "handedness:position_x": (-x, y, z, qx, qy, qz, qw),
        "quaternion_order": (x, y, z, qw, qx, qy, qz),
        "inverted_transform:rotation": (x, y, z, -qx, -qy, -qz, qw),
    }
    for fault, columns in expected.items():
        stream = record(fault).streams[0]
        np.testing.assert_allclose(np.vstack([stream.position.T, stream.quaternion.T]), columns)


def test_a_late_clock_shows_an_earlier_pose():
    late, healthy = record("clock_offset:0.1").streams[0], record().streams[0]
    np.testing.assert_allclose(late.position[12:], healthy.position[:-12], atol=1e-12)


def test_the_wrong_euler_order_gives_angles_of_that_order():
    angles = record("euler_order:rxyz").streams[0].euler.angles
    true = Rotation.from_quat(record().streams[0].quaternion)
    np.testing.assert_allclose(angles, true.as_euler("XYZ"), atol=1e-9)


def test_degrees_reach_tf_unless_only_the_joint_states_have_them():
    healthy, both, states = (record(f) for f in ((), "angle_units", "angle_units:joint_states"))
    np.testing.assert_allclose(both.joints.positions, np.degrees(healthy.joints.positions))
    assert np.array_equal(states.transforms[1].quaternion, healthy.transforms[1].quaternion)
    assert not np.allclose(both.transforms[1].quaternion, healthy.transforms[1].quaternion)


def test_a_joint_offset_turns_the_gripper_by_its_size():
    healthy, off = (record(f).streams[0] for f in ((), "joint_offset:r_wrist_roll:3"))
    angle = Pose(healthy.position, healthy.quaternion).angle_rad(Pose(off.position, off.quaternion))
    np.testing.assert_allclose(np.degrees(angle), 3)


def test_a_joint_with_backlash_waits_for_its_drive_to_cross_the_gap():
    play = Backlash(lambda t: np.interp(t, [0, 1, 2, 3], [0, 1, 1, 0]), gap=0.2)
    times_s = np.array([-1, 0.05, 0.5, 1.5, 2.1, 2.2, 3])
    assert play.lag(times_s) == pytest.approx([0, -0.05, -0.1, -0.1, 0, 0.1, 0.1])
