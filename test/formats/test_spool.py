import numpy as np
import pytest

from nino_pose_verify.data.comparison import Comparison, RunInfo
from nino_pose_verify.formats.spool import Spool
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


@pytest.mark.parametrize("usable", [True, False])
def test_any_stretch_comes_back_whether_or_not_the_disk_takes_it(tmp_path, usable):
    rows, spool = random_rows(2300), Spool(lambda: tmp_path if usable else tmp_path / "absent")
    for start in range(0, 2300, 70):
        spool.append(rows[start : start + 70])
    assert (len(spool), spool.error is None) == (2300, usable)
    for start, end in [(0, None), (0, 1), (559, 561), (560, 1120), (2000, 2290), (2250, 2300)]:
        assert_same(spool.read(FACTS, start, end), rows[start:end])
    assert len(spool.read(FACTS, 0, 0)) == 0
    assert not list(tmp_path.iterdir())
    spool.close()


def test_rows_from_before_a_model_came_have_nan_in_its_columns(tmp_path):
    rows, spool = random_rows(1200), Spool(lambda: tmp_path)
    early, nothing = rows[:600], np.empty((600, 0))
    poses = (early.reported, early.measured)
    spool.append(
        Comparison(early.stamps_ns, early.outcome, *poses, early.silence_ns, *[nothing] * 3)
    )
    spool.append(rows[600:])
    got = spool.read(FACTS)
    assert np.isnan(got.joints[:600]).all()
    assert_same(got[600:], rows[600:])
    spool.close()
