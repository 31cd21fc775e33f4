"""Other numbers in a DH table."""

from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms.joints import Zeros
from nino_pose_verify.estimation.terms.term import Parameter, Term
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import METRES_PER_RAD, Pose
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.dh import DhTable, dh_model

#: Of a finite difference: near the square root of a double's precision.
_STEP = 1e-7


@dataclass(frozen=True)
class DhChanges(Term):
    """What to add to some of the table's cells, each named by its row and its field."""

    table: DhTable
    cells: tuple[tuple[int, str], ...]
    parameter = "dh"

    @property
    def parameters(self) -> list[Parameter]:
        return [Parameter(name, self.table.rows[row].name) for row, name in self.cells]

    @property
    def size(self) -> int:
        return len(self.cells)

    def changed(self, values: Floats) -> DhTable:
        """Return the table with the values added."""
        rows = list(self.table.rows)
        for (i, name), value in zip(self.cells, values.tolist(), strict=True):
            rows[i] = replace(rows[i], **{name: getattr(rows[i], name) + value})
        return replace(self.table, rows=tuple(rows))

    def chain(self, model: ErrorModel, values: Floats) -> KinematicChain:
        """Return the arm's chain by the changed table."""
        given, table = model.arm.chain, self.changed(values)
        return dh_model(table.rows, table.convention).chain(given.target, given.source)

    def prior(self, model: ErrorModel) -> Floats:
        scales = [METRES_PER_RAD if name.endswith("_m") else 1.0 for _, name in self.cells]
        return np.asarray(np.multiply(scales, Zeros.prior_sigma))

    def on_gripper(self, model: ErrorModel, X_WG: Pose) -> Pose:
        chain = self.chain(model, model.values[self])
        return model.arm.anchor_at(model.where) @ chain.forward(model.q)

    def jacobian(self, model: ErrorModel) -> Floats:
        moved = (model.having({self: self.stepped(model, s)}) for s in _STEP * np.eye(self.size))
        return np.stack([model.predicted.minus(each.predicted) / _STEP for each in moved], axis=-1)
