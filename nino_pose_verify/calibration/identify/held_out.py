"""Each model's errors at the rows that a verdict would judge, under fits that did not see them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from nino_pose_verify.calibration.flaws import fit_flaws
from nino_pose_verify.calibration.identify.inputs import Inputs
from nino_pose_verify.calibration.identify.models import Models, errors_of
from nino_pose_verify.calibration.identify.proof import LEAST_GAIN, gains
from nino_pose_verify.calibration.levelling import levelled
from nino_pose_verify.calibration.quoting import comparer, pooled
from nino_pose_verify.calibration.takes import Take
from nino_pose_verify.calibration.together import gripper_of
from nino_pose_verify.data.calibration_results import FitErrors
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.folds import FOLDS, in_order
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.solver import Estimate, solve
from nino_pose_verify.estimation.stack import Stack, Values
from nino_pose_verify.estimation.terms import Flaw
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm
from nino_pose_verify.geometry.timeline import PoseTimeline, bracket
from nino_pose_verify.kinematics.corrections import END_SHARE
from nino_pose_verify.verdict.judged_samples import JudgedSamples


class HeldOut:
    """The test of a fit of the ``usual`` among some ``fitted`` rows, which lie in ``units``.

    Errors are (1 or 2, n), at the tested rows of all grippers. A gripper of None stands for all.
    """

    def __init__(
        self,
        inputs: Inputs,
        flaws: Sequence[type[Flaw]],
        fitted: Stack,
        fit: Estimate,
        units: Ints,
        usual: Bools,
    ) -> None:
        self._inputs, self.flaws, self.fit = inputs, flaws, fit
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
        """For each group with those before it, and for each model, by its name."""

    def rows_of(self, gripper: int | None) -> Bools:
        """Return which of the rows are a gripper's."""
        own = [gripper in (None, gripper_of(block)) for block in self.rows.blocks]
        return np.repeat(own, [*map(len, self.rows.blocks)])

    def statistics(self, errors: Floats, gripper: int | None = None) -> FitErrors | None:
        """Return the judged statistics of some errors, if any count. NaN is no error."""
        if not self._counted(errors, gripper).any():
            return None
        own = np.where(self._counted(errors, gripper), errors, np.nan)
        found = []
        for samples, part in zip(self._samples, self.rows.split(own.T), strict=True):
            found.append(np.full((len(errors), len(samples.rows)), np.nan))
            found[-1][:, samples.judged] = part.T
        return pooled(self._samples, found)

    def gains(self, before: Floats, after: Floats, gripper: int | None = None) -> Floats:
        """Return `proof.gains` at the rows that count."""
        seconds = np.concatenate([each.weights.seconds(each.judged) for each in self._samples])
        rows = self._counted(after, gripper)
        old, new = ((each * np.sqrt(seconds))[:, rows] for each in (before, after))
        return gains(old, new, self._units[rows])

    def fewer_flaws(self) -> Sequence[type[Flaw]]:
        """Return the first groups of the flaws if they predict clearly better than all, or none."""
        counts = {flaw.group: count for count, flaw in enumerate(self.flaws, 1)}
        gone = {
            group: self.gains(self.errors["after"], self.errors[group])[0, 0] for group in counts
        }
        best = max(gone, key=gone.__getitem__)
        is_better = gone[best] >= LEAST_GAIN and counts[best] < len(self.flaws)
        return self.flaws[: counts[best] * is_better]

    def beats(self, other: "HeldOut") -> bool:
        """Return whether this model's positions are better than another's, at the same rows."""
        if self.errors["after"].shape != other.errors["after"].shape:
            return False
        rows = ~(self.outlying & other.outlying)
        own, theirs = (np.sum(each.errors["after"][0, rows] ** 2) for each in (self, other))
        return bool(own < theirs)

    def at_ends(self) -> Floats:
        """Return the full model's errors at both ends of each joint's range, fitted without them.

        Other rows have NaN.
        """
        squares, counts = np.zeros(self.errors["after"].shape), np.zeros(len(self.outlying))
        for name in dict.fromkeys(n for chain in self._inputs.chains for n in chain.joint_names):
            seen, tested = (_positions(each, name) for each in (self.fit.stack, self.rows))
            low, high = np.nanquantile(seen, [END_SHARE, 1 - END_SHARE])
            left_out, ends = ((q < low) | (q > high) for q in (seen, tested))
            if ends.any():
                rest = self.fit.without(left_out).only(~left_out)
                models = Models(self.fit, self._inputs.model, rest)
                errors = map(models.true_errors, self.rows.only(ends).blocks)
                squares[:, ends] += np.hstack([*errors]) ** 2
                counts += ends
        return np.sqrt(squares / np.where(counts, counts, np.nan))

    def holds_at_ends(self, errors: Floats) -> bool:
        """Return whether those errors may be as small as those of the frames alone."""
        is_tested = self._counted(errors, None).any()
        return bool(not is_tested or self.gains(self.errors["frames_alone"], errors)[0, -1] >= 0)

    def _counted(self, errors: Floats, gripper: int | None) -> Bools:
        return np.asarray(self.rows_of(gripper) & ~self.outlying & ~np.isnan(errors[0]))

    def _errors(self, flaws: Sequence[type[Flaw]]) -> dict[str, Floats]:
        inputs, seen, folds = self._inputs, self.fit.stack, self._units % FOLDS
        terms, mixing = inputs.together.terms, inputs.wiring.mixing
        *stages, last = {flaw.group: count for count, flaw in enumerate(flaws, 1)}.items()
        found: dict[str, list[Floats]] = defaultdict(list)
        fits, start = {}, cast(Values, inputs.together.start)
        for group, count in stages:
            fits[group] = fit_flaws(seen.blocks, terms, flaws[:count], start)
            start = fits[group].stack.values
        for fold in np.unique(folds):
            left_out, unseen = self._fit_folds == fold, self.rows.only(folds == fold)
            rest = seen.only(~left_out).blocks
            # The groups on the way are refitted to first order, and what is proven in full.
            values = {group: fit.without(left_out).values for group, fit in fits.items()}
            full = fit_flaws(rest, terms, flaws, self.fit.without(left_out).values)
            values[last[0]] = full.stack.values
            values["before"] = inputs.together.lab(full.stack.values)
            values["frames_alone"] = levelled(solve(rest, terms, inputs.together.start).model)
            for name, each in values.items():
                found[name].append(unseen.under(each).by_quantity(lambda model: model.errors))
            models = Models(full, inputs.model)
            of_blocks = [models.errors(block, mixing) for block in unseen.blocks]
            for at, own in zip(unseen.under(values["before"]).models, of_blocks, strict=True):
                own["rewired_urdf"] = errors_of(at, at.arm.chain, mixing)
                own["as_given"] = errors_of(
                    at, inputs.given_model.chain(at.arm.chain.target, at.arm.chain.source), mixing
                )
            for name in of_blocks[0]:
                found[name].append(np.hstack([each[name] for each in of_blocks]))
        return {name: in_order(folds, parts) for name, parts in found.items()}


def _positions(rows: Stack, joint: str) -> Floats:
    """Return a joint's feedback (n,), with NaN at the rows whose chain lacks it."""

    def own(model: ErrorModel) -> Floats:
        columns = dict(zip(model.arm.chain.joint_names, model.feedback.T, strict=True))
        return np.asarray(columns.get(joint, np.full(len(model.block), np.nan)))

    return np.asarray(rows.joined(own))


def _judged(take: Take, fit: ErrorModel, most: int) -> tuple[JudgedSamples, Observations]:
    """Return about ``most`` of a verification's samples, and the judged ones as observations."""
    given, frames = fit.observations, fit.timed_frames
    rows = comparer(take, given)({t: v for t, v in fit.values.items() if not t.acts_on("lens")})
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
