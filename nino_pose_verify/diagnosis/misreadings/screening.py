"""Sift the thousands of readings for the few that are worth a fit.

With the frames left free, turned axes make no difference. So mistakes that no frame can absorb
are sifted first, and the axes only for the best of those.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nino_pose_verify.data.recording import METRES_PER_UNIT
from nino_pose_verify.diagnosis.fitting import misfit, typical
from nino_pose_verify.diagnosis.hypothesis import DELAY, SCALE, Hypothesis
from nino_pose_verify.diagnosis.misreadings.conventions import Y_UP, Axes, InputConvention
from nino_pose_verify.diagnosis.scene import GROSS_ERROR, Scene
from nino_pose_verify.estimation.motion import spread
from nino_pose_verify.estimation.observations import Observations
from nino_pose_verify.estimation.starting_values import (
    closed_form,
    nearest_rotation,
    rotation_from_orientations,
    rotation_terms,
)
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.axes import ALL_AXIS_MAPS, AxisMap
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.timeline import PoseTimeline
from nino_pose_verify.settings.kinds import EULER_ORDERS

Change = dict[str, Any]

_FRAMES_SIFTED, _SHORTLIST, _EULER_SHORTLIST = 48, 3, 4
#: What each mistake adds to a reading's misfit, and how far behind the best one may lie.
_MISTAKE, _BEHIND = 0.15, 1.5
#: A reading is close if the residuals are under this share of the motion.
_CLOSE = 0.12
#: A scale that is off by less than this factor is left for the fit to find.
_NEAR_SCALE = 1.3
#: No gripper typically lies this far from the middle of its own path.
_IMPOSSIBLE_SPREAD_M = 10.0
_OUTLIER_MEDIANS, _FEWEST_TO_TRIM = 4, 8
_MIRRORS = tuple(map(AxisMap.parse, ("x,-y,z", "-x,y,z", "x,y,-z")))


@dataclass(frozen=True)
class _Sifted:
    hypothesis: Hypothesis
    """With the given frames."""
    cost: float
    """With any frames."""
    close: bool
    """Whether some frames leave only a small part of the motion."""


class Screening:
    """The readings of a scene, the best first when the frames are free."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        few = scene.only(slice(None, None, 1 + len(scene) // _FRAMES_SIFTED))
        self._given = self._base = Hypothesis.as_given(few)
        if not scene.arm and spread(self._given.posture.X_WG)[0] > _IMPOSSIBLE_SPREAD_M:
            self._base = self._changed({"robot_scale": METRES_PER_UNIT["mm"]})
        self._motion = np.array(spread(self._base.posture.X_WG))[: scene.kinds]
        self._sifted: dict[InputConvention, _Sifted] = {}
        as_given = self._sift({})
        groups = self._groups()
        singles = sorted(itertools.chain(*groups), key=lambda change: self._sift(change).cost)
        self._singles = [self._sift(change) for change in ({}, *singles)]
        self._pairs = [
            p for two in itertools.combinations(groups, 2) for p in itertools.product(*two)
        ]
        for a, b in self._pairs:
            if singles[0] in (a, b) and self._best[0] is not as_given:
                self._sift(a | b)

    def widen(self) -> None:
        """If no reading is close yet, try every two mistakes, and the positions in any axes."""
        if not self.close:
            for a, b in self._pairs:
                self._sift(a | b)
        if not (self.close or self.scene.frames.position_only):
            for C in ALL_AXIS_MAPS[1:]:
                self._sift({"position_axes": C})

    @property
    def cost(self) -> float:
        """That of the best reading."""
        return self._best[0].cost

    @property
    def close(self) -> bool:
        """Whether the best reading shows the same motion as the robot."""
        return self._best[0].close

    @property
    def sound(self) -> bool:
        """Whether the given reading is the best, and close."""
        return self.close and set(self._best[0].hypothesis.causes) <= {DELAY}

    def starting_points(self, *, frames_given: bool) -> list[Hypothesis]:
        """Return explanations to fit. Unless ``frames_given``, each has both frames free."""
        best = [each.hypothesis for each in self._best if each.cost < self.cost + _BEHIND]
        starts = [_with_free_frames(each, world=True, tool=True) for each in best]
        if frames_given:
            options = [each.hypothesis for each in (*self._singles, *self._best)]
            options += [other for each in best[:2] for other in _in_other_axes(each)]
            costs = {each: _given_cost(each) for each in dict.fromkeys(options)}
            near = sorted(costs, key=costs.__getitem__)[:_SHORTLIST]
            near = [each for each in near if costs[each] < costs[near[0]] + _BEHIND]
            starts = [*near, self._given, *starts]
            for each in dict.fromkeys((near[0], best[0])):
                starts += [_with_free_frames(each, world=w, tool=not w) for w in (True, False)]
        else:
            starts.append(_with_free_frames(self._given, world=True, tool=True))
        return [replace(each, scene=self.scene) for each in starts]

    @property
    def _best(self) -> list[_Sifted]:
        return sorted(self._sifted.values(), key=lambda each: each.cost)[:_SHORTLIST]

    def _changed(self, change: Change) -> Hypothesis:
        return self._base.with_convention(replace(self._base.convention, **change))

    def _groups(self) -> list[list[Change]]:
        """Return the mistakes other than units and turns. Those of a group exclude each other."""
        convention = self._base.convention
        groups: list[list[Change]] = [[{"axes": Axes(_MIRRORS[0])}], [*_joint_changes(self.scene)]]
        if not self.scene.frames.position_only:
            groups[0] += [{"position_axes": C} for C in (*_MIRRORS, Y_UP, Y_UP.inverse())]
            groups.append(_others(convention, "inverted", ("none", "pose", "rotation")))
            groups.append(_others(convention, "quaternion_order", ("xyzw", "wxyz", "yzwx")))
            groups.append(self._euler_changes())
        return groups

    def _euler_changes(self) -> list[Change]:
        """Return the few units and orders under which a table's angles turn as the gripper does."""
        euler = self.scene.stream.euler
        if euler is None:
            return []
        orders = [euler.order, *(order for order in EULER_ORDERS if order != euler.order)]
        if euler.by_axis:
            # With a column for each axis, rzyx is sxyz.
            same = {o if o[0] == "s" else "s" + o[:0:-1]: o for o in orders[::-1] if o[1] != o[3]}
            orders = [order for order in orders if order in same.values()]
        # Angles of many turns are degrees, whatever else is wrong.
        many_turns = np.nanmax(np.abs(euler.angles)) > 4 * np.pi
        changes: list[Change] = [
            {"angle_units": units, "euler_order": order}
            for order in orders
            for units in ("deg", "rad")[: 2 - many_turns]
        ]
        if euler.by_axis:
            return changes
        costs = [
            min(self._sift(each | {"inverted": how}).cost for how in ("none", "rotation"))
            for each in changes
        ]
        return [changes[i] for i in np.argsort(costs, kind="stable")[:_EULER_SHORTLIST]]

    def _sift(self, change: Change) -> _Sifted:
        """Find the units and the scale of a reading, and its misfit with the frames free."""
        hypothesis = self._changed(change)
        convention, scales = hypothesis.convention, self.scene.scales
        if convention not in self._sifted:
            size, scale = _with_any_frames(hypothesis)
            motion = np.array(spread(hypothesis.posture.X_WG))[: len(size)]
            close = bool(np.all(size < np.maximum(_CLOSE * motion, scales)))
            # A reading that all but stops the robot leaves little, and explains nothing.
            size *= np.maximum(self._motion / np.maximum(motion, 1e-9), 1.0)
            hypothesis = _scaled(hypothesis, scale)
            cost = misfit(size, scales) + _MISTAKE * len(hypothesis.causes)
            self._sifted[convention] = _Sifted(hypothesis, cost, close)
        return self._sifted[convention]


