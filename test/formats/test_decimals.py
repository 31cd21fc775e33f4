import re
from decimal import Decimal

import numpy as np
import pytest

from nino_pose_verify.formats.tables.decimals import Cells, parse_decimals, split_columns

VALUES = (np.random.default_rng(1).normal(size=3000) * np.tile([1, 1000, 1e-4], 1000)).tolist()


def parsed(cells, mark="."):
    return parse_decimals(Cells.of(cells), mark)


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("form", ["%.9f", "%.3f", "%.0f", "%+g", "%.8E"])
def test_values_are_those_that_python_parses(form, mark):
    cells = [form % value for value in VALUES]
    values = parsed([cell.replace(".", mark) for cell in cells], mark).as_floats()
    assert values.tolist() == [float(cell) for cell in cells]


@pytest.mark.parametrize("form", ["%r", "%.18e", "%.25f"])
def test_long_numbers_are_right_to_the_last_bit_but_one(form):
    values = [*VALUES, 1e-7 / 3]
    cells = [form % value for value in values]
    np.testing.assert_array_max_ulp(parsed(cells).as_floats(), np.array([*map(float, cells)]), 1)


def test_only_well_formed_numbers_are_known():
    rng = np.random.default_rng(2)
    cells = ["".join(rng.choice([*"00123..+-eE, x\u0662"], n)) for n in rng.integers(0, 8, 20_000)]
    cells += ["9" * 41, "1e12345"]
    number = re.compile(r"[+-]?(\d{1,40}(\.\d*)?|\.\d+)([eE][+-]?\d{1,4})?", re.ASCII)
    decimals = parsed(cells)
    assert decimals.known.tolist() == [bool(number.fullmatch(cell)) for cell in cells]
    pairs = zip(cells, decimals.as_floats(), decimals.known, strict=True)
    usable = [(float(c), value) for c, value, known in pairs if known and abs(float(c)) < 1e30]
    np.testing.assert_allclose(*np.transpose(usable), rtol=1e-15, atol=1e-290)


def test_scaling_rounds_both_signs():
    column = parsed(["1.26", "-1.26", "1.24", "1e-30"])
    assert column.scaled(1).tolist() == [13, -13, 12, 0]
    assert column.scaled(3).tolist() == [1260, -1260, 1240, 0]


def test_a_unix_time_keeps_its_nanoseconds():
    cells = ["1700000000.123456789", "1.700000000123456789e+09", "1700000000.123456789000"]
    assert parsed(cells).scaled(9).tolist() == [int(Decimal(cell) * 10**9) for cell in cells]


@pytest.mark.parametrize(
    ("lines", "delimiter"),
    [(["1,é,3", "4, ,6"], ","), (["1;é;3;;", "4;;6;;"], ";"), (["  1 é\t3", "4   x 6 "], " ")],
)
def test_even_lines_are_split_at_once(lines, delimiter):
    columns = split_columns(lines, delimiter, [0, 2], 3, 3)
    assert (columns[0].texts(), columns[2].texts()) == (["1", "4"], ["3", "6"])


@pytest.mark.parametrize("delimiter", ", ")
@pytest.mark.parametrize(
    "lines", [["1 2", "3"], ["1 2 3", "4"], ["1", "2 3 4"], ["1 2 3", "4 5 6"], ['"1 2"', "3 4"]]
)
def test_other_lines_are_left_to_the_caller(lines, delimiter):
    lines = [line.replace(" ", delimiter) for line in lines]
    assert split_columns(lines, delimiter, [0], 2, 2) is None
