import pytest
import yaml

from nino_pose_verify import InputError, Pose, Settings
from nino_pose_verify.settings.kinds import specs
from nino_pose_verify.settings.parameter_files import format_parameter_file, grippers_in

HEAD = "/**:\n  ros__parameters:\n"


@pytest.fixture
def config(tmp_path):
    def write(*lines, name="lab.yaml", head=HEAD, encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes((head + "".join(f"    {line}\n" for line in lines)).encode(encoding))
        return path

    return write


def test_later_files_and_then_values_win(config):
    first = config("jump_m: 1", "jump_deg: 10", "gripper_frame: a", name="first.yaml")
    second = config("jump_deg: 20", "gripper_frame: b")
    settings = Settings.load(first, second, gripper_frame="c")
    assert (settings.jump_m, settings.jump_deg, settings.gripper_frame) == (1.0, 20.0, "c")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("mocap_body: 1", "1"),
        ("mocap_body: 010", "010"),
        ("gripper_frame: no", "no"),
        ("gripper_frame: /hand", "hand"),
        ("reference_frame: ''", ""),
        ("mocap_delay_s: -1e-05", -1e-05),
        ("sample_rate_hz: 50", 50.0),
        ("mocap_axes: Y_UP", "x,-z,y"),
        ("mocap_axes: [-y, z, x]", "-y,z,x"),
        ("tool_in_gripper: [0, 0, 0.1, 0, 0, 0, 1]", (0, 0, 0.1, 0, 0, 0, 1)),
        ("position_tolerance_m:", None),
    ],
)
def test_values_as_people_type_them(config, line, expected):
    assert getattr(Settings.load(config(line)), line.partition(":")[0]) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(config, encoding):
    assert Settings.load(config("mocap_body: Tür\r", encoding=encoding)).mocap_body == "Tür"


def test_sections_of_other_nodes_and_ros_parameters_are_passed_over(config):
    head = "driver:\n  ros__parameters:\n    port: 3\n/lab/pose_verifier:\n  ros__parameters:\n"
    assert Settings.load(config("jump_m: 2", "use_sim_time: true", head=head)).jump_m == 2


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        (["griper_frame: a"], "did you mean 'gripper_frame'"),
        (["jump_m: 1", "jump_m: 2"], "set twice"),
        (["position_tolerance_m: 0,005"], "with a point"),
        (["position_tolerance_m: -1"], "above 0"),
        (["position_tolerance_m: .nan"], "must be a number"),
        (["sample_rate_hz: 1e9"], "to 10000"),
        (["mocap_axes: x,x,z"], "each of x, y and z once"),
        (["gripper_in_body: [0, 0, 0, 0, 0, 0, 0]"], "length 0"),
        (["gripper_in_body: [0, 0, 0]"], "qx, qy, qz, qw"),
        (["pose_convention: opengl"], "one of rep103"),
        (["mocap_topic: a", "mocap_frame: b"], "Keep one"),
        (["jump_m: [1"], "not valid YAML at line"),
        ([f"k{i}: 1" for i in range(10_001)], "limit of 20000 keys and values"),
        (["a: &a [1, 1]", "b: &b [*a, *a]", "c: [*b, *b]"], "aliases"),
        (["PK\x03\x04\x00"], "not readable as text"),
        (["a: " + "[" * 5000], "nested"),
        (["# " + "x" * 10**6], "too large"),
    ],
)
def test_bad_files_are_refused_with_the_cause(config, lines, said):
    with pytest.raises(InputError, match=said):
        Settings.load(config(*lines))


def test_a_flat_or_missing_file_is_refused(config, tmp_path):
    with pytest.raises(InputError, match="ros__parameters"):
        Settings.load(config("jump_m: 1", head=""))
    with pytest.raises(InputError, match=r"absent\.yaml: cannot read"):
        Settings.load(tmp_path / "absent.yaml")


def test_a_written_file_reads_back_and_has_floats_that_ros_takes(tmp_path):
    settings = Settings(
        gripper_in_body=Pose((1e-05, 0, 2)),
        mocap_body='1: "a" # b\nc',
        mocap_clock_offset_s=-1.7e9,
        calibrated_for=["mocap_body=7"],
    )
    path = tmp_path / "saved.yaml"
    path.write_text(format_parameter_file(settings.as_dict(), ["two\nlines: here"]))
    assert Settings.load(path) == settings
    stored = yaml.safe_load(path.read_text())["/**"]["ros__parameters"]
    assert {type(value) for value in stored["gripper_in_body"]} == {float}


def test_a_calibration_supplies_only_the_frames_that_nothing_else_sets(config):
    path = config('calibrated_for: ["gripper_frame=hand", "mocap_axes=x,-z,y"]')
    settings = Settings.load(path, gripper_frame="foot")
    assert (settings.gripper_frame, settings.mocap_axes) == ("foot", "x,-z,y")


def test_a_model_is_looked_for_beside_the_file_that_names_it(config, tmp_path):
    path = config("robot_model: robot.urdf")
    assert Settings.load(path).robot_model == "robot.urdf"
    (tmp_path / "robot.urdf").touch()
    assert Settings.load(path).robot_model == str(tmp_path / "robot.urdf")


def flattened(settings, file):
    """Return the settings as they come back from one file, such as a recording's."""
    file.write_text(format_parameter_file(settings.as_dict()))
    return Settings.load(file)


