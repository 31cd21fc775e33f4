from dataclasses import replace
from pathlib import Path

import pytest
from report.examples import BIAS_M, KINDS, LATE, MOVED, biased, judge, rows

from nino_pose_verify.data.results import Check, Finding
from nino_pose_verify.remarks import remark
from nino_pose_verify.report.terminal import comparison_table, finding_lines, headline, summary

UNTESTED = tuple(
    Check(
        f"move_world_{axis}",
        "not_tested",
        "",
        remark("needs_move", length="15 mm", axes=[f"world {axis}"]),
    )
    for axis in "yz"
)


def test_headline_gives_the_verdict_in_millimetres_and_degrees():
    assert headline(judge(rows(error_m=BIAS_M, lost=slice(2)))) == (
        "FAIL  position p95 5.39 mm (limit 5.0), orientation p95 0.00 deg (limit 2.0), "
        "1198 of 1200 samples"
    )


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("no samples", "INCONCLUSIVE  nothing to judge, 0 of 0 samples compared"),
        ("no tolerances", "(no limit set)"),
        ("too uncertain", "(limit 5.0, interval 0.0 to 20.0)"),
        ("postures", "11 of 12 postures"),
    ],
)
def test_headline_says_what_the_verdict_rests_on(kind, expected):
    assert expected in headline(KINDS[kind]())


def test_headline_names_the_motion_that_is_missing():
    assert headline(replace(judge(rows()), checks=UNTESTED)).endswith(
        "; procedure incomplete: it needs a move of 15 mm or more along world y and world z"
    )
    assert headline(replace(biased(), checks=UNTESTED)).endswith("; procedure incomplete")


def test_findings_give_the_cause_its_effect_and_the_fix():
    assert finding_lines([LATE]) == [
        "Likely cause: The mocap clock lags by 120 ms. "
        "Corrected, the error goes from 41.2 to 0.60 mm.",
        "Fix: mocap_delay_s: 0.12",
    ]


def test_two_faults_that_are_corrected_together_give_the_effect_once():
    lines = finding_lines([LATE, replace(LATE, kind="units", message="Millimetres.")])

    assert lines[0] == "Likely cause: The mocap clock lags by 120 ms."
    assert lines[1].startswith("Also: Millimetres. Corrected, ")


def test_a_fix_that_moves_a_frame_carries_a_warning():
    assert "hide a real robot error" in finding_lines([MOVED])[-1]


def test_an_unexplained_error_is_not_called_a_cause():
    finding = Finding("unexplained", "It grows with speed.", 0.01, 0.01)
    assert finding_lines([finding]) == ["Unexplained: It grows with speed."]


def test_summary_leads_with_the_verdict_and_ends_with_the_next_step():
    lines = summary(biased(LATE), Path("my run"), details=True).splitlines()

    assert lines[0].startswith("FAIL  ")
    assert lines[-2].endswith("--config 'my run/suggested.yaml'")
    assert "my run/report.html" in lines[-1]
    assert ["T1", "3", "5.39"] in [line.split()[:3] for line in lines]
    assert len(lines) < 35


@pytest.mark.parametrize(
    ("kind", "step"),
    [
        ("pass", "--out DIR"),
        ("nothing compared", "nino-verify doctor"),
        ("no tolerances", "set position_tolerance_m and orientation_tolerance_deg"),
        ("findings", "apply the fix"),
    ],
)
def test_the_next_step_suits_the_result(kind, step):
    assert step in summary(KINDS[kind](), None).rpartition("Next: ")[2]


def test_summary_lists_the_holds_that_mocap_missed():
    text = summary(judge(rows(lost=slice(100, 200))), None, details=True)

    assert "Mocap missed hold 2 at 1." in text
    assert "skipped: 100 marker_lost" in text


def test_comparison_has_one_line_for_each_recording():
    table = comparison_table(
        [("monday", judge(rows())), ("[b]", biased(LATE)), ("gone", "no such file.\nCheck it.")]
    )

    assert table.splitlines() == [
        "Recording  Verdict  p95 (mm)  p95 (deg)      Compared",
        "monday     PASS       0.0000       0.00  1200 of 1200",
        "[b]        FAIL         5.39       0.00  1200 of 1200  finding: clock_offset",
        "gone       ERROR           -          -             -  no such file. Check it.",
    ]
