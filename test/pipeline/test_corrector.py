from dataclasses import replace

import numpy as np
import pytest
from corrected_arm import CORRECTIONS, MODEL, NAMES, URDF, by_hand, joint, joint_states, link
from scenarios import ns, robot_times

from nino_pose_verify.data.recording import JointStream
from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.models.urdf import parse_urdf
from nino_pose_verify.kinematics.corrections import JointCorrection
from nino_pose_verify.pipeline.robot.corrector import JointCorrector
from nino_pose_verify.settings import Settings

NAN = np.nan


def corrector(**settings):
    return JointCorrector.each_of(MODEL, CORRECTIONS, Settings(**settings))[0]


def stream(rows, t=None, names=NAMES, units=None):
    t = np.arange(len(rows)) / 100 if t is None else t
    return JointStream(
        ns(t), names, np.array(rows, dtype=float), dict.fromkeys(names if units else (), units)
    )


def assert_close(joints, expected):
    np.testing.assert_allclose(joints.positions, expected, atol=1e-7)


def test_other_joints_pass_and_the_order_does_not_matter():
    given = stream([[1, 7, 0.5]], names=("elbow", "neck", "shoulder"))
    shoulder, elbow = by_hand([0.5, 1])
    assert_close(corrector().correct(given), [[elbow, 7, shoulder]])
    assert_close(given, [[1, 7, 0.5]])


@pytest.mark.parametrize(("setting", "stated"), [("deg", None), (None, "deg"), ("deg", "rad")])
def test_degrees_stay_degrees(setting, stated):
    found = corrector(joint_units=setting).correct(stream([[30, 60]], units=stated))
    assert_close(found, [np.degrees(by_hand(np.radians([30, 60])))])


@pytest.mark.parametrize("blank", [NAN, np.inf, 1e300])
def test_a_joint_that_is_left_out_is_where_it_was(blank):
    found = corrector().correct(stream([[0.1, blank], [blank, 1], [0.5, blank]]))
    assert_close(found, [[NAN, NAN], [NAN, by_hand([0.1, 1])[1]], [by_hand([0.5, 1])[0], NAN]])


def test_a_posture_takes_nothing_from_the_one_before():
    rows = stream([[0.1, 1], [0.5, NAN], [NAN, NAN], [0.3, 1.2]])
    expected = [by_hand([0.1, 1]), [NAN, NAN], [NAN, NAN], by_hand([0.3, 1.2], -1)]
    assert_close(corrector().correct(rows, separate_postures=True), expected)


def test_time_that_runs_backwards_starts_afresh_but_a_late_or_unset_stamp_does_not():
    rows = stream([[0, 1], [0, 1.2], [0, 1.2], [0, 1.2], [0, NAN], [0, 1.2]], [5, 6, 5.5, 0, 0, 0])
    rows.stamps_ns[3] = 0
    expected = by_hand(rows.positions, np.array([0, -1, -1, -1, 0, 0]))
    assert_close(corrector().correct(rows), expected)


def test_any_batches_give_the_same():
    whole = JointStream.concatenate([joint_states(robot_times(3), separate=True)] * 2)
    cuts = np.sort(np.random.default_rng(0).integers(0, len(whole), 200))
    each = corrector()
    parts = [each.correct(whole[rows]) for rows in np.split(np.arange(len(whole)), cuts)]
    found = JointStream.concatenate(parts).positions
    np.testing.assert_allclose(found, corrector().correct(whole).positions, atol=1e-13, rtol=0)
    np.testing.assert_allclose(found[:600], found[600:], atol=1e-13, rtol=0)


def test_it_says_which_joints_it_waits_for():
    each = corrector()
    found = each.correct(replace(stream([[1, 2]]), names=("elbow", "neck")))
    assert each.awaited == ["shoulder"]
    assert_close(found, [[NAN, 2]])


def test_joints_are_not_corrected_twice():
    with pytest.raises(InputError, match="corrected already"):
        corrector(joint_states_topic="/nino/joint_states_corrected")


def ranged(**more):
    """The shoulder's gear is 1% off from -0.5 to 0.5."""
    joints = {"shoulder": JointCorrection(gear_ratio=0.01, range=(-0.5, 0.5))}
    return JointCorrector.each_of(MODEL, replace(CORRECTIONS, joints=joints, **more), Settings())[0]


def test_a_gear_ratio_stops_at_the_end_of_its_range():
    found = ranged().correct(stream([[0.2, 1], [2, 1], [-2, 1]]))
    assert_close(found, [[0.202, 1], [2.005, 1], [-2.005, 1]])


def test_beyond_the_range_the_plainer_model_takes_over_within_15_degrees():
    plainer = {"shoulder": JointCorrection(backlash=(0.002, 0, 0))}
    q = np.array([0.5, 0.5 + np.radians(7.5), 0.5 + np.radians(15), 1.0])
    found = ranged(joints_beyond=plainer).correct(stream([[each, 0] for each in q]))
    np.testing.assert_allclose(found.positions[:, 0] - q, [0.005, 0.003, 0.001, 0.001], atol=1e-5)


def test_a_joint_is_named_once_it_is_a_tenth_of_its_range_beyond_it():
    watching = ranged()
    watching.correct(stream([[0.59, 3], [NAN, NAN]]))
    assert not watching.warning
    watching.correct(stream([[-0.8, 3], [0.7, 3]]))
    (outside,) = watching.warning.fields["joints"]
    assert outside.fields["joint"] == "shoulder"
    assert outside.fields["by"].value == pytest.approx(0.3)


@pytest.mark.parametrize("units", [None, "deg"])
def test_a_published_mimic_joint_follows_its_leaders_correction(units):
    mimic = joint(
        "rod", "upper", "rod", more='<mimic joint="shoulder" multiplier="-2" offset="1"/>'
    )
    model = parse_urdf(URDF.replace("</robot>", f"{link('rod')}{mimic}</robot>"))
    size, names = np.degrees(1) if units else 1, (*NAMES, "rod")
    rows = stream(size * np.array([[0.5, 1, 0], [NAN, NAN, 0]]), names=names)
    found = JointCorrector.each_of(model, CORRECTIONS, Settings(joint_units=units))[0].correct(rows)
    np.testing.assert_allclose(
        found.positions[:, 2] / size, 1 - 2 * by_hand([0.5, 1])[0], atol=1e-6
    )
