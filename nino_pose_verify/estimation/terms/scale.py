"""Mocap's distances are in another unit, or its wand was measured wrongly."""

import numpy as np

from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.error_model import ErrorModel
from nino_pose_verify.estimation.terms.link import OTHER_SIZE, LinkLengths
from nino_pose_verify.estimation.terms.term import Term, shifts
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.units import decades
from nino_pose_verify.remarks import remark

_UNITS = {100.0: "centimetres", 39.37: "inches", 10.0: "decimetres", 3.281: "feet"}


class Scale(Term):
    """``p_MB`` times ``exp(value)``. A step multiplies it by ``1 + step``, which is linear."""

    parameter = "scale"

    def on_marker(self, model: ErrorModel, X_MB: Pose) -> Pose:
        return Pose(X_MB.position_m * np.exp(model.value(self)), X_MB.quaternion_xyzw)

    def jacobian(self, model: ErrorModel) -> Floats:
        return shifts(model.X_WM.rotate_vectors(model.X_MB.position_m)[..., None])

    def stepped(self, model: ErrorModel, step: Floats) -> Floats:
        return super().stepped(model, np.log1p(np.maximum(step, -0.99)))

    def overlaps(self, other: Term) -> bool:
        # Together they could shrink both sides to nothing.
        return isinstance(other, Scale | LinkLengths)

    def look_alikes(self, model: ErrorModel) -> dict[Term, Floats]:
        others = LinkLengths.candidates(model.block) if self._is_near(model) else []
        return {each: np.zeros(each.size) for each in others}

    def is_gross(self, model: ErrorModel) -> bool:
        return bool(abs(model.value(self)) > np.log(1.1))

    def is_far(self, model: ErrorModel) -> bool:
        return abs(decades(np.exp(model.value(self)))) == 3

    def finding(self, model: ErrorModel) -> Finding:
        factor = np.exp(-model.value(self))
        if model.observations.settings.has_board:
            return Finding("units", remark("board_or_robot_size", factor=factor))
        unit = next((name for f, name in _UNITS.items() if abs(factor / f - 1) < 0.01), "")
        in_metres = model.observations.settings.mocap_units != "mm"
        said = remark(
            "scale", factor=factor, unit=unit if in_metres else "", is_near=self._is_near(model)
        )
        return Finding("units", said)

    def _is_near(self, model: ErrorModel) -> bool:
        return bool(abs(model.value(self)) < np.log(OTHER_SIZE))


SCALE = Scale()
