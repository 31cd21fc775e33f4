"""The faults that the simulator cannot make, from the benchmark's own generator."""

import pytest

from bench.diagnosis import cases, run
from bench.diagnosis_faults import OUTSIDE

PAIRS = [
    ("handedness", "quaternion_order"),
    ("inverted_transform", "clock_offset"),
    ("angle_units", "euler_order"),
    ("clock_offset", "world_offset"),
    ("tool_offset", "joint_offset"),
    ("joint_sign", "backlash"),
]


@pytest.mark.parametrize("kinds", [*([kind] for kind in OUTSIDE), *PAIRS], ids="+".join)
def test_the_faults_are_named_and_the_suggestion_passes(kinds):
    outcome = run(next(cases(kinds, 1, first_seed=0)))
    assert outcome.right, outcome.findings
    assert outcome.fixed is not False


def test_healthy_runs_have_no_finding():
    assert [run(case).findings for case in cases([], 2, first_seed=0)] == [()] * 2
