"""Errors that come from times with too few digits, and pass for a delay or for noise."""

from collections.abc import Sequence

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.hypothesis import Hypothesis
from nino_pose_verify.diagnosis.subsample import Subsample
from nino_pose_verify.geometry.arrays import NS_PER_S, norm
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import remark

#: The kinds of finding that wrong times can imitate.
_LOOK_ALIKES = {"clock_offset", "clock_drift", "backlash", "base_motion", "unexplained"}


def with_rounding(
    findings: Sequence[Finding], segment: Segment, subsample: Subsample | None
) -> tuple[Finding, ...]:
    """Return the findings with one on rounded times, in place of any that those can account for."""
    if not segment.roundings:
        return tuple(findings)
    step_ns = max(each.step_ns for each in segment.roundings)
    step_s = step_ns / NS_PER_S
    of = [each.what for each in segment.roundings if each.step_ns == step_ns]
    most, accounts = np.zeros(1), True
    if subsample:
        given = Hypothesis.as_given(subsample)
        most = step_s * np.percentile(norm(given.velocity), 95, axis=1)[: len(subsample.scales)]
        errors = given.estimated_errors
        accounts = bool(np.all(errors < np.maximum(most + subsample.limits / 2, subsample.limits)))
    said = remark("rounded_times", of=of, step_s=step_s, has_speed=bool(subsample), most_m=most[0])
    finding, repeats = Finding("unexplained", said), any(r.repeats for r in segment.roundings)
    if accounts and {each.kind for each in findings} <= _LOOK_ALIKES and (findings or repeats):
        return (finding,)
    return (*findings, finding) if repeats else tuple(findings)
