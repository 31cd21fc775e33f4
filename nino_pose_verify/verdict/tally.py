"""What a verdict needs of every single row. The tallies of consecutive stretches add up."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.data.comparison import Comparison, Outcome
from nino_pose_verify.data.results import Hold
from nino_pose_verify.data.scope import Excursion
from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.pipeline.mocap.held_frames import without_frozen_start
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.checks.excursions import Gross, gross_errors
from nino_pose_verify.verdict.checks.losses import stuck
from nino_pose_verify.verdict.commanded import with_commands
from nino_pose_verify.verdict.holds import find_holds
from nino_pose_verify.verdict.judged_samples import JudgedSamples
from nino_pose_verify.verdict.limits import Limit
from nino_pose_verify.verdict.scope import excursion
from nino_pose_verify.verdict.statistic import Weighed, missed_periods

#: The 30 visits to each target of ISO 9283, for some 30 targets.
_MOST_HOLDS = 1000


@dataclass(frozen=True)
class Tally:
    """Of some consecutive rows."""

    outcomes: Ints
    """How many rows have each `Outcome`."""
    judged: int
    silent: int
    """The samples that the robot would have given between them, while mocap ran on."""
    seen: Weighed
    """1 for the time to be judged that was compared, and 0 for the rest of it."""
    errors: tuple[Weighed, ...]
    """In position and in orientation."""
    calculated: tuple[Weighed, ...]
    """The same of the calculated pose against the reported one, in bins."""
    with_joints: int
    """How many judged rows have that."""
    last_rest: int
    """The number of the rest that the last row is in, where the first row's is 0."""
    excursions: tuple[Excursion, ...]
    """In position and any orientation. Empty if no row is judged."""
    gross: tuple[Gross, ...]
    """Likewise."""
    stuck: str
    """Why mocap that stood still is no evidence, if it did."""
    holds: tuple[Hold, ...]

    def then(self, later: Tally) -> Tally:
        """Return the tally of these rows and the next, in a size that does not grow with them."""

        def both(own: Sequence[Weighed], other: Sequence[Weighed]) -> tuple[Weighed, ...]:
            return tuple(a.then(b, self.last_rest) for a, b in zip(own, other, strict=True))

        excursions = tuple(map(Excursion.then, self.excursions, later.excursions))
        return Tally(
            self.outcomes + later.outcomes,
            self.judged + later.judged,
            self.silent + later.silent,
            self.seen.then(later.seen, self.last_rest),
            both(self.errors, later.errors),
            both(self.calculated, later.calculated),
            self.with_joints + later.with_joints,
            later.last_rest,
            excursions or self.excursions or later.excursions,
            tuple(map(Gross.then, self.gross, later.gross)) or self.gross or later.gross,
            self.stuck or later.stuck,
            _some_of(self.holds + later.holds),
        )


def tallied(
    rows: Comparison, settings: Settings, labels: Sequence[str] = (), first: int = 0
) -> tuple[JudgedSamples, Tally]:
    """Select the rows to judge, and tally those from ``first`` on. Earlier ones only lead in.

    ``labels`` names each row of a posture table.
    """
    rows = without_frozen_start(rows)
    settled, holds = find_holds(rows, settings, labels, first)
    samples = JudgedSamples(rows, rows.compared, settings, settled)
    samples = replace(samples, judged=rows.compared & samples.to_judge)
    own, weights = np.arange(len(rows)) >= first, samples.weights
    judged, limits = samples.judged & own, (samples.position, samples.orientation)
    errors = rows.position_error_m, rows.orientation_error_rad
    count = 2 - rows.run_info.position_only if judged.any() else 0
    known = [*zip(errors, limits, strict=True)][:count]
    wanted = own & (samples.to_judge | (rows.outcome == Outcome.WRONG_FRAME))
    start = weights.rest_at(first)
    last_rest = weights.rest_at(len(rows) - 1) - start

    def weighed(each: Floats, limit: Limit) -> Weighed:
        return weights.of_errors(each, judged, limit.tolerance).from_rest(start)

    calculated = tuple(w.binned(last_rest) for w in map(weighed, rows.calculated_errors, limits))
    return samples, Tally(
        outcomes=np.bincount(rows.outcome[first:], minlength=len(Outcome)),
        judged=int(judged.sum()),
        silent=missed_periods(rows.silence_ns[first:], rows.period_ns, settings),
        seen=weights.of_flags(rows.compared, wanted).from_rest(start),
        errors=tuple(map(weighed, errors, limits)),
        calculated=calculated,
        with_joints=int(np.isfinite(rows.calculated[judged, :1]).sum()),
        last_rest=last_rest,
        excursions=tuple(excursion(samples, *each, labels, first) for each in known),
        gross=tuple(gross_errors(samples, *each) for each in known),
        stuck=stuck(samples),
        holds=with_commands(holds, rows.run_info),
    )


def _some_of(holds: Sequence[Hold]) -> tuple[Hold, ...]:
    """Number the holds anew. Of too many, each has the same chance to stay, however old it is."""
    lots = [zlib.crc32(str(hold.stamp_ns).encode()) for hold in holds]
    kept = np.sort(np.argsort(lots)[:_MOST_HOLDS]).tolist()
    return tuple(replace(holds[i], label=str(number)) for number, i in enumerate(kept, start=1))