@pytest.mark.parametrize(
    ("route", "own_m"),
    [
        (lambda own, fit: Settings.load(fit), 0),
        (lambda own, fit: Settings.load(own, fit), 0.004),
        (lambda own, fit: Settings.load(fit, own), 0.004),
        (lambda own, fit: Settings.load(own, fit, fit).replace(gripper_frame="hand"), 0.004),
        (lambda own, fit: Settings.load(fit, position_uncertainty_m=0.004), 0.004),
        (lambda own, fit: Settings.load(fit).replace(position_uncertainty_m=0.004), 0.004),
        (lambda own, fit: Settings.load(own, fit).with_fitted_uncertainty(0.1, 0), 0.004),
        (lambda own, fit: Settings.load(own).with_fitted_uncertainty(0.1, 0), 0.004),
        (lambda own, fit: Settings(**Settings.load(fit).as_dict()), 0),
        (lambda own, fit: flattened(Settings.load(own, fit), own), 0.004),
    ],
)
def test_the_users_own_uncertainty_is_remembered_beneath_a_fits(tmp_path, route, own_m):
    own, fit = tmp_path / "own.yaml", tmp_path / "fit.yaml"
    own.write_text("/**: {ros__parameters: {position_uncertainty_m: 0.004}}")
    fit.write_text(
        "/**: {ros__parameters: {position_uncertainty_m: 0.05, calibration_source: fitted}}"
    )
    settings = route(own, fit)
    assert settings.with_own_uncertainty().position_uncertainty_m == own_m
    assert settings == Settings(**settings.as_dict())


TWO_ARMS = """\
{left}
    gripper_frame: l_hand
    gripper_in_body: [0.1, 0, 0, 0, 0, 0, 1]
    position_tolerance_m: 0.002
{right}
    gripper_frame: r_hand
/**:
  ros__parameters:
    position_tolerance_m: 0.005
"""


@pytest.fixture(
    params=[
        "/{}/**:\n  ros__parameters:",
        "/{}/pose_verifier:\n  ros__parameters:",
        "{}:\n pose_verifier:\n  ros__parameters:",
        "/{}:\n  ros__parameters:",
    ]
)
def two_arms(request, tmp_path):
    heads = {side: request.param.format(side) for side in ("left", "right")}
    (tmp_path / "arms.yaml").write_text(TWO_ARMS.format(**heads))
    return tmp_path / "arms.yaml"


def test_each_gripper_gets_its_own_section_over_the_shared_one(two_arms):
    assert grippers_in([two_arms], specs(Settings)) == ["left", "right"]
    left, right = (Settings.load(two_arms, namespace=name) for name in ("left", "/right"))
    assert (left.gripper_frame, left.gripper_in_body[0]) == ("l_hand", 0.1)
    assert (right.gripper_frame, right.gripper_in_body[0]) == ("r_hand", 0)
    assert (left.position_tolerance_m, right.position_tolerance_m) == (0.002, 0.005)
    assert right.namespace == "right"


@pytest.mark.parametrize(
    ("namespace", "said"),
    [
        ("", "several grippers: 'left', 'right'"),
        ("rigth", "did you mean 'right'"),
        ("2nd arm", "start no part of it with a digit"),
    ],
)
def test_sections_of_several_grippers_are_never_merged(two_arms, namespace, said):
    with pytest.raises(InputError, match=said):
        Settings.load(two_arms, namespace=namespace)


def test_a_file_for_one_gripper_leaves_the_other_alone(two_arms, tmp_path):
    file = tmp_path / "calibration.yaml"
    file.write_text(format_parameter_file({"mocap_delay_s": 0.1}, namespace="left"))
    delays = [Settings.load(two_arms, file, namespace=n).mocap_delay_s for n in ("left", "right")]
    assert delays == [0.1, 0]
    assert Settings.load(file) == Settings(mocap_delay_s=0.1)


SHIFTED = (0.1, 0, 0, 0, 0, 0, 1)


@pytest.mark.parametrize(
    ("values", "needs"),
    [
        ({}, True),
        ({"mocap_in_reference": SHIFTED}, False),
        ({"calibration_source": "fitted"}, False),
        ({"mocap_in_reference": SHIFTED, "mocap_in_reference_source": "surveyed"}, True),
        ({"mocap_in_reference": SHIFTED, "gripper_in_body_source": "pivoted"}, True),
    ],
)
def test_frames_that_are_missing_or_half_surveyed_need_a_calibration(values, needs):
    assert Settings(**values).calibration.lacks_frames == needs


LENGTHS = ("position_tolerance_m", "command_tolerance_m", "position_uncertainty_m")


@pytest.mark.parametrize("name", LENGTHS)
@pytest.mark.parametrize(
    ("typed", "remedy"),
    [
        ("5mm", "write 0.005"),
        ("2 MM", "write 0.002"),
        ("1,5 cm", "write 0.015"),
        ("0.004 m", "write 0.004"),
        ("0,005", "with a point"),
        (5000, "in metres"),
    ],
)
def test_a_length_that_is_not_in_metres_is_refused_with_the_remedy(name, typed, remedy, config):
    for route in (
        lambda: Settings(**{name: typed}),
        lambda: Settings().replace(**{name: typed}),
        lambda: Settings.from_values({name: typed}),
        lambda: Settings.load(config(f"{name}: {typed}")),
        lambda: Settings.load(config("calibration_source: fitted"), **{name: typed}),
    ):
        with pytest.raises(InputError, match=f"{name} must be .*{remedy}"):
            route()


def test_a_fits_uncertainty_is_not_taken_for_millimetres():
    assert not Settings().with_fitted_uncertainty(3, 0).unusual_lengths
    own = Settings(position_uncertainty_m=1).with_fitted_uncertainty(3, 0)
    assert own.unusual_lengths == {"position_uncertainty_m": 1}
