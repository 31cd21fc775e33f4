"""The two claims that a verdict can be on, and what it has not tested.

Nothing vouches for itself: what was matched to the robot's own reports cannot show that they are
right. The claim ``motion`` takes such values as they are, and ``pose`` passes only without them.
"""

import numpy as np

from nino_pose_verify.data.results import Claim, Fitted, Unproven
from nino_pose_verify.data.scope import Scope
from nino_pose_verify.estimation.terms.clock import LONGEST_DELAY_S, ONE_CLOCK_S
from nino_pose_verify.geometry.arrays import NS_PER_S, norm, to_ns
from nino_pose_verify.geometry.timeline import bracket, interpolate
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.judged_samples import JudgedSamples
from nino_pose_verify.verdict.uncertainty.camera import focus_notes

#: The settings for reading mocap that can make up for a fault of the robot.
_HIDING = ("mocap_axes", "mocap_inverted", "mocap_quaternion_order")
#: Drivers stamp no better than this, so mocap may seem so much early by chance.
_STAMPING_S = 0.002
#: Optical mocap is itself late by up to this much, which hides as much of a late robot.
_MOCAP_LATENCY_S = 0.03

#: Smaller differences are those of arithmetic.
IDENTICAL_M = 1e-9
#: Another take of the same motion reaches about this far beyond the first, in its radii.
_USUAL_BEYOND = 0.25


def claim_of(settings: Settings, fitted: Fitted) -> Claim:
    """Return what the verdict is on. Frames fitted to the judged recording imply the motion."""
    stated = settings.judged_claim or ("motion" if fitted == "everything" else "pose")
    return "motion" if stated == "motion" else "pose"


def unproven(samples: JudgedSamples, fitted: Fitted) -> dict[Unproven, str]:
    """Return what the verdict takes from the robot's own reports, and what that hides."""
    said: dict[Unproven, str] = {
        "frames": fitted_frames(samples.settings),
        "reading": _matched_reading(samples.settings) or _symmetric_board(samples),
        "timing": _late_robot(samples, fitted),
    }
    return {part: sentence for part, sentence in said.items() if sentence}


def fitted_frames(settings: Settings) -> str:
    """Say what the fitted frames hide, if there are any."""
    origin, mount = (frame.is_fitted for frame in settings.calibration.frames)
    if origin:
        return remark("fitted_frames") if mount else remark("fitted_origin")
    return remark("fitted_mount") if mount else ""


def _matched_reading(settings: Settings) -> str:
    if not (names := [name for name in settings.calibration.matched if name in _HIDING]):
        return ""
    return remark(
        "matched_reading", names=names, hidden=[remark(f"hidden_by_{name}") for name in names]
    )


def _symmetric_board(samples: JudgedSamples) -> str:
    pictures = samples.rows.run_info.pictures
    return remark("symmetric_board") if pictures and pictures.is_symmetric else ""


def seeming_early_s(settings: Settings, *, is_fitted: bool, one_recording: bool) -> float:
    """Return how early mocap is taken to be on a clock that it shares, or 0 if that may be chance.

    A clock offset counts if it ``is_fitted`` or was suggested, and not if the user vouches for it.
    """
    early_s = -settings.mocap_delay_s
    if is_fitted or "mocap_clock_offset_s" in settings.calibration.matched:
        early_s -= settings.mocap_clock_offset_s
    doubt_s = _STAMPING_S + 1.96 * float(np.linalg.norm(settings.calibration.delay_spread))
    one_clock_s = max(ONE_CLOCK_S if one_recording else LONGEST_DELAY_S, -settings.mocap_delay_s)
    return early_s if doubt_s < early_s <= one_clock_s else 0.0


def _late_robot(samples: JudgedSamples, fitted: Fitted) -> str:
    """Say so if mocap is taken to be early, and a robot that is so late would not pass."""
    rows = samples.rows
    early_s = seeming_early_s(
        samples.settings, is_fitted=fitted != "nothing", one_recording=rows.run_info.one_recording
    )
    if rows.run_info.is_posture_table or not (samples.enough and early_s):
        return ""
    # Where a late robot says it is, it has been. It is where it will say after that long.
    known_ns = np.round(rows.elapsed_s * NS_PER_S).astype(np.int64)
    truly = interpolate(
        rows.reported, bracket(known_ns, known_ns + to_ns(early_s + _MOCAP_LATENCY_S))
    )
    errors = norm(rows.measured.minus(rows.reported) + truly.minus(rows.reported))
    limits = [samples.position, samples.orientation][: 2 - rows.run_info.position_only]
    judged = (samples.judge(*each) for each in zip(errors, limits, strict=False))
    if all(each.outcome == "pass" for each in judged if each.tolerance):
        return ""
    return remark("mocap_early", early_s=early_s)


def caveats(samples: JudgedSamples, scope: Scope | None, fitted: Fitted) -> list[str]:
    """Return the sentences that follow the reasons."""
    run_info, settings, budget = samples.rows.run_info, samples.settings, samples.position.budget
    is_measured = not run_info.nothing_measured
    hangs_on_lens = (
        budget
        and budget.lens_and_print**2 > samples.position.uncertainty**2 / 2
        and samples.judge(samples.errors[0], samples.position).outcome == "inconclusive"
    )
    holding = {
        remark("lens_matters", sheet=bool(settings.reference_board)): hangs_on_lens,
        remark("model_is_judged"): run_info.judges_model,
        remark("held_out"): fitted == "everything",
        remark("fit_without_joints"): settings.calibration.is_fitted
        and not settings.calibration.knows_flaws,
        remark("beyond_calibration"): scope and (scope.beyond_calibration or 0) > _USUAL_BEYOND,
        remark("fitted_time_offset"): fitted == "time_offset",
        remark("taken_as_exact"): is_measured and budget and budget.slow_mocap_error < IDENTICAL_M,
        remark("positions_only", of_robot=run_info.reported_is_point): (
            is_measured and run_info.position_only and settings.orientation_tolerance_deg is None
        ),
    }
    return [*focus_notes(samples.rows, settings), *(s for s, holds in holding.items() if holds)]


def calibration_notes(settings: Settings) -> list[str]:
    """Ask for a new calibration if the given one does not say how sure it is."""
    return [remark("bare_fits")] if settings.calibration.bare_fits else []
