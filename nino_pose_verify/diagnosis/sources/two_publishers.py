"""Two nodes that send the same pose or the same joints, so that it leaps from one to the other."""

from dataclasses import replace

import numpy as np

from nino_pose_verify.data.comparison import Comparison
from nino_pose_verify.data.frames import Frames
from nino_pose_verify.data.results import Finding
from nino_pose_verify.diagnosis.subsample import Subsample
from nino_pose_verify.estimation.error_model import GROSS_ERROR
from nino_pose_verify.geometry.arrays import NS_PER_S, Floats, Ints, norm
from nino_pose_verify.pipeline.segment import Segment
from nino_pose_verify.remarks import remark
from nino_pose_verify.wording import DEG, MM, Amount

#: Three times there and back.
_FEWEST_LEAPS = 6
#: Two leaps are alike if they differ by less than this share, and most is the second share. Of
#: leaps along one line that are pure noise, such as uneven stamps make, a third have a like one.
_ALIKE, _MOST = 1 / 3, 0.75
#: By judgement, no driver publishes less often.
_SLOWEST_NS = 2 * NS_PER_S


def two_publishers(segment: Segment, subsample: Subsample, samples: Comparison) -> Finding | None:
    """Return a finding if the reported pose, or the one that the joints give, has two paths."""
    if segment.is_posture_table:
        return None
    settings = subsample.observations.settings
    joints = _by_joints(segment, samples, subsample.observations.frames)
    of_joints = joints and _switches(joints, subsample)
    if not (found := of_joints or _switches(samples, subsample)):
        return None
    size, stamps_ns = found
    topic = settings.joint_states_topic if of_joints else settings.judged_topic or settings.tf_topic
    said = remark(
        "two_publishers",
        of_joints=bool(of_joints),
        count=len(stamps_ns),
        from_s=subsample.elapsed_s(stamps_ns[0]),
        to_s=subsample.elapsed_s(stamps_ns[-1]),
        size=size,
        topic=topic,
        also=settings.joint_states_topic if topic == settings.tf_topic else "",
    )
    return Finding("two_publishers", said)


def _by_joints(segment: Segment, samples: Comparison, frames: Frames) -> Comparison | None:
    """Return the samples with the calculated pose for the reported one."""
    if not (track := segment.feedback):
        return None
    q = track.joints_at(samples.stamps_ns)
    X_WA, known = track.anchor_at(samples.stamps_ns)
    X_WG = X_WA @ track.chain.forward(np.nan_to_num(q))
    return replace(samples, reported=X_WG @ frames.X_GP)[known & np.isfinite(q).all(axis=1)]


def _switches(samples: Comparison, subsample: Subsample) -> tuple[Amount, Ints] | None:
    """Return the typical size of the leaps from one path to the other, and their stamps."""
    if len(samples) <= _FEWEST_LEAPS:
        return None
    said, seen = (X[1:].minus(X[:-1]) for X in (samples.reported, samples.measured))
    for i, tolerance in enumerate(subsample.scales):
        own = _roughness(said[i]) > 2 * _roughness(seen[i])
        # Mocap takes the motion out of the steps, unless its frames are wrong.
        steps = min(said[i], said[i] - seen[i], key=lambda each: float(np.median(norm(each))))
        sizes = norm(steps) * own
        least = max(tolerance, _ALIKE * np.sort(sizes)[-_FEWEST_LEAPS])
        rows = np.flatnonzero(sizes > least)
        if len(rows) < _FEWEST_LEAPS or not _alternate(steps[rows], samples.stamps_ns[rows]):
            continue
        # The last digit of an encoder flickers too, but only while its joint rests.
        size = float(np.median(sizes[rows]))
        around = np.clip([rows - 2, rows + 3], 0, len(samples) - 1)
        ways = norm(samples.measured[around[1]].minus(samples.measured[around[0]]))[
            : len(subsample.scales)
        ]
        moving = (ways > subsample.scales[:, None] / 4).any(axis=0)
        if size > GROSS_ERROR[i] or moving.mean() > 1 - _MOST:
            return Amount(size, (MM, DEG)[i]), samples.stamps_ns[rows + 1]
    return None


def _roughness(steps: Floats) -> Floats:
    """Return how much each of the steps (n, 3) differs from the two beside it."""
    changes = np.pad(norm(np.diff(steps, axis=0)), 1, mode="edge")
    return np.asarray(changes[:-1] + changes[1:])


def _alternate(leaps: Floats, stamps_ns: Ints) -> bool:
    """Return whether most leaps are undone at once, and repeated as a publisher would.

    Single wild readings are undone too, but they go anywhere and come at any time.
    """
    sizes, periods_ns = norm(leaps), stamps_ns[2:] - stamps_ns[:-2]
    undoes = norm(leaps[1:] + leaps[:-1]) < _ALIKE * np.maximum(sizes[1:], sizes[:-1])
    undone = np.append(undoes, False) | np.append(False, undoes)
    repeats = norm(leaps[2:] - leaps[:-2]) < _ALIKE * np.maximum(sizes[2:], sizes[:-2])
    period_ns = np.median(periods_ns)
    on_time = np.abs(periods_ns - period_ns) < _ALIKE * period_ns
    regular = repeats.mean() > 1 / 2 or on_time.mean() > _MOST
    return bool(undone.mean() > _MOST and regular and period_ns <= _SLOWEST_NS)
