"""The verifier's work apart from ROS: its journal, the verdict so far, captures and statuses."""

import time
from dataclasses import replace

import numpy as np
import pytest
from live_runs import eventually, feed, from_afar, lost, on_disk, seconds_of
from scenarios import (
    SETTINGS,
    at_rest,
    bag,
    edge,
    mocap,
    mocap_times,
    ns,
    robot_times,
    shifted,
    wander,
)
from scipy.spatial.transform import Rotation

from nino_pose_verify import Settings, verify
from nino_pose_verify.data.comparison import NO_ROWS
from nino_pose_verify.data.live_run import LiveRun
from nino_pose_verify.live.briefs import Brief
from nino_pose_verify.live.calibrating import LiveCalibration
from nino_pose_verify.live.captures import Captures
from nino_pose_verify.live.likely_cause import LikelyCause
from nino_pose_verify.live.status import Level, Status
from nino_pose_verify.live.statuses import error_status, verdict_status
from nino_pose_verify.live.verdict import Judgement, LiveVerdict
from nino_pose_verify.verdict.evaluation import evaluate
from nino_pose_verify.verdict.limits import Limit
from nino_pose_verify.verdict.live_run import with_captures


def verdicts(run, *lab):
    """Return the live judgement at the end, and the verdict of the final result."""
    list(feed(run, *lab))
    live = LiveVerdict()
    live.advance(NO_ROWS, run.journal.kept, LiveRun(run.settings, run.pipeline.run_info))
    live.wait()
    return live.judgement, run.conclude()[0].verdict


def test_the_live_verdict_is_that_of_the_whole_run_however_long(run):
    """A window of 20,000 samples around the 7 minutes without mocap would be inconclusive."""
    t = robot_times(3000, 20)
    seen = mocap(wander, mocap_times(3000, 40), 1e-5, lost(1000, 1420))
    run.add(bag([edge(wander, t)], seen))
    run.advance()
    run.verdict.wait()
    assert run.verdict.judgement.verdict == run.conclude()[0].verdict == "pass"
    assert run.verdict.judgement.covers == "all 59999 samples so far"


def test_a_pass_goes_out_of_date_only_for_samples_that_could_overturn_it(run, monkeypatch):
    *healthy, bad = [rows for rows in feed(run, 8, wander, shifted(0.02, 7.5)) if len(rows) > 10]
    live, state = LiveVerdict(), LiveRun(run.settings)
    now_s = time.monotonic()
    for rows, outdated in ((healthy[-1], False), (bad, True)):
        live.advance(rows, replace(run.journal.kept, count=0), state)
        assert not live.outdated
        monkeypatch.setattr(time, "monotonic", lambda later_s=(now_s := now_s + 16): later_s)
        assert live.outdated == outdated


@pytest.mark.parametrize(("off_m", "later_s", "renewed"), [(0, 5, 0), (0, 11, 1), (0.02, 5, 1)])
def test_a_pass_is_renewed_early_only_if_it_is_in_doubt(run, monkeypatch, off_m, later_s, renewed):
    *_, last = [rows for rows in feed(run, 8, wander, shifted(off_m, 7.5)) if len(rows) > 10]
    live, state, kept = LiveVerdict(), LiveRun(run.settings), run.journal.kept
    live.advance(NO_ROWS, replace(kept, count=100), state)
    live.wait()
    live.judgement = replace(live.judgement, verdict="pass")
    now_s = time.monotonic() + later_s
    monkeypatch.setattr(time, "monotonic", lambda: now_s)
    live.advance(last, kept, state)
    live.wait()
    assert live.judgement.count == (kept.count if renewed else 100)


def test_a_finding_on_the_last_minute_counts_its_time_from_the_start_of_the_run(run):
    seen = mocap(wander, mocap_times(200, 40), 1e-5, shifted((0.03, 0, 0), 170))
    run.add(bag([edge(wander, robot_times(200, 20))], seen))
    (finding,) = run.conclude()[0].findings
    assert finding.message.fields["when"].fields["at_s"] == pytest.approx(170, abs=0.5)


