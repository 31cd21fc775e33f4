"""From a fit to what files can hold: a URDF and its corrections, and a DH table.

Each of these is the model of its kind that comes nearest to the full one. So a URDF takes up as
much of the sag as its origins can, and both go with the same frames.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from nino_pose_verify.calibration.together import gripper_of
from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.block import Block, Paired
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.solver import Estimate, solve
from nino_pose_verify.estimation.stack import Stack, Values
from nino_pose_verify.estimation.terms import Flaw, Term
from nino_pose_verify.estimation.terms.backlash import Gaps, left_sides
from nino_pose_verify.estimation.terms.dh import DhChanges
from nino_pose_verify.estimation.terms.gravity import Compliance, Flex
from nino_pose_verify.estimation.terms.joints import GearRatios, Harmonics, Zeros
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.corrected_robot import CorrectedRobot
from nino_pose_verify.kinematics.corrections import (
    Corrections,
    JointCorrection,
    OriginCorrection,
)
from nino_pose_verify.kinematics.dh import DhTable
from nino_pose_verify.kinematics.joint_errors import ranges_of
from nino_pose_verify.kinematics.limbs import that_share
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.kinematics.wiring import Wiring

#: Models are compared at so many postures, strewn around the recorded ones by this share of each
#: joint's standard deviation.
_POSTURES, _STREWN = 400, 0.3
#: Anything smaller is the rounding of a model's file.
_LEAST_M = 1e-7
#: So many joints can give a gripper any pose nearby. An arm with fewer cannot undo every change of
#: its origins, so its URDF takes up sag with its zeros alone if that does better.
_ANY_POSE = 6


class Models:
    """The models that follow from one fit of a robot. Lists have an entry for each gripper."""

    def __init__(self, estimate: Estimate, given: RobotModel, rows: Stack | None = None) -> None:
        """``rows`` are those of the estimate, or some of them with values near its own."""
        rows = estimate.stack if rows is None else rows
        local = [term for term in estimate.terms if isinstance(term, GearRatios | Harmonics)]
        lab = [term for term in estimate.terms if not isinstance(term, Flaw)]
        self._plainer = estimate.lacking(local, lab, rows).values if local else None
        """Without the terms that only describe the ranges, and that bend the others to suit."""
        grouped = [[*each] for _, each in groupby(rows.models, lambda m: gripper_of(m.block))]
        self._fits = [each[0] for each in grouped]
        self._postures = [np.vstack([model.whole for model in each]) for each in grouped]
        self._given, self._chains, self._values = (
            given,
            [f.arm.chain for f in self._fits],
            rows.values,
        )
        self._flaws = {type(term): term for term in rows.values if isinstance(term, Flaw)}

    def errors(self, rows: Block, mixing: Wiring) -> dict[str, Floats]:
        """Return the (1 or 2, n) errors of each model at some observations, by its name.

        Their joints have been put through ``mixing``, which a model alone cannot do.
        """
        at, limb = ErrorModel(rows, self._values), rows.arm.limb if rows.arm else 0
        robot = self._corrected[gripper_of(rows)]
        q = robot.joints(at.whole, _sides(at))[:, robot.limbs.columns[limb]]
        found = {"after": _errors(at, robot.limbs.chains[limb].forward(q))}
        found["urdf_alone"] = errors_of(at, robot.limbs.chains[limb], mixing)
        if self._dh:
            found["dh_alone"] = errors_of(at, self._dh[0].chain(at, self._dh[1]), mixing)
        return found

    def true_errors(self, rows: Block) -> Floats:
        """Return those of the full model itself, which takes no URDF to be fitted."""
        at = ErrorModel(rows, self._values)
        return _errors(at, self._true[gripper_of(rows)].true(at.whole, _sides(at), at.arm.limb)[1])

    @cached_property
    def model(self) -> RobotModel:
        """The best URDF. A zero goes into its joint's origin, and the limits stay as they are."""
        more, joints = _zeros(self._urdf.values), []
        zeros = {name: zero + more[name] for name, zero in _zeros(self._values).items()}
        origins = {s.joint.name: s.joint.origin for m in self._urdf.models for s in m.chain.places}
        for name, joint in self._given.joints.items():
            drive = self._given.drive(name)
            zero = drive.multiplier * zeros.get(drive.joint, 0.0) if joint.moves else 0.0
            if zero:
                joint = replace(joint, origin=joint.transform(zero) @ joint.tail.inverse())
            joints.append(replace(joint, origin=origins.get(name, joint.origin)))
        return RobotModel(self._given.links, joints, self._given.tip, self._given.document)

    @property
    def dh_table(self) -> DhTable | None:
        """The best DH table, if the model is one."""
        return self._dh[0].changed(self._dh[1]) if self._dh else None

    def corrections(self, chains: Sequence[KinematicChain]) -> Corrections:
        """Return what the full model has beyond the origins of each gripper's chain."""
        return Corrections.of([*map(self._corrections, self._fits, self._postures, chains)])

    def _corrections(self, fit: ErrorModel, whole: Floats, chain: KinematicChain) -> Corrections:
        ranges = _plain(ranges_of(chain, whole[:, fit.arm.limbs.columns[fit.arm.limb]]).T)
        joints = zip(self._joints(fit).items(), ranges, strict=True)
        plainer = ErrorModel(fit.block, self._plainer) if self._plainer else None
        return Corrections(
            chain.target,
            chain.source,
            chain.checksum,
            tuple(fit.frames.X_GP.position_m.tolist()),
            fit.arm.down,
            {name: replace(joint, range=ends) for (name, joint), ends in joints},
            self._origins(fit, chain),
            self._joints(plainer) if plainer else {},
            self._origins(plainer, chain) if plainer else {},
        )

    def _joints(self, fit: ErrorModel) -> dict[str, JointCorrection]:
        gears = self._flaws.get(GearRatios)
        middles = gears.middles if isinstance(gears, GearRatios) else {}
        values = (self._each(flaw, fit) for flaw in (Compliance, Gaps, GearRatios, Harmonics))
        return {
            name: JointCorrection(sag, gaps, flicker, gear, middles.get(name, 0.0), waves)
            for name, flicker, (sag,), gaps, (gear,), waves in zip(
                fit.arm.chain.joint_names, fit.arm.flicker.tolist(), *values, strict=True
            )
        }

    def _origins(self, fit: ErrorModel, chain: KinematicChain) -> dict[str, OriginCorrection]:
        origins, flexes = {}, self._each(Flex, fit)
        for old, new, flex in zip(chain.places, fit.chain.places, flexes, strict=True):
            change = old.joint.origin.inverse() @ new.joint.origin
            shift, turn = _plain([change.position_m, change.as_rotation_vector_rad()])
            origins[old.joint.name] = OriginCorrection(shift, turn, flex)
        return origins

    def _robots(self, chains: Sequence[KinematicChain]) -> dict[int, CorrectedRobot]:
        """Return the robot that each gripper is a limb of."""
        each, found = self.corrections(chains).each, dict[int, CorrectedRobot]()
        for group in that_share(chains):
            own = Corrections.of([each[i] for i in group])
            found |= dict.fromkeys(group, CorrectedRobot([chains[i] for i in group], own))
        return found

    @cached_property
    def _true(self) -> dict[int, CorrectedRobot]:
        return self._robots(self._chains)

    @cached_property
    def _corrected(self) -> dict[int, CorrectedRobot]:
        return self._robots([model.chain for model in self._urdf.models])

    @cached_property
    def _urdf(self) -> Stack:
        """The origins take up what they can of the sag, unless the joints cannot undo that."""
        terms = [term for term in self._values if term.acts_on("links")]
        best = self._nearest(terms)
        zeros = [term for term in terms if isinstance(term, Zeros)]
        if zeros == terms or all(len(own) >= _ANY_POSE for own in self._own_joints):
            return best
        return min(best, self._nearest(zeros), key=self._loss)

    @property
    def _own_joints(self) -> list[set[str]]:
        each = [{*chain.joint_names} for chain in self._chains]
        return [own.difference(*each[:i], *each[i + 1 :]) for i, own in enumerate(each)]

    def _loss(self, urdf: Stack) -> float:
        """Return the product of the errors to expect of a URDF, alone and with its corrections."""
        robots, left = self._robots([model.chain for model in urdf.models]), []
        for gripper, (at, fit) in enumerate(zip(urdf.models, self._fits, strict=True)):
            q = robots[gripper].joints(self._strewn[gripper])[
                :, fit.arm.limbs.columns[fit.arm.limb]
            ]
            left.append([at.errors[0], _errors(at, at.chain.forward(q))[0]])
        squares = np.mean(np.hstack(left) ** 2, axis=1) + self._fits[0].misfit()[0] ** 2
        return float(np.prod(squares))

    @cached_property
    def _strewn(self) -> list[Floats]:
        """Postures around the recorded ones."""
        rng, found = np.random.default_rng(0), []
        for q in self._postures:
            rows = np.linspace(0, len(q) - 1, _POSTURES).round().astype(int)
            found.append(
                q[rows] + _STREWN * q.std(axis=0) * rng.normal(size=(_POSTURES, q.shape[1]))
            )
        return found

    @cached_property
    def _dh(self) -> tuple[DhChanges, Floats] | None:
        table = self._given.document
        if not isinstance(table, DhTable):
            return None
        cells = tuple(_cells(table, {flaw.group for flaw in self._flaws}))
        term = DhChanges(table, cells)
        return term, self._nearest([term]).values[term] if cells else np.empty(0)

    @cached_property
    def _full(self) -> list[Paired]:
        """The full model's poses, with what no origin can hold as their noise."""
        blocks, beyond = [], []
        for gripper, (fit, q) in enumerate(zip(self._fits, self._strewn, strict=True)):
            X_AG, frames = self._true[gripper].true(q, None, fit.arm.limb)[1], fit.frames
            arm = Arm(fit.chain, q[:, fit.arm.limbs.columns[fit.arm.limb]], Pose())
            blocks.append(
                Paired.exact(arm, frames.X_GP, position_only=frames.position_only, X_WG=X_AG)
            )
            beyond.append(norm(blocks[-1].X_MB.minus(arm.poses() @ frames.X_GP)))
        scales = np.array([1.0, METRES_PER_RAD])
        noise_m = max(float(np.max(np.median(np.hstack(beyond), axis=1) * scales)), _LEAST_M)
        never = np.full(2, np.inf)
        return [replace(each, noise_floor=noise_m / scales, least_outlier=never) for each in blocks]

    def _nearest(self, terms: Sequence[Term]) -> Stack:
        """Fit some terms on top of the full model's own origins."""
        return solve(self._full, terms, most_steps=8, settled=0.02).stack

    def _each(self, flaw: type[Flaw], fit: ErrorModel) -> list[tuple[float, ...]]:
        """Return a flaw's values for each joint: zeros if it is switched off."""
        if flaw in self._flaws:
            return _plain(self._flaws[flaw].each(fit))
        return [(0.0,) * len(flaw.names)] * len(flaw.joints_of(fit.arm.chain))


