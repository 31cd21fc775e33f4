import pytest

from nino_pose_verify.formats.tables.units import split_unit


@pytest.mark.parametrize(
    "header",
    ["x (mm)", "x[mm]", "x_mm", "x MM", "x/mm", "x in mm", "x [Millimetres]", "x \uff08mm\uff09"],
)
def test_spellings_of_a_unit(header):
    assert split_unit(header) == ("x", "mm")


@pytest.mark.parametrize("header", ["arm_left_1_joint", "left_foot", "Rot[0]", "m", "S"])
def test_a_name_without_a_unit_stays_whole(header):
    assert split_unit(header) == (header, None)


def test_an_unknown_unit_is_handed_on():
    assert split_unit("x (yd)") == ("x", "yd")
