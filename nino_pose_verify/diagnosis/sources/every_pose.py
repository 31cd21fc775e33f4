"""The two sides at every reported pose, for faults that a few hundred frames can miss."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.diagnosis.subsample import Subsample
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.solver import solve
from nino_pose_verify.estimation.starting_values import closed_form, cost
from nino_pose_verify.estimation.terms import FRAMES
from nino_pose_verify.geometry.arrays import Floats, Ints, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.settings import Settings


def compared_rows(segment: Segment, settings: Settings) -> Comparison:
    """Return every reported pose that mocap covers, under the given frames, right or wrong."""
    rows = segment.compare(settings.replace(sample_rate_hz=None))
    return rows[rows.compared]


def apart(a: Pose, b: Pose, subsample: Subsample) -> Floats:
    """Return the distances and the angles as (1 or 2, ...), the angles if mocap has any."""
    return norm(a.minus(b)[: len(subsample.scales)])


def with_any_frames(subsample: Subsample) -> ErrorModel:
    """Return the subsample under the frames that fit it best."""
    # For an arm that turns about one axis only, the closed form is some degrees off.
    start = closed_form(ErrorModel(subsample.observations))
    return min(
        start, solve([subsample.observations], FRAMES, start.values, most_steps=4).model, key=cost
    )


def without_spans(segment: Segment, spans_ns: Ints) -> Segment:
    """Return the segment less the robot's poses in spans (k, 2) that rise, ends included."""
    edges_ns = (spans_ns + np.array([0, 1])).ravel()
    outside = np.searchsorted(edges_ns, segment.robot.stamps_ns, side="right") % 2 == 0
    return replace(segment, robot=segment.robot[outside])
