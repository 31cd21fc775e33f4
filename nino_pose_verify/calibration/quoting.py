"""The errors that a fit quotes. They are those that `verify` gives for the same rows and frames."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.calibration.takes import Take
from nino_pose_verify.data.calibration_results import FitErrors
from nino_pose_verify.data.comparison import Comparison, Outcome
from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.stack import Values
from nino_pose_verify.estimation.terms.term import LabTerm
from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.verdict.judged_samples import JudgedSamples
from nino_pose_verify.verdict.statistic import statistics_of


def comparer(take: Take, fitted: Block) -> Callable[[Values], Comparison]:
    """Return what gives a verification's rows under the values of a fit to the block ``fitted``.

    Mocap that is too sparse for a verification to interpolate is taken at its own frames.
    """
    every = replace(take.observations, frames=fitted.frames)
    compare = take.segment.comparer(every.settings)
    rows = compare(every.frames)
    if 2 * rows.compared.sum() >= min(len(rows), len(every)):
        return lambda values: compare(ErrorModel(every, values).timed_frames)

    def at_own_frames(values: Values) -> Comparison:
        model = ErrorModel(every, {t: v for t, v in values.items() if isinstance(t, LabTerm)})
        (measured, reported), none = model.at_tool, np.empty((len(every), 0))
        outcome = np.where(model.known, Outcome.COMPARED, Outcome.NO_MOCAP)
        columns = model.stamps_ns, outcome, reported, measured, 0 * outcome, none, none, none
        return Comparison(*columns, replace(rows.run_info, first_change_ns=None))

    return at_own_frames


def unseen_rows(comparisons: Iterable[Comparison], fold_of: Callable[[Ints], Ints]) -> Comparison:
    """Return each row from the comparison under its own fold, whose fit has not seen it."""
    parts, indices = [], []
    for fold, rows in enumerate(comparisons):
        indices.append(np.flatnonzero(fold_of(rows.stamps_ns) == fold))
        parts.append(rows[indices[-1]])
    return Comparison.concatenate(parts, parts[0].run_info)[np.argsort(np.concatenate(indices))]


def pooled(
    recordings: Sequence[JudgedSamples], errors: Sequence[Floats] | None = None
) -> FitErrors:
    """Return the judged statistics of several recordings together.

    ``errors`` (1 or 2, rows) for each stand in for the rows' own, with NaN for a row to leave out.
    """
    errors = errors or [samples.errors for samples in recordings]
    weighed = [samples.weighed(each) for samples, each in zip(recordings, errors, strict=True)]
    return FitErrors.of(statistics_of(*np.hstack(each)) for each in zip(*weighed, strict=True))
