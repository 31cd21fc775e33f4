from dataclasses import replace

import numpy as np
import pytest

from bench.calibration_motions import (
    TRUE_FRAMES,
    between,
    postures_of,
    segment_of,
    waves,
    with_mocap,
)
from nino_pose_verify import CannotFitError, Settings
from nino_pose_verify.calibration import fit_calibration, motion_shortfall

ABOUT_Z = waves(size=(1, 1, 1, 0, 0, 2))
REST = waves(size=np.zeros(6))
NOISES = [{}, {"noise": (0.003, 3)}, {"robot_noise": (0.003, 3)}]


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("position_only", [False, True])
def test_one_axis_is_refused_whichever_side_is_noisy(noise, position_only):
    segment = segment_of(ABOUT_Z, (0, 15), position_only=position_only, **noise)
    with pytest.raises(
        CannotFitError, match=r"one axis only, the reference frame's z.*second axis"
    ):
        fit_calibration(segment, Settings())


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("position_only", [False, True])
def test_postures_about_one_axis_are_refused(noise, position_only):
    segment = postures_of(ABOUT_Z(np.arange(40.0)), position_only=position_only, **noise)
    with pytest.raises(CannotFitError, match="one axis only"):
        fit_calibration(segment, Settings())


def test_a_wobble_that_only_the_robot_reports_is_no_second_axis():
    def wobble(values):
        return waves(5, (0, 0, 0, 0.2, 0.2, 0))(np.arange(len(values)) / 100)

    with pytest.raises(CannotFitError, match="one axis only"):
        fit_calibration(segment_of(ABOUT_Z, error=wobble), Settings())


@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("keep", [(), ("mocap_delay_s",)])
def test_a_rest_is_refused(noise, keep):
    with pytest.raises(CannotFitError, match=r"at rest.*two different axes"):
        fit_calibration(segment_of(REST, (0, 10), **noise), Settings(), keep)


def test_moving_without_turning_is_refused():
    with pytest.raises(CannotFitError, match=r"rotation is too small.*two different axes"):
        fit_calibration(segment_of(waves(size=(1, 1, 1, 0, 0, 0))), Settings())


def test_turns_that_mocap_missed_do_not_count():
    def motion(t):
        return ABOUT_Z(t) + between(waves(size=(0, 0, 0, 1, 1, 0)), 20, 30)(t) * (t > 20)[:, None]

    segment = segment_of(motion, (0, 30), (0, 19))
    assert motion_shortfall(segment.robot, position_only=False) == ""
    with pytest.raises(CannotFitError, match="one axis only"):
        fit_calibration(segment, Settings())


def test_a_lone_marker_on_a_line_is_refused():
    segment = segment_of(waves(size=(1, 0, 0, 0, 0, 0)), position_only=True)
    with pytest.raises(CannotFitError, match="two directions"):
        fit_calibration(segment, TRUE_FRAMES, ["gripper_in_body"])


@pytest.mark.parametrize(("rows", "position_only"), [(1, False), (3, False), (5, True)])
def test_too_few_postures_are_refused(rows, position_only):
    segment = postures_of(waves()(np.arange(rows) * 1.7), position_only=position_only)
    with pytest.raises(CannotFitError, match=rf"has {rows}\. Record 10 or more"):
        fit_calibration(segment, Settings())


def test_one_posture_cannot_be_all_of_the_second_axis():
    values = ABOUT_Z(np.arange(12.0))
    values[5, 3] = 0.8
    with pytest.raises(CannotFitError, match="single posture"):
        fit_calibration(postures_of(values), Settings())


def test_mocap_that_never_saw_the_marker_is_refused():
    segment = segment_of(waves(), (0, 5))
    with pytest.raises(CannotFitError, match="0 mocap poses"):
        fit_calibration(
            with_mocap(segment, position=np.zeros_like(segment.mocap.position)), Settings()
        )


@pytest.mark.parametrize("size", [1, 0.3])
@pytest.mark.parametrize(
    "mistake",
    [
        lambda mocap: {"position": 1000 * mocap.position},
        lambda mocap: {"position": mocap.position / 1000},
        lambda mocap: {"quaternion": mocap.quaternion[:, [3, 0, 1, 2]]},
        lambda mocap: {"position": 1000 * mocap.position, "quaternion": None},
    ],
    ids=["mm", "m read as mm", "w first", "a point in mm"],
)
def test_a_gross_mistake_is_a_poor_fit_and_no_lack_of_motion(mistake, size):
    segment = segment_of(waves(size=np.full(6, size)), (0, 15), offset_s=0.03)
    result = fit_calibration(with_mocap(segment, **mistake(segment.mocap)), Settings())
    assert result.poor_fit
    assert result.settings.mocap_delay_s == pytest.approx(0.03, abs=0.003)


def test_another_take_on_the_same_clock_is_a_poor_fit():
    segment = replace(segment_of(waves()), mocap=segment_of(waves(1)).mocap)
    result = fit_calibration(segment, Settings())
    assert result.poor_fit
    assert "one run" in result.notes[0]


@pytest.mark.parametrize(
    ("motion", "options", "position_only", "said"),
    [
        (waves(), {}, True, ""),
        (between(waves(), 100, 108), {"robot_s": (0, 300)}, False, ""),
        (ABOUT_Z, {"robot_noise": (0, 3)}, False, "one axis only"),
        (REST, {}, False, "at rest"),
        (waves(), {"robot_s": (0, 0.01)}, False, "too few"),
        (waves(size=(0, 0, 0, 1, 1, 1)), {}, False, ""),
        (waves(size=(0, 0, 0, 1, 1, 1)), {}, True, "two directions"),
    ],
)
def test_shortfall_of_the_robot_alone(motion, options, position_only, said):
    shortfall = motion_shortfall(segment_of(motion, **options).robot, position_only)
    assert said in shortfall
    assert bool(shortfall) == bool(said)
