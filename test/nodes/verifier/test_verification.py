"""The verifier's work apart from ROS: the spool, the verdict so far, captures and statuses."""

import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scenarios import (
    SETTINGS,
    at_rest,
    bag,
    chunks,
    edge,
    mocap,
    mocap_times,
    ns,
    robot_times,
    shifted,
    wander,
)

from nino_pose_verify.formats.spool import Spool
from nino_pose_verify.nodes.topics.status import Level, Status
from nino_pose_verify.nodes.verifier.captures import Captures, with_captures
from nino_pose_verify.nodes.verifier.likely_cause import LikelyCause
from nino_pose_verify.nodes.verifier.live_verdict import Judgement, LiveVerdict
from nino_pose_verify.nodes.verifier.statuses import error_status, verdict_status
from nino_pose_verify.pipeline.pipeline import Pipeline
from nino_pose_verify.verdict.evaluation import evaluate
from nino_pose_verify.verdict.limits import Limit


def feed(run, duration_s, motion=wander, spoil=None):
    """Feed a second at a time, and yield the rows of each."""
    seen = mocap(motion, mocap_times(duration_s, 40), 1e-5, spoil)
    recording = bag([edge(motion, robot_times(duration_s, 20))], seen)
    _, *parts = chunks(recording, ns(range(duration_s + 1)) - 1)
    for chunk in parts:
        run.pipeline.add(chunk)
        rows = run.pipeline.advance(final=chunk is parts[-1])
        run.pipeline.trim()
        run.spool.append(rows)
        yield rows


@pytest.fixture
def run(tmp_path):
    pipeline = Pipeline(SETTINGS.replace(mocap_topic="/mocap"), live=True)
    run = SimpleNamespace(pipeline=pipeline, spool=Spool(lambda: tmp_path))
    yield run
    run.spool.close()


def verdicts(run, duration_s, motion=wander, spoil=None):
    """Return the live judgement in windows of 20 s, and the verdict on the whole."""
    live = LiveVerdict(run.spool, SETTINGS, window_rows=400)
    for second, _ in enumerate(feed(run, duration_s, motion, spoil)):
        if second % 25 == 0:
            live.judge(len(run.spool), run.pipeline.run_info)
    whole = evaluate(run.spool.read(run.pipeline.run_info), SETTINGS)
    return live.judge(len(run.spool), run.pipeline.run_info), whole.verdict


def lost(start_s, end_s):
    return shifted(np.nan, start_s, end_s)


def test_a_short_run_is_judged_whole(run):
    live, whole = verdicts(run, 15)
    assert (live.verdict, whole, live.covers) == ("pass", "pass", "all 300 samples so far")


def test_a_long_healthy_run_passes_also_once_the_robot_rests(run):
    live, whole = verdicts(run, 100, lambda t: wander(np.minimum(t, 40)))
    assert (live.verdict, whole) == ("pass", "pass")
    assert "all 2000 in windows" in live.covers


@pytest.mark.parametrize("start_s", [3, 17.7, 19.7, 37.7, 60, 99])
def test_a_short_bad_stretch_is_never_forgotten_wherever_it_lies(run, start_s):
    live, whole = verdicts(run, 100, spoil=shifted(0.02, start_s, start_s + 0.6))
    assert (live.verdict, whole) == ("fail", "fail")


def test_a_bad_stretch_is_described_by_its_time_in_the_whole_run(run):
    live, _ = verdicts(run, 100, spoil=shifted((0.03, 0, 0), 66.97, 67.77))
    assert "for 0.8 s from 67.0 s on, and reaches 30.0 mm" in live.description


@pytest.mark.parametrize(("motion", "spoil"), [(at_rest, None), (wander, lost(5, 40))])
def test_a_long_run_with_too_little_data_does_not_pass(run, motion, spoil):
    live, whole = verdicts(run, 100, motion, spoil)
    assert (live.verdict, whole) == ("inconclusive", "inconclusive")


def test_the_recent_past_is_a_minute_long(run):
    assert sum(map(len, feed(run, 100))) == 2000
    segment = run.pipeline.longest
    assert (segment.robot.stamps_ns[0], segment.robot.stamps_ns[-1]) == (ns(39.95), ns(99.95))
    assert len(segment.mocap) < 63 * 40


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
    result = evaluate(run.spool.read(run.pipeline.run_info), SETTINGS)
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
    status = error_status(np.array(errors), limit, SETTINGS)
    assert (status.level, status.message) == (level, message)


@pytest.mark.parametrize(
    ("age_s", "source", "level"),
    [
        (0, Level.OK, Level.OK),
        (0, Level.STALE, Level.STALE),
        (0, Level.ERROR, Level.WARN),
        (60, Level.OK, Level.WARN),
    ],
)
def test_a_pass_is_ok_only_while_it_is_fresh_and_its_sources_run(age_s, source, level):
    passed = Judgement("pass", "PASS", (), "all", time.monotonic() - age_s)
    assert verdict_status(passed, (), {"mocap": Status(source, "")}).level == level


def test_a_finding_outlasts_a_rest_and_a_healthy_stretch(run):
    cause = LikelyCause()
    history = []
    fault = shifted((0.03, 0, 0), end_s=30)
    for second, _ in enumerate(feed(run, 200, lambda t: wander(np.minimum(t, 100)), fault)):
        if second in (20, 100, 200):
            cause.offer(run.pipeline.longest, SETTINGS)
            history.append((cause.collect(wait=True), cause.findings[0].kind))
    assert history == [(True, "world_offset"), (False, "world_offset"), (False, "world_offset")]
