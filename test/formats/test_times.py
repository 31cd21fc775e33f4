from decimal import Decimal

import numpy as np
import pytest
from formats.table_samples import read

from nino_pose_verify.errors import InputError

UNIX_NS = [1_700_000_000_123_456_000, 1_700_000_000_133_456_000]


def stamps(folder, header, cells, **settings):
    text = f"{header},x,y,z\n" + "".join(f"{cell},1,2,3\n" for cell in cells)
    return read(folder, text, **settings).streams[0].stamps_ns.tolist()


@pytest.mark.parametrize("form", ["{:.9f}", "{:.12f}", "{:.18e}", "{:f}", "{:.6f}"])
def test_stamps_keep_every_digit(tmp_path, form):
    ns = 1_700_000_000 * 10**9 + np.cumsum(np.random.default_rng(0).integers(1, 10**8, 300))
    cells = [form.format(Decimal(int(each)).scaleb(-9).normalize()) for each in ns]
    assert stamps(tmp_path, "time", cells) == [int(Decimal(cell) * 10**9) for cell in cells]


def test_stamps_of_differing_lengths_and_signs(tmp_path):
    cells = ["0", ".25", "0.29999999999999999", "+9.5", "10", "1.05e1"]
    expected = [0, 250_000_000, 300_000_000, 9_500_000_000, 10**10, 10_500_000_000]
    assert stamps(tmp_path, "t_s", cells) == expected
    assert stamps(tmp_path, "t_s", ["-0.5", "1e-3", *cells]) == [-500_000_000, 10**6, *expected]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("time", ["1700000000123.456", "1700000000133.456"]),
        ("Timestamp", ["1700000000123456", "1700000000133456"]),
        ("stamp", ["1700000000123456000", "1700000000133456000"]),
        ("sec,nsec", ["1700000000,123456000", "1700000000,133456000"]),
        ("stamp.sec,stamp.nanosec", ["1700000000,123456000", "1700000000,133456000"]),
        ("time", ["2023-11-14 22:13:20.123456", "2023-11-14T23:13:20.133456+01:00"]),
        ("time,stamp", ["1700000000.123456,0", "1700000000.133456,0"]),
    ],
)
def test_unix_times_need_no_unit(tmp_path, header, cells):
    assert stamps(tmp_path, header, cells) == UNIX_NS


def test_whole_steps_need_a_unit(tmp_path):
    with pytest.raises(InputError, match="--time-units"):
        stamps(tmp_path, "time", [0, 10, 20])
    assert stamps(tmp_path, "time", [0, 10, 20], time_units="ms") == [0, 10**7, 2 * 10**7]
    assert stamps(tmp_path, "time [us]", [0, 1000], time_units="ms") == [0, 10**6]


def test_simulated_nanoseconds_are_not_taken_for_unix_seconds(tmp_path):
    with pytest.raises(InputError, match="--time-units"):
        stamps(tmp_path, "time", [1_500_000_000, 1_510_000_000, 1_520_000_000])


def test_the_other_tables_unit_is_not_forced_on_seconds(tmp_path):
    assert stamps(tmp_path, "time", [0, 0.01], time_units="ms") == [0, 10**7]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.40372E+18"] * 6, "spreadsheet may have rounded"),
        (["0.1", "", "0.3"], "line 3: the row has no time"),
        (["0.1", "0.2", "0.3", "1e20"], "line 5: the time 1e\\+20 s is out of range"),
        (["01/02/2024 10:00:00"], "line 2: .* may have the day or the month first"),
    ],
)
def test_unusable_times_are_refused(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        stamps(tmp_path, "time", cells)


@pytest.mark.parametrize(
    "cell", ["14.11.2023 22:13:20", "14/11/2023 22:13:20", "11/14/2023 10:13:20 PM"]
)
def test_dates_that_can_be_read_in_one_way_only(tmp_path, cell):
    assert stamps(tmp_path, "time", [cell]) == [17 * 10**17]


@pytest.mark.parametrize("day", [45244, 739204, 2460262.5], ids=["Excel", "MATLAB", "Julian"])
def test_day_numbers_count_from_their_own_epoch(tmp_path, day):
    found = stamps(tmp_path, "time", [day, day + 0.5], time_units="days")
    assert found == [1_699_920_000 * 10**9, 1_699_963_200 * 10**9]


def test_times_of_day_run_on_past_midnight(tmp_path):
    expected = [86_399_900_000_000, 86_400_000_000_000, 86_400_100_000_000]
    assert stamps(tmp_path, "time", ["23:59:59.9", "00:00:00.0", "00:00:00.1"]) == expected


def test_a_spreadsheets_minutes_and_seconds(tmp_path):
    assert stamps(tmp_path, "time", ["0:59.5", "01:00.25"]) == [59_500_000_000, 60_250_000_000]
