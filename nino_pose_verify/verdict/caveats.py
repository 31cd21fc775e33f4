"""What a verdict has not tested, and what its interval takes for granted."""

from nino_pose_verify.data.results import Fitted
from nino_pose_verify.data.scope import Scope
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.judged_samples import JudgedSamples

#: Smaller differences are those of arithmetic.
IDENTICAL_M = 1e-9
#: Another take of the same motion reaches about this far beyond the first, in its radii.
_USUAL_BEYOND = 0.25


def caveats(samples: JudgedSamples, scope: Scope | None, fitted: Fitted) -> list[str]:
    """Return the sentences that follow the reasons."""
    run_info, settings, budget = samples.rows.run_info, samples.settings, samples.position.budget
    is_measured = not run_info.nothing_measured
    holding = {
        remark("model_is_judged"): run_info.judges_model,
        remark("held_out"): fitted == "everything",
        remark("fit_without_joints"): settings.has_fitted_frames
        and not settings.fitted_with_joints,
        remark("beyond_calibration"): scope and (scope.beyond_calibration or 0) > _USUAL_BEYOND,
        remark("fitted_time_offset"): fitted == "time_offset",
        remark("taken_as_exact"): is_measured and budget and budget.slow_mocap_error < IDENTICAL_M,
        remark("positions_only", of_robot=run_info.reported_is_point): (
            is_measured and run_info.position_only and settings.orientation_tolerance_deg is None
        ),
    }
    return [said for said, holds in holding.items() if holds]


def calibration_notes(settings: Settings) -> list[str]:
    """Ask for a new calibration if the given one does not say how sure it is."""
    return [remark("bare_fits")] if settings.bare_fits else []
