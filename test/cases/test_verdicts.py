"""Small files on which a verdict can go wrong, with the values that they were made to have."""

from pathlib import Path

import pytest

from nino_pose_verify import CannotFitError, InputError, Settings, calibrate, verify
from nino_pose_verify.doctor import examine
from nino_pose_verify.formats.inputs import input_chunks

FILES = Path(__file__).parent / "files"
POS = Settings(position_tolerance_m=0.005)
TOL = POS.replace(orientation_tolerance_deg=2)
ARM = {"robot_model": FILES / "arm.urdf", "gripper_frame": "r_tcp", "reference_frame": "base_link"}


def rewritten(folder, name, change):
    """Return a copy of a table with ``change`` applied to its rows of cells, header first."""
    rows = change([line.split(",") for line in (FILES / name).read_text().splitlines()])
    (folder / name).write_text("".join(",".join(row) + "\n" for row in rows))
    return folder / name


def first_column(cells):
    return lambda rows: [rows[0], *([str(c), *r[1:]] for c, r in zip(cells, rows[1:], strict=True))]


@pytest.mark.parametrize(
    ("name", "verdict", "wrong", "after_s"),
    [("static_wrong_until_11s", "fail", 110, "11.0"), ("static_tool_change", "pass", 0, "6.0")],
)
def test_a_static_transform_holds_from_when_it_was_sent(name, verdict, wrong, after_s):
    result = verify(FILES.parent / "verdicts" / name, TOL.replace(gripper_frame="gripper"))
    assert result.verdict == verdict
    expected_m = [0.05] * wrong + [0] * (120 - wrong)
    assert result.rows.position_error_m == pytest.approx(expected_m, abs=0.001)
    (note,) = [each for each in result.notes if "'gripper'" in each]
    assert "50.0 mm" in note
    assert f" {after_s} s" in note
    blamed = ["static transform of 'gripper'" in each.message for each in result.findings]
    assert blamed == [True] * (verdict == "fail")


@pytest.mark.parametrize(("reference", "gripper"), [("world", "tool"), ("base", "tcp")])
def test_a_constant_edge_at_1_hz_hides_no_sample(reference, gripper):
    settings = TOL.replace(reference_frame=reference, gripper_frame=gripper, max_gap_s=0.15)
    result = verify(FILES / "slow_edge/run.mcap", settings, mocap=FILES / "slow_edge/mocap.tum")
    assert (result.verdict, result.samples.compared, result.samples.total) == ("fail", 81, 81)
    assert result.position_error_m.p95 == pytest.approx(0.025, abs=1e-4)


@pytest.mark.parametrize(
    "times",
    [
        [f"14:{5 + row // 2:02}:00" for row in range(20)],
        [f"14:{5 + row // 10:02}:00" for row in range(20)],
        [f"{(row // 2 + 7) % 12 + 1}:{row % 2 * 30:02}:00" for row in range(20)],
    ],
    ids=["two a minute", "ten a minute", "a clock of twelve hours"],
)
def test_postures_whose_times_repeat_or_run_backwards_are_all_judged(tmp_path, times):
    result = verify(rewritten(tmp_path, "same_minute.csv", first_column(times)), POS.replace(**ARM))
    assert (result.verdict, result.samples.compared, result.samples.total) == ("fail", 20, 20)
    assert result.position_error_m.max == pytest.approx(0.040, abs=1e-3)


def test_angles_that_are_not_read_are_named():
    result = verify(FILES / "abc_angles.csv", TOL.replace(**ARM))
    assert result.verdict == "inconclusive"
    columns = "'hand_a_deg', 'hand_b_deg', 'hand_c_deg'"
    assert f"the columns {columns}. If they hold an orientation" in " ".join(result.notes)


