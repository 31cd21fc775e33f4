import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scenarios import compare

from nino_pose_verify.diagnosis import diagnose, gross_mistakes
from nino_pose_verify.diagnosis.choice import Choice
from nino_pose_verify.diagnosis.findings import findings_of
from nino_pose_verify.diagnosis.hypothesis import Hypothesis
from nino_pose_verify.diagnosis.subsample import Subsample
from nino_pose_verify.estimation.terms.backlash import Drag, Play, Reversal
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import PoseTimeline
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.settings.calibration import IDENTITY
from nino_pose_verify.settings.fields import Settings
from nino_pose_verify.sim.settings import SimSettings
from nino_pose_verify.sim.simulator import Simulator
from nino_pose_verify.verdict.evaluation import evaluate

MOUNTED = {
    "true_mocap_in_reference": (1.0, -0.5, 0.02, 0.0, 0.0, math.sin(0.3), math.cos(0.3)),
    "true_gripper_in_body": (0.03, -0.02, 0.05, 0.2, 0.4, -0.4, 0.8),
}
NO_FRAMES = {"mocap_in_reference": IDENTITY, "gripper_in_body": IDENTITY}
NO_TOLERANCES = {"position_tolerance_m": None, "orientation_tolerance_deg": None}


@cache
def recorded(fault, **options):
    simulator = Simulator(SimSettings(fault=fault, **{"duration_s": 10.0, **MOUNTED, **options}))
    return simulator, simulator.recording()


def simulated(fault="", given=None, model=True, **options):
    """Return a simulated segment, and the lab's settings with ``given`` on top."""
    simulator, recording = recorded(fault, **options)
    tolerances = {"position_tolerance_m": 0.005, "orientation_tolerance_deg": 2.0}
    settings = Settings(**{**simulator.true_settings(), **tolerances, **(given or {})})
    data = Pipeline.of(
        [replace(recording, model=simulator.robot.model if model else None)], settings
    )
    return data.longest, data.settings


def kinds(findings):
    return [finding.kind for finding in findings]


def passes(segment, settings, findings):
    fixed = settings.replace(**findings[0].settings)
    return evaluate(compare(segment, fixed), fixed).motion_verdict == "pass"


def with_mocap(segment, change):
    X = change(Pose(segment.mocap.position, segment.mocap.quaternion))
    return replace(
        segment, mocap=replace(segment.mocap, position=X.position_m, quaternion=X.quaternion_xyzw)
    )


def late(segment, seconds):
    stamps_ns = segment.mocap.stamps_ns + int(seconds * 1e9)
    return replace(segment, mocap=replace(segment.mocap, stamps_ns=stamps_ns))


@pytest.mark.parametrize(
    ("fault", "fix", "words"),
    [
        ("units", {"mocap_units": "mm"}, "millimetres"),
        ("units:100", {}, "100 times"),
        ("axis_map", {"mocap_axes": "x,-z,y"}, "Y up"),
        ("handedness:z", {"mocap_axes": "x,y,-z"}, "left-handed"),
        ("handedness:position_x", {}, "mirrored in x"),
        ("quaternion_order", {"mocap_quaternion_order": "wxyz"}, "hold w, x, y, z"),
        ("quaternion_order:yzwx", {}, "hold y, z, w, x"),
        ("inverted_transform", {"mocap_inverted": "pose"}, "inverse pose"),
        ("inverted_transform:rotation", {"mocap_inverted": "rotation"}, "rotation"),
        ("angle_units", {}, "in degrees"),
        ("angle_units:joint_states", {"joint_units": "deg"}, "reported poses are right"),
        ("angle_units:table", {"angle_units": "deg"}, "in degrees"),
        ("euler_order:szxy", {"euler_order": "szxy"}, "szxy"),
        ("clock_offset", {"mocap_delay_s": pytest.approx(0.12, abs=5e-4)}, "120 ms late"),
        ("clock_drift", {}, "gains 19."),
        ("joint_sign", {}, "r_elbow"),
        ("base_motion", {}, "base moves"),
        ("compliance", {}, "gives way"),
        ("unexplained", {}, "varies with posture"),
    ],
)
def test_each_fault_of_the_simulator_is_the_only_finding(fault, fix, words):
    segment, settings = simulated(fault)
    (finding,) = diagnose([segment], settings)
    values = dict(finding.settings)
    matched = [entry.partition("=")[0] for entry in values.pop("matched_to_robot", ())]
    assert (finding.kind, values) == (fault.split(":")[0], fix)
    could_hide = finding.kind in ("handedness", "quaternion_order", "inverted_transform")
    assert matched == [*fix] * could_hide
    assert words in finding.message