def errors_of(at: ErrorModel, chain: KinematicChain, mixing: Wiring) -> Floats:
    """Return the (1 or 2, n) errors of a chain that gets the feedback as it was before a mixing."""
    return _errors(at, chain.forward(mixing.feedback(chain.joint_names, at.feedback)))


def _errors(at: ErrorModel, X_AG: Pose) -> Floats:
    return norm(at.error_vectors(at.arm.anchor_at(at.where) @ X_AG))


def _sides(at: ErrorModel) -> Floats:
    """Return `left_sides` for the joints of all limbs."""
    sides = np.empty_like(at.whole)
    for arm, columns in zip(at.arm.each_limb, at.arm.limbs.columns, strict=True):
        sides[:, columns] = left_sides(ErrorModel(replace(at.block, arm=arm), at.values))
    return sides


def _zeros(values: Values) -> dict[str, float]:
    """Return each joint's zero, or nothing if that group is switched off."""
    found = (zip(t.joints, v.tolist(), strict=True) for t, v in values.items() if type(t) is Zeros)
    return dict(next(found, ()))


def _cells(table: DhTable, groups: Collection[str]) -> Iterable[tuple[int, str]]:
    for i, row in enumerate(table.rows):
        zero = {"revolute": "theta_rad", "prismatic": "d_m"}.get(row.kind)
        for name in ("a_m", "d_m", "alpha_rad", "theta_rad"):
            if ("zeros" if name == zero else "geometry") in groups:
                yield i, name


def _plain(rows: Any) -> list[tuple[float, ...]]:
    return [tuple(row) for row in np.asarray(rows).tolist()]