def test_figarohs_angles_are_judged():
    settings = TOL.replace(robot_model=FILES / "phi_angles/arm.urdf", gripper_frame="tool")
    result = verify(FILES / "phi_angles/postures.csv", settings)
    assert (result.verdict, result.orientation_error_rad.p95) == (
        "fail",
        pytest.approx(0.5, abs=1e-3),
    )


def test_an_orientation_tolerance_that_cannot_be_tested_is_inconclusive():
    result = verify(FILES / "three_points.csv", TOL)
    assert result.verdict == "inconclusive"
    assert "orientation_tolerance_deg is set" in result.reasons[0]
    assert verify(FILES / "three_points.csv", POS).verdict == "pass"


def test_pose_body_wins_over_a_body_named_reported():
    settings = TOL.replace(mocap_body="Measured", pose_body="Target")
    result = verify(FILES / "with_targets.csv", settings)
    assert result.verdict == "fail"
    assert result.position_error_m.p95 == pytest.approx(0.0421, abs=1e-4)
    assert "the poses of 'Reported'" in " ".join(result.notes)


def test_an_unknown_pose_body_is_refused_with_the_bodies():
    with pytest.raises(InputError, match=r"'Taget'.*one of 'Target', 'Measured', 'Reported'"):
        verify(FILES / "with_targets.csv", TOL.replace(pose_body="Taget"))


def test_a_commanded_pose_is_no_candidate_for_mocap():
    assert "'Measured'" in verify(FILES / "with_targets.csv", TOL).inputs["mocap_source"]


@pytest.mark.parametrize("name", ["Calculated", "FK", "tcpDesired", "Target", "robot tool"])
def test_a_pose_that_was_not_measured_is_not_taken_for_mocap(tmp_path, name):
    def renamed(rows):
        return [[cell.replace("Calculated", name) for cell in rows[0]], *rows[1:]]

    path = rewritten(tmp_path, "no_measurement.csv", renamed)
    if name in ("tcpDesired", "Target"):
        with pytest.raises(InputError, match=f"no measured poses: by the name, '{name}'"):
            verify(path, TOL)
    else:
        result = verify(path, TOL)
        assert result.verdict != "pass"
        assert result.reasons[0].code == "nothing_measured"
    assert "does not test the real robot" in " ".join(
        verify(path, TOL.replace(mocap_body=name)).notes
    )


@pytest.mark.parametrize(
    ("change", "letter"),
    [
        (lambda rows: rows, "P"),
        (lambda rows: [[row[0], *row[4:]] for row in rows], "P"),
        (lambda rows: [row[1:] for row in rows], "T"),
        (first_column(range(15)), "T"),
        (first_column([1, 2, 3] * 5), "T"),
        (first_column(["run"] * 15), "T"),
        (first_column([cell for n in range(1, 6) for cell in (f"P{n}", "", "")]), "P"),
    ],
    ids=["as it is", "no commands", "no labels", "row numbers", "trials", "one label", "merged"],
)
def test_visits_are_grouped_by_label_or_else_by_command(tmp_path, change, letter):
    targets = verify(rewritten(tmp_path, "labelled_repeats.csv", change), TOL).targets
    assert [(t.name, t.visits) for t in targets] == [(f"{letter}{n}", 3) for n in range(1, 6)]
    repeatability_mm = [1000 * target.repeatability_m for target in targets]
    assert repeatability_mm == pytest.approx([25.1, 5.2, 17.9, 10.6, 15.3], abs=0.05)


@pytest.mark.parametrize(("rows", "supported"), [(15, True), (6, False), (3, False)])
def test_doctor_and_calibrate_agree_on_a_posture_table(tmp_path, rows, supported):
    path = rewritten(tmp_path, "five_targets.csv", lambda table: table[: rows + 1])
    (line,) = examine(lambda _: (input_chunks(path, TOL), None), [TOL]).sections["Motion"]
    try:
        fitted = bool(calibrate(path, TOL))
    except CannotFitError:
        fitted = False
    assert (line.level == "ok", fitted) == (supported, supported)