@pytest.mark.parametrize("fault", ["world_offset", "tool_offset", "units axis_map clock_offset"])
def test_the_first_finding_has_the_whole_fix(fault):
    segment, settings = simulated(fault)
    findings = diagnose([segment], settings)
    assert kinds(findings) == fault.split()
    assert passes(segment, settings, findings)
    assert findings[0].position_after_m < 0.001 < 0.01 < findings[0].position_before_m
    source = findings[0].settings.get("calibration_source")
    assert source == (None if "units" in fault else "suggested")


def test_millimetres_are_corrected_beside_a_slight_error_of_scale():
    segment, settings = simulated("units:1010")
    assert diagnose([segment], settings)[0].settings == {"mocap_units": "mm"}


@pytest.mark.parametrize(("fault", "degrees"), [("joint_offset", -4), ("backlash", 6)])
def test_a_joint_is_given_with_its_size(fault, degrees):
    segment, settings = simulated(f"{fault}:r_elbow:{degrees}")
    (finding,) = diagnose([segment], settings)
    assert finding.joints == {"r_elbow": pytest.approx(math.radians(degrees), rel=0.02)}


def test_the_last_joint_and_the_tool_are_both_named():
    segment, settings = simulated("joint_offset:r_wrist_yaw:5")
    findings = diagnose([segment], settings)
    assert kinds(findings) == ["joint_offset", "tool_offset"]
    assert "cannot tell" in findings[1].message


@pytest.mark.parametrize(
    ("kind", "name", "wrong", "right"),
    [
        ("units", "mocap_units", "mm", "m"),
        ("axis_map", "mocap_axes", "y_up", "x,y,z"),
        ("handedness", "mocap_axes", "x,-y,z", "x,y,z"),
        ("quaternion_order", "mocap_quaternion_order", "wxyz", "xyzw"),
        ("inverted_transform", "mocap_inverted", "pose", "none"),
    ],
)
def test_a_wrong_setting_is_a_fault_too(kind, name, wrong, right):
    segment, settings = simulated(given={name: wrong})
    (finding,) = diagnose([segment], settings)
    assert (finding.kind, finding.settings) == (kind, {name: right})


def test_new_axes_replace_the_given_ones_and_those_of_the_calibration():
    made_for = ("gripper_frame=r_gripper", "mocap_axes=y,-x,z")
    segment, settings = simulated("axis_map", {"mocap_axes": "y,-x,z", "calibrated_for": made_for})
    assert diagnose([segment], settings)[0].settings == {
        "mocap_axes": "x,-z,y",
        "matched_to_robot": ("mocap_axes=x,-z,y",),
        "calibrated_for": ("gripper_frame=r_gripper", "mocap_axes=x,-z,y"),
    }


def test_y_up_that_turns_the_world_alone():
    segment, settings = simulated()
    segment = with_mocap(
        segment, lambda X: Pose.from_axis_angle((0, 0, 0), (1, 0, 0), -np.pi / 2) @ X
    )
    findings = diagnose([segment], settings)
    assert kinds(findings) == ["axis_map"]
    assert findings[0].settings["mocap_axes"] == "x,-z,y"
    assert passes(segment, settings, findings)


@pytest.mark.parametrize("fault", ["", "units axis_map", "handedness:z"])
def test_a_lab_without_a_calibration_is_told_to_calibrate_after_its_mistakes(fault):
    segment, settings = simulated(fault, NO_FRAMES)
    findings = diagnose([segment], settings)
    mistakes = [each.split(":")[0] for each in fault.split()]
    assert kinds(findings)[: len(mistakes)] == mistakes
    assert sorted(kinds(findings)[len(mistakes) :]) == ["tool_offset", "world_offset"]
    assert findings[len(mistakes)].message.fields["is_far"]
    assert passes(segment, settings, findings)