def test_a_folder_gives_the_result_of_a_run_that_was_cut_off(run):
    list(feed(run, 20, wander, shifted((0.007, 0, 0))))
    assert on_disk(run).verdict == "fail"
    run.change_settings({"position_tolerance_m": 0.01})
    result = on_disk(run)
    assert (result.verdict, result.samples.compared) == ("pass", 399)
    assert result.position_error_m.mean == pytest.approx(0.007, abs=1e-5)
    assert result.inputs["incomplete"]
    assert "incomplete" in result.reasons[-1]
    changed = "position_tolerance_m was changed from 0.005 to 0.01 during the run, after 399"
    assert changed in " ".join(result.notes)

    final = run.conclude()[0]
    assert changed in (run.folder.made() / "report.html").read_text()
    again = verify(run.folder.made())
    assert (again.reasons, again.checks, again.notes) == (final.reasons, final.checks, final.notes)


def test_a_folder_takes_other_tolerances_and_reads_its_raw_data_for_other_settings(run):
    list(feed(run, 20, wander, shifted((0.003, 0, 0))))
    same = on_disk(run, gripper_frame="hand", mocap_topic="mocap", position_tolerance_m=0.005)
    assert (same.verdict, same.notes) == ("pass", ())
    stricter = on_disk(run, position_tolerance_m=0.002)
    assert stricter.verdict == "fail"
    assert "from 0.005 to 0.002 after the run" in stricter.notes[0]
    moved = on_disk(run, mocap_in_reference=(-0.003, 0, 0, 0, 0, 0, 1))
    assert moved.position_error_m.rmse < 1e-4


def test_a_reset_reaches_the_folder(run):
    for second, _ in enumerate(feed(run, 30, wander, shifted(0.02, end_s=8))):
        if second == 10:
            run.reset()
    assert on_disk(run).verdict == "pass"


@pytest.mark.parametrize("spoil", [shifted(0.05, 10, 40), lost(10, 40)])
def test_what_happens_in_a_pause_counts_for_nothing(run, spoil):
    parts = seconds_of(50, wander, spoil)
    for second, chunk in enumerate(parts, start=-1):
        (run.pauses.pause if 10 <= second < 40 else run.pauses.resume)()
        run.add(chunk)
        run.advance()
    result = run.conclude()[0]
    assert (result.verdict, result.samples.coverage) == ("pass", 1)
    assert 395 <= result.samples.total <= 400
    assert "paused 1 time" in " ".join(result.notes)


def test_a_pause_does_not_excuse_a_robot_that_had_long_been_silent(run):
    for second, chunk in enumerate(seconds_of(40), start=-1):
        (run.pauses.pause if 25 <= second < 30 else run.pauses.resume)()
        run.add(replace(chunk, reported=chunk.reported[:0]) if 10 <= second < 25 else chunk)
        run.advance()
    assert run.conclude()[0].samples.coverage == pytest.approx(20 / 35, abs=0.03)


def test_motion_before_mocaps_first_frame_counts_against_coverage(run):
    list(feed(run, 30, mocap_from_s=16))
    result = run.conclude()[0]
    assert (result.verdict, result.samples.coverage) == (
        "inconclusive",
        pytest.approx(14 / 30, abs=0.01),
    )
    assert result.samples.skipped == {"no_mocap": 321}


def guided(run, *lab):
    """Return the calibration after the motion, and a list that gathers what it says of fits."""
    said = []
    list(feed(run, *lab))
    calibration = LiveCalibration(run, "/v/calibrate", lambda *answer: said.append(answer))
    eventually(lambda: calibration.advance() or calibration.status)
    return calibration, said


def about_z(t):
    return wander(t)[0], Rotation.from_rotvec(np.outer(np.sin(t), (0, 0, 0.6))).as_quat()


