"""What a verdict has not tested, and what its interval takes for granted."""

from nino_pose_verify.data.results import Fitted
from nino_pose_verify.data.scope import Scope
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.judged_samples import JudgedSamples

#: Smaller differences are those of arithmetic.
IDENTICAL_M = 1e-9
#: Another take of the same motion reaches about this far beyond the first, in its radii.
_USUAL_BEYOND = 0.25


def caveats(samples: JudgedSamples, scope: Scope | None, fitted: Fitted) -> list[str]:
    """Return the sentences that follow the reasons."""
    rows, settings, said = samples.rows, samples.settings, []
    if rows.run_info.judges_model:
        said.append(
            "This judges the pose calculated from the robot model and the joint feedback, NOT the "
            "pose that the robot reports. It holds for the robot only once that runs with this "
            "model and any corrections. To test that, record its tf then, and judge that."
        )
    if fitted == "everything":
        said.append("Each sample is judged by a fit that left it out.")
    if settings.has_fitted_frames and not settings.fitted_with_joints:
        said.append(
            "The fit had no joints, so the interval is wide. A robot model would narrow it."
        )
    if scope and (scope.beyond_calibration or 0) > _USUAL_BEYOND:
        said.append(
            "The gripper goes outside the region that the frames were fitted in, which widens the "
            "interval. Calibrate on a motion that covers this one."
        )
    if fitted == "time_offset":
        said.append(
            "The time offset was fitted to this recording, so this has not tested whether the "
            "robot reports its pose late."
        )
    budget = samples.position.budget
    if rows.run_info.nothing_measured:
        return said
    if budget and budget.slow_mocap_error < IDENTICAL_M:
        said.append(
            "The measurements are taken as exact, since this data shows no noise and no "
            "uncertainty is given. Set position_uncertainty_m to that of your instrument."
        )
    if rows.run_info.position_only and settings.orientation_tolerance_deg is None:
        side = "The robot" if rows.run_info.reported_is_point else "The measurement"
        said.append(f"{side} gives positions only, so orientation is not tested.")
    return said


def calibration_notes(settings: Settings) -> list[str]:
    """Ask for a new calibration if the given one does not say how sure it is."""
    if not settings.bare_fits:
        return []
    return [
        "The fitted frames come without what is unknown about them, as in the files of the first "
        "release, and may hide much of the robot's error. Calibrate again."
    ]
