"""A survey from start to finish."""

import math
from collections.abc import Sequence
from typing import Any

from nino_pose_verify.calibration.survey import saving
from nino_pose_verify.calibration.survey.bar import bar_ends, survey_bar
from nino_pose_verify.calibration.survey.bodies import in_room
from nino_pose_verify.calibration.survey.origin import survey_origin
from nino_pose_verify.calibration.survey.pivot import survey_pivot
from nino_pose_verify.calibration.survey.points import read_points
from nino_pose_verify.calibration.survey.rests import read_rests, survey_rests
from nino_pose_verify.data.recording import Recording
from nino_pose_verify.data.survey_results import (
    POINTS_UNCERTAINTY_M,
    RESTS_UNCERTAINTY_DEG,
    SurveyResult,
)
from nino_pose_verify.geometry.arrays import RADIUS_SIGMAS
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings


def run_survey(
    recordings: dict[str, Recording],
    settings: Settings,
    probe: str,
    points_uncertainty_m: float | None,
    bar_bodies: Sequence[str],
    bar_length_m: float | None,
    rests_uncertainty: tuple[float | None, float | None],
    lens: dict[str, Any],
) -> SurveyResult:
    """Survey from the ``recordings``: ``points``, ``touches``, ``rests``, ``pivot``, ``bar``."""
    # That a typed table has no time column is how it should be.
    notes = [n for each in recordings.values() for n in each.notes if n != remark("no_time_column")]
    saved = dict(lens)
    origin, pivot, bar, rests, body_name, base_name = None, None, None, None, "", ""
    if "pivot" in recordings:
        body = in_room(recordings["pivot"], settings, notes)
        pivot, body_name = survey_pivot(body, notes), body.name
        saved |= saving.of_pivot(pivot, settings)
    if "bar" in recordings:
        a, b = bar_ends(recordings["bar"], bar_bodies, settings, notes)
        bar = survey_bar(a, b, bar_length_m, settings)
        saved |= saving.of_bar(bar, settings, pivot)
    if "points" in recordings:
        points = read_points(
            recordings["points"], recordings.get("touches"), probe, settings, notes
        )
        own_m = settings.with_own_uncertainty().position_uncertainty_m
        mocap_m = max(own_m, bar.position_uncertainty_m if bar else 0.0)
        for each in filter(None, (s.pictures for r in recordings.values() for s in r.streams)):
            mocap_m = max(mocap_m, RADIUS_SIGMAS * math.sqrt(each.covariance[:, :3, :3].max()))
        origin = survey_origin(points, points_uncertainty_m or POINTS_UNCERTAINTY_M, mocap_m)
        saved, base_name = saved | saving.of_origin(origin), points.base_name
    if "rests" in recordings:
        so_far, table = settings.replace(**saved), read_rests(recordings["rests"], settings, notes)
        stated_m, stated_deg = rests_uncertainty
        stated = stated_m or POINTS_UNCERTAINTY_M, math.radians(stated_deg or RESTS_UNCERTAINTY_DEG)
        rests, body_name = survey_rests(table, stated, so_far), table.body_name
        saved |= saving.of_rests(rests, so_far)
    saved |= saving.context(saved, settings, body_name, base_name)
    return SurveyResult(settings.replace(**saved), saved, origin, pivot, bar, tuple(notes), rests)