@pytest.mark.parametrize("seconds", [-1.7e9, 37.0, 2.0])
def test_another_clock_is_found_from_the_motion(seconds):
    segment, settings = simulated()
    (finding,) = diagnose([late(segment, seconds)], settings)
    assert finding.settings == {"mocap_clock_offset_s": pytest.approx(seconds, abs=1e-3)}


def test_clocks_that_never_meet_are_named_even_at_rest():
    segment, settings = simulated(motion="rest", sway_m=0.0)
    (finding,) = diagnose([late(segment, 500)], settings)
    assert (finding.kind, finding.settings) == ("clock_offset", {})
    assert "500.0 s after" in finding.message


def test_a_marker_that_slips_during_the_recording():
    segment, settings = simulated()
    slips = np.arange(len(segment.mocap))[:, None] > 0.6 * len(segment.mocap)
    segment = with_mocap(segment, lambda X: X @ Pose(slips * np.array([0.02, 0, 0])))
    (finding,) = diagnose([segment], settings)
    assert (finding.kind, finding.settings) == ("tool_offset", {})
    assert finding.message.fields["when"].fields["at_s"] == pytest.approx(6, abs=0.3)


@pytest.mark.parametrize(
    ("joint", "frame"), [("r_elbow", "r_forearm"), ("r_shoulder_roll", "r_upper_arm")]
)
@pytest.mark.parametrize("share", [0.3, 0.55, 0.8])
@pytest.mark.parametrize("model", [True, False])
def test_a_joint_that_slips_during_the_recording(joint, frame, share, model):
    (segment, settings), (after, _) = simulated(model=model), simulated(f"joint_offset:{joint}:7")
    cut = int(share * len(segment.mocap))
    mocap = segment.mocap.concatenate([segment.mocap[:cut], after.mocap[cut:]])
    (finding,) = diagnose([replace(segment, mocap=mocap)], settings)
    assert (finding.kind, finding.joints) == ("joint_offset", {})
    assert finding.message.fields["joint"] == (joint if model else frame)
    assert finding.message.fields["when"].fields["at_s"] == pytest.approx(10 * share, abs=0.3)


def test_joints_in_degrees_show_without_a_model():
    segment, settings = simulated("angle_units", model=False)
    assert kinds(diagnose([segment], settings)) == ["angle_units"]


def test_the_wrong_body_is_unexplained():
    (segment, settings), (other, _) = simulated(), simulated(seed=5)
    assert kinds(diagnose([replace(segment, mocap=other.mocap)], settings)) == ["unexplained"]


def test_bursts_of_outliers_are_unexplained_and_hide_no_cause():
    segment, settings = simulated("units")
    wild = np.arange(len(segment.mocap))[:, None] % 120 < 14
    segment = with_mocap(segment, lambda X: Pose(wild * np.array([0, 150, 0])) @ X)
    findings = diagnose([segment], settings)
    assert kinds(findings) == ["units", "unexplained"]
    assert "far off" in findings[1].message


@pytest.mark.parametrize(
    ("fault", "expected"), [("units", ["units"]), ("world_offset", []), ("unexplained", [])]
)
def test_without_tolerances_only_gross_mistakes_are_named(fault, expected):
    segment, settings = simulated(fault, NO_TOLERANCES)
    assert kinds(diagnose([segment], settings)) == expected


@pytest.mark.parametrize(("fault", "expected"), [("units", ["units"]), ("tool_offset", [])])
def test_one_pose_shows_no_more_than_a_gross_mistake(fault, expected):
    segment, settings = simulated(fault, motion="rest")
    assert kinds(diagnose([segment], settings)) == expected


def test_one_pose_without_a_calibration_is_not_blamed_on_the_axes():
    segment, settings = simulated("units", NO_FRAMES, motion="rest")
    assert kinds(diagnose([segment], settings))[0] == "units"
    assert diagnose([segment], settings.replace(mocap_units="mm")) == ()


def test_fitted_frames_are_fitted_again_and_never_blamed():
    segment, settings = simulated("inverted_transform world_offset", NO_FRAMES)
    (finding,) = diagnose([segment], settings, fitted=True)
    assert finding.settings == {
        "mocap_inverted": "pose",
        "matched_to_robot": ("mocap_inverted=pose",),
    }
    assert finding.position_after_m < 0.001


