from dataclasses import replace

import numpy as np
import pytest

from bench.calibration import random_rig, record
from bench.calibration_motions import (
    EPOCH_S,
    TRUE_FRAMES,
    between,
    postures_of,
    segment_of,
    waves,
    with_mocap,
)
from nino_pose_verify import CannotFitError, InputError, Pose, Settings
from nino_pose_verify.calibration import fit_time_offset

#: An export whose time starts near 0.
EXPORT_S = -EPOCH_S + 1.234


def offset_s(segment, settings=TRUE_FRAMES):
    return fit_time_offset(segment, settings).mocap_clock_offset_s


def near(seconds, within=0.0005):
    return pytest.approx(seconds, abs=within, rel=0)


@pytest.mark.parametrize("true_s", [0.04, -7.3, EXPORT_S])
@pytest.mark.parametrize("position_only", [False, True])
def test_finds_clocks_that_are_any_way_apart(true_s, position_only):
    assert offset_s(segment_of(waves(), offset_s=true_s, position_only=position_only)) == near(
        true_s
    )


def test_changes_only_the_clock_offset_and_leaves_the_delay_out_of_it():
    given = TRUE_FRAMES.replace(mocap_delay_s=0.02)
    fitted = fit_time_offset(segment_of(waves(), offset_s=5.0), given)
    assert fitted.mocap_clock_offset_s == near(4.98)
    assert fitted.replace(mocap_clock_offset_s=0) == given


def test_a_bias_along_the_motion_does_not_move_the_offset():
    def drifting(t):
        return waves(size=np.full(6, 0.2))(t) + np.outer(t, [0.05, 0, 0, 0, 0, 0])

    segment = segment_of(drifting, offset_s=EXPORT_S, error=lambda _: [0.02, 0, 0, 0, 0, 0])
    assert offset_s(segment) == near(EXPORT_S, 0.002)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda p, q: (1000 * p, q),
        lambda p, q: (1000 * p[:, [0, 2, 1]], q[:, [3, 0, 1, 2]]),
        lambda p, q: (p * [-1, 1, 1], q * [1, -1, -1, 1]),
        lambda p, q: np.split(Pose(p, q).inverse().as_values(), [3], axis=1),
        lambda p, q: (1000 * p * [-1, 1, 1], None),
    ],
    ids=["mm", "mm, swapped axes and w first", "mirrored", "inverted", "a mirrored point in mm"],
)
def test_finds_the_offset_in_spite_of_wrong_frames_units_and_axes(mistake):
    segment = segment_of(waves(), offset_s=EXPORT_S)
    p, q = mistake(segment.mocap.position, segment.mocap.quaternion)
    assert offset_s(with_mocap(segment, position=p, quaternion=q), Settings()) == near(EXPORT_S)


@pytest.mark.parametrize(
    ("robot_s", "mocap_s"),
    [((0, 300), (200, 212)), ((200, 212), (0, 300)), ((0, 100), (88, 190)), ((0, 4), (0, 4))],
)
def test_recordings_may_differ_in_length_and_overlap_in_part(robot_s, mocap_s):
    assert offset_s(segment_of(waves(), robot_s, mocap_s, EXPORT_S)) == near(EXPORT_S)


def test_a_short_motion_in_a_long_rest_is_enough():
    segment = segment_of(between(waves(), 200, 208), (0, 300), (50, 280), EXPORT_S)
    assert offset_s(segment) == near(EXPORT_S)


@pytest.mark.parametrize("size", [(1, 0, 0, 0, 0, 0), (0, 0, 0, 0, 0, 1)], ids=["line", "turn"])
def test_motion_that_fixes_no_frame_still_fixes_the_offset(size):
    assert offset_s(segment_of(waves(size=size), offset_s=EXPORT_S)) == near(EXPORT_S, 0.001)


