"""A survey as terminal text, as JSON and as survey.yaml."""

import textwrap
from typing import Any

import numpy as np

from nino_pose_verify import __version__
from nino_pose_verify.data.survey_results import (
    BarSurvey,
    OriginSurvey,
    PivotSurvey,
    RestsSurvey,
    SurveyResult,
)
from nino_pose_verify.formats.result_folder import FORMAT_VERSION
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.report.document import json_ready
from nino_pose_verify.report.tables import Table
from nino_pose_verify.settings.calibration import IDENTITY
from nino_pose_verify.settings.fields import Settings
from nino_pose_verify.settings.parameter_files import format_parameter_file
from nino_pose_verify.wording import DEG, MM, Unit, counted, joined, paragraphs

SURVEY_FILE = "survey.yaml"


def survey_file(result: SurveyResult) -> str:
    """Return the parameter file that ``--config`` takes."""
    comments = [f"Made by nino-verify survey {__version__}.", _headline(result)]
    comments.append("Poses are x, y, z in metres, then the quaternion x, y, z, w.")
    # The origin and mocap's error serve every gripper, and a mount only its own.
    namespace = result.settings.namespace * ("gripper_in_body" in result.saved)
    return format_parameter_file(result.saved, comments, namespace)


def survey_document(result: SurveyResult) -> dict[str, Any]:
    """Return the result in the types of strict JSON."""
    parts = {
        "origin": result.origin,
        "rests": result.rests,
        "pivot": result.pivot,
        "bar": result.bar,
    }
    document = {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "headline": _headline(result),
        **{name: part and vars(part) for name, part in parts.items()},
        "saved": result.saved,
        "notes": result.notes,
        "settings": result.settings.as_dict(),
    }
    return {name: json_ready(value) for name, value in document.items()}


def survey_summary(result: SurveyResult) -> str:
    """Return each part's values with their uncertainty, and what that part cannot show."""
    origin, pivot, bar, settings = result.origin, result.pivot, result.bar, result.settings
    return paragraphs(
        [
            [_headline(result)],
            _origin(origin, settings) if origin else [],
            _rests(result.rests, settings) if result.rests else [],
            _pivot(pivot, settings) if pivot else [],
            _bar(bar, settings) if bar else [],
        ]
    )


def _headline(result: SurveyResult) -> str:
    parts = {
        "the origin": result.origin,
        "the marker's mount": result.rests,
        "the tool centre": result.pivot,
        "mocap's error": result.bar,
    }
    return f"SURVEYED  {joined([name for name, part in parts.items() if part])}"


def _origin(origin: OriginSurvey, settings: Settings) -> list[str]:
    X_WM, count, worst = origin.mocap_in_reference, len(origin.labels), origin.residuals_m.argmax()
    rows = [
        _row("position", MM, X_WM.position_m, origin.covariance[:3, :3]),
        _row("rotation vector", DEG, X_WM.as_rotation_vector_rad(), origin.covariance[3:, 3:]),
    ]
    growth = [
        f"{MM.amount(U)} " + (f"at {distance_m:g} m" if distance_m else "amid the points")
        for distance_m, U in zip(origin.distances_m, origin.uncertainties_m, strict=True)
    ]
    is_upside_down = X_WM.as_matrix()[2, 2] < -0.5 and not settings.has_base_body
    return _part(
        f"Origin: mocap_in_reference in {settings.compared_frame!r}, from {count} points",
        rows,
        f"Point {origin.labels[worst]!r} fits worst, by {MM.amount(origin.residuals_m[worst])}.",
        f"A position is uncertain by {joined(growth)} from there.",
        f"That takes each point as known to {MM.brief(origin.points_uncertainty_m)}. "
        "--points-uncertainty-m says how well yours are.",
        "A ball marker is measured at its centre, so the known positions must include its radius."
        * (not settings.has_board),
        "Three points can hide a mistake, such as a wrong height. Touch more." * (count == 3),
        "The points lie in a plane, so a mirror image would fit as well." * origin.is_flat,
        "The measured z points down here: check mocap_axes and the points' order."
        * int(is_upside_down),
    )


