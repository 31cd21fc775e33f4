"""The two frames of a calibration, each as a shift in metres and a rotation vector in radians."""

from typing import Any

import numpy as np

from nino_pose_verify.data.calibration_results import as_setting
from nino_pose_verify.data.results import Finding
from nino_pose_verify.estimation.block import Block
from nino_pose_verify.estimation.error_model import ErrorModel, Model
from nino_pose_verify.estimation.level import tilt_rad
from nino_pose_verify.estimation.terms.term import LabTerm, Term
from nino_pose_verify.geometry import quaternion
from nino_pose_verify.geometry.arrays import Floats, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.twists import about, frame_jacobian
from nino_pose_verify.remarks import remark

#: No marker slips this far, and no camera is knocked this far without anyone noticing.
_FAR_M, _FAR_RAD = 0.15, np.radians(10)
#: Of metres and of a quaternion: finer than the search can tell.
_DECIMALS = (5, 7)


class _Frame(LabTerm):
    width = 6
    is_frame = True

    def overreach(self, model: ErrorModel, step: Floats) -> float:
        return super().overreach(model, step[-3:])

    def is_far(self, model: ErrorModel) -> bool:
        shift_m, turn_rad = norm(model.values.get(self, np.zeros(6)).reshape(2, 3))
        return bool(shift_m > _FAR_M or turn_rad > _FAR_RAD)


class MocapOrigin(_Frame):
    """``X_WM = pose(values) @ given``. A step is in W, and turns about the model's pivot."""

    parameter = belongs_to = "origin"

    def prior(self, model: ErrorModel) -> Floats:
        """A level lab bounds the tilt, where the robot's links can be tilted in its place."""
        sigmas = super().prior(model)
        if any(term.acts_on("links") for term in model.terms):
            sigmas[3:5] = model.block.level_sigma_rad
        return sigmas

    def from_prior(self, model: ErrorModel) -> Floats:
        return np.append(np.zeros(3), tilt_rad(model.X_WM))

    def on_origin(self, model: ErrorModel, X_WM: Pose) -> Pose:
        return _pose(model.values[self]) @ X_WM

    def jacobian(self, model: ErrorModel) -> Floats:
        """It leaves out that the residuals turn too, which changes none of their lengths.

        Else a fit would take the residuals for a way to tell the origin from the first joint.
        """
        return frame_jacobian(model.rigid_X_WB.position_m - model.pivot_m)

    def in_setting(self, model: ErrorModel) -> Floats:
        return about(model.pivot_m - model.X_WM.position_m)

    def stepped(self, model: ErrorModel, step: Floats) -> Floats:
        pivot = Pose(model.pivot_m)
        return _values(pivot @ _pose(step) @ pivot.inverse() @ _pose(model.values[self]))

    def finding(self, model: ErrorModel) -> Finding:
        given = model.observations
        fields = _size(_values(given.frames.X_WM.inverse() @ model.X_WM))
        fields["along"] = _along(model.X_WM.position_m - given.frames.X_WM.position_m)
        fields["of_base"] = given.settings.has_base_body
        said = remark("origin_moved", **fields)
        if not given.settings.calibration.has_frames:
            said = remark("origin_not_given", is_far=_any_is_far(model), **fields)
        fix = {"mocap_in_reference": as_setting(model.X_WM, *_DECIMALS)}
        return Finding("world_offset", said, settings=fix)


class Move(MocapOrigin):
    """``X_WM @ pose(values)``: the instrument stood elsewhere, or the robot did."""

    parameter = belongs_to = "place"

    @classmethod
    def candidates(cls, block: Block) -> list[Term]:
        return super().candidates(block) if block.names.place else []

    def prior(self, model: ErrorModel) -> Floats:
        return np.full(self.size, np.inf)

    def on_origin(self, model: ErrorModel, X_WM: Pose) -> Pose:
        return X_WM @ _pose(model.values[self])

    def stepped(self, model: ErrorModel, step: Floats) -> Floats:
        X_MP = model.X_WM.inverse() @ Pose(model.pivot_m)
        return _values(_pose(model.values[self]) @ X_MP @ _pose(step) @ X_MP.inverse())