@pytest.mark.parametrize(
    "fault", ["units", "handedness", "quaternion_order", "inverted_transform", "euler_order"]
)
def test_gross_mistakes_show_before_any_calibration(fault):
    segment, settings = simulated(fault, NO_FRAMES | NO_TOLERANCES)
    assert kinds(gross_mistakes(late(segment, -1.7e9), settings)) == [fault]


@pytest.mark.parametrize("fault", ["", "axis_map", "clock_offset", "joint_offset", "unexplained"])
def test_what_a_calibration_absorbs_or_a_robot_does_is_no_gross_mistake(fault):
    assert gross_mistakes(*simulated(fault, NO_FRAMES)) == ()


def test_ten_seconds_at_the_live_rate_are_enough():
    segment, settings = simulated("joint_offset", tf_rate_hz=10.0)
    assert kinds(diagnose([segment], settings))[0] == "joint_offset"


def test_the_same_input_gives_the_same_findings_and_stays_as_it_is():
    segment, settings = simulated("units backlash")
    position, q = segment.mocap.position.copy(), segment.feedback.joints_at(segment.robot.stamps_ns)
    assert diagnose([segment], settings) == diagnose([segment], settings)
    np.testing.assert_array_equal(segment.mocap.position, position)
    np.testing.assert_array_equal(segment.feedback.joints_at(segment.robot.stamps_ns), q)


def _mocap(segment, **changes):
    return replace(segment, mocap=replace(segment.mocap, **changes))


ODD_DATA = {
    "no mocap": lambda t: replace(t, mocap=t.mocap[:0]),
    "no robot": lambda t: replace(t, robot=t.robot[:0]),
    "three frames": lambda t: replace(t, mocap=t.mocap[100:400:100]),
    "five frames": lambda t: replace(t, mocap=t.mocap[100:600:100]),
    "five poses": lambda t: replace(t, robot=t.robot[100:105]),
    "NaN": lambda t: _mocap(t, position=t.mocap.position * np.nan),
    "zero quaternions": lambda t: _mocap(t, quaternion=t.mocap.quaternion * 0),
    "huge": lambda t: _mocap(t, position=t.mocap.position * 1e11),
    "tiny": lambda t: _mocap(t, position=t.mocap.position * 1e-30),
    "one position": lambda t: _mocap(t, position=t.mocap.position * 0 + 1),
    "one stamp": lambda t: _mocap(t, stamps_ns=t.mocap.stamps_ns * 0),
    "shuffled": lambda t: _mocap(
        t, position=np.random.default_rng(0).permutation(t.mocap.position)
    ),
    "mostly lost": lambda t: _mocap(
        t, position=np.where(np.arange(len(t.mocap))[:, None] % 3, np.nan, 2 * t.mocap.position)
    ),
    "robot at its origin": lambda t: replace(
        t, robot=PoseTimeline(t.robot.stamps_ns, Pose(0 * t.robot.poses.position_m))
    ),
    "empty base": lambda t: replace(t, base=t.mocap[:0]),
    "itself as base": lambda t: replace(t, base=t.mocap),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ODD_DATA)
def test_odd_data_gives_no_error_and_no_frame_to_apply(name):
    segment, settings = simulated(duration_s=6.0)
    segment = ODD_DATA[name](segment)
    for finding in (*diagnose([segment], settings), *gross_mistakes(segment, settings)):
        assert "nan" not in finding.message.split()
        assert "calibration_source" not in finding.settings


def test_a_finding_is_not_its_own_alternative():
    segment, settings = simulated("backlash:r_elbow:6")
    given = Hypothesis.as_given(Subsample.of(segment, settings, 0))
    elbow, other = ("r_elbow",), given.arm.chain.joint_names[:1]
    cause, *rivals = Play(elbow), Reversal(elbow), Play(other), Drag(other)
    fits = {term: given.having({term: np.radians([6])}) for term in (cause, *rivals)}
    choice = Choice(fits[cause], (cause,), tuple((cause, term, fits[term]) for term in rivals))
    blamed = [list(f.joints) for f in findings_of(choice, None, refit=False) if f.joints]
    assert blamed == [["r_elbow"], [*other]]
