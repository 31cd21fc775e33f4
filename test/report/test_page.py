import base64
import re
from dataclasses import replace
from html.parser import HTMLParser
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_hex
from report.examples import BIAS_M, KINDS, LATE, MOVED, judge, rows, with_joints

from nino_pose_verify import Settings
from nino_pose_verify.data.results import Finding
from nino_pose_verify.remarks import remark
from nino_pose_verify.report import html
from nino_pose_verify.report.answer import answer
from nino_pose_verify.report.html.figures import RED
from nino_pose_verify.report.html.page import report_html
from nino_pose_verify.report.html.plots_time import errors_figure
from nino_pose_verify.report.html.traces import Traces
from nino_pose_verify.report.next_step import next_step
from nino_pose_verify.report.tables import UNREPORTED, UNREPORTED_MEANS

NAME = "<script>$\\x$&amp;{{7*7}}"


class Page(HTMLParser):
    """A report as a reader sees it."""

    def __init__(self, result):
        super().__init__()
        self.source, self.tags, self.addresses = report_html(result), set(), []
        self._pieces, self._divs = [], []
        self.feed(self.source.partition("</style>")[2])
        self.text = " ".join(" ".join(text for text, _ in self._pieces).split())
        self.in_sight = " ".join(" ".join(t for t, folded in self._pieces if not folded).split())
        self.plots = [base64.b64decode(a.partition(",")[2]).decode() for a in self.addresses]

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "srcset", "href")]
        if tag == "div":
            self._divs.append(dict(attrs).get("class"))

    def handle_endtag(self, tag):
        if tag == "div":
            self._divs.pop()

    def handle_data(self, data):
        self._pieces.append((data, "folded" in self._divs))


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


def test_the_answer_comes_first_and_then_the_picture_the_cause_and_the_next_step(page):
    parts = [
        "FAIL The gripper is 5.39 mm off, and 5 mm is allowed.",
        "How far off",
        MOVED.message,
        LATE.message,
        "Next step",
        "The robot is a stand-in.",
        "Checks that do not pass",
        "What was not tested",
        "Observations",
    ]
    places = [page.in_sight.index(part) for part in parts]
    assert places == sorted(places)


@pytest.mark.parametrize("kind", ["pass", "no samples", "too uncertain", "postures"])
def test_only_checks_that_pass_or_were_not_tested_are_folded(kind):
    result = KINDS[kind]()
    page = Page(result)
    assert answer(result) in page.in_sight
    assert next_step(result, None)[1:].replace("'", "") in page.in_sight.replace("'", "")
    for check in result.checks:
        assert check.detail in page.text
        if check.outcome in ("fail", "inconclusive"):
            assert check.name in page.in_sight and check.detail in page.in_sight
        else:
            assert check.detail not in page.in_sight


def test_twelve_readings_of_a_ruler_take_few_words():
    page = Page(KINDS["postures"]())
    assert len(page.in_sight.split()) <= 400 < len(page.text.split()) / 2
    assert "Your measurements missed posture 6" in page.in_sight
    assert "a turn in place" in page.in_sight.partition("What was not tested")[2]
    assert "The row has no measurement. 1 8.3%" in page.text


@pytest.mark.parametrize("guessed", [False, True])
def test_warnings_stay_in_sight_and_so_does_the_reading_after_a_guess(guessed):
    how = [remark("time_guessed" if guessed else "time_in", given="t", unit="ms")]
    reading = remark("read_as", file="a.csv", form="motion", rows=4, how=how, more=False)
    warnings = remark("part_cut", file="a.mcap"), remark("calibration_rows", share=0.5), "Plain."
    page = Page(replace(KINDS["no samples"](), notes=(reading, *warnings)))
    assert all(each in page.in_sight for each in warnings)
    assert (page.text.count(reading), reading in page.in_sight) == (1, guessed)


def test_the_picture_has_a_red_bar_for_each_posture_over_the_limit():
    errors_mm = np.array([1, 7, 4.9, 5.1])
    result = judge(rows(4, np.outer(errors_mm, [0.001, 0, 0]), is_posture_table=True))
    bars = errors_figure(result, Traces.of(result)).axes[0].containers[-1]
    assert {to_hex(bar.get_facecolor()) for bar in bars} == {RED}
    drawn = [(bar.get_x() + bar.get_width() / 2, bar.get_height()) for bar in bars]
    np.testing.assert_allclose(drawn, [(2, 7), (4, 5.1)])


def test_the_unreported_scatter_is_explained_where_it_has_a_column():
    result = KINDS["postures"]()
    scattered = [replace(each, repeatability_m=0.003) for each in result.targets]
    plain, page = Page(result), Page(replace(result, targets=tuple(scattered)))
    assert UNREPORTED in page.text and UNREPORTED_MEANS in page.text
    assert UNREPORTED not in plain.text and UNREPORTED_MEANS not in plain.text


def test_what_is_folded_is_hidden_on_screens_alone(page):
    """No browser may be relied on to print what is inside a closed <details>."""
    inside = re.findall(r"<details>(.*?)</details>", page.source, re.DOTALL)
    assert len(inside) == page.source.count('</details>\n<div class="folded">') > 8
    assert all(re.fullmatch("<summary>.*</summary>", each) for each in inside)
    on_screens = re.search(r"@media screen \{.*?\n\}", page.source, re.DOTALL)[0]
    assert ".folded { display: none; }" in on_screens
    assert not re.search(r"\.folded.*display", page.source.replace(on_screens, ""))


@pytest.mark.parametrize(
    "expected",
    [
        "5.39 mm Limit 5.0 mm",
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
    assert len(page.addresses) == 6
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
    assert "min_coverage" in names
    attrgetter(*names)(Settings())
