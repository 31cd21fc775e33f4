import json

import pytest
from scenarios import bag, edge, mocap, mocap_times, robot_times, shifted, wander

from nino_pose_verify.formats.bags.writer import write_bag

BOTH = """\
/**:
  ros__parameters: {position_tolerance_m: 0.005, orientation_tolerance_deg: 2.0}
/left/**:
  ros__parameters:
    gripper_frame: l_hand
    mocap_topic: /left_body
    mocap_in_reference: [0.0, 0.0, -0.5, 0.0, 0.0, 0.0, 1.0]
/right/**:
  ros__parameters: {gripper_frame: r_hand, mocap_topic: /right_body}
"""


@pytest.fixture
def visit(tmp_path):
    """A good left arm, whose mocap needs its own section, and a right arm that is 20 mm off."""

    def later(t):
        return wander(t + 7)

    edges = [
        edge(wander, robot_times(8), child="l_hand"),
        edge(later, robot_times(8), child="r_hand"),
    ]
    left = mocap(wander, mocap_times(8), 0.0001, shifted((0, 0, 0.5)), "/left_body")
    right = mocap(later, mocap_times(8), 0.0001, shifted((0.02, 0, 0)), "/right_body")
    write_bag(tmp_path / "bag", bag(edges, left, right))
    (tmp_path / "both.yaml").write_text(BOTH)
    return tmp_path / "bag", "--config", tmp_path / "both.yaml"


def test_each_gripper_is_judged_under_its_own_section_in_one_report(cli, visit, tmp_path):
    status, out, _ = cli("verify", *visit, "--out", tmp_path / "out")
    joint = json.loads((tmp_path / "out/result.json").read_text())
    left, right = joint["grippers"]["left"], joint["grippers"]["right"]
    assert (status, joint["verdict"], left["verdict"]) == (1, "fail", "pass")
    assert left["position_error_m"]["p95"] < 0.001
    assert right["position_error_m"]["p95"] == pytest.approx(0.02, abs=0.001)
    assert json.loads((tmp_path / "out/right/result.json").read_text()) == right
    page = (tmp_path / "out/report.html").read_text()
    assert "l_hand" in page
    assert "r_hand" in page
    assert [line.split()[:2] for line in out.splitlines()[-3:]] == [
        ["left:", "PASS"],
        ["right:", "FAIL"],
        ["Report", "for"],
    ]


def test_a_namespace_picks_one_gripper(cli, visit):
    status, out, _ = cli("verify", *visit, "--namespace", "left", "--json")
    assert (status, json.loads(out)["verdict"]) == (0, "pass")


def test_a_gripper_that_cannot_be_verified_keeps_the_whole_from_passing(cli, visit, tmp_path):
    visit[-1].write_text(BOTH.replace("r_hand", "r_hnad"))
    status, out, _ = cli("verify", *visit, "--out", tmp_path / "out", "--json")
    joint = json.loads(out)
    assert (status, joint["verdict"]) == (2, "inconclusive")
    assert joint["grippers"]["left"]["verdict"] == "pass"
    assert "did you mean 'r_hand'" in joint["grippers"]["right"]["error"]
    assert "r_hnad" in (tmp_path / "out/report.html").read_text()
