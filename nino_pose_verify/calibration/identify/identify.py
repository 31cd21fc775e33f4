"""An identification from start to finish."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.calibration.calibrate import calibration_of, frames_of
from nino_pose_verify.calibration.flaws import fit_flaws, once_corrected
from nino_pose_verify.calibration.identify import proof
from nino_pose_verify.calibration.identify.gravity import with_gravity
from nino_pose_verify.calibration.identify.held_out import HeldOut
from nino_pose_verify.calibration.identify.inputs import Input, Inputs, refuse_few, unmoved_note
from nino_pose_verify.calibration.identify.models import Models
from nino_pose_verify.calibration.identify.postures import postures_to_record
from nino_pose_verify.calibration.identify.values import values_of
from nino_pose_verify.calibration.together import gripper_of
from nino_pose_verify.data.identification_results import (
    FittedValue,
    HeldOutRows,
    IdentificationResult,
    Outlier,
)
from nino_pose_verify.errors import CannotFitError, InputError, did_you_mean, naming
from nino_pose_verify.estimation.error_model import GROSS_ERROR
from nino_pose_verify.estimation.folds import FOLDS
from nino_pose_verify.estimation.solver import Estimate
from nino_pose_verify.estimation.stack import Stack
from nino_pose_verify.estimation.terms import GROUPS, ROBOT_FLAWS, Flaw
from nino_pose_verify.estimation.terms.joints import Zeros
from nino_pose_verify.geometry.arrays import Ints
from nino_pose_verify.kinematics.corrections import Corrections
from nino_pose_verify.kinematics.dh import DhTable
from nino_pose_verify.kinematics.wiring import Wiring
from nino_pose_verify.remarks import remark


def flaws_but(groups: Collection[str]) -> list[type[Flaw]]:
    """Return the flaws to fit, with some groups switched off."""
    for name in groups:
        if name not in GROUPS:
            raise InputError(
                f"there is no group {name!r}{did_you_mean(name, GROUPS)}. "
                f"Choose from {', '.join(GROUPS)}."
            )
    if set(groups) == set(GROUPS):
        raise InputError("every group is switched off. For the frames alone, use calibrate.")
    return [flaw for flaw in ROBOT_FLAWS if flaw.group not in groups]


def identify_robot(
    grippers: Sequence[Sequence[Input]],
    wiring: Wiring,
    keep: Collection[str],
    flaws: Sequence[type[Flaw]],
) -> list[IdentificationResult]:
    """Fit the flaws, with the frames and the delays that are not kept, to all grippers at once.

    Raises `CannotFitError`, with what to record, if the recordings cannot support that.
    """
    inputs = Inputs(grippers, wiring, keep, flaws)
    rows, units = inputs.rows(), np.empty(0, np.int64)
    for gripper, alone in enumerate(inputs.together.alones):
        own = proof.units_of(_of(rows, gripper), alone)
        with naming(_namespace(inputs, gripper)):
            refuse_few(_of(rows, gripper), own)
        units = np.append(units, own + FOLDS * (units.max(initial=-1) // FOLDS + 1))
    rows, notes = with_gravity(rows, inputs.together.terms, flaws, units)
    test = every_group = _tested(inputs, rows, units, flaws)
    if fewer := every_group.fewer_flaws():
        trial = _tested(inputs, rows, units, fewer)
        if trial.beats(every_group):
            left_out = dict.fromkeys(flaw.group for flaw in flaws if flaw not in fewer)
            test, notes = trial, [*notes, remark("groups_left_out", groups=[*left_out])]
    robot = _Robot(inputs, test, keep)
    return [robot.result(gripper, rows, notes) for gripper in range(len(grippers))]


def _tested(inputs: Inputs, rows: Stack, units: Ints, flaws: Sequence[type[Flaw]]) -> HeldOut:
    fit, usual = proof.fit_without_outliers(rows, inputs.together.terms, flaws, units % FOLDS)
    return HeldOut(inputs, flaws, rows, fit, units, usual)


class _Robot:
    """The model to hand back. It is one for all grippers, so its gain is proven on all at once."""

    def __init__(self, inputs: Inputs, test: HeldOut, keep: Collection[str]) -> None:
        self._inputs, self._test, self._keep = inputs, test, keep
        self._ends = test.at_ends()
        both = test.errors["frames_alone"], test.errors["after"]
        each = [test.gains(*both, gripper) for gripper in range(len(inputs.chains))]
        self._holds_at_ends = test.holds_at_ends(self._ends)
        self._has_flaws = self._holds_at_ends and proof.is_proven(test.gains(*both), each)
        self._model, self._table = inputs.model, inputs.model.document
        chains = inputs.chains
        self._corrections = Corrections.of(
            [Corrections(c.target, c.source, c.checksum) for c in chains]
        )
        if self._has_flaws:
            models = Models(test.fit, inputs.model)
            self._model, self._table = models.model, models.dh_table
            self._corrections = models.corrections(
                [self._model.chain(c.target, c.source) for c in chains]
            )
        self._corrections = replace(self._corrections, mixing=inputs.wiring.mixing)
        self._zeros = self._corrected = None
        if self._has_flaws and any(term.is_frame for term in inputs.together.terms):
            self._corrected = once_corrected(test.fit, inputs.together.terms)
        if self._has_flaws and Zeros in test.flaws and not inputs.wiring:
            together = inputs.together
            self._zeros = fit_flaws(
                test.fit.stack.blocks, together.terms, [Zeros], together.start, "wide"
            )

    def result(self, gripper: int, rows: Stack, notes: Sequence[str]) -> IdentificationResult:
        inputs, test, chain = self._inputs, self._test, self._inputs.chains[gripper]
        errors = dict(test.errors)
        groups = [*dict.fromkeys(flaw.group for flaw in test.flaws)]
        if inputs.wiring:
            groups.insert(0, "joint_faults")
            errors["joint_faults"] = errors["frames_alone"]
            if not self._has_flaws:
                errors["after"], errors["urdf_alone"] = errors["before"], errors["rewired_urdf"]
                errors |= {"dh_alone": errors["after"]} if "dh_alone" in errors else {}
            errors["before"] = errors["frames_alone"] = errors["as_given"]
        summed = {n: own for n, each in errors.items() if (own := test.statistics(each, gripper))}
        if not summed:
            raise CannotFitError(remark("all_outliers", link=chain.source))
        improved = self._has_flaws or bool(inputs.wiring)
        expected = summed["after" if improved else "before"]
        together, mine = inputs.together, test.rows_of(gripper)
        alone, fit = together.alones[gripper], together.seen_by(gripper, test.fit, "wide")
        best = min(summed["after"], summed["frames_alone"], key=lambda e: e.position_error_m.rmse)
        if alone.is_poor(fit.stack) or best.exceeds(GROSS_ERROR):
            with naming(_namespace(inputs, gripper)):
                raise CannotFitError(remark("no_flaws_explain", left=best.rmse))
        values, inseparable = values_of(fit)
        by_itself = (
            together.seen_by(gripper, test.fit, "wide", others=False) if inputs.chains[1:] else fit
        )
        settings = alone.takes[0].observations.settings
        postures, next_gain, margins = by_itself.stack.feedback[:0], 0.0, None
        if not inputs.wiring:
            postures, next_gain, margins = postures_to_record(by_itself, inputs.model, settings)
        corrected = self._corrected
        if corrected and gripper:
            corrected = together.seen_by(gripper, corrected, "wide")
        calibration = calibration_of(frames_of(alone, fit, "model", self._keep, corrected))
        gains = test.gains(errors["frames_alone"], errors["after"], gripper)
        outlying = test.outlying & mine
        left, tested = errors["after"][:, outlying].T.tolist(), test.rows.only(mine)
        return IdentificationResult(
            improved=improved,
            gain=float(gains[0, 0]),
            gain_interval=(float(gains[0, 1]), float(gains[0, 2])),
            before=summed["before"],
            frames_alone=summed["frames_alone"],
            after=summed["after"],
            at_ends=test.statistics(self._ends, gripper)
            if self._has_flaws or not improved
            else None,
            holds_at_ends=self._holds_at_ends or improved,
            urdf_alone=summed["urdf_alone"],
            zeros_alone=None if inputs.wiring else summed.get("zeros"),
            dh_alone=summed.get("dh_alone"),
            groups={group: summed[group] for group in groups},
            zeros=self._own_zeros(gripper),
            values=values,
            inseparable=inseparable,
            outliers=tuple(
                Outlier(*name, each[0], each[1] if len(each) > 1 else None)
                for name, each in zip(inputs.names(test.rows, outlying), left, strict=True)
            ),
            joint_names=chain.joint_names,
            next_postures=tuple(map(tuple, postures.tolist())),
            next_gain=next_gain,
            next_margins=margins,
            calibration=replace(calibration, expected=expected, robot_error=expected),
            rows=HeldOutRows(
                tested.joined(lambda each: each.at_tool[0].position_m),
                tested.feedback,
                errors["before"][:, mine],
                errors["urdf_alone"][:, mine],
                errors["after"][:, mine],
                outlying[mine],
            ),
            model=self._model,
            corrections=self._corrections,
            chain=self._model.chain(chain.target, chain.source),
            dh_table=self._table if isinstance(self._table, DhTable) else None,
            moves=tuple(inputs.moves(test.fit.stack, gripper)),
            notes=(
                *inputs.notes(rows, gripper),
                *unmoved_note(_of(rows, gripper)),
                *notes,
                *calibration.notes,
            ),
            inputs=tuple(each.recording.inputs for each in inputs.of_gripper(gripper)),
        )

    def _own_zeros(self, gripper: int) -> tuple[FittedValue, ...]:
        fit: Estimate | None = self._zeros
        if fit and self._inputs.chains[1:]:
            fit = self._inputs.together.seen_by(gripper, fit, "wide")
        return values_of(fit)[0] if fit else ()


def _of(rows: Stack, gripper: int) -> Stack:
    return Stack(tuple(model for model in rows.models if gripper_of(model.block) == gripper))


def _namespace(inputs: Inputs, gripper: int) -> str:
    """Return what to call a gripper in an error, if there are several."""
    own = inputs.together.alones[gripper].takes[0].observations.settings.namespace
    return own if inputs.chains[1:] else ""
