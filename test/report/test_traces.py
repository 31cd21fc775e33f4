from dataclasses import replace

import numpy as np
import pytest
from report.examples import BIAS_M, KINDS, judge, rows

from nino_pose_verify.report.html.traces import COLUMNS, Traces, path_rows


def test_one_bad_sample_in_a_long_run_survives_thinning():
    errors_m = np.zeros((60_000, 3))
    errors_m[31_234, 1] = -0.05
    result = judge(rows(60_000, errors_m))

    traces = Traces.of(result)

    assert len(traces.x) <= COLUMNS
    column = np.argmax(traces.position_m[:, 1])
    assert traces.position_m[column] == pytest.approx([0, 0.05])
    assert traces.in_world_m[1, column] == pytest.approx([-0.05, 0])
    assert traces.x[column] == pytest.approx(312.34, abs=600 / COLUMNS)
    chosen = path_rows(result.rows, 700)
    assert 31_234 in chosen
    assert len(chosen) <= 700


def test_gripper_axes_turn_with_the_gripper():
    traces = Traces.of(judge(rows(error_m=BIAS_M)))

    assert traces.in_world_m[:, 0, 0] == pytest.approx([0.004, -0.003, 0.002])
    assert traces.in_gripper_m[:, 0, 0] == pytest.approx([-0.003, -0.004, 0.002])
    assert traces.gaps == traces.dropouts == []


def test_lost_frames_are_a_gap_and_a_single_one_is_a_dropout():
    traces = Traces.of(judge(rows(12_000, lost=[*range(3000, 4000), 9000])))

    assert traces.gaps == [pytest.approx((30, 10), abs=0.2)]
    assert traces.dropouts == [pytest.approx((90, 0.15), abs=0.15)]


def test_a_silent_robot_is_a_gap_that_no_line_crosses():
    comparison = rows(trailing_silence_ns=4_000_000_000)[np.r_[:300, 500:1200]]

    traces = Traces.of(judge(comparison))

    assert traces.gaps == [pytest.approx(span, abs=0.03) for span in [(3, 2), (12, 4)]]
    assert traces.x[np.isnan(traces.position_m[:, 0])] == pytest.approx([5])


def test_time_goes_on_where_the_stamps_ran_backwards():
    traces = Traces.of(KINDS["rewound"]())

    assert np.all(np.diff(traces.x) > 0)
    assert traces.rewinds == pytest.approx([6], abs=0.02)


def test_only_settled_samples_are_drawn_as_judged():
    result = judge(rows())
    traces = Traces.of(replace(result, judged_rows=np.arange(1200) >= 600))

    assert traces.x[~np.isnan(traces.judged_position_m[:, 0])].min() == pytest.approx(6, abs=0.02)
