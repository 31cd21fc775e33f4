from dataclasses import replace

import numpy as np
import pytest
from scenarios import (
    SETTINGS,
    bag,
    chunks,
    edge,
    judge,
    live_rows,
    mocap,
    mocap_times,
    ns,
    robot_times,
    run,
    through,
)

from nino_pose_verify.verdict.evaluation import evaluate

CORNERS = [(0.3, 0, 0.3, 0, 0, 0), (0.4, 0, 0.3, 0, 0, 0), (0.4, 0.1, 0.3, 0, 0, 1)]
MOTION, DURATION_S = through(CORNERS * 2)


def stale_until(end_s):
    def spoil(t, p, q):
        p[t < end_s], q[t < end_s] = (1, 2, 0.5), (0, 0, 0, 1)

    return spoil


def trembling(spoil=None, noise_m=0.0):
    robot = edge(MOTION, robot_times(DURATION_S))
    tremor = np.random.default_rng(0).normal(0, 0.0002, robot.position.shape)
    seen = mocap(MOTION, mocap_times(DURATION_S), noise_m, spoil)
    return bag([replace(robot, position=robot.position + tremor)], seen)


def test_an_old_pose_that_a_noisy_stream_begins_with_is_lost():
    result = run(MOTION, DURATION_S, 0.0002, stale_until(1))
    assert (result.verdict, result.position_error_m.max < 0.001) == ("pass", True)
    assert result.samples.skipped == {"marker_lost": 101}


def test_mocap_that_never_changes_fails_no_robot_that_stops_on_its_way():
    result = run(MOTION, DURATION_S, spoil=stale_until(np.inf))
    assert (result.verdict, result.samples.compared) == ("inconclusive", 0)


def test_a_reported_pose_that_trembles_at_rest_does_not_freeze_mocap():
    result = judge(trembling(), judged_samples="settled")
    assert (result.verdict, result.samples.coverage > 0.98) == ("pass", True)


def freeze_on_the_way(t, p, q):
    p[(t > 2) & (t < 2.3)] = p[t <= 2][-1]


@pytest.mark.parametrize(
    ("spoil", "noise_m"), [(freeze_on_the_way, 0), (stale_until(1), 0.0002), (stale_until(3), 0)]
)
def test_any_batching_skips_the_same_samples(spoil, noise_m):
    recording = trembling(spoil, noise_m)
    rows, _ = live_rows(chunks(recording, ns(np.arange(0, 30, 0.15))), SETTINGS)
    batched = evaluate(rows, SETTINGS)
    assert batched.samples.skipped["marker_lost" if noise_m else "mocap_still"] > 20
    assert batched.rows.outcome.tolist() == judge(recording).rows.outcome.tolist()
