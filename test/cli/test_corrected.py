"""The commands with robot_corrections and judged_pose, on an arm whose truth is known by hand."""

import json
from dataclasses import replace

import corrected_arm as arm
import numpy as np
import pytest
from nodes.node_runs import columns, rows_of
from scenarios import codes, robot_times

from nino_pose_verify import InputError, Settings, calibrate, identify, verify
from nino_pose_verify.data.recording import PoseStream, Topic
from nino_pose_verify.formats.bags.writer import write_bag
from nino_pose_verify.formats.models.corrections import format_corrections
from nino_pose_verify.formats.models.reader import load_model
from nino_pose_verify.kinematics.corrections import Corrections
from nino_pose_verify.sim.robot import STAND_IN_URDF

T = robot_times(8, 50)
CAVEAT = "NOT the pose that the robot reports"
LIMITS = {"position_tolerance_m": 0.003, "orientation_tolerance_deg": 1.0}


@pytest.fixture
def folder(tmp_path):
    return arm.write(tmp_path / "made").rename(tmp_path / "moved")


@pytest.fixture
def settings(folder):
    return Settings.load(folder / "calibration.yaml", **LIMITS)


@pytest.fixture
def bag(tmp_path):
    def write(recording=None, **changes):
        recording = replace(recording or arm.recording(T), robot_description=arm.OLD_URDF)
        write_bag(tmp_path / "bag", replace(recording, **changes))
        return tmp_path / "bag"

    return write


def said(result):
    return " ".join((*result.reasons, *result.notes))


def test_the_corrected_pose_passes_where_the_old_tf_fails(bag, settings):
    path = bag()
    result = verify(path, settings)
    assert result.verdict == "pass"
    assert result.position_error_m.p95 < 0.0005
    assert CAVEAT in " ".join(result.reasons)
    assert "corrections_applied" in codes(result.notes) and result.notes[0].fields["on_tf"]
    assert "stands in" not in said(result) and "has changed" not in said(result)

    result = verify(path, settings.replace(judged_pose="reported"))
    assert result.verdict == "fail"
    assert "corrections_not_reported" in codes(result.notes)
    assert CAVEAT not in said(result)


def test_a_good_tf_does_not_hide_a_bad_model(bag, settings):
    recording = arm.recording(T)
    position, quaternion = arm.truth(T)
    tf = replace(recording.transforms[1], position=position, quaternion=quaternion)
    path = bag(recording, transforms=[recording.transforms[0], tf])
    result = verify(path, settings.replace(robot_corrections=""))
    assert result.verdict == "fail"
    assert CAVEAT in said(result)


def test_without_tf_corrected_joints_get_the_caveat_too(bag, folder):
    settings = Settings(
        robot_corrections=folder / "corrections.yaml", gripper_frame="hand", **LIMITS
    )
    result = verify(bag(transforms=()), settings)
    assert (result.verdict, CAVEAT in said(result)) == ("pass", True)


def test_a_pose_topic_is_passed_over_and_never_taken_for_mocap(bag, settings):
    recording, settings = arm.recording(T), settings.replace(pose_topic="/pose")
    own = PoseStream(recording.joints.stamps_ns, *arm.hand(arm.feedback(T)), "/pose")
    topics = {"/pose": Topic("geometry_msgs/msg/PoseStamped", len(T)), **recording.topics}
    result = verify(bag(recording, streams=[own, *recording.streams], topics=topics), settings)
    assert result.verdict == "pass"
    assert "The poses on '/pose' are passed over" in said(result)


def test_a_part_of_the_chain_is_corrected_by_all_its_joints(bag, settings):
    result = verify(bag(), settings.replace(gripper_frame="upper"))
    q = arm.by_hand(arm.feedback(T))
    turns = result.rows.reported.as_rotation_vector_rad()
    np.testing.assert_allclose(turns[:, 1], q[:, 0], atol=1e-8)
    assert codes(result.notes) & {"corrections_of_other_chain", "model_changed"} == {
        "corrections_of_other_chain"
    }


def test_a_longer_chain_keeps_its_other_joints(bag, settings):
    joints = arm.joint_states(T)
    positions = np.column_stack([joints.positions, np.full(len(T), 0.5)])
    path = bag(joints=replace(joints, names=(*joints.names, "neck"), positions=positions))
    turns = verify(path, settings.replace(reference_frame="head")).rows.reported
    expected = arm.by_hand(arm.feedback(T)).sum(axis=1) - 0.5
    np.testing.assert_allclose(turns.as_rotation_vector_rad()[:, 1], expected, atol=0.0021)
    assert "corrections_idle" in codes(verify(path, settings.replace(gripper_frame="head")).notes)


def test_a_joint_that_the_corrections_need_is_named(bag, settings):
    path = bag(joints=replace(arm.joint_states(T), names=("shoulder", "other")))
    with pytest.raises(InputError, match="no positions of 'elbow', and robot_corrections needs"):
        verify(path, settings.replace(gripper_frame="upper"))


