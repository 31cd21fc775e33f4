import base64
import re
from dataclasses import replace
from html.parser import HTMLParser
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from report.examples import BIAS_M, KINDS, LATE, MOVED, judge, rows, with_joints

from nino_pose_verify import Settings
from nino_pose_verify.data.results import Finding
from nino_pose_verify.report import html
from nino_pose_verify.report.html.page import report_html

NAME = "<script>$\\x$&amp;{{7*7}}"


class Page(HTMLParser):
    """A report as a reader sees it."""

    def __init__(self, result):
        super().__init__()
        self.source, self.tags, self.addresses, self._pieces = report_html(result), set(), [], []
        self.feed(self.source.partition("</style>")[2])
        self.text = " ".join(" ".join(self._pieces).split())
        self.plots = [base64.b64decode(a.partition(",")[2]).decode() for a in self.addresses]

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self._pieces.append(data)


@pytest.fixture(scope="module")
def page():
    comparison = rows(error_m=BIAS_M, lost=slice(100, 200), sliding_joints=("lift",))
    result = judge(
        with_joints(comparison, {"elbow": -np.pi / 6, "lift": 0.1}, [-np.pi / 4, 0.102]),
        gripper_frame="r_hand",
        test_conditions="Seated on a stand",
        calibration_source="fitted",
    )
    return Page(
        replace(
            result,
            findings=(MOVED, LATE),
            notes=("The robot is a stand-in.",),
            inputs={"input": "run3", "incomplete": False, "topics": {"mocap": ["/a", "/b"]}},
        )
    )


def test_the_verdict_comes_first_and_the_findings_next(page):
    parts = [
        "FAIL",
        "Findings",
        "Checks",
        "Error over time",
        "Error by axis",
        "Paths",
        "Accuracy and repeatability by target",
        "Observations",
        "Sample accounting",
        "To reproduce this test",
    ]
    places = [page.text.index(part) for part in parts]
    assert places == sorted(places)


@pytest.mark.parametrize(
    "expected",
    [
        "5.39 mm Tolerance 5.0 mm",
        "hide a real robot error",
        "The robot is a stand-in.",
        "Calculated 400.00 100.00 250.00 0.00 0.00 90.00 5.39 0.00",
        "Measured 404.00 97.00 252.00 0.00 0.00 90.00",
        "elbow (deg) lift (mm) 1 Commanded -45.00 102.00 1 Feedback -30.00 100.00",
        "Mocap missed hold 2 at 1.",
        "frozen pose. 100 8.3%",
        "Posture and support Seated on a stand Input run3 Topics mocap: /a, /b",
        "Gripper frame r_hand",
        "Source fitted",
        "recorded 2023-11-14 22:13 UTC",
        "unless they name the command",
        "no conformance",
    ],
)
def test_the_page_says(page, expected):
    assert expected in page.text


def test_the_page_needs_no_other_file(page):
    assert len(page.addresses) == 5
    assert all(address.startswith("data:image/svg+xml;") for address in page.addresses)
    assert not any("'sans-serif'" in plot for plot in page.plots)
    assert not re.search(r"url\(|@import|<script", page.source)


def test_position_only_data_is_shown_without_orientation():
    page = Page(KINDS["position only"]())

    assert "Measured 404.00 97.00 252.00 - - -" in page.text
    assert "The procedure is incomplete." in page.text
    assert "Position error" in page.plots[0]
    assert "Orientation error" not in page.plots[0]


def test_names_from_the_data_stay_text():
    comparison = with_joints(rows(8, BIAS_M, is_posture_table=True), {NAME: 0.1}, [0.1])
    result = judge(comparison, [NAME] * 8, test_conditions=NAME, mocap_body=NAME)
    page = Page(
        replace(
            result,
            reasons=(NAME,),
            notes=(NAME,),
            inputs={NAME: NAME},
            findings=(Finding(NAME, NAME, settings={"mocap_body": NAME}),),
            targets=tuple(replace(target, name=NAME) for target in result.targets),
        )
    )

    assert "script" not in page.tags
    assert f"Posture and support {NAME}" in page.text
    assert "&lt;script&gt;$\\x$" in page.plots[-1]


def test_a_long_run_stays_small_and_its_tables_are_cut():
    random = np.random.default_rng(0)
    errors_m = random.normal(0, 0.001, (60_000, 3))
    errors_m[50_000:50_100] = (0.0777, 0, 0)

    page = Page(judge(rows(60_000, errors_m, lost=random.random(60_000) < 0.1)))

    assert len(page.source) < 3_000_000
    assert "Shown: 60 of 600" in page.text
    assert "77.70" in page.text.partition("Observations")[2]


def test_every_setting_that_a_template_reads_exists():
    """Some are read only in rare branches, which no example reaches."""
    templates = Path(html.__file__).with_name("templates").glob("*.j2")
    names = {
        n for each in templates for n in re.findall(r"\bsettings\.([\w.]*\w)", each.read_text())
    }
    assert "calibration.is_fitted" in names
    attrgetter(*names)(Settings())
