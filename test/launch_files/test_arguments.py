import pytest

from nino_pose_verify.errors import InputError
from nino_pose_verify.nodes.launching.arguments import (
    SHARED,
    Given,
    refuse_unknown,
    setting_arguments,
)
from nino_pose_verify.settings import Settings
from nino_pose_verify.sim.settings import SimSettings


@pytest.fixture
def file(tmp_path):
    def write(name, *lines):
        body = "".join(f"    {line}\n" for line in lines)
        (tmp_path / name).write_text(f"/**:\n  ros__parameters:\n{body}")
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("sample_rate_hz", "50", 50.0),
        ("position_tolerance_m", "1e-2", 0.01),
        ("mocap_body", "1", "1"),
        ("mocap_body", "'010'", "010"),
        ("gripper_frame", "no", "no"),
        ("reference_frame", "''", ""),
        ("reference_frame", '""', ""),
        ("sample_rate_hz", "''", None),
        ("test_conditions", "'Tall' stand: $(date) 'x'", "'Tall' stand: $(date) 'x'"),
        ("mocap_axes", "-y,z,x", "-y,z,x"),
        ("tool_in_gripper", "[0, 0, 0.1, 0, 0, 0, 1]", (0.0, 0.0, 0.1, 0.0, 0.0, 0.0, 1.0)),
        ("tool_in_gripper", "0 0 0.1 0 0 0 1", (0.0, 0.0, 0.1, 0.0, 0.0, 0.0, 1.0)),
        ("moving_joints", "[a, 'b']", ("a", "b")),
        ("moving_joints", "elbow,yaw", ("elbow", "yaw")),
        ("calibrated_for", "mocap_axes=x,-z,y,mocap_body=1", ("mocap_axes=x,-z,y", "mocap_body=1")),
        ("calibrated_for", "''", ()),
        ("fault", "units,backlash", ("units", "backlash")),
    ],
)
def test_typed_text_becomes_the_settings_own_type(name, typed, value):
    assert repr(Given({name: typed}).grippers(None, Settings, SimSettings)) == repr([{name: value}])


def test_arguments_win_over_the_calibration_which_wins_over_config(file):
    texts = {
        "config": file("a.yaml", "jump_m: 1", "jump_deg: 1", "max_gap_s: 1", "mocap_delay_s: 1")
        + ", "
        + file("b.yaml", "jump_deg: 2", "max_gap_s: 2", "mocap_delay_s: 2"),
        "calibration": file("c.yaml", "max_gap_s: 3", "mocap_delay_s: 3"),
        "mocap_delay_s": "4",
        "jump_m": "",
    }
    (values,) = Given(texts).grippers(file("default.yaml", "min_coverage: 0"), Settings)
    assert values == {"jump_m": 1, "jump_deg": 2, "max_gap_s": 3, "mocap_delay_s": 4}


def test_the_default_file_serves_without_config(file):
    assert Given({}).grippers(file("default.yaml", "jump_m: 7"), Settings) == [{"jump_m": 7}]


def test_each_section_is_a_gripper_unless_the_namespace_picks_one(tmp_path):
    (tmp_path / "both.yaml").write_text(
        "/**: {ros__parameters: {jump_m: 1, jump_deg: 1}}\n"
        "/left/**: {ros__parameters: {jump_m: 2}}\n"
        "/right/**: {ros__parameters: {jump_deg: 3}}\n"
    )
    texts = {"config": str(tmp_path / "both.yaml"), "max_gap_s": "4"}
    left = {"namespace": "left", "jump_m": 2, "jump_deg": 1, "max_gap_s": 4}
    right = {"namespace": "right", "jump_m": 1, "jump_deg": 3, "max_gap_s": 4}
    assert Given(texts).grippers(None, Settings) == [left, right]
    assert Given({**texts, "namespace": "/right"}).grippers(None, Settings) == [right]


def test_a_repeated_config_keeps_every_file():
    command_line = ["config:=a.yaml", "rqt:=true", "config:=b.yaml"]
    assert Given({"config": "b.yaml"}, command_line).files("config") == ["a.yaml", "b.yaml"]
    assert Given({"config": "included.yaml"}, command_line).files("config") == ["included.yaml"]


def test_a_comma_may_be_part_of_a_file_name(file):
    path = file("arm, left.yaml", "jump_m: 1")
    assert Given({"config": path}).files("config") == [path]


def test_bad_input_names_its_cause(file):
    for texts, message in [
        ({"config": "nowhere.yaml"}, "nowhere.yaml: cannot read"),
        ({"calibration": "nowhere.yaml"}, "nowhere.yaml: cannot read"),
        ({"config": file("a.yaml", "jump_n: 1")}, "did you mean 'jump_m'"),
        ({"jump_m": "0,5"}, "jump_m must be a number.*with a point"),
    ]:
        with pytest.raises(InputError, match=message):
            Given(texts).grippers(None, Settings)


def test_switches():
    assert Given({"rqt": "True"}).switch("rqt")
    assert not Given({"rqt": "0"}).switch("rqt")
    with pytest.raises(InputError, match="rqt must be true or false, not 'ture'"):
        Given({"rqt": "ture"}).switch("rqt")


def test_a_misspelt_argument_is_refused():
    declared = [*SHARED, *setting_arguments(Settings)]
    refuse_unknown(["rqt", "gripper_frame", "launch-prefix"], declared)
    with pytest.raises(InputError, match=r"'griper_frame' \(did you mean 'gripper_frame'"):
        refuse_unknown(["griper_frame"], declared)
