"""What a running verifier says of a base that moves, of a second tf, and of errors at rest."""

from dataclasses import replace

import corrected_arm
import numpy as np
import pytest
from live_runs import eventually, feed, from_afar, lost, seconds_of
from scenarios import SETTINGS, at_rest, chunks, codes, edge, ns, robot_times, shifted, wander
from scipy.spatial.transform import Rotation

from nino_pose_verify import InputError, verify
from nino_pose_verify.data.results import Finding
from nino_pose_verify.live.briefs import Brief
from nino_pose_verify.live.calibrating import LiveCalibration
from nino_pose_verify.live.likely_cause import LikelyCause
from nino_pose_verify.live.status import Level
from nino_pose_verify.live.statuses import error_status, verdict_status
from nino_pose_verify.live.verdict import Judgement
from nino_pose_verify.remarks import remark
from nino_pose_verify.remarks.status import BRIEFS
from nino_pose_verify.report.next_step import next_step
from nino_pose_verify.verdict.limits import Limit

FAR_AWAY = {
    "mocap_in_reference": (1, 2, 0, 0, 0, 0.5**0.5, 0.5**0.5),
    "gripper_in_body": (-0.05, 0, 0, 0, 0, 0, 1),
}


def stepping(turn_deg):
    """At 20 s the robot takes a step of 150 mm and a turn."""

    def spoil(t, position, quaternion):
        later, turn = t > 20, Rotation.from_euler("z", turn_deg, degrees=True)
        position[later] = turn.apply(position[later]) + (0.15, 0, 0)
        quaternion[later] = (turn * Rotation.from_quat(quaternion[later])).as_quat()
        from_afar(t, position, quaternion)

    return spoil


@pytest.mark.parametrize("turn_deg", [20, 90, 180])
def test_after_a_step_the_origin_is_fitted_anew_and_the_rest_is_kept(start, turn_deg):
    run, said = start(**FAR_AWAY, judged_claim="motion", mocap_delay_s=0.0002), []
    calibration = LiveCalibration(run, "/v/calibrate", lambda *answer: said.append(answer))
    seconds = iter(seconds_of(80, wander, stepping(turn_deg)))

    def go_on(count):
        for _ in range(count):
            run.add(next(seconds))
            run.advance()

    go_on(35)
    cause = LikelyCause()
    cause.conclude(run.pipeline.longest, run.settings)
    assert Brief.of_findings(cause.findings) == Brief.of("base_shifts")
    calibration.refit_origin()
    go_on(25)
    eventually(lambda: calibration.advance() or said)
    assert said[0][0], said
    go_on(20)
    result = run.conclude()[0]
    assert result.verdict == "pass" and result.judged_position_m.error < 0.001
    kept = result.settings.gripper_in_body, result.settings.mocap_delay_s
    assert kept == (FAR_AWAY["gripper_in_body"], 0.0002)
    assert result.settings.calibration.sources == {
        "mocap_in_reference": "fitted",
        "gripper_in_body": "given",
    }


def test_a_robot_that_walks_is_told_so_when_no_frames_fit(start):
    def walks(t, position, quaternion):
        turn = Rotation.from_rotvec(np.outer(0.7 * np.sin(0.2 * t), (0, 0, 1)))
        position[:] = turn.apply(position) + np.outer(t, (0.03, 0.01, 0))
        quaternion[:] = (turn * Rotation.from_quat(quaternion)).as_quat()

    run, said = start(auto_calibrate=True), []
    list(feed(run, 30, wander, walks))
    calibration = LiveCalibration(run, "/v/calibrate", lambda *answer: said.append(answer))
    eventually(lambda: calibration.advance() or said)
    assert calibration.obstacle == Brief.of("base_motion")
    (reason,) = run.conclude()[0].reasons
    assert "base seems to move" in reason


def test_an_origin_is_not_refitted_without_the_rest_of_a_calibration(run):
    with pytest.raises(InputError, match="calibrate"):
        run.refit_origin()


