from dataclasses import replace

import numpy as np
import pytest

from nino_pose_verify import InputError, Settings, calibrate
from nino_pose_verify.data.comparison import Comparison, RunInfo
from nino_pose_verify.data.live_run import LiveRun
from nino_pose_verify.data.results import Finding, Hold
from nino_pose_verify.formats.journal import Journal, read_journal
from nino_pose_verify.geometry.pose import Pose

FACTS = RunInfo()


def random_rows(count):
    rng = np.random.default_rng(0)
    return Comparison(
        rng.integers(-(2**63), 2**63 - 1, count),
        rng.integers(0, 6, count),
        Pose.from_values(rng.normal(size=(count, 7))),
        Pose.from_values(rng.normal(size=(count, 7))),
        rng.integers(0, 10**10, count),
        *(rng.normal(size=(count, width)) for width in (7, 3, 3)),
    )


def assert_same(got, wanted):
    for name in ("stamps_ns", "outcome", "silence_ns", "calculated", "joints", "commands"):
        np.testing.assert_array_equal(getattr(got, name), getattr(wanted, name))
    for name in ("reported", "measured"):
        values = [getattr(rows, name).as_values() for rows in (got, wanted)]
        np.testing.assert_allclose(*values, rtol=0, atol=1e-15)


@pytest.fixture
def journal(tmp_path):
    journal = Journal(lambda: tmp_path / "run")
    yield journal
    journal.close()


@pytest.fixture
def committed(journal, tmp_path):
    (tmp_path / "run").mkdir()
    journal.append(random_rows(100))
    journal.commit(journal.kept, LiveRun(Settings()))
    return tmp_path / "run"


@pytest.mark.parametrize("usable_from", [0, 700, 9000])
def test_every_row_comes_back_whether_or_not_the_disk_takes_it(journal, tmp_path, usable_from):
    rows, earlier = random_rows(2300), []
    for start in range(0, 2300, 70):
        if start == usable_from:
            (tmp_path / "run").mkdir()
        earlier.append(journal.kept)
        journal.append(rows[start : start + 70])
    assert (len(journal), journal.error is None) == (2300, usable_from < 2300)
    assert len(journal.kept.parts) <= 1
    assert_same(journal.kept.read(FACTS), rows)
    assert_same(earlier[12].read(FACTS), rows[:840])


def test_rows_from_before_a_model_came_have_nan_in_its_columns(journal, tmp_path):
    (tmp_path / "run").mkdir()
    rows, nothing = random_rows(1200), np.empty((600, 0))
    journal.append(replace(rows[:600], calculated=nothing, joints=nothing, commands=nothing))
    journal.append(rows[600:])
    got = journal.kept.read(FACTS)
    assert np.isnan(got.joints[:600]).all()
    assert_same(got[600:], rows[600:])


def test_all_that_is_known_of_a_run_comes_back(journal, committed):
    X = Pose([1.0, 2.0, 3.0])
    run = LiveRun(
        Settings(mocap_body="a\n<b>", required_checks=("origin",), position_tolerance_m=0.01),
        RunInfo(joint_names=("a",), joint_limits=((-np.inf, 1.0),), mocap_span_ns=(1, 2**62 + 1)),
        {"input": "x\udcff"},
        ("a note",),
        ("an obstacle",),
        (Finding("units", "In mm.", np.float64(1), settings={"mocap_in_reference": (1.0, 2.0)}),),
        (Hold("capture 1", 0.0, 1.0, 5, X, X, None, {"a": 0.5}, {}, 0.0, None),),
        ended=True,
    )
    journal.commit(journal.kept, run)
    assert read_journal(committed)[1] == run


def test_what_a_power_cut_leaves_after_the_last_commit_is_not_read(journal, committed):
    journal.append(random_rows(50))
    with (committed / "samples.bin").open("ab") as file:
        file.write(bytes(1001))
    (committed / ".run.json.partial").write_text('{"format_ver')
    rows, run = read_journal(committed)
    assert_same(rows, random_rows(100))
    assert not run.ended


@pytest.mark.parametrize(
    ("name", "spoil", "said"),
    [
        ("samples.bin", lambda data: data[:-1], "is cut short"),
        ("samples.bin", lambda data: bytes(len(data)), "only zeros"),
        ("run.json", lambda data: data[:200], "is not as a verifier wrote it"),
        ("run.json", lambda _: b"[]", "is not as a verifier wrote it"),
        ("run.json", lambda data: data.replace(b'version": 1', b'version": 2'), "later release"),
    ],
)
def test_a_damaged_folder_is_refused(committed, name, spoil, said):
    (committed / name).write_bytes(spoil((committed / name).read_bytes()))
    with pytest.raises(InputError, match=said):
        read_journal(committed)


@pytest.mark.parametrize("from_byte", [64 * 240, 64 * 240 + 30, 64 * 240 + 200, 99 * 240 + 100])
def test_a_zeroed_tail_is_read_up_to_there_and_counts_as_lost(committed, from_byte):
    data = (committed / "samples.bin").read_bytes()
    (committed / "samples.bin").write_bytes(data[:from_byte].ljust(len(data), b"\0"))
    rows, run = read_journal(committed)
    assert from_byte // 240 - 1 <= len(rows) <= from_byte // 240
    assert_same(rows, random_rows(100)[: len(rows)])
    assert (rows.run_info.surviving_share, run.ended) == (len(rows) / 100, False)


def test_other_commands_say_what_the_folder_is(committed):
    with pytest.raises(InputError, match="holds errors and no raw data"):
        calibrate(committed)