def _rests(rests: RestsSurvey, settings: Settings) -> list[str]:
    X_BG, count, turns = rests.gripper_in_body, len(rests.labels), rests.residuals_rad
    rows = [_row("position", MM, X_BG.position_m, rests.covariance[:3, :3])]
    marker = "The board or camera is" if settings.has_board else "The markers are"
    apart = [MM.amount(rests.residuals_m.max())]
    if turns is not None:
        rows.append(
            _row("rotation vector", DEG, X_BG.as_rotation_vector_rad(), rests.covariance[3:, 3:])
        )
        apart.append(DEG.amount(turns.max()))
    return _part(
        f"Mount: gripper_in_body, from {counted(count, 'rest')}",
        rows,
        f"{marker} {MM.amount(float(norm(X_BG.position_m)))} from the gripper frame. "
        "Check that with a ruler.",
        f"The rests agree to {joined(apart)}."
        if count > 1
        else "One rest cannot show a typo. A second, with the gripper turned, would.",
        f"That takes each rest as known to {MM.brief(rests.rests_uncertainty_m)} and "
        f"{DEG.brief(rests.rests_uncertainty_rad)}. "
        "--rests-uncertainty-m and -deg say how well yours are.",
        f"The measurements are taken to have the origin and axes of {settings.compared_frame!r}."
        * (settings.mocap_in_reference == IDENTITY),
    )


def _pivot(pivot: PivotSurvey, settings: Settings) -> list[str]:
    return _part(
        f"Tool centre: the tip in the marker body, from {pivot.frames} frames",
        [_row("position", MM, pivot.tool_in_body_m, pivot.covariance)],
        f"The tip stayed within {MM.amount(pivot.wander_m)}, while the gripper tilted by at least "
        f"{DEG.amount(pivot.tilt_rad)} RMS about two axes.",
        "The tip is taken for the gripper frame's origin. If it is elsewhere, survey again with "
        "--tool-in-gripper."
        if settings.tool_in_gripper == IDENTITY
        else "The tip is taken for the point in tool_in_gripper.",
        "Pivoting gives no rotation: calibrate fits that.",
    )


def _bar(bar: BarSurvey, settings: Settings) -> list[str]:
    def amounts(position_m: float, turn_rad: float) -> str:
        turns = bar.orientation_uncertainty_rad is not None
        return MM.amount(position_m) + f" and {DEG.amount(turn_rad)}" * turns

    found = amounts(bar.position_uncertainty_m, bar.orientation_uncertainty_rad or 0.0)
    kept = settings.position_uncertainty_m, np.radians(settings.orientation_uncertainty_deg)
    box = [f"{a} {low:.2f} to {high:.2f}" for a, low, high in zip("xyz", *bar.box_m, strict=True)]
    return _part(
        f"Mocap's error: {found} for one measurement (95%), from {bar.frames} frames",
        [],
        f"With your own larger value, {amounts(*kept)} is saved." * (amounts(*kept) != found),
        f"It holds for the box that was swept: {joined(box)} m in mocap's frame.",
        f"The bar measures {MM.fixed(bar.length_m, 2)} mm"
        + (
            ". Without --bar-length-m, an error of scale goes unseen."
            if bar.scale_error is None
            else f": a scale error of {bar.scale_error:+.3%}, counted from the middle of the box "
            "to its corners."
        ),
        "A bar cannot see an error that its two ends share, such as a shift or a slow bend of the "
        "whole volume, nor what the gripper's own markers add.",
    )


def _row(name: str, unit: Unit, values: Floats, covariance: Floats) -> list[str]:
    pairs = zip(values, 1.96 * np.sqrt(np.diag(covariance)), strict=True)
    cells = [f"{unit.fixed(value, 2)} +/- {unit.number(half)}" for value, half in pairs]
    return [f"{name} ({unit.name})", *cells]


def _part(heading: str, rows: list[list[str]], *sentences: str) -> list[str]:
    lines = Table(["+/- at 95%", "x", "y", "z"], rows).lines()
    lines += [
        line for each in sentences for line in textwrap.wrap(each, 98, break_on_hyphens=False)
    ]
    return [heading, *(f"  {line}" for line in lines)]
