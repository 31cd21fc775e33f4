"""The verdict that is kept up as rows come is that of the whole run, and reads a bounded part."""

from dataclasses import replace

import numpy as np
import pytest
from scenarios import SETTINGS, ns, through, wander

from nino_pose_verify import Pose
from nino_pose_verify.data.comparison import Comparison, Outcome, RunInfo
from nino_pose_verify.data.live_run import LiveRun
from nino_pose_verify.verdict.description import description
from nino_pose_verify.verdict.live_run import judge_run
from nino_pose_verify.verdict.running import STRETCH_ROWS, RunningVerdict

#: Six stretches, of which five are tallied.
T = np.arange(6 * STRETCH_ROWS + 123) / 100
EDGE_S = STRETCH_ROWS / 100
CORNERS = [(0.3 + x, y, z, x, y, z) for x, y, z in 0.1 * np.eye(4, 3)]
tour = through(CORNERS * 70)[0]


def between(start_s, end_s):
    return (start_s <= T) & (end_s > T)


def rows_of(motion=wander, off_m=0.0, lost=False, **run_info):
    """``off_m`` is along x, and ``lost`` selects rows. The robot is otherwise good to 1 mm."""
    position, quaternion = motion(T)
    error_m = 0.0005 * np.sin(T[:, None] * (0.31, 0.17, 0.23))
    error_m += np.random.default_rng(0).normal(0, 1e-4, position.shape)
    error_m[:, 0] += off_m
    return Comparison(
        ns(T),
        np.where(lost, Outcome.MARKER_LOST, np.full(len(T), Outcome.COMPARED)),
        Pose(position, quaternion),
        Pose(position + error_m, quaternion),
        np.zeros(len(T), np.int64),
        *np.empty((3, len(T), 0)),
        RunInfo(mocap_span_ns=tuple(ns(T[[0, -1]])), **run_info),
    )


def bump(at_s):
    return 0.03 * np.exp(-(((T - at_s) / 0.15) ** 2))


def moves_until(end_s):
    return lambda t: wander(np.minimum(t, end_s))


CASES = {
    "sound": ("pass", rows_of, {}),
    "off for 6%, early": ("fail", lambda: rows_of(off_m=0.008 * between(20, 56)), {}),
    "off for 4%, early": ("pass", lambda: rows_of(off_m=0.008 * between(20, 44)), {}),
    "off for 4%, by the max": (
        "fail",
        lambda: rows_of(off_m=0.008 * between(20, 44)),
        {"judged_statistic": "max"},
    ),
    "off, and then idle": ("fail", lambda: rows_of(moves_until(15), 0.008 * between(5, 6.2)), {}),
    "sound, and then idle": ("pass", lambda: rows_of(moves_until(15)), {}),
    "gross across an edge": (
        "fail",
        lambda: rows_of(off_m=0.03 * between(EDGE_S - 0.3, EDGE_S + 0.3)),
        {},
    ),
    "a knock at an edge": ("inconclusive", lambda: rows_of(off_m=bump(2 * EDGE_S)), {}),
    "a glitch at an edge": ("pass", lambda: rows_of(off_m=0.3 * (T == EDGE_S)), {}),
    "lost for 15%": ("pass", lambda: rows_of(lost=between(30, 120)), {}),
    "lost for 25%": ("inconclusive", lambda: rows_of(lost=between(30, 180)), {}),
    "lost when low": ("inconclusive", lambda: rows_of(lost=wander(T)[0][:, 2] < 0.205), {}),
    "settled": ("pass", lambda: rows_of(tour), {"judged_samples": "settled"}),
    "early visits scatter": (
        "fail",
        lambda: rows_of(tour, 0.012 * (between(10, 12) | between(20, 22) | between(30, 32))),
        {"position_tolerance_m": 0.0045, "judged_statistic": "rmse"},
    ),
    "a lone marker": (
        "pass",
        lambda: rows_of(position_only=True),
        {"orientation_tolerance_deg": None},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_it_agrees_with_a_verdict_on_all_rows_at_once(case):
    verdict, made, changes = CASES[case]
    rows, running, lengths = made(), RunningVerdict(), []
    run = LiveRun(SETTINGS.replace(**changes), rows.run_info)

    def read(start, end):
        lengths.append(end - start)
        return rows[start:end]

    running.judge(read, 25_000, run)
    live, whole = running.judge(read, len(rows), run), judge_run(rows, run)

    assert (live.verdict, whole.verdict) == (verdict, verdict)
    assert replace(live.samples, coverage=0, judged=0) == replace(
        whole.samples, coverage=0, judged=0
    )
    assert live.samples.coverage == pytest.approx(whole.samples.coverage, abs=1e-3)
    assert live.samples.judged == pytest.approx(whole.samples.judged, rel=2e-3)
    assert live.figures == pytest.approx(whole.figures, rel=5e-3, abs=1e-9)
    assert [c.outcome for c in live.checks] == [c.outcome for c in whole.checks]
    assert (description(live), len(live.holds)) == (description(whole), len(whole.holds))
    assert max(lengths) < 2.1 * STRETCH_ROWS
    assert sum(lengths) < len(rows) + 2 * STRETCH_ROWS


def test_hindsight_about_the_first_rows_reaches_those_that_are_tallied():
    rows, running = rows_of(), RunningVerdict()
    frozen = replace(rows.run_info, first_change_ns=int(ns(150)), noisy=True)
    for run_info, verdict in ((rows.run_info, "pass"), (frozen, "inconclusive")):
        now = replace(rows, run_info=run_info)
        result = running.judge(
            lambda a, b, now=now: now[a:b], len(rows), LiveRun(SETTINGS, run_info)
        )
        assert result.verdict == verdict