@pytest.mark.parametrize(
    ("lab", "progress", "missing"),
    [
        ((10, wander), "83%", "keep it moving (9 of 20 s so far)"),
        ((30, about_z), "66%", "a second axis, at right angles to the reference frame's z"),
        ((30, at_rest), "0%", "about two different axes (0 of 10 deg RMS so far)"),
        ((30, wander, lost(-1, 40)), "0%", "markers into view"),
    ],
)
def test_the_missing_motion_is_named_with_the_progress(start, lab, progress, missing):
    run = start(auto_calibrate=True)
    calibration, said = guided(run, *lab)
    assert missing in calibration.status.message
    assert abs(int(calibration.status.values["progress"][:-1]) - int(progress[:-1])) <= 2
    result = run.conclude()[0]
    assert (result.verdict, result.samples.compared, said) == ("inconclusive", 0, [])
    assert missing in result.reasons[0]


def test_a_calibration_is_fitted_by_itself_saved_and_tested_on_new_motion_only(start):
    run = start(auto_calibrate=True)
    calibration, said = guided(run, 25, wander, from_afar)
    eventually(lambda: calibration.advance() or said)
    ((success, message),) = said
    file = run.folder.made() / "calibration.yaml"
    assert success
    assert message.endswith(f"Saved: {file}")
    saved = Settings.load(file)
    assert saved.mocap_in_reference == pytest.approx((1, 2, 0, 0, 0, 0.5**0.5, 0.5**0.5), abs=2e-4)
    assert saved.gripper_in_body == pytest.approx((-0.05, 0, 0, 0, 0, 0, 1), abs=2e-4)
    for chunk in seconds_of(45, wander, from_afar)[26:]:
        run.add(chunk)
        run.advance()
    result = on_disk(run)
    assert (result.verdict, result.motion_verdict) == ("inconclusive", "pass")
    assert (result.calibration_source, result.samples.skipped.get("no_mocap", 0)) == ("fitted", 0)
    assert result.rows.stamps_ns[0] >= ns(25)

    calibration.fit()
    eventually(lambda: calibration.advance() or said[1:])
    assert Settings.load(file.with_stem("calibration_1")) == saved != Settings.load(file)


def test_after_a_survey_only_the_delay_is_fitted_and_the_pose_passes(start):
    def late(t):
        return wander(t - 0.04)

    def seen_late(t, position, quaternion):
        position[:], quaternion[:] = late(t)[0] + position - wander(t)[0], late(t)[1]

    run = start(auto_calibrate=True, gripper_in_body_source="surveyed")
    calibration, said = guided(run, 25, wander, seen_late)
    eventually(lambda: calibration.advance() or said)
    assert run.settings.mocap_delay_s == pytest.approx(0.04, abs=1e-3)
    for chunk in seconds_of(45, wander, seen_late)[26:]:
        run.add(chunk)
        run.advance()
    result = on_disk(run)
    assert (result.verdict, result.claim, result.calibration_source) == ("pass", "pose", "given")


def test_a_fit_that_cannot_be_used_says_why_and_changes_nothing(start):
    def in_millimetres(_, position, __):
        position *= 1000

    for lab, why in (((25, wander, in_millimetres), "mocap_units"), ((9, about_z), "one axis")):
        run = start()
        calibration, said = guided(run, *lab)
        calibration.fit()
        ((success, message),) = eventually(lambda c=calibration, s=said: c.advance() or s)
        assert not success
        assert why in message
        assert len(run.journal) == 20 * lab[0] - 1
        assert not (run.folder.made() / "calibration.yaml").exists()


def test_a_bad_stretch_is_described_by_its_time_in_the_whole_run(run):
    live, _ = verdicts(run, 100, wander, shifted((0.03, 0, 0), 66.97, 67.77))
    assert "for 0.8 s from 67.0 s on, and reaches 30.0 mm" in live.description


@pytest.mark.parametrize(("motion", "spoil"), [(at_rest, None), (wander, lost(5, 40))])
def test_a_long_run_with_too_little_data_does_not_pass(run, motion, spoil):
    live, whole = verdicts(run, 100, motion, spoil)
    assert (live.verdict, whole) == ("inconclusive", "inconclusive")


