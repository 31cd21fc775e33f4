"""Gross faults of the joints. Each is ``q = A @ feedback + b``, with small whole numbers in A."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.kinematics.dh import DhTable
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.kinematics.model import RobotModel


class JointFault(NamedTuple):
    """One fault, as people would name it."""

    kind: Literal["sign", "swap", "coupling", "turn"]
    joints: tuple[str, ...]


@dataclass(frozen=True)
class Wiring:
    """How some joints' true positions follow from their feedback. The others are as they say."""

    rows: tuple[tuple[str, tuple[tuple[str, float], ...]], ...] = ()
    """A joint, and how much of each feedback it takes, if that is not all of its own alone."""
    turns_rad: tuple[tuple[str, float], ...] = ()
    """The entries of b that are not zero."""

    @classmethod
    def of(cls, names: Sequence[str], A: Floats, b: Floats) -> Wiring:
        """Take A (k, k) and b (k,) in the order of the names."""

        def entries(values: Floats) -> tuple[tuple[str, float], ...]:
            return tuple((name, v) for name, v in zip(names, values.tolist(), strict=True) if v)

        rows = ((name, entries(row)) for name, row in zip(names, A, strict=True))
        return cls(tuple((name, row) for name, row in rows if row != ((name, 1),)), entries(b))

    def __bool__(self) -> bool:
        return bool(self.rows or self.turns_rad)

    def __or__(self, other: Wiring) -> Wiring:
        """Return the faults of two chains together."""
        rows, turns = dict(self.rows + other.rows), dict(self.turns_rad + other.turns_rad)
        return Wiring(tuple(rows.items()), tuple(turns.items()))

    def arrays(self, names: Sequence[str]) -> tuple[Floats, Floats]:
        """Return A (k, k) and b (k,) for some joints."""
        rows, turns = dict(self.rows), dict(self.turns_rad)
        shares = [dict(rows.get(name, ((name, 1.0),))) for name in names]
        A = np.reshape([[each.get(n, 0.0) for n in names] for each in shares], (-1, len(names)))
        return A, np.array([turns.get(name, 0.0) for name in names])

    def true(self, names: Sequence[str], feedback: Floats) -> Floats:
        """Return the true positions (n, k) of some joints."""
        if not self:
            return feedback
        A, b = self.arrays(names)
        unknown = np.isnan(feedback) @ (A.T != 0)
        return np.where(unknown, np.nan, np.nan_to_num(feedback) @ A.T + b)

    def feedback(self, names: Sequence[str], q: Floats) -> Floats:
        """Undo `true`."""
        A, b = self.arrays(names)
        return np.asarray(np.linalg.solve(A, (q - b).T).T)

    @cached_property
    def faults(self) -> tuple[JointFault, ...]:
        """Swaps, couplings, signs and turns, in that order."""
        rows = {name: dict(row) for name, row in self.rows}
        moved = {name: [*row] for name, row in rows.items() if name not in row and len(row) == 1}
        mixed = {name: [*row] for name, row in rows.items() if len(row) > 1}
        found = [JointFault("swap", joints) for joints in _groups(moved, apart=False)]
        found += [JointFault("coupling", joints) for joints in _groups(mixed, apart=True)]
        signs = (name for name, row in rows.items() if max(row.values()) < 0 and name not in mixed)
        found += [JointFault("sign", (name,)) for name in signs]
        return (*found, *(JointFault("turn", (name,)) for name, _ in self.turns_rad))

    @property
    def mixing(self) -> Wiring:
        """The part that no model can hold, to apply to the feedback of `rewired`."""
        return Wiring(tuple((name, row) for name, row in self.rows if row != ((name, -1),)))

    def rewired(self, model: RobotModel) -> RobotModel:
        """Return the model with the reversed axes and the turns. Its limits stay as they are."""
        signs = {name: -1.0 for name, row in self.rows if row == ((name, -1),)}
        turns = dict(self.turns_rad)

        def changed(joint: Joint) -> Joint:
            drive = model.drive(joint.name)
            sign, turn_rad = signs.get(drive.joint, 1.0), turns.get(drive.joint, 0.0)
            if not joint.moves or (sign, turn_rad) == (1, 0):
                return joint
            travel = drive.multiplier * turn_rad + (1 - sign) * drive.offset
            axis = tuple(sign * each + 0.0 for each in joint.axis)
            return replace(joint, origin=joint.transform(travel) @ joint.tail.inverse(), axis=axis)

        document = model.document
        if isinstance(document, DhTable):
            rows = (replace(r, theta_rad=r.theta_rad + turns.get(r.name, 0)) for r in document.rows)
            document = None if self.rows else replace(document, rows=tuple(rows))
        return RobotModel(model.links, [*map(changed, model.joints.values())], model.tip, document)


def _groups(takes: dict[str, list[str]], *, apart: bool) -> Iterator[tuple[str, ...]]:
    """Yield each joint with those that it takes from, and any that take from it in turn.

    Unless they are kept ``apart``, joints that are linked in any way are one group.
    """
    seen: set[str] = set()
    for name in (name for name in takes if name not in seen):
        group = [name]
        for member in group:
            if member == name or not apart or name in takes.get(member, ()):
                seen.add(member)
                group += [other for other in takes.get(member, ()) if other not in group]
        yield tuple(group)
