"""Frames that a diagnosis suggests are fitted as a calibration's are, with the robot's flaws."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from nino_pose_verify.calibration.calibrate import FittedFrames, fit_frames
from nino_pose_verify.data.results import Finding
from nino_pose_verify.data.spread import ROWS, spread_of
from nino_pose_verify.diagnosis.quoting import Candidate, is_alternative, judged_errors
from nino_pose_verify.errors import CannotFitError
from nino_pose_verify.estimation.level import robots_share
from nino_pose_verify.estimation.solver import SIX_VALUES_DIFFER
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings.calibration import FRAME_SETTINGS
from nino_pose_verify.settings.fields import (
    CALIBRATION,
    COMPANIONS,
    READING,
    RECORD,
    RECORD_SETTINGS,
    Settings,
    names_in,
)
from nino_pose_verify.verdict.tilt import robots_tilt

FRAME_KINDS = dict(zip(FRAME_SETTINGS, ("world_offset", "tool_offset"), strict=True))
#: The settings that act on a segment's raw pairs. Others would need the input read again.
_OF_THE_PAIRING = {*names_in(READING, CALIBRATION, RECORD), "mocap_clock_offset_s"}


def with_sound_frames(
    findings: Sequence[Finding], segment: Segment, settings: Settings
) -> tuple[Finding, ...]:
    """Return the findings with their frames fitted anew, less any frame that has not moved."""
    fix = findings[0].settings if findings else {}
    if not (names := [name for name in FRAME_SETTINGS if name in fix]):
        return tuple(findings)
    sources = {f"{name}_source": source for name, source in settings.calibration.sources.items()}
    fix = fix | sources | {f"{name}_source": "fitted" for name in names}
    if fit := _fit(segment, settings.replace(**fix), names):
        as_read = fix.keys() <= {*COMPANIONS, *sources, "calibration_source"}
        if as_read and fit.shows_robot and not _has_moved(names, segment, settings, fit):
            return _without_frames(findings, fix, settings)
        record = {name: getattr(fit.settings, name) for name in (*names, *RECORD_SETTINGS)}
        fix |= {name: value for name, value in record.items() if value}
        if fix.keys() <= _OF_THE_PAIRING and any(map(_is_fixed, findings)):
            after = judged_errors(segment, settings.replace(**fix))
            findings = [_leaving(each, after) if _is_fixed(each) else each for each in findings]
    others = (
        replace(each, settings={name: fix.get(name, v) for name, v in each.settings.items()})
        for each in findings[1:]
    )
    return (replace(findings[0], settings=fix), *others)


def _fit(segment: Segment, corrected: Settings, names: Sequence[str]) -> FittedFrames | None:
    with suppress(CannotFitError):
        fit = fit_frames(segment, corrected, [n for n in COMPANIONS if n not in names])
        return None if fit.poor_fit else fit
    return None


def bent_frames(settings: Settings) -> list[str]:
    """Return the frames that were fitted without the robot's flaws, and so have absorbed some."""
    fitted = [name for name, source in settings.calibration.sources.items() if source == "fitted"]
    return (
        settings.calibration.bare_fits if settings.calibration.chain in ("model", "tf") else fitted
    )


def _has_moved(names: Sequence[str], segment: Segment, given: Settings, fit: FittedFrames) -> bool:
    """Return whether a frame differs from the given one by more than is unknown about the two."""
    spreads = [spread_of(fit.settings), spread_of(given)]
    if bent := bent_frames(given):  # They may have absorbed what frames fitted alone would here.
        alone = _fit(replace(segment, feedback=None, links=None), fit.settings, bent)
        spreads += [spread_of(alone.settings)] if alone else []
    for name in names:
        new, old = (Pose.from_values(getattr(each, name)) for each in (fit.settings, given))
        spread = np.hstack(spreads)[ROWS[name]]
        draws = np.linalg.lstsq(spread, new.minus(old).ravel(), rcond=None)[0]
        if draws @ draws > SIX_VALUES_DIFFER:
            return True
    return False


def _without_frames(
    findings: Sequence[Finding], fix: dict[str, Any], given: Settings
) -> tuple[Finding, ...]:
    """The errors that the other findings would leave counted on the frames, and are unknown."""
    rest = [each for each in findings if each.kind not in (*FRAME_KINDS.values(), "unexplained")]
    rest = [replace(each, position_after_m=None, orientation_after_rad=None) for each in rest]
    rest = [each for each in rest if not is_alternative(each)]
    if not rest:
        said = remark("frames_absorbed") if bent_frames(given) else remark("frames_are_right")
        return (_tilted(fix, given) or Finding("unexplained", said),)
    left = {name: value for name, value in fix.items() if name == "mocap_delay_s"}
    return (replace(rest[0], settings=left), *rest[1:])


def _tilted(fix: dict[str, Any], given: Settings) -> Finding | None:
    """Return a finding if the origin that would make up for the error is not level."""
    X_WM = Pose.from_values(fix.get("mocap_in_reference", given.mocap_in_reference))
    return Finding("unexplained", robots_tilt(X_WM)) if robots_share(X_WM, given) else None


def _is_fixed(finding: Finding) -> bool:
    return isinstance(finding, Candidate) and finding.by_settings


def _leaving(finding: Finding, after: Floats | None) -> Finding:
    """The search's own frames are not those that are suggested."""
    return finding if after is None else Candidate.of(finding, after, after, corrected=None)
