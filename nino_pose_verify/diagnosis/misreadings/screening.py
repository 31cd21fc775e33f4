"""Sift the thousands of conventions for the few that are worth a fit.

With the frames left free, turned axes make no difference. So mistakes that no frame can absorb
are sifted first, and the axes only for the best of those.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nino_pose_verify.data.recording import METRES_PER_UNIT, EulerAngles
from nino_pose_verify.diagnosis.hypothesis import Hypothesis
from nino_pose_verify.diagnosis.misreadings.conventions import (
    MIRRORS,
    SAME_AXES,
    Y_UP,
    Axes,
    InputConvention,
)
from nino_pose_verify.diagnosis.misreadings.robot_side import W_FIRST, stale_ns
from nino_pose_verify.diagnosis.misreadings.wirings import likely_wirings, with_end_turns
from nino_pose_verify.diagnosis.scoring import misfit, typical
from nino_pose_verify.diagnosis.subsample import Subsample
from nino_pose_verify.estimation import starting_values as guess
from nino_pose_verify.estimation.error_model import GROSS_ERROR, ErrorModel
from nino_pose_verify.estimation.motion import spread
from nino_pose_verify.estimation.terms import FRAMES, SCALE
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.axes import ALL_AXIS_MAPS
from nino_pose_verify.geometry.registration import nearest_rotation
from nino_pose_verify.geometry.units import FROM_DEGREES, TO_DEGREES, are_degrees, decades
from nino_pose_verify.kinematics.dh import in_other_convention
from nino_pose_verify.kinematics.wiring import Wiring
from nino_pose_verify.settings.kinds import EULER_ORDERS

Change = dict[str, Any]

#: These bound the time of trying every convention.
_FRAMES_SIFTED, _SHORTLIST, _EULER_SHORTLIST, _ORDERS = 48, 3, 4, 6
#: What each mistake adds to a convention's misfit, and how far behind the best one may lie.
_MISTAKE, _BEHIND = 0.15, 1.5
#: A convention is close if the residuals are under this share of the motion.
_CLOSE = 0.12
#: A scale that is off by less than this factor is left for the fit to find.
_NEAR_SCALE = 1.3
#: No gripper typically lies this far from the middle of its own path.
_IMPOSSIBLE_SPREAD_M = 10.0


@dataclass(frozen=True)
class Screened:
    """How well one convention does."""

    hypothesis: Hypothesis
    """With the given frames."""
    cost: float
    """With any frames."""
    close: bool
    """Whether some frames leave only a small part of the motion."""


class Screening:
    """The conventions of a subsample, the best first when the frames are free."""

    def __init__(self, subsample: Subsample) -> None:
        self.subsample = subsample
        few = subsample.only(slice(None, None, 1 + len(subsample) // _FRAMES_SIFTED))
        self._given = self._base = Hypothesis.as_given(few)
        if not subsample.observations.arm and spread(self._given.X_WG)[0] > _IMPOSSIBLE_SPREAD_M:
            self._base = self._given.read_with(robot_scale=METRES_PER_UNIT["mm"])
        self._motion = np.array(spread(self._base.X_WG))[: len(subsample.scales)]
        self._sifted: dict[InputConvention, Screened] = {}
        as_given = self._sift({})
        self.wirings = self._wirings()
        """Those that fit better than the feedback as it came, in any axes of mocap."""
        groups = self._groups()
        singles = sorted(itertools.chain(*groups), key=lambda change: self._sift(change).cost)
        self._singles = [self._sift(change) for change in ({}, *singles)]
        self._pairs = [
            p for two in itertools.combinations(groups, 2) for p in itertools.product(*two)
        ]
        for a, b in self._pairs:
            if singles[0] in (a, b) and self.best is not as_given:
                self._sift(a | b)

    def widen(self) -> None:
        """If no convention is close yet, try every two mistakes, and the positions in any axes."""
        if not self.best.close:
            for a, b in self._pairs:
                self._sift(a | b)
        may_be_misread = (
            self.subsample.observations.has_orientation and not self.subsample.stream.pictures
        )
        if not self.best.close and may_be_misread:
            for C in ALL_AXIS_MAPS[1:]:
                self._sift({"position_axes": C})

    @property
    def best(self) -> Screened:
        """The convention that fits best."""
        return self._best[0]

    def starting_points(self, *, frames_given: bool) -> list[Hypothesis]:
        """Return hypotheses to fit. Unless ``frames_given``, each has both frames free."""
        best = [each.hypothesis for each in self._best if each.cost < self.best.cost + _BEHIND]
        starts = [guess.closed_form(each) for each in best]
        # A fitted delay has taken up half of the time for which values repeat.
        stale = [each.hypothesis for each in self._singles if each.hypothesis.convention.stale]
        starts += [guess.closed_form(each) for each in stale * (not frames_given)]
        if frames_given:
            options = [each.hypothesis for each in (*self._singles, *self._best)]
            options += [other for each in best[:2] for other in _in_other_axes(each)]
            options += [other for each in best for other in _rotations_instead(each)]
            options += _with_end_turns(self._base, self.wirings)
            costs = {each: _given_cost(each) for each in dict.fromkeys(options)}
            near = sorted(costs, key=costs.__getitem__)[:_SHORTLIST]
            near = [each for each in near if costs[each] < costs[near[0]] + _BEHIND]
            starts = [*near, self._given, *starts]
            for each in dict.fromkeys((near[0], best[0])):
                starts += [guess.closed_form(each, [frame]) for frame in FRAMES]
        else:
            starts.append(guess.closed_form(self._given))
        return [Hypothesis.of(self.subsample, each.convention, each.values) for each in starts]

    @property
    def _best(self) -> list[Screened]:
        return sorted(self._sifted.values(), key=lambda each: each.cost)[:_SHORTLIST]

    def _groups(self) -> list[list[Change]]:
        """Return the mistakes other than units and turns. Those of a group exclude each other."""
        convention = self._base.convention
        joints = [*_joint_changes(self._base), *({"wiring": each} for each in self.wirings)]
        groups: list[list[Change]] = [[{"axes": Axes(MIRRORS[0])}], joints]
        groups.append([{"stale": True}] * any(stale_ns(self.subsample.observations)))
        if self.subsample.stream.pictures:  # We read those ourselves. Only the side can be wrong.
            groups[0] = [{"inverted": "pose"}] * self.subsample.observations.has_orientation
            groups.append([{"robot_rotation": each} for each in self._robot_rotations()])
        elif self.subsample.observations.has_orientation:
            groups[0] += [{"position_axes": C} for C in (*MIRRORS, Y_UP, Y_UP.inverse())]
            groups.append(_others(convention, "inverted", ("none", "pose", "rotation")))
            groups.append(_others(convention, "quaternion_order", ("xyzw", "wxyz", "yzwx")))
            groups.append(self._euler_changes())
            groups.append([{"robot_rotation": each} for each in self._robot_rotations()])
        return groups

    def _wirings(self) -> list[Wiring]:
        if not (self.subsample.observations.arm and self.subsample.moves):
            return []
        return likely_wirings(Hypothesis.as_given(self.subsample))

    def _robot_rotations(self) -> list[str]:
        """Return how else the robot may mean its rotations, unless its model bears them out."""
        typed = self.subsample.segment.reported_angles
        if self.subsample.observations.arm:
            return []
        if not (typed and typed.euler):
            return [W_FIRST]
        ways = [*_orders(typed.euler)[1:], *({"deg", "rad"} - {typed.euler.units})]
        return sorted(ways, key=lambda way: self._sift({"robot_rotation": way}).cost)[:_ORDERS]

    def _euler_changes(self) -> list[Change]:
        """Return the few units and orders under which a table's angles turn as the gripper does."""
        euler = self.subsample.stream.euler
        if euler is None:
            return []
        # Angles of many turns are degrees, whatever else is wrong.
        many_turns = are_degrees(euler.angles)
        changes: list[Change] = [
            {"angle_units": units, "euler_order": order}
            for order in _orders(euler)
            for units in ("deg", "rad")[: 2 - many_turns]
        ]
        if euler.by_axis:
            return changes
        costs = [
            min(self._sift(each | {"inverted": how}).cost for how in ("none", "rotation"))
            for each in changes
        ]
        return [changes[i] for i in np.argsort(costs, kind="stable")[:_EULER_SHORTLIST]]

    def _sift(self, change: Change) -> Screened:
        """Find the units and the scale of a convention, and its misfit with the frames free."""
        convention, scales = replace(self._base.convention, **change), self.subsample.scales
        if convention not in self._sifted:
            hypothesis = self._base.read_with(**change)
            residuals, scale = _with_any_frames(hypothesis, scales)
            if (usual := guess.without_outliers(residuals)) is not None:
                residuals, scale = _with_any_frames(hypothesis.only(usual), scales)
            size = typical(residuals, scales)
            motion = np.array(spread(hypothesis.X_WG))[: len(size)]
            close = bool(np.all(size < np.maximum(_CLOSE * motion, scales)))
            # A convention that all but stops the robot leaves little, and explains nothing.
            size *= np.maximum(self._motion / np.maximum(motion, 1e-9), 1.0)
            hypothesis = _scaled(hypothesis, scale)
            cost = misfit(size, scales) + _price(hypothesis)
            self._sifted[convention] = Screened(hypothesis, cost, close)
        return self._sifted[convention]


