"""An identification from start to finish."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from nino_pose_verify.calibration.calibrate import calibration_of, frames_of
from nino_pose_verify.calibration.flaws import fit_flaws, for_intervals
from nino_pose_verify.calibration.frames_alone import FramesAlone, unkept
from nino_pose_verify.calibration.identify import proof
from nino_pose_verify.calibration.identify.gravity import with_gravity
from nino_pose_verify.calibration.identify.held_out import HeldOut
from nino_pose_verify.calibration.identify.inputs import Inputs, refuse_few, unmoved_note
from nino_pose_verify.calibration.identify.models import Models
from nino_pose_verify.calibration.identify.postures import postures_to_record
from nino_pose_verify.calibration.identify.values import values_of
from nino_pose_verify.data.identification_results import (
    FittedValue,
    HeldOutRows,
    IdentificationResult,
    Outlier,
)
from nino_pose_verify.errors import CannotFitError, InputError, did_you_mean
from nino_pose_verify.estimation.folds import FOLDS
from nino_pose_verify.estimation.solver import Estimate
from nino_pose_verify.estimation.terms import GROUPS, ROBOT_FLAWS, Flaw
from nino_pose_verify.estimation.terms.joints import Zeros
from nino_pose_verify.kinematics.corrections import Corrections
from nino_pose_verify.kinematics.dh import DhTable
from nino_pose_verify.pipeline.pipeline import Pipeline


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
    recordings: Sequence[Pipeline], keep: Collection[str], flaws: Sequence[type[Flaw]]
) -> IdentificationResult:
    """Fit the flaws, with the frames and the delay that are not kept.

    Raises `CannotFitError`, with what to record, if the recordings cannot support that.
    """
    terms, settings = unkept(keep, recordings[0].settings)
    inputs = Inputs.of(recordings, settings, terms)
    alone = FramesAlone.of(inputs.takes, terms)
    rows = inputs.rows(alone)
    units = proof.units_of(rows, alone)
    refuse_few(rows, units)
    rows, on_gravity = with_gravity(rows, alone.terms, flaws, units)
    fit, usual = proof.fit_without_outliers(rows, alone, flaws, units % FOLDS)
    if alone.is_poor(fit.stack):
        raise CannotFitError(
            "no flaws of a robot explain the measurements. Check the units, the joints' signs, the "
            "names of the body and the gripper frame, and any frame that is kept."
        )
    test = HeldOut(inputs, alone, flaws, rows, fit, units, usual)
    errors, outlying = test.errors, test.outlying
    summed = {name: test.statistics(each) for name, each in errors.items()}
    gains = proof.gains(test.weighted("frames_alone"), test.weighted("after"), test.units)
    at_ends, holds_at_ends = test.at_ends()
    improved = proof.is_proven(gains) and holds_at_ends
    models, model = Models(fit, inputs.model), inputs.model
    chain = fit.model.arm.chain
    table = model.document if isinstance(model.document, DhTable) else None
    corrections = Corrections(chain.target, chain.source, chain.checksum)
    if improved:
        model, table = models.model, models.dh_table
        corrections = models.corrections(model.chain(chain.target, chain.source))
    fit = for_intervals(fit)
    values, inseparable = values_of(fit)
    postures, next_gain, margins = postures_to_record(fit, inputs.model, settings)
    calibration = calibration_of(frames_of(alone, fit, "model", keep))
    expected = summed["after" if improved else "before"]
    left = errors["after"][:, outlying].T.tolist()
    return IdentificationResult(
        improved=improved,
        gain=float(gains[0, 0]),
        gain_interval=(float(gains[0, 1]), float(gains[0, 2])),
        before=summed["before"],
        frames_alone=summed["frames_alone"],
        after=summed["after"],
        at_ends=at_ends,
        holds_at_ends=holds_at_ends,
        urdf_alone=summed["urdf_alone"],
        zeros_alone=summed.get("zeros"),
        dh_alone=summed.get("dh_alone"),
        groups={flaw.group: summed[flaw.group] for flaw in flaws},
        zeros=_zeros_alone(fit, alone) if improved and Zeros in flaws else (),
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
            test.rows.joined(lambda each: each.at_tool[0].position_m),
            test.rows.feedback,
            errors["before"],
            errors["urdf_alone"],
            errors["after"],
            outlying,
        ),
        model=model,
        corrections=corrections,
        dh_table=table,
        notes=(*inputs.notes(rows), *unmoved_note(rows), *on_gravity, *calibration.notes),
        inputs=tuple(each.inputs for each in recordings),
    )


def _zeros_alone(fit: Estimate, alone: FramesAlone) -> tuple[FittedValue, ...]:
    start = alone.estimate.model.values
    return values_of(fit_flaws(fit.stack.blocks, alone.terms, [Zeros], start, "wide"))[0]
