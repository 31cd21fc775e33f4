"""Each model's errors at the rows that a verdict would judge, under fits that did not see them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.calibration.flaws import fit_flaws
from nino_pose_verify.calibration.frames_alone import FramesAlone
from nino_pose_verify.calibration.identify.inputs import Inputs
from nino_pose_verify.calibration.identify.models import Models
from nino_pose_verify.calibration.identify.proof import gains
from nino_pose_verify.calibration.levelling import levelled
from nino_pose_verify.calibration.quoting import comparer, pooled
from nino_pose_verify.calibration.takes import Take
from nino_pose_verify.data.calibration_results import FitErrors
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.folds import FOLDS, in_order
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import Estimate, solve
from nino_pose_verify.estimation.stack import Stack
from nino_pose_verify.estimation.terms import Flaw
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm
from nino_pose_verify.geometry.timeline import PoseTimeline, bracket
from nino_pose_verify.kinematics.corrections import END_SHARE
from nino_pose_verify.verdict.judged_samples import JudgedSamples


class HeldOut:
    """The test of a fit of the ``usual`` among some ``fitted`` rows, which lie in ``units``."""

    def __init__(
        self,
        inputs: Inputs,
        alone: FramesAlone,
        flaws: Sequence[type[Flaw]],
        fitted: Stack,
        fit: Estimate,
        units: Ints,
        usual: Bools,
    ) -> None:
        self._inputs, self._alone, self._fit = inputs, alone, fit
        fitted, self._fit_folds = fitted.under(fit.stack.values), units[usual] % FOLDS
        pairs = zip(inputs.takes, fitted.models, strict=True)
        self._samples, blocks = zip(*(_judged(*p, inputs.most_rows) for p in pairs), strict=True)
        self.rows = Stack.of(blocks, fit.stack.values)
        """The n rows that are tested."""
        nearest = _nearest(fitted, self.rows)
        self._units = units[nearest]
        limits = fit.model.block.least_outlier[: len(self.rows.residuals), None]
        self.outlying: Bools = ~usual[nearest] & (norm(self.rows.residuals) > limits).any(axis=0)
        """(n,): the rows that no model explains. They count in no statistic."""
        self.errors = self._errors(flaws)
        """(1 or 2, n) for each group with those before it, and for each model, by its name."""

    @property
    def units(self) -> Ints:
        """The unit of each row that counts."""
        return self._units[~self.outlying]

    def statistics(self, errors: Floats) -> FitErrors:
        """Return the judged statistics of some errors (1 or 2, n)."""
        return pooled(self._samples, self._by_recording(errors))

    def weighted(self, name: str) -> Floats:
        """Return a model's errors at the rows that count, each times the root of its weight."""
        seconds = np.concatenate([each.weights.seconds(each.judged) for each in self._samples])
        return np.asarray((self.errors[name] * np.sqrt(seconds))[:, ~self.outlying])

    def at_ends(self) -> tuple[FitErrors | None, bool]:
        """Test the full model at both ends of each joint's range, as fitted without them.

        Return its errors there, and whether they may be as small as those of the frames alone.
        """
        squares, counts = np.zeros(self.errors["after"].shape), np.zeros(len(self.outlying))
        for seen, tested in zip(self._fit.stack.feedback.T, self.rows.feedback.T, strict=True):
            low, high = np.quantile(seen, [END_SHARE, 1 - END_SHARE])
            left_out, ends = ((q < low) | (q > high) for q in (seen, tested))
            if ends.any():
                rest = self._fit.without(left_out).only(~left_out)
                models = Models(self._fit, self._inputs.model, rest)
                errors = map(models.true_errors, self.rows.only(ends).blocks)
                squares[:, ends] += np.hstack([*errors]) ** 2
                counts += ends
        if not (counted := (counts > 0) & ~self.outlying).any():
            return None, True
        own, alone = (
            np.sqrt(squares / np.where(counts, counts, np.nan)),
            self.errors["frames_alone"],
        )
        highest = gains(alone[:, counted], own[:, counted], self._units[counted])[0, -1]
        return self.statistics(own), bool(highest >= 0)

    def _by_recording(self, errors: Floats) -> list[Floats]:
        found, parts = [], self.rows.split(np.where(self.outlying, np.nan, errors).T)
        for samples, own in zip(self._samples, parts, strict=True):
            found.append(np.full((len(errors), len(samples.rows)), np.nan))
            found[-1][:, samples.judged] = own.T
        return found

    def _errors(self, flaws: Sequence[type[Flaw]]) -> dict[str, Floats]:
        alone, seen, folds = self._alone, self._fit.stack, self._units % FOLDS
        *stages, last = {flaw.group: count for count, flaw in enumerate(flaws, 1)}.items()
        found: dict[str, list[Floats]] = defaultdict(list)
        fits, start = {}, alone.estimate.stack.values
        for group, count in stages:
            fits[group] = fit_flaws(seen.blocks, alone.terms, flaws[:count], start)
            start = fits[group].stack.values
        for fold in np.unique(folds):
            left_out, unseen = self._fit_folds == fold, self.rows.only(folds == fold)
            rest = seen.only(~left_out).blocks
            # The groups on the way are refitted to first order, and what is proven in full.
            values = {group: fit.without(left_out).values for group, fit in fits.items()}
            full = fit_flaws(rest, alone.terms, flaws, self._fit.without(left_out).values)
            values[last[0]] = full.stack.values
            values["before"] = alone.own(full.stack.values)
            best = solve(rest, alone.terms, alone.estimate.stack.values)
            values["frames_alone"] = levelled(best.model)
            for name, each in values.items():
                found[name].append(unseen.under(each).by_quantity(lambda model: model.errors))
            models = Models(full, self._inputs.model)
            of_blocks = [models.errors(block) for block in unseen.blocks]
            for name in of_blocks[0]:
                found[name].append(np.hstack([each[name] for each in of_blocks]))
        return {name: in_order(folds, parts) for name, parts in found.items()}


def _judged(take: Take, fit: ErrorModel, most: int) -> tuple[JudgedSamples, Observations]:
    """Return about ``most`` of a verification's samples, and the judged ones as observations."""
    given, frames = fit.observations, fit.timed_frames
    rows = comparer(take, given)(fit.values)
    samples = JudgedSamples.of(rows[:: 1 + int(rows.compared.sum()) // most], given.settings)
    rows = samples.rows
    marker = PoseTimeline(rows.stamps_ns + frames.offset_ns, frames.marker(rows.measured))
    every = replace(given, marker=marker)
    judged = samples.or_all().judged & ErrorModel(every, fit.values).known
    return replace(samples, judged=judged), every[judged]


def _nearest(fitted: Stack, tested: Stack) -> Ints:
    """Return the fitted row that is nearest in time to each tested one."""
    found, first = [], 0
    for own, other in zip(fitted.models, tested.models, strict=True):
        found.append(first + bracket(own.stamps_ns, other.stamps_ns).nearest)
        first += len(own.block)
    return np.concatenate(found)