class MarkerMount(_Frame):
    """``X_GB = given @ pose(values)``. A step is in B. A lone marker leaves the turn open."""

    parameter = belongs_to = "mount"

    @classmethod
    def candidates(cls, block: Block) -> list[Term]:
        return [] if block.robot_is_point else super().candidates(block)

    def on_mount(self, model: ErrorModel, X_GB: Pose) -> Pose:
        return X_GB @ _pose(model.values[self])

    def jacobian(self, model: ErrorModel) -> Floats:
        R_WB = quaternion.to_matrix(model.rigid_X_WB.quaternion_xyzw)
        return frame_jacobian(np.zeros((len(R_WB), 3)), -R_WB)

    def in_setting(self, model: ErrorModel) -> Floats:
        turns = np.repeat([True, model.block.has_orientation], 3)
        return np.asarray(-about(-model.X_GB.inverse().position_m) * turns)

    def stepped(self, model: ErrorModel, step: Floats) -> Floats:
        return _values(_pose(model.values[self]) @ _pose(step))

    def finding(self, model: ErrorModel) -> Finding:
        size = _size(model.values[self], model.block.has_orientation)
        said = remark("mount_moved", **size)
        if not model.observations.settings.calibration.has_frames:
            said = remark("mount_not_given", is_far=_any_is_far(model), **size)
        return Finding("tool_offset", said, settings=self.setting(model.X_GB))

    def setting(self, X_GB: Pose) -> dict[str, tuple[float, ...]]:
        """Return the setting to suggest for a mount."""
        return {"gripper_in_body": as_setting(X_GB.inverse(), *_DECIMALS)}


class MountTurn(MarkerMount):
    """The mount's rotation alone, about the tool centre, whose place in B pivoting has given."""

    parameter, width = "mount_turn", 3

    def on_mount(self, model: ErrorModel, X_GB: Pose) -> Pose:
        tool = Pose(self._p_BT(model))
        return X_GB @ tool @ _pose(np.append(np.zeros(3), model.values[self])) @ tool.inverse()

    def jacobian(self, model: ErrorModel) -> Floats:
        return super().jacobian(model) @ about(self._p_BT(model))[:, 3:]

    def in_setting(self, model: ErrorModel) -> Floats:
        return super().in_setting(model) @ about(self._p_BT(model))[:, 3:]

    def stepped(self, model: ErrorModel, step: Floats) -> Floats:
        now, more = (Pose.from_rotation_vector((0, 0, 0), v) for v in (model.values[self], step))
        return (now @ more).as_rotation_vector_rad()

    def _p_BT(self, model: ErrorModel) -> Floats:
        given = model.block.frames
        return (given.X_BG @ given.X_GT).position_m


FRAMES = ORIGIN, MOUNT = MocapOrigin(), MarkerMount()
MOUNT_TURN = MountTurn()


def with_frames(model: Model, X_WM: Pose | None = None, X_GB: Pose | None = None) -> Model:
    """Return the model with the values that lead to these frames. A lone marker is not turned."""
    given, names = model.block.frames, model.block.names
    if X_WM is not None:
        model = model.having({MocapOrigin(names.origin): _values(X_WM @ given.X_WM.inverse())})
    if X_GB is not None:
        turns = np.repeat([True, model.block.has_orientation], 3)
        model = model.having({MarkerMount(names.mount): _values(given.X_BG @ X_GB) * turns})
    return model


def _pose(values: Floats) -> Pose:
    return Pose.from_rotation_vector(values[:3], values[3:])


def _values(X: Pose) -> Floats:
    return np.append(X.position_m, X.as_rotation_vector_rad())


def _along(shift_m: Floats) -> str:
    axis = int(np.argmax(np.abs(shift_m)))
    return "xyz"[axis] if abs(shift_m[axis]) > 0.98 * norm(shift_m) else ""


def _any_is_far(model: ErrorModel) -> bool:
    return any(frame.is_far(model) for frame in FRAMES)


def _size(values: Floats, turns: bool = True) -> dict[str, Any]:
    shift_m, turn_rad = norm(values.reshape(2, 3))
    return {"shift_m": shift_m, "turn_rad": turn_rad, "turns": turns}