def _others(convention: InputConvention, name: str, values: tuple[str, ...]) -> list[Change]:
    return [{name: value} for value in values if value != getattr(convention, name)]


def _joint_changes(given: Hypothesis) -> Iterator[Change]:
    if arm := given.observations.arm:
        in_degrees = given.observations.settings.joint_units == "deg"
        yield {"joint_factor": TO_DEGREES if in_degrees else FROM_DEGREES}
        if np.abs(arm.q).max() < 0.15:
            yield {"joint_factor": TO_DEGREES}
        if in_other_convention(arm.chain):
            yield {"other_dh": True}


def _orders(euler: EulerAngles) -> list[str]:
    """Return the orders that give different rotations, the one that was read first."""
    orders = [euler.order, *(order for order in EULER_ORDERS if order != euler.order)]
    if not euler.by_axis:
        return orders
    # With a column for each axis, rzyx is sxyz. Robots that turn about x first say rxyz.
    same = {o if o[0] == "s" else "s" + o[:0:-1]: o for o in orders[::-1] if o[1] != o[3]}
    same |= {"szyx": "rxyz"} if euler.order != "szyx" else {}
    return [order for order in orders if order in same.values()]


def _scaled(hypothesis: Hypothesis, scale: float) -> Hypothesis:
    """Return the hypothesis in the units, or else at the scale, that the positions need."""
    units, other = ("m", "mm") if hypothesis.convention.units == "m" else ("mm", "m")
    ratio = METRES_PER_UNIT[other] / METRES_PER_UNIT[units]
    if hypothesis.subsample.stream.pictures:
        other, ratio = units, 1e9
    if not hypothesis.subsample.moves:
        return min(hypothesis, hypothesis.read_with(units=other), key=_given_cost)
    if decades(scale) == decades(ratio):
        return hypothesis.read_with(units=other)
    if abs(np.log(scale)) > np.log(_NEAR_SCALE):
        return hypothesis.having({SCALE: np.log([scale])})
    return hypothesis


