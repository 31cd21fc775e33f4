"""Put a choice of causes in order, with their errors before and after and their settings."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis import messages
from nino_pose_verify.diagnosis.choice import Cause, Choice
from nino_pose_verify.diagnosis.fixes import fix
from nino_pose_verify.diagnosis.hypothesis import (
    DELAY,
    DRIFT,
    SCALE,
    TOOL,
    WORLD,
    Hypothesis,
)
from nino_pose_verify.diagnosis.misreadings.conventions import Y_UP, Axes, is_one_mirror
from nino_pose_verify.diagnosis.search import moved_far
from nino_pose_verify.diagnosis.symptoms import symptom
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.axes import ALL_AXIS_MAPS

#: A mocap axis is the vertical one if the fitted origin puts it this near.
_UPRIGHT = np.cos(np.radians(8))
_GROSS_SCALE = np.log(1.1)


def findings_of(choice: Choice, before: Floats | None, *, refit: bool) -> list[Finding]:
    """Return the findings, the first with the whole fix. ``before`` holds the judged errors."""
    hypothesis, causes = choice.hypothesis, list(choice.causes)
    if refit or (messages.uncalibrated(hypothesis) and moved_far(hypothesis, WORLD)):
        hypothesis = _upright(hypothesis, keep_turns=not refit)
        causes += ["axes"] * ("axes" in hypothesis.causes and "axes" not in causes)
    causes.sort(key=lambda cause: _rank(hypothesis, cause))
    after = hypothesis.judged_errors
    findings = [
        _with_errors(each, before, after)
        for cause in causes
        for each in _described(hypothesis, cause)
    ]
    whole = fix(hypothesis, causes)
    for cause, term, other in choice.alternatives:
        rival, own = messages.describe(other, term), fix(other, [term])
        said = f"Or, as this motion cannot tell the two apart, {_lower_first(rival.message)}"
        findings.append(_with_errors(replace(rival, message=said, settings=own), before, after))
        if own and not fix(hypothesis, [cause]):
            whole = fix(other, [each for each in (*causes, term) if each in other.causes])
    remainder = _remainder(hypothesis, choice)
    place = sum(is_gross(hypothesis, c) for c in causes) if choice.beside_sway else len(findings)
    findings[place:place] = remainder
    return [replace(findings[0], settings=whole), *findings[1:]] if findings else []


def is_gross(hypothesis: Hypothesis, cause: Cause) -> bool:
    """Return whether a cause is a mistake in reading the data, and not an inaccuracy."""
    return isinstance(cause, str) or (
        cause == SCALE and abs(hypothesis.value(SCALE)) > _GROSS_SCALE
    )


def _rank(hypothesis: Hypothesis, cause: Cause) -> int:
    if is_gross(hypothesis, cause):
        return 0 if cause in ("units", SCALE) else 1
    if cause in (WORLD, TOOL) and messages.uncalibrated(hypothesis):
        return 2 if moved_far(hypothesis, cause) else 3
    small_delay = abs(hypothesis.value(DELAY)) < abs(hypothesis.value(DRIFT))
    return 4 if cause == DELAY and small_delay else 3


def _described(hypothesis: Hypothesis, cause: Cause) -> list[Finding]:
    finding = replace(messages.describe(hypothesis, cause), settings=fix(hypothesis, [cause]))
    C = hypothesis.convention.axes.change
    if cause == "axes" and C.mirrors and not is_one_mirror(C):
        said = "Mocap's axes are turned as well as mirrored, and one mocap_axes corrects both."
        return [finding, replace(finding, kind="axis_map", message=said)]
    return [finding]


def _remainder(hypothesis: Hypothesis, choice: Choice) -> list[Finding]:
    """Return a finding for what the causes leave, if that is over the tolerance."""
    errors = hypothesis.judged_errors
    if choice.causes and (errors <= hypothesis.scene.limits).all():
        return []
    return [_with_errors(symptom(hypothesis, choice.decoy), errors, None)]


def _upright(hypothesis: Hypothesis, keep_turns: bool) -> Hypothesis:
    """Where free frames leave the axes open, take those that put mocap's z nearest the vertical.

    Of axes that do not mirror, only Y up is common enough to name on so little evidence.
    """
    scene, axes = hypothesis.scene, hypothesis.convention.axes
    if scene.base is not None or not (axes.change.mirrors or (keep_turns and axes == Axes())):
        return hypothesis
    up = axes.change.inverse().map_positions(hypothesis.X_WM.inverse().rotate_vectors((0, 0, 1)))
    options = [C for C in ALL_AXIS_MAPS if C.mirrors] if axes.change.mirrors else [Y_UP]
    upright = [C for C in options if C.map_positions(up)[2] > _UPRIGHT]
    if not upright:
        return hypothesis
    turns = {C: Axes(Axes(C).after(str(axes.change.inverse()))).turn for C in upright}
    C = min(upright, key=lambda C: float(np.round(turns[C].angle_rad(hypothesis.X_WM), 1)))
    turn = turns[C]
    turned = replace(hypothesis, convention=replace(hypothesis.convention, axes=Axes(C)))
    X_BG = None if scene.frames.position_only else turn @ hypothesis.X_GB.inverse()
    return turned.with_frames(hypothesis.X_WM @ turn.inverse(), X_BG)


def _with_errors(finding: Finding, before: Floats | None, after: Floats | None) -> Finding:
    def part(errors: Floats | None, kind: int) -> float | None:
        return None if errors is None or kind >= len(errors) else float(errors[kind])

    return replace(
        finding,
        position_before_m=part(before, 0),
        position_after_m=part(after, 0),
        orientation_before_rad=part(before, 1),
        orientation_after_rad=part(after, 1),
    )


def _lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]
