"""Tables that students type, with values worked out by hand or by numpy."""

import html
import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from nino_pose_verify import InputError, PoseSeries, Settings, verify, write_report
from nino_pose_verify.cli.main import main
from nino_pose_verify.report.terminal import summary

FILES = Path(__file__).parent / "files"
TOL = Settings(position_tolerance_m=0.005, orientation_tolerance_deg=2)
DH = TOL.replace(robot_model=FILES / "dh.csv", dh_convention="standard")


def numbers(name):
    """Return the columns after the first."""
    return np.genfromtxt(FILES / name, delimiter=",", skip_header=1)[:, 1:]


def check(result, name):
    return next(each for each in result.checks if each.name == name)


def page_text(result, folder):
    page = write_report(result, folder).read_text()
    body = re.sub(r"<(style|svg).*?</\1>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def test_the_worked_example_needs_no_orientation(capsys):
    assert main(["verify", str(FILES / "worked_example.csv"), "--json"]) == 3
    document = json.loads(capsys.readouterr().out)
    assert document["position_error_m"]["max"] == pytest.approx(29**0.5 / 1000)
    assert document["orientation_error_rad"] is None
    assert document["holds"][0]["reported"][3:] == [None] * 4


def test_a_robot_without_orientation_cannot_pass_an_orientation_tolerance(tmp_path):
    p = numbers("droop.csv")[:, 6:9]
    head = "robot_x_mm,robot_y_mm,robot_z_mm,ruler_x_mm,ruler_y_mm,ruler_z_mm"
    np.savetxt(
        path := tmp_path / "t.csv", np.hstack([p, p + 1]), "%g", ",", header=head, comments=""
    )
    assert verify(path, TOL.replace(orientation_tolerance_deg=None)).verdict == "pass"
    result = verify(path, TOL)
    assert result.verdict == "inconclusive"
    assert "the robot gives no orientation" in check(result, "orientation_error").detail
    with pytest.raises(InputError, match="tool_in_gripper has no direction"):
        verify(path, TOL.replace(tool_in_gripper=(0, 0, 0.1, 0, 0, 0, 1)))


def test_feedback_is_a_prefix_of_a_joint():
    result = verify(FILES / "feedback_prefix.csv", DH)
    assert check(result, "calculated_pose").outcome == "pass"
    assert result.holds[0].joints["q2"] == pytest.approx(np.radians(40.2))
    assert result.holds[0].commanded_joints["q2"] == pytest.approx(np.radians(40))


@pytest.mark.parametrize("settings", [TOL, DH])
def test_calculated_against_reported_is_never_a_pass(settings):
    loose = settings.replace(position_tolerance_m=0.02, orientation_tolerance_deg=10)
    result = verify(FILES / "no_measurement.csv", loose)
    table = numbers("no_measurement.csv")
    errors_m = np.linalg.norm(table[:, 3:6] - table[:, 9:12], axis=1) / 1000
    assert result.position_error_m.max == pytest.approx(errors_m.max())
    assert result.verdict == "inconclusive"
    assert result.reasons[0].code == "nothing_measured"
    assert (
        verify(FILES / "no_measurement.csv", loose.replace(position_tolerance_m=1e-4)).verdict
        == "fail"
    )


def test_a_drooping_joint_is_named_and_is_judged_only_on_request():
    result, table = verify(FILES / "droop.csv", DH), numbers("droop.csv")
    assert result.verdict == "pass"
    assert "The joint q2 rests 10.1 deg from its command" in summary(result, None)
    behind_rad = np.radians(table[:, 3:6] - table[:, :3])
    assert [each.mean for each in result.following] == pytest.approx(behind_rad.mean(axis=0))
    assert result.commanded_error_m.max == pytest.approx(0.042, abs=0.0005)
    for tolerance_m, verdict in ((0.005, "fail"), (0.05, "pass")):
        judged = verify(FILES / "droop.csv", DH.replace(command_tolerance_m=tolerance_m))
        assert (judged.verdict, check(judged, "commanded_pose").outcome) == (verdict, verdict)


def test_accuracy_is_from_the_target_to_the_barycentre_of_its_visits():
    result, table = verify(FILES / "with_targets.csv", TOL), numbers("with_targets.csv")
    sent_m, measured_m = table[:, 1:4] / 1000, table[:, -6:-3] / 1000
    errors_m = np.linalg.norm(measured_m - sent_m, axis=1)
    assert result.commanded_error_m.mean == pytest.approx(errors_m.mean())
    assert len(result.targets) == 5
    for target in result.targets:
        rows = list(target.holds)
        expected_m = np.linalg.norm(measured_m[rows].mean(axis=0) - sent_m[rows[0]])
        assert target.commanded_accuracy_m == pytest.approx(expected_m)


def test_a_command_tolerance_without_commands_is_no_pass():
    result = verify(FILES / "five_targets.csv", TOL.replace(command_tolerance_m=0.1))
    assert check(result, "commanded_pose").outcome == "inconclusive"
    assert result.verdict != "pass"


def test_one_typo_has_one_p95_and_its_row(tmp_path):
    result, table = verify(FILES / "one_typo.csv", TOL), numbers("one_typo.csv")
    p95_mm = np.percentile(np.linalg.norm(table[:, 6:9] - table[:, 12:15], axis=1), 95)
    assert result.judged_position_m.error * 1000 == pytest.approx(p95_mm)
    for text in (summary(result, None), page_text(result, tmp_path)):
        assert f"{p95_mm:.1f}" in text
        assert "55.2" not in text
        assert "row 8 (P3)" in text


def test_each_check_says_what_is_true():
    result = verify(FILES / "joint_offset.csv", TOL)
    assert "within 25 deg of that direction" in check(result, "move_world_z").detail
    widest_mm = max(target.repeatability_m for target in result.targets) * 1000
    assert f"scatter by up to {widest_mm:.2f} mm" in check(result, "repeatability").detail


def test_the_report_works_through_the_worst_posture(tmp_path):
    result = verify(FILES / "joint_offset.csv", DH.replace(author="<b>Ana</b>", robot_name="N3"))
    text, table = page_text(result, tmp_path), numbers("joint_offset.csv")
    assert re.search(r"Date: \d{4}-\d\d-\d\d.* Author: <b>Ana</b> Robot: N3", text)
    errors_mm = np.linalg.norm(table[:, 6:9] - table[:, 12:15], axis=1)
    row, T = int(errors_mm.argmax()), np.tile(np.eye(4), (2, 1, 1))
    poses = table[row, 6:].reshape(2, 6)
    turns = Rotation.from_euler("xyz", poses[:, 3:], degrees=True)
    T[:, :3, :3], T[:, :3, 3] = turns.as_matrix(), poses[:, :3]
    maths = text.partition(f"The maths, for row {row + 1}")[2]
    shown = [np.array(m.split(), float) for m in re.findall(r"= ((?:-?[\d.]+ ){9,16})", maths)]
    inverse = np.linalg.inv(T[0])
    for cells, expected in zip(shown, [*T, np.eye(3), inverse, inverse @ T[1]], strict=True):
        np.testing.assert_allclose(cells, expected.ravel(), atol=0.0051)
    assert "det R = 1.000000" in maths
    assert f"= {errors_mm[row]:.2f} mm" in maths
    assert f"= {np.degrees((turns[0].inv() * turns[1]).magnitude()):.2f} deg" in maths


@pytest.mark.parametrize(
    ("term", "meaning"),
    [("p95", "95% of the postures"), ("RP", "three standard deviations"), ("U", "95 times in 100")],
)
def test_the_report_defines_a_term_where_it_first_appears(tmp_path, term, meaning):
    text = page_text(verify(FILES / "joint_offset.csv", TOL), tmp_path)
    assert meaning in text[re.search(rf"\b{term}\b", text).start() :][:110]


def test_the_fix_for_a_robot_without_orientation_can_be_applied():
    p = np.random.default_rng(0).uniform(0.1, 0.3, (12, 3))
    robot, ruler = PoseSeries(None, p), PoseSeries(None, np.round(p + np.array([0.02, 0, 0]), 3))
    limits = Settings(position_tolerance_m=0.005)
    [finding] = verify(robot, limits, mocap=ruler).findings
    fixed = verify(robot, limits.replace(**finding.settings), mocap=ruler)
    assert fixed.position_error_m.max < 0.001
