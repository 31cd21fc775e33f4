"""Every failure is described, also where no cause is known."""

from dataclasses import replace

import numpy as np
import pytest
from scenarios import (
    SETTINGS,
    bag,
    edge,
    judge,
    mocap,
    mocap_times,
    robot_times,
    run,
    shifted,
    wander,
)

from nino_pose_verify import verify
from nino_pose_verify.data.results import Finding
from nino_pose_verify.verdict.description import description, with_description


def test_a_short_error_in_a_long_run_is_given_with_its_time_length_and_size(tmp_path):
    t = robot_times(300, 20)
    position, quaternion = wander(t)
    np.savetxt(tmp_path / "robot.tum", np.column_stack([t + 100, position, quaternion]), "%.6f")
    shifted((0, 0.03, 0), 150.99, 151.79)(t, position, quaternion)
    np.savetxt(tmp_path / "mocap.tum", np.column_stack([t + 100, position, quaternion]), "%.6f")
    settings = SETTINGS.replace(gripper_frame="", max_gap_s=0.1)
    result = verify(tmp_path / "robot.tum", settings, mocap=tmp_path / "mocap.tum")
    (finding,) = result.findings
    assert (result.verdict, finding.kind) == ("fail", "unexplained")
    assert "for 0.8 s from 151.0 s on, and reaches 30.0 mm" in finding.message


def test_several_stretches_are_counted():
    def twice(*arrays):
        shifted((0.03, 0, 0), 3, 4)(*arrays)
        shifted((0.05, 0, 0), 10, 12)(*arrays)

    assert "2 times, for 3.0 s in all, from 3.0 s on, and reaches 50.0" in description(
        run(spoil=twice)
    )


def test_a_check_that_fails_alone_is_described():
    seen = mocap(wander, mocap_times(20))
    result = judge(
        bag([edge(wander, robot_times(20))], replace(seen, quaternion=1.5 * seen.quaternion))
    )
    assert [check.name for check in result.checks if check.outcome == "fail"] == ["valid_rotations"]
    (finding,) = with_description((), description(result))
    assert "The check valid_rotations fails" in finding.message


@pytest.mark.parametrize("changes", [{}, {"position_tolerance_m": None}])
def test_what_does_not_fail_is_not_described(changes):
    assert with_description((), description(run(**changes))) == ()


def test_a_known_cause_needs_no_description():
    known = (Finding("units", "Millimetres."),)
    assert with_description(known, "It fails.") == known
