"""The verdict on a run that goes on, at a cost that does not grow with it.

Older rows are tallied once. The judged errors, coverage, gross errors and holds come from the tally
and so from every row. The checks that look at poses get the latest rows, and examples of the older.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.live_run import LiveRun
from nino_pose_verify.data.results import VerificationResult
from nino_pose_verify.geometry.arrays import Bools
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.verdict.judged_samples import spread_out
from nino_pose_verify.verdict.live_run import judge_run
from nino_pose_verify.verdict.statistic import REST_CAP_S, rows_in
from nino_pose_verify.verdict.tally import Tally, tallied

#: Rows are tallied so many at a time, and as many again stay at hand. At 100 Hz that is 100 s,
#: which is longer than the test motion.
STRETCH_ROWS = 10_000
#: An example is so many consecutive rows, at 100 Hz a move and a hold. Together, the examples are
#: as many rows as a verdict looks at for the noise.
_EXAMPLE_ROWS, _EXAMPLES = 500, 40
#: So many poses of an example stand for its path.
_POSES_AN_EXAMPLE = 50

#: Returns the run's rows from one number up to another.
Read = Callable[[int, int], Comparison]


class _Example(NamedTuple):
    rows: Comparison
    judged: Bools


class RunningVerdict:
    """Judges the rows of one run, under one set of settings, again and again."""

    def __init__(self) -> None:
        self._start_anew(None)

    def judge(self, read: Read, count: int, run: LiveRun) -> VerificationResult:
        """Judge the first ``count`` rows. The result's own ``rows`` are only some of them."""
        run_info = run.run_info
        hindsight = run_info.position_only, run_info.first_change_ns, run_info.noisy
        if hindsight != self._hindsight:  # It changes what became of the earlier rows.
            self._start_anew(hindsight)
        while count - self._tallied >= 2 * STRETCH_ROWS:
            self._close(self._read(read, self._tallied + STRETCH_ROWS), run)
        rows, tally = self._read(read, count), None
        if self._tally:
            tally = self._tally.then(tallied(rows, run.settings, first=self._lead)[1])
            examples = [each.rows for each in self._examples]
            rows = Comparison.concatenate([*examples, rows[self._lead :]], run_info)
        return judge_run(rows, replace(run, captures=()), tally)

    def _start_anew(self, hindsight: object) -> None:
        self._hindsight, self._tallied, self._lead, self._start_s = hindsight, 0, 0, 0.0
        self._tally: Tally | None = None
        self._examples: list[_Example] = []

    def _read(self, read: Read, end: int) -> Comparison:
        """Return the rows that are not tallied, after those that lead into them."""
        return replace(read(self._tallied - self._lead, end), start_s=self._start_s)

    def _close(self, rows: Comparison, run: LiveRun) -> None:
        samples, tally = tallied(rows, run.settings, first=self._lead)
        self._tally = self._tally.then(tally) if self._tally else tally
        self._tallied += STRETCH_ROWS
        # These are copies, so that an example does not keep its whole stretch in memory.
        pieces = np.arange(self._lead, len(rows)).reshape(-1, _EXAMPLE_ROWS)
        new = [_Example(rows[each], samples.judged[each]) for each in pieces]
        self._examples = _most_different(self._examples + new)
        # No check looks further back from a row than a rest counts for.
        self._lead = min(rows_in(rows, REST_CAP_S), STRETCH_ROWS)
        self._start_s = float(rows.elapsed_s[-self._lead])


def _most_different(examples: list[_Example]) -> list[_Example]:
    """Keep the first, which times count from, and those with most of the key poses.

    Those of the judged rows count again, so that they stay however few they are.
    """
    step = _EXAMPLE_ROWS // _POSES_AN_EXAMPLE
    poses = Pose.concatenate([each.rows.reported[::step] for each in examples])
    judged = np.concatenate([each.judged[::step] for each in examples])
    keys = spread_out(poses).astype(int)
    keys[judged] += spread_out(poses[judged])
    counts = keys.reshape(len(examples), -1).sum(axis=1)
    counts[0] = counts.max() + 1
    return [examples[i] for i in np.sort(np.argsort(counts, kind="stable")[-_EXAMPLES:])]