def test_a_posture_table_in_degrees_with_blanks_and_reported_columns(tmp_path, folder):
    q = np.transpose([np.sin(np.arange(12.0)), np.linspace(0.3, 2, 12)])
    seen = arm.hand(arm.by_hand(q, -np.sign(np.arange(12))))[0]
    cells = np.hstack([np.degrees(q), seen, *arm.hand(q)]).astype(str)
    cells[4, 1] = cells[7, :2] = ""
    reported = ",".join(f"reported_{part}" for part in ("x", "y", "z", "qx", "qy", "qz", "qw"))
    lines = [f"shoulder_deg,elbow_deg,x,y,z,{reported}", *map(",".join, cells)]
    (tmp_path / "postures.csv").write_text("\n".join(lines))
    settings = Settings(
        robot_corrections=folder / "corrections.yaml",
        gripper_frame="hand",
        judged_pose="calculated",
    )
    result = verify(tmp_path / "postures.csv", settings)
    assert (result.samples.compared, result.samples.skipped) == (10, {"no_robot_pose": 2})
    assert result.position_error_m.max < 1e-8
    assert "the poses of 'reported'" in said(result) and "2 blank" in said(result)


def test_calibrate_fits_the_corrected_pose(tmp_path, cli):
    cli("simulate", "--duration-s", "12", "--out", tmp_path / "run")
    settings = Settings.load(tmp_path / "run/settings.yaml", judged_pose="calculated")
    result = calibrate(tmp_path / "run/bag", settings)
    assert result.notes[0].fields["on_tf"]
    assert "has changed" not in said(verify(tmp_path / "run/bag", result.settings))


def test_identify_says_nothing_of_the_setting_that_it_makes_itself(tmp_path, cli):
    cli("simulate", "--duration-s", "12", "--out", tmp_path)
    chain = load_model(STAND_IN_URDF).chain("base_link", "r_gripper")
    file = tmp_path / "corrections.yaml"
    none = Corrections(chain.target, chain.source, chain.checksum)
    file.write_text(format_corrections(none, str(STAND_IN_URDF)))
    settings = Settings.load(tmp_path / "settings.yaml", robot_corrections=file)
    result = identify(tmp_path / "bag", settings)
    notes = " ".join(result.notes)
    assert "fitted anew" in notes
    assert not any(words in notes for words in ("judged_pose", "stands in", "is corrected by"))


def test_sampled_poses_are_corrected_and_stay_marked_as_calculated(bag, folder, cli, settings):
    path, out = bag(), folder / "sampled"
    config = ("--config", folder / "calibration.yaml")
    status, _, err = cli("sample", path, *config, "--pose-convention", "rep103", "--out", out)
    assert (status, "is corrected by" in err) == (0, True)
    sampled = columns(rows_of(out / "poses.csv"), "x", "y", "z")
    np.testing.assert_allclose(sampled[1:70], arm.truth(T[1:70])[0], atol=1e-8)
    with pytest.raises(InputError, match="holds poses and no joints"):
        verify(out, settings, mocap=path)
    assert CAVEAT in said(verify(out, Settings(**LIMITS), mocap=path))


def test_doctor_says_what_is_judged(bag, folder, cli):
    arguments = ("doctor", bag(), "--config", folder / "calibration.yaml", "--json")
    status, out, _ = cli(*arguments)
    assert status == 0
    assert "400 poses come from corrected joint feedback" in out and "passed over" in out
    lines = json.loads(cli(*arguments, "--judged-pose", "reported")[1])["lines"]
    assert [line["level"] for line in lines if "do not change" in line["message"]] == ["warning"]


@pytest.mark.parametrize("flag", ["--config", "--robot-corrections"])
def test_fk_applies_the_corrections(folder, cli, flag):
    file = folder / ("calibration.yaml" if flag == "--config" else "corrections.yaml")
    status, out, err = cli("fk", flag, file, "--frame", "hand", "--posture", 0.5, 1, "--json")
    result, q = json.loads(out), arm.by_hand([[0.5, 1]])
    assert (status, "the joints are corrected by" in err) == (0, True)
    assert result["position_m"] == pytest.approx(arm.hand(q)[0][0], abs=1e-9)
    assert result["posture"] == {"shoulder": 0.5, "elbow": 1}
    assert list(result["corrected_posture"].values()) == pytest.approx(q[0], abs=1e-9)


def test_fk_of_other_frames(folder, cli):
    config = ("fk", "--config", folder / "calibration.yaml", "--frame")
    assert "taken as 0: 'elbow'" in cli(*config, "upper", "--posture", 0.5)[2]
    assert "have no effect" in cli(*config, "head")[2]


def test_fk_refuses_the_old_robot_description(bag, folder, cli):
    status, out, err = cli("fk", bag(), "--config", folder / "calibration.yaml")
    assert (status, out) == (2, "")
    assert "for another robot model" in err