@pytest.mark.parametrize(
    "faults", [{"fault": "joint_offset"}, {"fault": "compliance", "mocap_output": "position"}]
)
@pytest.mark.parametrize("first_frame", [0, 1200])
def test_a_faulty_robot_on_the_planned_motion_is_synchronised(faults, first_frame):
    rig = random_rig(1, motion="procedure", duration_s=None, true_mocap_delay_s=7.0, **faults)
    segment, settings = record(rig)
    segment = replace(segment, mocap=segment.mocap[first_frame:])
    assert offset_s(segment, settings) == near(7.0, 0.02)


def test_bunched_stamps_do_not_mislead():
    segment = segment_of(waves(), offset_s=EXPORT_S)
    late_ns = np.resize([-2_700_000, 5_500_000, -2_800_000], len(segment.mocap))
    assert offset_s(with_mocap(segment, stamps_ns=segment.mocap.stamps_ns + late_ns)) == near(
        EXPORT_S
    )


def test_a_stray_stamp_of_zero_is_passed_over():
    segment = segment_of(waves(), offset_s=3.0)
    stamps_ns = np.append(0, segment.mocap.stamps_ns[1:])
    assert offset_s(with_mocap(segment, stamps_ns=stamps_ns)) == near(3.0)


@pytest.mark.parametrize("period_s", [2, 5, 12])
def test_periodic_motion_is_ambiguous_until_the_user_says_about_when(period_s):
    segment = segment_of(waves(period_s=period_s), (0, 40), (7, 33), EXPORT_S)
    for stale_s in (0, 1000):
        with pytest.raises(CannotFitError, match=r"periodic.*ambiguous.*mocap_clock_offset_s"):
            offset_s(segment, TRUE_FRAMES.replace(mocap_clock_offset_s=stale_s))
    about = TRUE_FRAMES.replace(mocap_clock_offset_s=EXPORT_S + 0.3 * period_s)
    assert offset_s(segment, about) == near(EXPORT_S)


def test_periodic_motion_on_one_clock_is_not_ambiguous():
    assert offset_s(segment_of(waves(period_s=4), offset_s=0.03)) == near(0.03)


def test_a_path_that_does_not_repeat_settles_turning_that_does():
    def motion(t):
        return np.hstack([waves()(t)[:, :3], waves(period_s=4)(t)[:, 3:]])

    assert offset_s(segment_of(motion, (0, 40), (7, 33), EXPORT_S)) == near(EXPORT_S)


@pytest.mark.parametrize("robot_noise", [(0, 0), (0.005, 2)])
def test_a_rest_is_too_little_motion(robot_noise):
    with pytest.raises(CannotFitError, match=r"too little motion.*mocap_clock_offset_s"):
        offset_s(segment_of(waves(size=np.zeros(6)), robot_noise=robot_noise))


@pytest.mark.parametrize(
    "speed", [(0.02, 0, 0, 0, 0, 0), (0, 0, 0, 0, 0, 0.1)], ids=["line", "turn"]
)
def test_steady_motion_cannot_tell_a_delay_from_a_bias(speed):
    segment = segment_of(lambda t: np.outer(t, speed), offset_s=0.5)
    with pytest.raises(CannotFitError, match="mocap_clock_offset_s"):
        offset_s(segment)


def test_a_body_that_stands_still_is_the_wrong_body():
    segment = replace(segment_of(waves()), mocap=segment_of(waves(size=np.zeros(6))).mocap)
    with pytest.raises(CannotFitError, match="mocap_body"):
        offset_s(segment)


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("position_only", [False, True])
def test_another_take_matches_nowhere(seed, position_only):
    other = segment_of(waves(seed), position_only=position_only)
    with pytest.raises(CannotFitError, match="same motion at no time offset"):
        offset_s(replace(segment_of(waves()), mocap=other.mocap))


def test_a_posture_table_has_no_clock():
    with pytest.raises(InputError, match="--sync"):
        offset_s(postures_of(waves()(np.arange(30.0))))
