"""The settings that a survey gives, such that the files of separate runs stack."""

import math
from typing import Any

import numpy as np

from nino_pose_verify.data.calibration_results import as_setting
from nino_pose_verify.data.frames import Frames, calibrated_for, refuse_other_setup
from nino_pose_verify.data.recording import Recording
from nino_pose_verify.data.spread import ROWS, SIZE, spread_of, spread_settings, spread_with
from nino_pose_verify.data.survey_results import BarSurvey, OriginSurvey, PivotSurvey, RestsSurvey
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings.calibration import IDENTITY
from nino_pose_verify.settings.fields import Settings

_READING = ("mocap_axes", "mocap_quaternion_order", "mocap_inverted")
#: What each frame holds for.
_DEPENDS_ON = {
    "mocap_in_reference": ("reference_frame", "mocap_base_body", *_READING),
    "gripper_in_body": ("gripper_frame", "mocap_body", *_READING),
}


def of_bar(bar: BarSurvey, settings: Settings, pivot: PivotSurvey | None) -> dict[str, Any]:
    """Return the uncertainties at the tool centre, but none below the user's own."""
    own, found = settings.with_own_uncertainty(), {}
    given = Frames.of(settings, position_only=False)
    lever_m = norm(pivot.tool_in_body_m if pivot else (given.X_BG @ given.X_GT).position_m)
    turned_m = lever_m * (bar.orientation_uncertainty_rad or 0.0)
    found["position_uncertainty_m"] = math.hypot(bar.position_uncertainty_m, turned_m)
    if bar.orientation_uncertainty_rad is not None:
        found["orientation_uncertainty_deg"] = math.degrees(bar.orientation_uncertainty_rad)
    return {name: max(float(f"{U:.3g}"), getattr(own, name)) for name, U in found.items()}


def of_origin(origin: OriginSurvey) -> dict[str, Any]:
    """Return ``mocap_in_reference`` and what describes it."""
    return _frame("mocap_in_reference", origin.mocap_in_reference, "surveyed", origin.covariance)


def of_pivot(pivot: PivotSurvey, settings: Settings) -> dict[str, Any]:
    """Return the given ``gripper_in_body``, shifted so that the tool centre is the pivot."""
    given = Frames.of(settings, position_only=False)
    X_BG = Pose(pivot.tool_in_body_m - (given.X_BG @ given.X_GT).position_m) @ given.X_BG
    values = _frame("gripper_in_body", X_BG, "pivoted", np.pad(pivot.covariance, (0, 3)))
    if settings.tool_in_gripper != IDENTITY:
        values["tool_in_gripper"] = settings.tool_in_gripper
    return values


def of_rests(rests: RestsSurvey, settings: Settings) -> dict[str, Any]:
    """Return ``gripper_in_body`` and what describes it, beside the origin of these settings."""
    origin = spread_of(settings)[ROWS["mocap_in_reference"]]
    both = np.block(
        [[origin @ origin.T, rests.with_origin.T], [rests.with_origin, rests.covariance]]
    )
    return _frame("gripper_in_body", rests.gripper_in_body, "surveyed", both)


def of_lens(recording: Recording, settings: Settings) -> dict[str, Any]:
    """Return the lens of any pictures, if a frame is the camera's own and so depends on it."""
    pictures = next((each.pictures for each in recording.streams if each.pictures), None)
    is_free = settings.reference_board and settings.camera_on != "gripper"
    if pictures is None or is_free or settings.camera_lens:
        return {}
    L = spread_with(pictures, Settings())
    L[:SIZE] = 0
    lens = *pictures.size, *(float(f"{value:.8g}") for value in pictures.lens)
    return {
        "camera_lens": lens,
        "camera_lens_spread": spread_settings(L @ L.T)["camera_lens_spread"],
    }


def context(saved: dict[str, Any], settings: Settings, body: str, base: str) -> dict[str, Any]:
    """Return what the saved frames hold for, together with what a frame that stays holds for."""
    new = {name for frame, names in _DEPENDS_ON.items() if frame in saved for name in names}
    stays = [f for f in _DEPENDS_ON if f not in saved and getattr(settings, f) != IDENTITY]
    old = {name for frame in stays for name in _DEPENDS_ON[frame]}

    def among(entries: tuple[str, ...], names: set[str]) -> tuple[str, ...]:
        return tuple(entry for entry in entries if entry.partition("=")[0] in names)

    earlier = settings.calibrated_for
    refuse_other_setup(settings.replace(calibrated_for=among(earlier, old & new)), body, base)
    entries = among(calibrated_for(settings, body, base), new) + among(earlier, old - new)
    values = {name: getattr(settings, name) for name in ("mocap_units", "camera_on")}
    values["calibrated_for"] = entries if new else None
    return {name: value for name, value in values.items() if value}


def _frame(name: str, X: Pose, source: str, covariance: Floats) -> dict[str, Any]:
    """The covariance is of this frame, or of the origin and then this frame."""
    whole, rows = np.zeros((SIZE, SIZE)), slice(ROWS[name].stop - len(covariance), ROWS[name].stop)
    whole[rows, rows] = covariance
    spread = spread_settings(whole)[f"{name}_spread"]
    return {name: as_setting(X, 7, 10), f"{name}_source": source, f"{name}_spread": spread}
