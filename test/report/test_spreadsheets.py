import csv
import io
import math

import numpy as np
import pytest
from report.examples import BIAS_M, KINDS, PERIOD_NS, START_NS, judge, rows, with_joints

from nino_pose_verify.report.spreadsheets import errors_csv, observations_csv


def read(text):
    return list(csv.DictReader(io.StringIO(text)))


def read_errors(result):
    return read(b"".join(errors_csv(result)).decode())


def test_every_sample_has_a_row_with_its_exact_stamp():
    errors_m = np.random.default_rng(0).normal(0, 0.001, (9000, 3))

    table = read_errors(judge(rows(9000, errors_m)))

    assert [int(row["stamp_ns"]) for row in table] == [
        START_NS + i * PERIOD_NS for i in range(9000)
    ]
    written_m = [float(row["position_error_m"]) for row in table]
    assert written_m == pytest.approx(np.linalg.norm(errors_m, axis=1), abs=1e-11)


def test_a_skipped_sample_has_its_reason_and_no_measurement():
    skipped, compared = read_errors(judge(rows(error_m=BIAS_M, lost=[0])))[:2]

    assert (skipped["outcome"], skipped["judged"]) == ("marker_lost", "0")
    assert float(skipped["reported_x_m"]) == 0.4
    assert {skipped[name] for name in skipped if "measured" in name or "error" in name} == {""}
    assert (compared["outcome"], compared["judged"]) == ("compared", "1")
    assert [float(compared[f"measured_{axis}_m"]) for axis in "xyz"] == [0.404, 0.097, 0.252]


def test_a_point_is_given_no_orientation():
    result = KINDS["position only"]()

    for row in (read_errors(result)[0], read(observations_csv(result))[0]):
        assert row["measured_qw"] == row["orientation_error_rad"] == ""
        assert float(row["reported_qw"]) == pytest.approx(math.sqrt(0.5))


def test_observations_hold_the_joints_and_all_three_poses():
    comparison = rows(error_m=BIAS_M, lost=slice(100, 200))
    table = read(observations_csv(judge(with_joints(comparison, {"elbow": -0.5}, [-0.51]))))

    first, missed = table[:2]
    assert len(table) == 12
    assert (first["test"], first["target"]) == ("1", "T1")
    assert (first["commanded_elbow"], first["feedback_elbow"]) == ("-0.51", "-0.5")
    x_m = [float(first[f"{pose}_x_m"]) for pose in ("calculated", "reported", "measured")]
    assert x_m == pytest.approx([0.4, 0.4, 0.404])
    assert missed["measured_x_m"] == missed["position_error_m"] == missed["target"] == ""


def test_names_stay_text_in_a_spreadsheet():
    labels = ["=1+1", "@home", 'a,"b"', "two\r=lines"]

    table = read(observations_csv(judge(rows(4, is_posture_table=True), labels)))

    assert [row["test"] for row in table] == ["'=1+1", "'@home", 'a,"b"', "two =lines"]
