"""From a fit to what files can hold: a URDF and its corrections, and a DH table.

Each of these is the model of its kind that comes nearest to the full one. So a URDF takes up as
much of the sag as its origins can, and both go with the same frames.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from nino_pose_verify.estimation.arm import Arm
from nino_pose_verify.estimation.block import Block, Paired
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.solver import Estimate, solve
from nino_pose_verify.estimation.stack import Stack
from nino_pose_verify.estimation.terms import Flaw, Term
from nino_pose_verify.estimation.terms.backlash import Gaps, left_sides
from nino_pose_verify.estimation.terms.dh import DhChanges
from nino_pose_verify.estimation.terms.gravity import Compliance, Flex
from nino_pose_verify.estimation.terms.joints import GearRatios, Harmonics, Zeros
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.corrections import (
    CorrectedChain,
    Corrections,
    JointCorrection,
    OriginCorrection,
)
from nino_pose_verify.kinematics.dh import DhTable
from nino_pose_verify.kinematics.joint_errors import ranges_of
from nino_pose_verify.kinematics.model import RobotModel

#: Models are compared at so many postures, strewn around the recorded ones by this share of each
#: joint's standard deviation.
_POSTURES, _STREWN = 400, 0.3
#: Anything smaller is the rounding of a model's file.
_LEAST_M = 1e-7


class Models:
    """The models that follow from one fit of a robot."""

    def __init__(self, estimate: Estimate, given: RobotModel, rows: Stack | None = None) -> None:
        """``rows`` are those of the estimate, or some of them with values near its own."""
        rows = estimate.stack if rows is None else rows
        local = [term for term in estimate.terms if isinstance(term, GearRatios | Harmonics)]
        lab = [term for term in estimate.terms if not isinstance(term, Flaw)]
        self._plainer = estimate.lacking(local, lab, rows).first if local else None
        """Without the terms that only describe the ranges, and that bend the others to suit."""
        fit, self._postures = rows.first, rows.feedback
        self._fit, self._given, self._chain = fit, given, fit.arm.chain
        self._flaws = {type(term): term for term in fit.values if isinstance(term, Flaw)}
        self._in_origins = [term for term in fit.values if term.acts_on("links")]

    def errors(self, rows: Block) -> dict[str, Floats]:
        """Return the (1 or 2, n) errors of each model at some observations, by its name."""
        at = ErrorModel(rows, self._fit.values)
        corrected = CorrectedChain(self._urdf.chain, self.corrections(self._urdf.chain))
        X_AG = {
            "after": corrected.chain.forward(corrected.joints(at.feedback, left_sides(at))),
            "urdf_alone": corrected.chain.forward(at.feedback),
        }
        if self._dh:
            term, values = self._dh
            X_AG["dh_alone"] = term.chain(at, values).forward(at.feedback)
        X_WA = at.arm.anchor_at(at.where)
        return {name: norm(at.error_vectors(X_WA @ X)) for name, X in X_AG.items()}

    def true_errors(self, rows: Block) -> Floats:
        """Return those of the full model itself, which takes no URDF to be fitted."""
        at, full = ErrorModel(rows, self._fit.values), self.corrections(self._chain)
        X_AG = CorrectedChain(self._chain, full).true(at.feedback, left_sides(at))[1]
        return norm(at.error_vectors(at.arm.anchor_at(at.where) @ X_AG))

    @cached_property
    def model(self) -> RobotModel:
        """The best URDF. A zero goes into its joint's origin, and the limits stay as they are."""
        more, joints = _zeros(self._urdf), []
        zeros = {name: zero + more[name] for name, zero in _zeros(self._fit).items()}
        origins = {step.joint.name: step.joint.origin for step in self._urdf.chain.places}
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

    def corrections(self, chain: KinematicChain) -> Corrections:
        """Return what the full model has beyond the origins of a chain."""
        fit, ranges = self._fit, _plain(ranges_of(self._chain, self._postures).T)
        joints = zip(self._joints(fit).items(), ranges, strict=True)
        return Corrections(
            chain.target,
            chain.source,
            chain.checksum,
            tuple(fit.frames.X_GP.position_m.tolist()),
            fit.arm.down,
            {name: replace(joint, range=ends) for (name, joint), ends in joints},
            self._origins(fit, chain),
            self._joints(self._plainer) if self._plainer else {},
            self._origins(self._plainer, chain) if self._plainer else {},
        )

    def _joints(self, fit: ErrorModel) -> dict[str, JointCorrection]:
        gears = self._flaws.get(GearRatios)
        middles = gears.middles if isinstance(gears, GearRatios) else {}
        values = (self._each(flaw, fit) for flaw in (Compliance, Gaps, GearRatios, Harmonics))
        return {
            name: JointCorrection(sag, gaps, flicker, gear, middles.get(name, 0.0), waves)
            for name, flicker, (sag,), gaps, (gear,), waves in zip(
                self._chain.joint_names, fit.arm.flicker.tolist(), *values, strict=True
            )
        }

    def _origins(self, fit: ErrorModel, chain: KinematicChain) -> dict[str, OriginCorrection]:
        origins, flexes = {}, self._each(Flex, fit)
        for old, new, flex in zip(chain.places, fit.chain.places, flexes, strict=True):
            change = old.joint.origin.inverse() @ new.joint.origin
            shift, turn = _plain([change.position_m, change.as_rotation_vector_rad()])
            origins[old.joint.name] = OriginCorrection(shift, turn, flex)
        return origins

    @cached_property
    def _urdf(self) -> ErrorModel:
        return self._nearest(self._in_origins)

    @cached_property
    def _dh(self) -> tuple[DhChanges, Floats] | None:
        table = self._given.document
        if not isinstance(table, DhTable):
            return None
        cells = tuple(_cells(table, {flaw.group for flaw in self._flaws}))
        term = DhChanges(table, cells)
        return term, self._nearest([term]).values[term] if cells else np.empty(0)

    @cached_property
    def _full(self) -> Paired:
        """The full model's poses, with what no origin can hold as their noise."""
        rng, q = np.random.default_rng(0), self._postures
        rows = np.linspace(0, len(q) - 1, _POSTURES).round().astype(int)
        q = q[rows] + _STREWN * q.std(axis=0) * rng.normal(size=(_POSTURES, q.shape[1]))
        X_AG = CorrectedChain(self._chain, self.corrections(self._chain)).true(q)[1]
        frames = self._fit.frames
        seen = Paired.exact(
            Arm(self._fit.chain, q, Pose()),
            frames.X_GP,
            position_only=frames.position_only,
            X_WG=X_AG,
        )
        scales = np.array([1.0, METRES_PER_RAD])
        beyond = norm(seen.X_MB.minus(self._fit.chain.forward(q) @ frames.X_GP))
        noise_m = max(float(np.max(np.median(beyond, axis=1) * scales)), _LEAST_M)
        return replace(seen, noise_floor=noise_m / scales, least_outlier=np.full(2, np.inf))

    def _nearest(self, terms: Sequence[Term]) -> ErrorModel:
        """Fit some terms on top of the full model's own origins."""
        return solve([self._full], terms, most_steps=8, settled=0.02).model

    def _each(self, flaw: type[Flaw], fit: ErrorModel) -> list[tuple[float, ...]]:
        """Return a flaw's values for each joint: zeros if it is switched off."""
        if flaw in self._flaws:
            return _plain(self._flaws[flaw].each(fit))
        return [(0.0,) * len(flaw.names)] * len(flaw.joints_of(self._chain))


def _zeros(fit: ErrorModel) -> dict[str, float]:
    """Return each joint's zero, or nothing if that group is switched off."""
    found = [values.tolist() for term, values in fit.values.items() if type(term) is Zeros]
    return dict(zip(fit.arm.chain.joint_names, found[0], strict=True)) if found else {}


def _cells(table: DhTable, groups: Collection[str]) -> Iterable[tuple[int, str]]:
    for i, row in enumerate(table.rows):
        zero = {"revolute": "theta_rad", "prismatic": "d_m"}.get(row.kind)
        for name in ("a_m", "d_m", "alpha_rad", "theta_rad"):
            if ("zeros" if name == zero else "geometry") in groups:
                yield i, name


def _plain(rows: Any) -> list[tuple[float, ...]]:
    return [tuple(row) for row in np.asarray(rows).tolist()]
