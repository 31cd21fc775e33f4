import math

import pytest

from nino_pose_verify.wording import DEG, MM, joined


@pytest.mark.parametrize(
    ("metres", "text"),
    [
        (0.0053852, "5.39"),
        (0.04123, "41.2"),
        (1.2346, "1235"),
        (0.000448, "0.45"),
        (-1e-12, "0.00"),
        (1e20, "1.00e+23"),
        (math.nan, "-"),
        (None, "-"),
    ],
)
def test_a_length_in_millimetres(metres, text):
    assert MM.number(metres) == text


def test_numbers_that_stand_together_share_their_decimals():
    assert MM.numbers([0.0000318, 0.0000433, 0.002]) == ["0.0318", "0.0433", "2.0000"]


def test_a_limit_reads_as_it_was_typed():
    assert (MM.limit(0.00125), DEG.limit(math.radians(3))) == ("1.25", "3.0")


def test_a_long_list_is_cut():
    assert joined(["a"]) == "a"
    assert joined(list("abcde"), most=2) == "a, b and 3 more"
