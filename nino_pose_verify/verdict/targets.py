"""Accuracy and repeatability at poses that are visited again, by the formulas of ISO 9283."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.comparison import RunInfo
from nino_pose_verify.data.recording import POSTURE_SPACING_NS
from nino_pose_verify.data.results import Hold, Target, TargetDistance
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.settings import Settings
from nino_pose_verify.verdict.holds import settling_radius
from nino_pose_verify.verdict.visits import group_visits

#: Without a label or a command, holds within this many settling radii are visits to one target.
_TARGET_RADII = 2
#: Commands are the same if they are to a tenth of a millimetre or of a milliradian.
_COMMAND_DECIMALS = 4
#: With more targets than this, distances are given from each to the next only.
_ALL_PAIRS_UP_TO = 6


def repeatability_m(points_m: Floats) -> float:
    """Return RP: the mean distance to the barycentre plus 3 S, with S over n - 1."""
    distances_m = norm(points_m - points_m.mean(axis=0))
    return float(distances_m.mean() + 3 * distances_m.std(ddof=1))


def find_targets(
    holds: Sequence[Hold], settings: Settings, run_info: RunInfo
) -> tuple[Target, ...]:
    """Group the holds that mocap saw as `group_visits` does, in order of first visit."""
    seen = np.array([i for i, hold in enumerate(holds) if hold.measured], dtype=np.int64)
    reported = Pose.concatenate([hold.reported for hold in holds if hold.measured])
    measured = Pose.concatenate([hold.measured for hold in holds if hold.measured])
    radius_m, radius_rad = (_TARGET_RADII * radius for radius in settling_radius(settings))
    labels, commands = [holds[i].label for i in seen], [_command(holds[i], run_info) for i in seen]
    names = run_info.joint_names
    joints = np.reshape(
        [[holds[i].joints.get(n, np.nan) for n in names] for i in seen], (len(seen), len(names))
    )
    return tuple(
        _with_command(
            _target(
                name, tuple(seen[i].tolist()), reported[i], measured[i], run_info.position_only
            ),
            holds,
        )
        for name, i in group_visits(reported, labels, commands, (radius_m, radius_rad), joints)
    )


def _with_command(target: Target, holds: Sequence[Hold]) -> Target:
    sent = [pose for index in target.holds if (pose := holds[index].commanded) is not None]
    if not sent:
        return target
    accuracy_m = _barycentre(Pose.concatenate(sent)).distance_m(target.measured)
    return replace(target, commanded_accuracy_m=float(accuracy_m))


def _command(hold: Hold, run_info: RunInfo) -> tuple[tuple[int, float], ...]:
    """Return the known values of a hold's command, each with its column."""
    values: Iterable[float] = hold.commanded_joints.values()
    if run_info.posture_commands is not None:
        values = run_info.posture_commands[hold.stamp_ns // POSTURE_SPACING_NS].tolist()
    return tuple((i, round(v, _COMMAND_DECIMALS)) for i, v in enumerate(values) if math.isfinite(v))


def target_distances(targets: Sequence[Target]) -> tuple[TargetDistance, ...]:
    """Return the distances between barycentres, as reported and as measured."""
    few = len(targets) <= _ALL_PAIRS_UP_TO
    return tuple(
        TargetDistance(
            a.name,
            b.name,
            float(a.reported.distance_m(b.reported)),
            float(a.measured.distance_m(b.measured)),
        )
        for a, b in (itertools.combinations(targets, 2) if few else itertools.pairwise(targets))
    )


def _target(
    name: str, holds: tuple[int, ...], reported: Pose, measured: Pose, position_only: bool
) -> Target:
    claimed, reached = _barycentre(reported), _barycentre(measured)
    spread_rad = 3 * (measured @ reached.inverse()).as_rotation_vector_rad().std(axis=0, ddof=1)
    return Target(
        name=name,
        holds=holds,
        reported=claimed,
        measured=reached,
        accuracy_m=float(claimed.distance_m(reached)),
        repeatability_m=repeatability_m(measured.position_m),
        unreported_repeatability_m=repeatability_m(measured.position_m - reported.position_m),
        orientation_accuracy_rad=None if position_only else float(claimed.angle_rad(reached)),
        orientation_repeatability_rad=None if position_only else tuple(spread_rad.tolist()),
    )


def _barycentre(poses: Pose) -> Pose:
    return Pose(poses.position_m.mean(axis=0), quaternion.mean(poses.quaternion_xyzw))
