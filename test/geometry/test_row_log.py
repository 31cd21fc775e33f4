from dataclasses import replace

import numpy as np
import pytest

from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.geometry.row_log import RowLog, joined


def stream(stamps, turns=True):
    stamps = np.array(stamps, dtype=np.int64)
    return PoseStream(
        stamps, np.outer(stamps, (1.0, 2, 3)), np.ones((len(stamps), 4)) if turns else None
    )


@pytest.mark.parametrize("seed", range(5))
def test_it_holds_what_a_list_would_and_leaves_earlier_views_alone(seed):
    rng = np.random.default_rng(seed)
    log, wanted, views, count = RowLog(stream([])), [], [], 0
    for size in rng.integers(0, 9, 60):
        new = list(range(count, count + size))
        log.append(stream(new))
        wanted, count = wanted + new, count + size
        if rng.random() < 0.3:
            dropped = rng.integers(len(wanted) + 1)
            assert log.take(dropped).stamps_ns.tolist() == wanted[:dropped]
            wanted = wanted[dropped:]
        views.append((log.rows, wanted))
        assert log.since(count - 2).stamps_ns.tolist() == wanted[-2:]
    assert all(rows.position[:, 0].tolist() == stamps for rows, stamps in views)


def test_rows_are_sorted_in_and_the_first_of_a_stamp_stays():
    log = RowLog(stream([1, 5]))
    log.insert(replace(stream([5, 3]), position=np.zeros((2, 3))))
    assert (log.rows.stamps_ns.tolist(), log.rows.position[:, 0].tolist()) == ([1, 3, 5], [1, 0, 5])


def test_a_column_is_nan_where_a_batch_lacks_it():
    whole = joined(stream([1], False), [stream([2]), stream([3], False)])
    assert np.isnan(whole.quaternion[:, 0]).tolist() == [True, False, True]
    assert joined(stream([1], False), [stream([2], False)]).quaternion is None
