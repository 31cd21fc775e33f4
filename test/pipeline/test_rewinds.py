import numpy as np
import pytest
from scenarios import SETTINGS, ns

from nino_pose_verify import InputError
from nino_pose_verify.data.recording import PoseStream
from nino_pose_verify.pipeline.rewinds import Rewinds
from nino_pose_verify.pipeline.watermark import Watermark

FILE = Watermark.of(SETTINGS, live=False)


def passes(stamps_ns, cuts=()):
    """Return the rows of each pass."""
    stream = PoseStream(np.array(stamps_ns), np.arange(len(stamps_ns))[:, None], None)
    rewinds, found = Rewinds(), [[]]
    batches = [({"s": stream[rows]}, FILE) for rows in np.split(np.arange(len(stream)), cuts)]
    for streams, watermark in [*batches, ({}, FILE.until())]:
        for number, parts in enumerate(rewinds.split(streams, watermark)):
            found += [[]] * bool(number)
            found[-1] = found[-1] + [int(r) for s in parts.values() for r in s.position[:, 0]]
    return found


def test_a_rewind_cuts_and_a_stray_or_unset_stamp_is_left_out():
    stamps_ns = ns([5, 5.1, 99, 5.2, 5.3, 5.4, 1, 1.1, 4, 4.1])
    stamps_ns[4] = 0
    assert passes(stamps_ns) == [[0, 1, 3, 5], [6, 7, 8, 9]]


@pytest.mark.parametrize("start_ns", [0, int(ns(0))])
def test_the_passes_do_not_depend_on_the_batches(start_ns):
    rng = np.random.default_rng(0)
    for _ in range(300):
        steps_s = rng.choice([0.1, -0.3, 3, -3], 20, p=[0.7, 0.1, 0.1, 0.1])
        stamps_ns = start_ns + np.round((60 + np.cumsum(steps_s)) * 1e9).astype(np.int64)
        stamps_ns[rng.random(20) < 0.15] = 0
        assert passes(stamps_ns, np.sort(rng.integers(0, 20, 8))) == passes(stamps_ns)


def test_too_many_rewinds_are_refused():
    with pytest.raises(InputError, match="run backwards 1000 times"):
        passes(ns(-2 * np.arange(1002)))
