from dataclasses import replace

import pytest
from corrected_arm import CORRECTIONS, OLD_URDF, write

from nino_pose_verify.errors import InputError
from nino_pose_verify.formats.models.corrections import load_robot
from nino_pose_verify.kinematics.corrections import OriginCorrection
from nino_pose_verify.settings import Settings

FULL = replace(
    CORRECTIONS, down=(0.0, 0.6, -0.8), origins={"wrist": OriginCorrection((1e-7, 0.0, -0.25))}
)


@pytest.fixture
def file(tmp_path):
    return write(tmp_path, FULL) / "corrections.yaml"


@pytest.mark.parametrize("corrections", [FULL, CORRECTIONS, replace(CORRECTIONS, joints={})])
def test_what_is_written_is_read_with_the_model_beside_it(tmp_path, corrections):
    settings = Settings(robot_corrections=write(tmp_path, corrections) / "corrections.yaml")
    model, found = load_robot(settings)
    assert (found, model.root) == (corrections, "base")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("format_version: 2", "format_version: 3\nnew: 1", "version 3, but.*Update"),
        ("format_version: 2\n", "", "there is no 'format_version'"),
        ("point_m", "piont_m", "did you mean 'point_m'"),
        ("    compliance: 0.03\n", "", "joints: 'shoulder': there is no 'compliance'"),
        ("compliance: 0.03", "compliance: .nan", "'shoulder': compliance must be a number"),
        ("compliance: 0.03", "compliance: nan", "compliance must be a number"),
        ("compliance: 0.03", "compliance: 0,03", "with a point"),
        ("compliance: 0.03", "compliance:", "compliance has no value"),
        ("[0, 0.004, 0]", "[0, 0.004]", "'elbow': backlash must be a list of 3 numbers"),
        ("[0, 0.004, 0]", "[]", "a list of 3 numbers"),
        ("reversal: 1.0e-05", "reversal: 0", "reversal must be a number from"),
        ("[0.0, 0.6, -0.8]", "[0, 0, 0]", "cannot be zero"),
        ("  elbow:", "  neck:", "joints: 'neck' is none of 'shoulder', 'elbow'"),
        ("  wrist:", "  wrst:", "origins: 'wrst' .did you mean 'wrist'"),
        ("  wrist:", "  elbow: 3\n  wrist:", "'elbow': lines of 'name: value'"),
        ("  elbow:", "  shoulder:", "set twice"),
        ("to_link: hand", "to_link: foot", "another robot model"),
        ("robot.urdf", "gone.urdf", "'gone.urdf', which is not beside it"),
    ],
)
def test_a_bad_file_is_refused(file, old, new, said):
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"corrections.yaml.*{said}"):
        load_robot(Settings(robot_corrections=file))


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("calibration.yaml", "a parameter file"),
        ("robot.urdf", "no corrections"),
        ("x", "cannot read"),
    ],
)
def test_another_file_is_refused(file, name, said):
    with pytest.raises(InputError, match=said):
        load_robot(Settings(robot_corrections=file.with_name(name)))


@pytest.mark.parametrize(
    ("name", "said"), [("old.urdf", "Use .*robot.urdf"), ("robot.urdf", "has been changed")]
)
def test_another_model_is_refused(file, name, said):
    file.with_name(name).write_text(OLD_URDF)
    with pytest.raises(InputError, match=f"another robot model.*{said}"):
        load_robot(Settings(robot_corrections=file, robot_model=file.with_name(name)))
