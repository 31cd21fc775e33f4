"""A camera's lens, which the robot's motion shows better than the pictures alone do."""

from dataclasses import dataclass

import numpy as np

from nino_pose_verify.data.pictures import FITTED, Pictures
from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms.term import Parameter, Term
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose


@dataclass(frozen=True)
class Lens(Term):
    """``lens = of the pictures + spread @ values``, so the prior is what the pictures say.

    The printed size is not among the values, or a robot that is too large would pass.
    """

    owner: str
    parameter, width = "lens", int(FITTED.sum())
    prior_sigma, fault_scale, has_known_prior = 1.0, 1.0, True
    tried_alone = False

    @classmethod
    def candidates(cls, block: Block) -> list[Term]:
        return [cls(block.pictures.key)] if block.pictures else []

    @property
    def parameters(self) -> list[Parameter]:
        return [Parameter(self.parameter, self.owner)]

    def applies_to(self, block: Block) -> bool:
        return bool(block.pictures and block.pictures.key == self.owner)

    def on_marker(self, model: ErrorModel, X_MB: Pose) -> Pose:
        change = self.in_setting(model) @ model.values[self]
        return _pictures(model).changed(X_MB, model.observations.marker.stamps_ns, change)

    def on_lens(self, model: ErrorModel, lens: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(_pictures(model).lens + self.in_setting(model) @ model.values[self])

    def jacobian(self, model: ErrorModel) -> Floats:
        return np.asarray(by_lens(model) @ self.in_setting(model))

    def in_setting(self, model: ErrorModel) -> Floats:
        return _pictures(model).lens_spread[:, FITTED]

    def overreach(self, model: ErrorModel, step: Floats) -> float:
        return 0.0


def by_lens(model: ErrorModel) -> Floats:
    """Return d(residual) / d(each of the lens's values), as (2, n, 3, 19)."""
    pictures, R_WM = _pictures(model), quaternion.to_matrix(model.X_WM.quaternion_xyzw)
    J = pictures.by_lens[pictures.rows_at(model.observations.marker.stamps_ns)]
    return np.asarray(R_WM @ np.stack([J[:, :3], J[:, 3:]]))


def _pictures(model: ErrorModel) -> Pictures:
    assert model.block.pictures
    return model.block.pictures