def test_five_minutes_are_kept_for_a_calibration_and_one_is_diagnosed(run):
    assert sum(map(len, feed(run, 400))) == 7999
    kept = run.pipeline.longest
    for segment, span_s in ((kept, 300), (kept.last(60 * 10**9), 60)):
        assert list(segment.robot.stamps_ns[[0, -1]]) == list(ns([399.95 - span_s, 399.95]))
        assert span_s * 40 <= len(segment.mocap) < (span_s + 3) * 40


@pytest.mark.parametrize(
    ("motion", "spoil", "said"),
    [(wander, None, "the robot did not settle"), (at_rest, lost(-1, 9), "mocap did not see")],
)
def test_a_capture_that_cannot_be_made_says_why(run, monkeypatch, motion, spoil, said):
    captures, answers = Captures(), []
    captures.request(answers.append)
    for rows in feed(run, 5, motion, spoil):
        captures.add(rows, SETTINGS)
    assert not answers
    later_s = time.monotonic() + 21
    monkeypatch.setattr(time, "monotonic", lambda: later_s)
    captures.add(rows[:0], SETTINGS)
    assert said in answers[0]
    assert not captures.holds


def test_captures_name_their_hold_or_add_one(run):
    captures = Captures()
    for second, rows in enumerate(feed(run, 8, at_rest)):
        if second in (1, 5):
            captures.request(lambda _: None)
        captures.add(rows, SETTINGS)
    assert [round(hold.start_s) for hold in captures.holds] == [0, 4]
    result = evaluate(run.journal.kept.read(run.pipeline.run_info), SETTINGS)
    assert [h.label for h in with_captures(result, captures.holds).holds] == [
        "capture 1, capture 2"
    ]
    assert len(with_captures(replace(result, holds=()), captures.holds).holds) == 2


@pytest.mark.parametrize(
    ("errors", "level", "message"),
    [
        ([0.001, 0.0061, np.nan, 0.002], Level.ERROR, "6.10 mm (limit 5.00 mm)"),
        ([0.001, 0.0049], Level.WARN, "4.90 mm (limit 5.00 mm)"),
        ([0.001, 0.002], Level.OK, "2.00 mm (limit 5.00 mm)"),
        ([np.nan], Level.STALE, "no measurement"),
    ],
)
def test_an_error_status_shows_the_worst_of_its_period(errors, level, message):
    limit = Limit.position(SETTINGS.replace(position_uncertainty_m=0.0005))
    status = error_status(np.array(errors), limit)
    assert (status.level, status.message) == (level, message)


@pytest.mark.parametrize(
    ("caution", "source", "level"),
    [
        ("", Level.OK, Level.OK),
        ("", Level.STALE, Level.STALE),
        ("", Level.ERROR, Level.WARN),
        ("out_of_date", Level.OK, Level.WARN),
    ],
)
def test_a_pass_is_ok_only_while_it_is_fresh_and_its_sources_run(caution, source, level):
    passed, sources = Judgement("pass", "PASS", (), "all"), {"mocap": Status(source, "")}
    assert verdict_status(passed, (), caution and Brief.of(caution), sources).level == level


def test_a_finding_outlasts_a_rest_and_a_healthy_stretch(run):
    cause = LikelyCause()
    history = []
    fault = shifted((0.03, 0, 0), end_s=30)
    for second, _ in enumerate(feed(run, 200, lambda t: wander(np.minimum(t, 100)), fault)):
        if second == 12:
            cause.offer(run.pipeline.longest, SETTINGS)
            assert not (cause.collect(wait=True) or cause.findings or cause.has_looked)
        if second in (20, 100, 200):
            cause.offer(run.pipeline.longest.last(60 * 10**9), SETTINGS)
            history.append((cause.collect(wait=True), cause.findings[0].kind))
    assert history == [(True, "world_offset"), (False, "world_offset"), (False, "world_offset")]
