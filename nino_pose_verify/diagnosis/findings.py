"""Put a choice of causes in order, with their errors before and after and their settings."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.choice import Choice
from nino_pose_verify.diagnosis.hypothesis import Cause, Hypothesis
from nino_pose_verify.diagnosis.jumps import jump
from nino_pose_verify.diagnosis.misreadings.conventions import Y_UP, Axes, is_one_mirror
from nino_pose_verify.diagnosis.misreadings.messages import (
    joint_faults,
    mistake,
    robot_could_do_axes,
)
from nino_pose_verify.diagnosis.quoting import Candidate
from nino_pose_verify.diagnosis.symptoms import symptom
from nino_pose_verify.estimation.terms.frames import MOUNT, ORIGIN, with_frames
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.axes import ALL_AXIS_MAPS
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings

#: A mocap axis is the vertical one if the fitted origin puts it this near.
_UPRIGHT = np.cos(np.radians(8))


def findings_of(choice: Choice, before: Floats | None, *, refit: bool) -> list[Finding]:
    """Return the findings, the first with the whole fix. ``before`` holds the judged errors."""
    choice = _without_imitations(choice)
    hypothesis, causes = choice.hypothesis, list(choice.causes)
    if refit or (
        not hypothesis.observations.settings.calibration.has_frames and ORIGIN.is_far(hypothesis)
    ):
        hypothesis = _upright(hypothesis, keep_turns=not refit)
        causes += ["axes"] * ("axes" in hypothesis.causes and "axes" not in causes)
    causes.sort(key=lambda cause: _rank(hypothesis, cause))
    after = hypothesis.estimated_errors
    named = [each for cause in causes for each in _described(hypothesis, cause)]
    whole, first_rival = _fix(hypothesis, causes), len(named)
    by_settings = all(_fix(hypothesis, [cause]) for cause in causes)
    for cause, term, other in choice.alternatives:
        rivals, own = _described(other, term), _fix(other, [term])
        if any(_says_as_much(each, rivals[0]) for each in named):
            continue
        named += [replace(r, message=remark("alternative", said=r.message)) for r in rivals]
        if own and not _fix(hypothesis, [cause]):
            corrected = [each for each in (*causes, term) if each in other.causes]
            whole, by_settings = _fix(other, corrected), all(_fix(other, [c]) for c in corrected)
    how = {"corrected": hypothesis.in_full, "by_settings": by_settings}
    how["robot"] = hypothesis.convention.of_robot
    findings: list[Finding] = [
        Candidate.of(each, before, after, alternative=i >= first_rival, **how)
        for i, each in enumerate(named)
    ]
    if not (choice.causes and (after <= hypothesis.subsample.limits).all()):
        place = (
            sum(is_gross(hypothesis, c) for c in causes) if choice.beside_sway else len(findings)
        )
        findings.insert(place, Candidate.of(symptom(hypothesis), after, None))
    return [replace(findings[0], settings=whole), *findings[1:]] if findings else []


def is_gross(hypothesis: Hypothesis, cause: Cause) -> bool:
    """Return whether a cause is a mistake in reading the data, and not an inaccuracy."""
    return cause != "stale" if isinstance(cause, str) else cause.is_gross(hypothesis)


def _without_imitations(choice: Choice) -> Choice:
    """Drop the inaccuracies if they leave the run failing, and one jump alone explains it."""
    hypothesis = choice.hypothesis
    gross = tuple(cause for cause in choice.causes if is_gross(hypothesis, cause))
    if gross == choice.causes or (hypothesis.estimated_errors <= hypothesis.subsample.limits).all():
        return choice
    plain = reduce(Hypothesis.without, [c for c in choice.causes if c not in gross], hypothesis)
    return Choice(plain, gross) if jump(plain) else choice


def _says_as_much(finding: Finding, rival: Finding) -> bool:
    """Return whether a rival blames nothing new: the same kind, and no other joint."""
    return finding.kind == rival.kind and rival.joints.keys() <= finding.joints.keys()


def _finding(hypothesis: Hypothesis, cause: Cause) -> Finding:
    if isinstance(cause, str):
        return mistake(hypothesis, cause)
    settings = hypothesis.observations.settings.replace(mocap_units=hypothesis.convention.units)
    as_read = replace(hypothesis.observations, settings=settings)
    return cause.finding(replace(hypothesis, block=as_read))


def _fix(hypothesis: Hypothesis, causes: Iterable[Cause]) -> dict[str, Any]:
    """Return the settings that correct those of the causes that settings can correct."""
    fix = {k: v for cause in causes for k, v in _finding(hypothesis, cause).settings.items()}
    given = hypothesis.observations.settings
    axes, made_for = hypothesis.convention.axes, given.made_for
    names = ["mocap_inverted", "mocap_quaternion_order"]
    names += ["mocap_axes"] * robot_could_do_axes(hypothesis)
    # A value that only undoes a setting takes nothing from the robot.
    if matched := Settings().differing({name: fix[name] for name in names if name in fix}):
        fix |= given.replace(**fix).as_matched(matched)
    if axes.world_only and fix.keys() & {"mocap_axes", "gripper_in_body"}:
        fix |= MOUNT.setting(hypothesis.X_GB @ axes.turn.inverse())
    if fix.keys() & {"mocap_in_reference", "gripper_in_body"}:
        fix["calibration_source"] = "suggested"
    if fix.keys() & made_for.keys():
        fix["calibrated_for"] = tuple(f"{k}={fix.get(k, v)}" for k, v in made_for.items())
    return fix


def _rank(hypothesis: Hypothesis, cause: Cause) -> int:
    """Units come first, then other gross mistakes, then frames that were never given."""
    if isinstance(cause, str) or cause.is_gross(hypothesis):
        return 0 if _finding(hypothesis, cause).kind == "units" else 1
    never_given = cause.is_frame and not hypothesis.observations.settings.calibration.has_frames
    return 2 if never_given and cause.is_far(hypothesis) else 3


def _described(hypothesis: Hypothesis, cause: Cause) -> list[Finding]:
    if cause == "wiring":
        return joint_faults(hypothesis.convention.wiring, hypothesis.arm.chain.joint_names)
    finding = replace(_finding(hypothesis, cause), settings=_fix(hypothesis, [cause]))
    C = hypothesis.convention.axes.change
    if cause == "axes" and C.mirrors and not is_one_mirror(C):
        return [finding, replace(finding, kind="axis_map", message=remark("axes_also_turned"))]
    return [finding]


def _upright(hypothesis: Hypothesis, keep_turns: bool) -> Hypothesis:
    """Where free frames leave the axes open, take those that put mocap's z nearest the vertical.

    Of axes that do not mirror, only Y up is common enough to name on so little evidence.
    """
    subsample, axes = hypothesis.subsample, hypothesis.convention.axes
    if subsample.base is not None or not (axes.change.mirrors or (keep_turns and axes == Axes())):
        return hypothesis
    up = axes.change.inverse().map_positions(hypothesis.X_WM.inverse().rotate_vectors((0, 0, 1)))
    options = [C for C in ALL_AXIS_MAPS if C.mirrors] if axes.change.mirrors else [Y_UP]
    upright = [C for C in options if C.map_positions(up)[2] > _UPRIGHT]
    if not upright:
        return hypothesis
    turns = {C: Axes(Axes(C).after(str(axes.change.inverse()))).turn for C in upright}
    C = min(upright, key=lambda C: float(np.round(turns[C].angle_rad(hypothesis.X_WM), 1)))
    back = turns[C].inverse()
    X_GB = hypothesis.X_GB @ back if subsample.observations.has_orientation else None
    return with_frames(hypothesis.read_with(axes=Axes(C)), hypothesis.X_WM @ back, X_GB)
