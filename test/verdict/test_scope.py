import json

import numpy as np
import pytest
from scenarios import run, shifted, wander

from nino_pose_verify import Settings, verify
from nino_pose_verify.report.document import result_document
from nino_pose_verify.report.html.page import report_html
from nino_pose_verify.report.terminal import summary

TIMES = np.arange(0, 20, 0.01)


def test_the_box_and_the_speeds_are_those_of_the_motion():
    scope, position = run().scope, wander(TIMES)[0]
    speed = np.linalg.norm(np.gradient(position, TIMES, axis=0), axis=1)
    np.testing.assert_allclose(scope.box_m, [position.min(axis=0), position.max(axis=0)], atol=1e-6)
    assert scope.speed_m_per_s.highest == pytest.approx(speed.max(), rel=0.01)
    assert scope.speed_m_per_s.median == pytest.approx(np.median(speed), rel=0.02)


def test_a_pass_names_its_slips_everywhere():
    def slips(*arrays):
        for start_s, size_m in ((3, 0.04), (9, 0.045), (15, 0.04)):
            shifted((size_m, 0, 0), start_s, start_s + 0.2)(*arrays)

    result = run(spoil=slips)
    worst = result_document(result)["scope"]["worst_position"]
    assert result.verdict == "pass"
    assert (worst["error_m"], worst["times_over"]) == (pytest.approx(0.045, abs=1e-4), 3)
    assert 9 <= worst["at_s"] <= 9.2
    assert worst["seconds_over"] == pytest.approx(0.6, abs=0.05)
    for text in (summary(result, None), report_html(result)):
        assert "45.0 mm at 9." in text
        assert "over the limit 3 times" in text
    assert "taken as exact" in summary(result, None, details=True)
    assert "taken as exact" in report_html(result)


def test_each_joints_range_stands_beside_its_limits(tmp_path):
    (tmp_path / "arm.urdf").write_text(
        '<robot name="r"><link name="a"/><link name="b"/><link name="c"/>'
        '<joint name="turn" type="revolute"><parent link="a"/><child link="b"/><axis xyz="0 0 1"/>'
        '<limit lower="-1" upper="1" effort="1" velocity="1"/></joint>'
        '<joint name="slide" type="prismatic"><parent link="b"/><child link="c"/>'
        '<limit lower="0" upper="0.4" effort="1" velocity="1"/></joint></robot>'
    )
    rows = [
        (f"P{i}", a, r, r * np.cos(a), r * np.sin(a), 0.002 * (i == 2))
        for i, (a, r) in enumerate([(0, 0.1), (0.5, 0.2), (0.2, 0.3), (0.1, 0.15)])
    ]
    lines = ["label,turn,slide,x_m,y_m,z_m", *(",".join(map(str, row)) for row in rows)]
    (tmp_path / "postures.csv").write_text("\n".join(lines))
    settings = Settings(
        robot_model=tmp_path / "arm.urdf",
        reference_frame="a",
        gripper_frame="c",
        position_tolerance_m=0.005,
    )
    result = verify(tmp_path / "postures.csv", settings)
    scope = json.loads(json.dumps(result_document(result)))["scope"]
    assert scope["joints"] == [
        {"name": "turn", "unit": "rad", "covered": [0, 0.5], "limits": [-1, 1], "share": 0.25},
        {
            "name": "slide",
            "unit": "m",
            "covered": [0.1, 0.3],
            "limits": [0, 0.4],
            "share": pytest.approx(0.5),
        },
    ]
    assert (scope["speed_m_per_s"], scope["worst_position"]["posture"]) == (None, "P2")
    assert "turn 29 of 115 deg and slide 200 of 400 mm" in summary(result, None, details=True)