def _others(convention: InputConvention, name: str, values: tuple[str, ...]) -> list[Change]:
    return [{name: value} for value in values if value != getattr(convention, name)]


def _joint_changes(scene: Scene) -> Iterator[Change]:
    if scene.arm:
        yield {"joint_factor": 180 / np.pi if scene.settings.joint_units == "deg" else np.pi / 180}
        if np.abs(scene.arm.q).max() < 0.15:
            yield {"joint_factor": 180 / np.pi}
        yield from ({"reversed_joints": (j,)} for j in range(len(scene.arm.chain.joint_names)))


def _scaled(hypothesis: Hypothesis, scale: float) -> Hypothesis:
    """Return the explanation in the units, or else at the scale, that the positions need."""
    convention = hypothesis.convention
    other = replace(convention, units="mm" if convention.units == "m" else "m")
    ratio = METRES_PER_UNIT[other.units] / METRES_PER_UNIT[convention.units]
    if not hypothesis.scene.moves:
        return min(hypothesis, hypothesis.with_convention(other), key=_given_cost)
    if abs(np.log(scale / ratio)) < np.log(2):
        return hypothesis.with_convention(other)
    if abs(np.log(scale)) > np.log(_NEAR_SCALE):
        return hypothesis.with_values({**hypothesis.values, SCALE: np.log([scale])})
    return hypothesis