def _with_any_frames(model: ErrorModel, scales: Floats) -> tuple[Floats, float]:
    """Return the residuals under the best frames and scale, in closed form, and that scale."""
    Ab = guess.path_equations(model)
    A, p_WG = Ab[:, :9], Ab[:, 9]
    rotations = [
        nearest_rotation(np.asarray(np.linalg.lstsq(A, p_WG, rcond=1e-2)[0]).reshape(3, 3))
    ]
    if model.observations.has_orientation:
        rotations.append(quaternion.to_matrix(guess.rotation_from_orientations(model)))
    R_WG, R_MB = (quaternion.to_matrix(X.quaternion_xyzw) for X in (model.X_WG, model.X_MB))
    trials = []
    for R_WM in rotations:
        path = A @ R_WM.ravel()
        scale = float(np.sqrt((p_WG @ p_WG + 1e-18) / (path @ path + 1e-18)))
        residuals = [(scale * path - p_WG).reshape(-1, 3)]
        if model.observations.has_orientation:
            R_GB = np.swapaxes(R_WG, 1, 2) @ R_WM @ R_MB
            residuals.append(np.linalg.norm(R_GB - R_GB.mean(axis=0), axis=1) / np.sqrt(2))
        trials.append((np.array(residuals), scale))
    return min(trials, key=lambda trial: misfit(typical(trial[0], scales), scales))


def _is_far(hypothesis: Hypothesis) -> bool:
    errors = hypothesis.estimated_errors
    return bool(np.any(errors >= GROSS_ERROR[: len(errors)]))


def _with_end_turns(given: Hypothesis, wirings: list[Wiring]) -> Iterator[Hypothesis]:
    """Only given frames show the turns of the first and last joints."""
    if given.observations.arm and _is_far(given):
        for wiring in (Wiring(), *wirings):
            yield from (given.read_with(wiring=w) for w in with_end_turns(wiring, given.arm.chain))


def _rotations_instead(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    """Only given frames show whether it is the positions or the rotations that are turned."""
    if hypothesis.convention.position_axes != SAME_AXES:
        for C, world_only in itertools.product(ALL_AXIS_MAPS[1:], (True, False)):
            if not C.mirrors:
                turned = Axes(C, world_only)
                yield hypothesis.read_with(position_axes=SAME_AXES, rotation_axes=turned)


def _in_other_axes(hypothesis: Hypothesis) -> Iterator[Hypothesis]:
    subsample, convention = hypothesis.subsample, hypothesis.convention
    if subsample.stream.pictures or not _is_far(hypothesis):
        return
    for C in ALL_AXIS_MAPS[1:]:
        if C.mirrors == convention.axes.change.mirrors:
            if convention.axes.change != C:
                yield hypothesis.read_with(axes=Axes(C))
            if subsample.observations.has_orientation and not C.mirrors and subsample.base is None:
                yield hypothesis.read_with(axes=Axes(C, world_only=True))


def _given_cost(hypothesis: Hypothesis) -> float:
    scales = hypothesis.subsample.scales
    size = typical(hypothesis.residuals, scales)
    return misfit(size, scales) + _price(hypothesis)


def _price(hypothesis: Hypothesis) -> float:
    return _MISTAKE * (len(hypothesis.causes) + len(hypothesis.convention.wiring.faults[1:]))