@pytest.mark.parametrize("order", [1, -1])
def test_a_driver_that_still_publishes_its_own_tf_is_named_and_never_passes(start, tmp_path, order):
    files, t = corrected_arm.write(tmp_path / "better"), robot_times(10, 50)
    run = start(robot_corrections=str(files / "corrections.yaml"), position_tolerance_m=0.01)
    recording = corrected_arm.recording(t)
    placed, old = recording.transforms
    both = [edge(corrected_arm.truth, t, "base"), old][::order]
    for chunk in chunks(replace(recording, transforms=[placed, *both]), ns(range(10))):
        run.add(chunk)
        run.advance()
    result = run.conclude()[0]
    assert (
        result.verdict
        == verify(run.folder.made()).verdict
        == ("inconclusive" if order == 1 else "fail")
    )
    assert result.reasons[0].code == "own_tf" and "no_mocap_data" not in codes(result.reasons)
    assert "its own tf" in next_step(result, None, live=True)


@pytest.mark.parametrize(
    ("motion", "off_m", "level"),
    [(at_rest, 0.013, Level.ERROR), (wander, 0.013, Level.WARN), (at_rest, 0.002, Level.OK)],
)
def test_with_settled_samples_a_steady_error_is_an_error(start, motion, off_m, level):
    run = start(judged_samples="settled", position_tolerance_m=0.01)
    *_, rows, _ = feed(run, 6, motion, shifted((off_m, 0, 0)))
    status = error_status(rows.position_error_m, Limit.position(run.settings), run.at_rest(rows)[0])
    assert status.level == level


def test_the_closing_reasons_count_the_gaps_of_both_sides(run):
    for second, chunk in enumerate(seconds_of(40, wander, lost(5, 14)), start=-1):
        silent = replace(chunk, reported=chunk.reported[:0], transforms=[])
        run.add(silent if 20 <= second < 26 else chunk)
        run.advance()
    counts = {e.code: e.fields["count"] for e in run.conclude()[0].reasons[1].fields["parts"]}
    expected = {"skipped_marker_lost": 180, "skipped_no_robot_pose": 120}
    assert counts == pytest.approx(expected, abs=3)


def test_a_joint_is_blamed_only_once_further_motion_bears_that_out(monkeypatch, run):
    import nino_pose_verify.diagnosis

    blamed, cause, shown = (
        iter(["knee", "elbow", "elbow", "elbow", "knee", "elbow"]),
        LikelyCause(),
        [],
    )

    def diagnose(*_):
        return (Finding("joint_offset", remark("zero", joint=next(blamed), size="6 deg")),)

    monkeypatch.setattr(nino_pose_verify.diagnosis, "diagnose", diagnose)
    rests = lambda t: wander(np.minimum(t, 12) + np.maximum(t - 20, 0))  # noqa: E731
    for second, _ in enumerate(feed(run, 45, rests)):
        if second in (5, 12, 20, 28, 35, 42):
            cause.offer(run.pipeline.longest, SETTINGS)
            cause.collect(wait=True)
            shown += [each.message.fields["joint"] for each in cause.findings] or [None]
    assert shown == [None, None, None, "elbow", "elbow", "elbow"]


def test_the_line_has_the_verdict_the_cause_and_the_move_and_names_no_sound_joint(run):
    list(feed(run, 10, wander, shifted((0.013, 0, 0))))
    judgement = Judgement.of(run.conclude()[0], 200)
    said = remark("flaws_zeros", joints=["RElbowRoll"])
    finding = Finding("joint_offset", said, joints={"RShoulderRoll": 1e-4, "RElbowRoll": 0.1})
    assert verdict_status(judgement, [finding], None, {}).message == (
        "FAIL 13.0 mm (limit 5.0). Cause: the zero of RElbowRoll is off. "
        "Next: Ctrl-C, then nino-verify identify."
    )


@pytest.mark.parametrize("code", BRIEFS)
def test_every_line_can_be_read_from_across_the_bench(code):
    fields = {"joint": "RElbowRoll", "joints": ["RElbowRoll"], "size": "6.00 deg", "name": "mocap"}
    fields |= {"settings": ["mocap_axes"], "setting": "position_tolerance_m", "said": "It fails"}
    fields |= {"name": "position_tolerance_m", "meant": 0.005} if code == "in_metres" else {}
    assert len(Brief.of(code, **fields).after("INCONCLUSIVE 13.0 mm (limit 10)")) <= 125
