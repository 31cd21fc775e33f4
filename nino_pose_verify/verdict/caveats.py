"""What a verdict has not tested, and what its interval takes for granted."""

import numpy as np

from nino_pose_verify.data.results import Fitted
from nino_pose_verify.data.scope import Scope
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.judged_samples import JudgedSamples

_IDENTICAL_M = 1e-9
#: Another take of the same motion reaches about this far beyond the first, in its radii.
_USUAL_BEYOND = 0.25


def caveats(
    samples: JudgedSamples, scope: Scope | None, fitted: Fitted, early_s: float
) -> list[str]:
    """Return the sentences that follow the reasons. The robot ran ``early_s`` before mocap."""
    rows, settings, said = samples.rows, samples.settings, []
    if early_s >= 1:
        said.append(f"The first {early_s:.0f} s, before mocap's first frame, are not covered.")
    if rows.run_info.judges_model:
        said.append(
            "This judges the pose calculated from the robot model and the joint feedback, NOT the "
            "pose that the robot reports. It holds for the robot only once that runs with this "
            "model and any corrections. To test that, record it then, with judged_pose: reported."
        )
    if settings.has_fitted_frames:
        held_out = " Each sample is judged by a fit that left it out." * (fitted == "everything")
        said.append(of_fitted_frames(settings) + held_out)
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
    if rows.compared.any() and np.nanmax(rows.position_error_m) < _IDENTICAL_M:
        said.append(
            "Measured and reported positions are identical. Unless this is a simulation, the "
            "mocap source is the robot's own pose, and nothing has been tested."
        )
    elif budget and budget.slow_mocap_error < _IDENTICAL_M:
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


def of_fitted_frames(settings: Settings) -> str:
    """Say what no verdict on these frames can see."""
    origin, mount = ("fitted" in source for source in settings.frame_sources.values())
    what = "The frames were" if origin and mount else "One frame was"
    how = "suggested by a diagnosis" if settings.calibration_source == "suggested" else "fitted"
    places = " or ".join(["the robot's origin"] * origin + ["the gripper frame"] * mount)
    ends = " and ".join(["first"] * origin + ["last"] * mount) + " joint" + "s" * (origin and mount)
    verb = "are" if origin and mount else "is"
    assumed = f"The interval assumes that the {ends} {verb} about as good as the rest."
    if settings.bare_fits or settings.calibration_chain not in ("model", "tf"):
        assumed = (
            f"Without the robot's joints, the interval only bounds what went into the frames from "
            f"the {ends} and the others. A fit with a robot model would narrow it."
        )
    return (
        f"{what} {how}. A fit absorbs real error, so a verdict cannot see a constant bias in "
        f"{places}. {assumed} Survey the frames to test that."
    )
