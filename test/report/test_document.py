import json
import math
from dataclasses import replace

import numpy as np
import pytest
from report.examples import BIAS_M, KINDS, LATE, biased, judge, rows

from nino_pose_verify.data.results import Finding
from nino_pose_verify.report.document import result_document


def test_gives_the_errors_in_metres_and_radians():
    document = result_document(judge(rows(error_m=BIAS_M, lost=slice(10)), mocap_delay_s=0.01))

    assert document["format_version"] == 1
    assert document["verdict"] == "fail"
    assert document["samples"]["skipped"] == {"marker_lost": 10}
    assert (document["samples"]["total"], document["samples"]["compared"]) == (1200, 1190)
    assert set(document["position_error_m"]) == {"rmse", "mean", "median", "std", "p95", "max"}
    assert document["position_error_m"]["rmse"] == pytest.approx(math.sqrt(29) / 1000)
    assert document["judged"]["position"] == {
        "error_m": pytest.approx(math.sqrt(29) / 1000),
        "tolerance_m": 0.005,
        "uncertainty_m": 0.0,
        "interval_m": pytest.approx([math.sqrt(29) / 1000] * 2),
        "budget_m": dict.fromkeys(("mocap_noise", "slow_mocap_error", "timing", "frames"), 0.0),
        "outcome": "fail",
    }
    assert document["judged"]["orientation"]["tolerance_rad"] == pytest.approx(math.pi / 90)
    assert document["calibration"]["source"] == "given"
    assert document["calibration"]["gripper_in_body"] == [0, 0, 0, 0, 0, 0, 1]


def test_lists_targets_holds_and_findings():
    document = result_document(biased(LATE))

    assert [target["visits"] for target in document["targets"]] == [3, 3, 3, 3]
    assert document["targets"][0]["measured"][:3] == pytest.approx([0.404, 0.097, 0.252])
    assert document["target_distances"][0]["reported_m"] == pytest.approx(0.1)
    assert len(document["holds"]) == 12
    assert document["findings"][0]["settings"] == {"mocap_delay_s": 0.12}
    assert document["findings"][0]["joints"] == {}


def test_position_only_data_has_no_orientation():
    document = result_document(KINDS["position only"]())

    assert document["orientation_error_rad"] is None
    assert document["judged"]["orientation"]["error_rad"] is None
    assert document["holds"][0]["measured"][3:] == [None] * 4
    assert document["targets"][0]["measured"][3:] == [None] * 4
    assert document["procedure_complete"] is False


def test_numpy_values_become_plain_and_nan_becomes_null():
    finding = Finding("units", "", math.nan, math.inf, settings={"x": np.array([1.0, np.nan])})
    result = replace(biased(finding), inputs={"frames": np.int64(3), "cut": np.bool_(True)})

    document = json.loads(json.dumps(result_document(result), allow_nan=False))

    assert document["findings"][0]["position_before_m"] is None
    assert document["findings"][0]["position_after_m"] is None
    assert document["findings"][0]["settings"] == {"x": [1.0, None]}
    assert document["inputs"] == {"frames": 3, "cut": True}
