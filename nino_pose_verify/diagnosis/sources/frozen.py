"""A robot that goes on sending one pose, or one position of a joint, while it moves."""

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.frames import given_offset_ns
from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.sources.every_pose import (
    apart,
    with_any_frames,
    without_spans,
)
from nino_pose_verify.diagnosis.subsample import Subsample
from nino_pose_verify.estimation.error_model import GROSS_ERROR, ErrorModel
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.rests import stays_of
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import DEG, MM, Amount

#: What is missed in a freeze is this many times what the two sides differ by at other times.
_CLEARLY = 4
#: A stay is looked for among poses this far apart. It needs three, to show a way and not a jolt.
_STEP_NS, _FEWEST = 50_000_000, 3
#: Steps of at most a radian, and the difference that gives their slope.
_NEWTON_STEPS, _NUDGE = 5, 1e-5


def frozen_pose(
    segment: Segment, subsample: Subsample, samples: Comparison
) -> tuple[Finding, Segment] | None:
    """Return a finding if the marker travels while the reported pose stays, and the rest.

    A wrong clock, a wrong unit or a swaying base do that during a real rest too. But then the two
    sides differ about as much while the robot moves.
    """
    samples = samples[np.unique(samples.stamps_ns // _STEP_NS, return_index=True)[1]]
    spans, travels, far = _missed_travels(samples, subsample)
    if not len(spans):
        return None
    settings = subsample.observations.settings
    rest = without_spans(segment, samples.stamps_ns[spans])
    usual = _disagreement(rest, settings, len(subsample.scales))
    clear = (far & (travels > _CLEARLY * usual)).any(axis=1)
    if not clear.any():
        return None
    spans, travels = spans[clear], travels[clear]
    first, last = spans[np.argmax((travels / subsample.scales).max(axis=1))]
    said = remark(
        "pose_frozen",
        times=len(spans) if len(spans) > 1 else None,
        postures=last - first + 1 if segment.is_posture_table else None,
        from_s=subsample.elapsed_s(samples.stamps_ns[first]),
        to_s=subsample.elapsed_s(samples.stamps_ns[last]),
        moved=travels.max(axis=0).tolist(),
        throughout=last - first + 1 == len(samples),
    )
    # The freeze began somewhere in the step before its first pose here, and ended likewise.
    around = np.clip(spans + np.array([-1, 1]), 0, len(samples) - 1)
    spans_ns = np.sort(samples.stamps_ns[around], axis=None).reshape(-1, 2)
    return Finding("robot_frozen", said), without_spans(segment, spans_ns)


def frozen_joint(subsample: Subsample) -> Finding | None:
    """Return a finding if the errors are all motion of one joint, while its feedback stays."""
    model = ErrorModel(subsample.observations)
    if subsample.observations.arm is None:
        return None
    before = np.percentile(norm(model.residuals) / subsample.scales[:, None], 95, axis=1).max()
    for joint, name in enumerate(model.arm.chain.joint_names):
        values, counts = np.unique(model.q[:, joint], return_counts=True)
        if counts.max() < _FEWEST:
            continue
        value = values[np.argmax(counts)]
        stays = model.q[:, joint] == value
        unit, far = (
            (DEG, GROSS_ERROR[1]) if model.arm.chain.angular[joint] else (MM, GROSS_ERROR[0])
        )
        missed, left = _missed_motion(model, joint, subsample.scales)
        travel = float(np.ptp(np.percentile(missed[stays], [5, 95])))
        otherwise = np.percentile(np.abs(missed[~stays]), 75) if not stays.all() else 0.0
        if travel > max(far, _CLEARLY * otherwise) and _CLEARLY * left < before:
            said = remark(
                "joint_frozen", joint=name, value=Amount(value, unit), travel=Amount(travel, unit)
            )
            return Finding("robot_frozen", said)
    return None


def _missed_travels(samples: Comparison, subsample: Subsample) -> tuple[Ints, Floats, Bools]:
    """Return the stays in which the marker goes far, as their first and last rows (k, 2).

    With them come the distance and the angle of each (k, 1 or 2), and which of those is far.
    A robot that leaps when a stay ends has missed something. Without that, only a gross travel
    counts, since a resting robot is also pushed, and its base sways.
    """
    kinds, is_table = len(subsample.scales), subsample.observations.is_posture_table
    radius_m, radius_rad = (*subsample.scales, np.inf)[:2]
    number = stays_of(samples.reported, radius_m, radius_rad)
    firsts = np.flatnonzero(np.diff(number, prepend=-1))
    lasts = np.append(firsts[1:], len(samples)) - 1
    away = apart(samples.measured, samples.measured[firsts[number]], subsample)
    travels = np.maximum.reduceat(away, firsts, axis=1).T
    spans, gross = np.column_stack([firsts, lasts]), subsample.gross[:, 0]
    far = np.zeros(travels.shape, dtype=bool)
    for stay in np.flatnonzero((travels > gross).any(axis=1) & (lasts - firsts + 1 >= _FEWEST)):
        first, last = spans[stay]
        after = min(last + 1, len(samples) - 1)
        said, seen = (
            apart(X[after], X[last], subsample) for X in (samples.reported, samples.measured)
        )
        least = gross if (said - seen > gross).any() else np.array(GROSS_ERROR[:kinds])
        X = samples.measured[first : last + 1]
        if is_table:  # Most rows are somewhere else, and not just one with a typing error.
            middle = np.argmin(norm(X.position_m - np.median(X.position_m, axis=0)))
            way = np.median(apart(X, X[middle], subsample), axis=1)
        else:
            way = np.minimum(_steady_way(X)[:kinds], travels[stay])
        far[stay] = way > least
    found = far.any(axis=1)
    return spans[found], travels[found], far[found]


def _steady_way(poses: Pose) -> Floats:
    """Return the extent (2,) of a path without its jolts, which a slip, an outlier or noise make.

    A step is no jolt if it differs from the step before it, or after it, by under half its size.
    """
    steps = poses[1:].minus(poses[:-1])
    sizes = norm(steps)
    alike = 2 * norm(np.diff(steps, axis=1)) < np.maximum(sizes[:, 1:], sizes[:, :-1])
    steady = np.pad(alike, ((0, 0), (0, 1))) | np.pad(alike, ((0, 0), (1, 0)))
    # Of the steps of noise, one in twenty is steady by chance.
    is_motion = np.sum(sizes**2 * steady, axis=1) > np.sum(sizes**2, axis=1) / 2
    way = norm(np.ptp(np.cumsum(steps * steady[..., None], axis=1), axis=1))
    # Interpolation spreads a jolt over two like steps.
    return np.asarray(way * (is_motion & (way > _FEWEST * np.max(sizes * steady, axis=1))))


def _disagreement(rest: Segment, settings: Settings, kinds: int) -> Floats:
    """Return how far the two sides differ under any frames, or 0 if the segment is too short."""
    subsample = Subsample.of(rest, settings, given_offset_ns(settings))
    return with_any_frames(subsample).misfit(90) if subsample else np.zeros(kinds)


def _missed_motion(model: ErrorModel, joint: int, scales: Floats) -> tuple[Floats, float]:
    """Return the change (n,) of one joint that fits each row, and the p95 left, in scales."""
    q, X_WA, kinds = model.q.copy(), model.arm.anchor_at(model.where), len(scales)

    def residuals() -> Floats:
        X_WB = X_WA @ model.arm.chain.forward(q) @ model.X_GB
        return np.asarray(model.measured.minus(X_WB)[:kinds] / scales[:, None, None])

    for _ in range(_NEWTON_STEPS):
        r = residuals()
        q[:, joint] += _NUDGE
        J = (residuals() - r) / _NUDGE
        step = np.einsum("kni,kni->n", J, r) / (np.einsum("kni,kni->n", J, J) + 1)
        q[:, joint] -= np.clip(step, -1, 1) + _NUDGE
    return q[:, joint] - model.q[:, joint], float(
        np.percentile(norm(residuals()), 95, axis=1).max()
    )
