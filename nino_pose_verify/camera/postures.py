"""The rests of a recorded or a live robot, as the posture table that they amount to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.camera.board import Rig
from nino_pose_verify.camera.measurement import Sitting, measure
from nino_pose_verify.camera.rests import Rest
from nino_pose_verify.data.pictures import CameraInfo
from nino_pose_verify.data.recording import POSTURE_SPACING_NS, JointStream, PoseStream, Recording
from nino_pose_verify.data.samples import NO_SAMPLES
from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.row_log import joined
from nino_pose_verify.geometry.tf_edge import Transforms
from nino_pose_verify.pipeline.notes import robot_notes
from nino_pose_verify.pipeline.robot.joints import unit_sizes
from nino_pose_verify.pipeline.robot.side import RobotSide
from nino_pose_verify.pipeline.typed import calculated_poses
from nino_pose_verify.settings import Settings
from nino_pose_verify.settings.fields import (
    CAMERA_FILES,
    ROBOT,
    SAMPLING,
    TIMING_SETTINGS,
    names_in,
)

#: What has gone into the rests, and so is not idle although a table has no use for it.
_APPLIED = frozenset({*names_in(SAMPLING, ROBOT), *TIMING_SETTINGS, "camera_topic"})


@dataclass(frozen=True, eq=False)
class Postures:
    """The robot's side as a table, and the shots that go with its rows."""

    table: Recording
    sitting: Sitting

    @classmethod
    def of(
        cls,
        rests: Sequence[Rest],
        names: Sequence[str],
        robot: RobotSide,
        rig: Rig,
        info: CameraInfo | None,
        hint: str,
    ) -> Postures:
        """Take each rest's sample, whose joints have had any corrections already."""
        samples, path = joined(NO_SAMPLES, [rest.sample for rest in rests]), robot.recording.path
        stamps_ns, arm = np.arange(len(rests)) * POSTURE_SPACING_NS, robot.feedback.arm
        X_WG = samples.poses
        table = Recording(
            path,
            "postures",
            reported=PoseStream(stamps_ns, X_WG.position_m, X_WG.quaternion_xyzw, units="m"),
            gripper_frame=robot.settings.gripper_frame,
            reported_is_calculated=robot.judges_model,
            labels=tuple(names),
            applied=_APPLIED,
            notes=tuple(robot_notes(robot)),
        )
        if arm and samples.joints is not None:
            sizes, joints = unit_sizes(arm.chain, robot.settings, {}), arm.chain.joint_names
            units = dict.fromkeys(joints, robot.settings.joint_units or "rad")
            feedback, commands = (
                None if q is None else JointStream(stamps_ns, joints, q / sizes, units)
                for q in (samples.joints, samples.commands)
            )
            table = replace(
                table, model=robot.feedback.model, joints=feedback, joint_commands=commands
            )
            if (X_WA := samples.anchor) is not None:
                link = robot.settings.compared_frame, arm.anchor
                table = replace(
                    table, transforms=[Transforms(*link, stamps_ns, X_WA[:, :3], X_WA[:, 3:])]
                )
            if robot.stands_in:
                table = replace(table, reported=None)
        return cls(table, Sitting(path, rig, names, [rest.shot for rest in rests], info, hint))

    def measured(self, settings: Settings) -> Recording:
        """Return the table with the camera's poses. Raises `InputError` if they cannot be had."""
        if not self.sitting.shots:
            raise InputError(
                f"the robot never rests in {self.table.path}, and a camera measures only at rests. "
                "Hold each posture for 2 s. 'nino-verify plan --postures 30' makes such a motion."
            )
        rig = replace(self.sitting.rig, on_gripper=settings.camera_on == "gripper")
        return with_poses(self.table, replace(self.sitting, rig=rig), settings)


def with_poses(table: Recording, sitting: Sitting, settings: Settings) -> Recording:
    """Return a posture table with one more body, which the camera has measured."""
    turns = table.reported.quaternion if table.reported else None
    if turns is None and sitting.rig.board.look_alikes > 1:
        calculated = calculated_poses(table, settings)
        turns = None if calculated is None else calculated[:, 3:]
    stream, notes = measure(sitting, settings, turns)
    return replace(
        table,
        streams=[*table.streams, stream],
        notes=(*table.notes, *notes),
        applied=table.applied | {*CAMERA_FILES, "camera_on"},
    )