def _with_any_frames(hypothesis: Hypothesis) -> tuple[Floats, float]:
    """Return the size of the residuals under the best frames and scale, and that scale."""
    pairs, scales = _pairs(hypothesis), hypothesis.scene.scales
    residuals, scale = _closed_form_with_scale(pairs, scales)
    lengths = norm(residuals)
    usual = np.all(lengths <= _OUTLIER_MEDIANS * np.median(lengths, axis=1)[:, None], axis=0)
    if not usual.all() and usual.sum() > _FEWEST_TO_TRIM:
        residuals, scale = _closed_form_with_scale(pairs[usual], scales)
    return typical(residuals, scales), scale


def _closed_form_with_scale(pairs: Observations, scales: Floats) -> tuple[Floats, float]:
    R_WG = quaternion.to_matrix(pairs.X_WG.quaternion_xyzw)
    # Columns for each entry of s R_WM, then p_WG, less what the two frames' shifts make up for.
    terms = np.column_stack(
        [rotation_terms(pairs), (pairs.X_WG.position_m - pairs.X_WG.position_m.mean(0)).ravel()]
    )
    lever = (R_WG - R_WG.mean(axis=0)).reshape(-1, 3)
    # The ridge keeps a marker far from the gripper from standing in for the whole motion.
    ridge = 1e-4 * len(pairs) * np.eye(3)
    terms -= lever @ np.linalg.solve(lever.T @ lever + ridge, lever.T @ terms)
    A, p_WG = terms[:, :9], terms[:, 9]
    rotations = [nearest_rotation(np.linalg.lstsq(A, p_WG, rcond=1e-2)[0].reshape(3, 3))]
    if not pairs.position_only:
        rotations.append(quaternion.to_matrix(rotation_from_orientations(pairs)))
    R_MB, trials = quaternion.to_matrix(pairs.X_MB.quaternion_xyzw), []
    for R_WM in rotations:
        path = A @ R_WM.ravel()
        scale = float(np.sqrt((p_WG @ p_WG + 1e-18) / (path @ path + 1e-18)))
        residuals = [(scale * path - p_WG).reshape(-1, 3)]
        if not pairs.position_only:
            R_GB = np.swapaxes(R_WG, 1, 2) @ R_WM @ R_MB
            residuals.append(np.linalg.norm(R_GB - R_GB.mean(axis=0), axis=1) / np.sqrt(2))
        trials.append((np.array(residuals), scale))
    return min(trials, key=lambda trial: misfit(typical(trial[0], scales), scales))


def _in_other_axes(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    scene, convention = hypothesis.scene, hypothesis.convention
    if np.all(hypothesis.judged_errors < GROSS_ERROR[: scene.kinds]):
        return
    for C in ALL_AXIS_MAPS[1:]:
        if C.mirrors == convention.axes.change.mirrors:
            if convention.axes.change != C:
                yield hypothesis.with_convention(replace(convention, axes=Axes(C)))
            if not (C.mirrors or scene.frames.position_only) and scene.base is None:
                yield hypothesis.with_convention(replace(convention, axes=Axes(C, world_only=True)))


def _given_cost(hypothesis: Hypothesis) -> float:
    scales = hypothesis.scene.scales
    size = typical(hypothesis.residuals, scales)
    return misfit(size, scales) + _MISTAKE * len(hypothesis.causes)


def _with_free_frames(hypothesis: Hypothesis, *, world: bool, tool: bool) -> Hypothesis:
    """Return the explanation with a first guess at one frame or both."""
    given = hypothesis.scene.frames
    start = closed_form(
        _pairs(hypothesis), None if world else given.X_WM, None if tool else given.X_BG
    )
    X_BG = start.X_BG
    if given.position_only:
        X_BG = Pose(X_BG.inverse().position_m, given.X_BG.inverse().quaternion_xyzw).inverse()
    return hypothesis.with_frames(start.X_WM if world else None, X_BG if tool else None)


def _pairs(hypothesis: Hypothesis) -> Observations:
    scene = hypothesis.scene
    marker = PoseTimeline(hypothesis.stamps_ns, hypothesis.X_MB)
    position_only = scene.frames.position_only
    return Observations(
        marker, hypothesis.posture.X_WG, 0, scene.robot, 0, position_only, scene.is_posture_table
    )
