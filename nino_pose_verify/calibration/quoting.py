"""The errors that a fit quotes. They are those that `verify` gives for the same rows and frames."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from nino_pose_verify.data.calibration_results import FitErrors
from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.geometry.arrays import Floats, Ints
from nino_pose_verify.verdict.judged_samples import JudgedSamples
from nino_pose_verify.verdict.statistic import statistics_of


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
