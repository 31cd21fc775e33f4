"""Joint feedback: the joints at each reported pose, or the pose itself where none is reported."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from nino_pose_verify.data.recording import JointStream, PoseStream, Recording
from nino_pose_verify.data.samples import SampleBatch
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.geometry.arrays import NEVER_NS, NS_PER_S, Ints
from nino_pose_verify.geometry.row_log import RowLog
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.pipeline.robot.corrector import JointCorrector
from nino_pose_verify.pipeline.robot.joints import JointHistory, ModelChain, calculate
from nino_pose_verify.pipeline.watermark import Watermark
from nino_pose_verify.settings import Settings

if TYPE_CHECKING:
    from nino_pose_verify.kinematics.model import KinematicChain, RobotModel

JOINTS, COMMANDS = "the joint states", "the commands"

#: Live, joint states must run this long without tf for the gripper before they stand in for it.
_TF_WAIT_NS = 5 * NS_PER_S
#: Neither may stand for the other's part of a run, and the fits take one model for all of it.
TWO_MODELS = (
    "/robot_description was sent anew with another chain to the gripper, so no one model holds "
    "for the whole run. Give the right one as robot_model, or start a new run after each change."
)


class Feedback:
    """The model's chain to the gripper, and the history of its joints and their commands."""

    def __init__(self, settings: Settings, tree: TfTree) -> None:
        self.settings = settings
        self.model: RobotModel | None = None
        self.arm: ModelChain | None = None
        self._correctors: list[JointCorrector] = []
        self.joints, self.commands = JointHistory(), JointHistory()
        """The feedback is corrected already. The commands are not."""
        self.uncorrected = JointHistory()
        """The feedback as it came, where it is corrected."""
        self.offered: dict[str, None] | None = None
        """The names of the joints that have come, or None if the recording has no joint states."""
        self.stands_in = False
        """Whether poses have been calculated in place of reported ones."""
        self._kind = "bag"
        self._tree = tree
        self._models: dict[str | None, RobotModel] = {}
        """Every one that has come, by its description."""
        self._unfit = ""
        self._calculated_ns = -NEVER_NS

    @property
    def joint_names(self) -> Sequence[str]:
        """Those of the chain, from its anchor to the gripper."""
        return self.arm.chain.joint_names if self.arm else ()

    @property
    def corrector(self) -> JointCorrector | None:
        """That of the corrections which has the most of the chain's joints."""
        names = {*self.joint_names}
        return max(self._correctors, key=lambda c: len(names & {*c.names}), default=None)

    @property
    def corrected_chain(self) -> KinematicChain | None:
        """The chain that the corrections were made for."""
        return self.corrector.chain_for(self.joint_names) if self.corrector else None

    @property
    def corrected_joints(self) -> list[str]:
        """Those of the chain that the corrections change."""
        names = self.corrector.limbs.joint_names if self.corrector else ()
        return [name for name in self.joint_names if name in names]

    @property
    def needed_joints(self) -> Sequence[str]:
        """Those of the chain, and any others that their corrections depend on."""
        more = self.corrector.limbs.joint_names if self.corrector and self.corrected_joints else ()
        return list(dict.fromkeys([*self.joint_names, *more]))

    @property
    def missing(self) -> list[str]:
        """The chain's joints of which no position has come."""
        return [name for name in self.joint_names if name not in self.joints.logs]

    @property
    def logs(self) -> list[RowLog[Any]]:
        """The history of each joint, and of each joint's commands."""
        histories = self.joints, self.commands, self.uncorrected
        return [log for each in histories for log in each.logs.values()]

    @property
    def stamps_ns(self) -> Ints:
        """Those of the joint nearest the gripper, once every joint of the chain has come."""
        if self.missing or not self.joint_names:
            return np.empty(0, np.int64)
        return self.joints.logs[self.joint_names[-1]].rows.stamps_ns

    def note(self, chunk: Recording) -> None:
        """Take the names of a chunk's joints, and its model."""
        if chunk.joints is not None:
            self.offered = {**(self.offered or {}), **dict.fromkeys(chunk.joints.names)}
        if chunk.model:
            self._models.setdefault(chunk.robot_description, chunk.model)
            self.model = self.model or chunk.model
            if chunk.corrections and not self._correctors:
                self._correctors = JointCorrector.each_of(
                    chunk.model, chunk.corrections, self.settings
                )
        self._kind = chunk.kind

    def obstacle(self, path: str) -> str:
        """Say why the model gives no pose, or nothing if it does or none is needed."""
        if self.settings.judges_calculated and self._kind == "sampler":
            return (
                f"{path} holds poses and no joints, so no pose can be calculated from it. Give a "
                "bag or a table with joint feedback. To verify the poses that it holds, set "
                "judged_pose to reported."
            )
        if self.settings.judges_calculated and self.model is None:
            return (
                f"the pose is to be calculated from the joints, but {path} comes with no robot "
                "model and joint feedback. Give a URDF, xacro or DH table as robot_model."
            )
        if self.model is not None and not self.offered:
            remedy = "Give it a column for each joint."
            if self._kind == "bag":
                remedy = f"The robot's driver has to publish {self.settings.joint_states_topic}."
            return f"{path} has no joint feedback for the robot model. {remedy}"
        if self.missing and self.corrector and self.corrected_joints and self.corrector.awaited:
            chains = self.corrector.limbs.chains
            return (
                f"{path} has no positions of {listing(self.corrector.awaited)}, and "
                f"robot_corrections needs every joint from {chains[0].target!r} to "
                f"{listing(chain.source for chain in chains)}. "
                f"Record those too; it has {listing(self.offered or ())}."
            )
        if self.arm and (blank := [name for name in self.missing if name in (self.offered or ())]):
            return (
                f"in {path}, the position of {listing(blank)} is always NaN or blank, so the "
                "gripper's pose is unknown. Check the encoder and its driver, or fill it in."
            )
        if self.arm and self.missing:
            return (
                f"{path} has no positions of {listing(self.missing)}, which lie between "
                f"{self.arm.anchor!r} and the gripper. It has {listing(self.offered or ())}."
            )
        return self._unfit

    def find_chain(self) -> None:
        """Find the chain anew, since the model or the shape of tf has changed."""
        fitting = []
        for model in self._models.values():
            try:
                fitting.append((model, ModelChain(model, self.settings, self._tree)))
            except InputError as error:
                self.arm, self._unfit = None, str(error)
        if fitting:
            (self.model, self.arm), self._unfit = fitting[0], ""
        if len({(*arm.chain.joint_names, arm.chain.checksum) for _, arm in fitting}) > 1:
            self.arm, self._unfit = None, TWO_MODELS

    def add(self, name: str, joints: JointStream, *, rewound: bool) -> None:
        """Add `JOINTS` or `COMMANDS`."""
        if name == JOINTS and self.corrector and self.corrected_joints:
            self.uncorrected.add(joints, self.joint_names, rewound=rewound)
            joints = self.corrector.correct(joints, separate_postures=self._kind == "postures")
        history = self.joints if name == JOINTS else self.commands
        history.add(joints, self.joint_names, rewound=rewound)
        if rewound and name == JOINTS:
            self._calculated_ns = -NEVER_NS

    def complete_until_ns(self, *, expected: bool) -> int:
        """Return how far the joints have come. Missing ones count only if they are ``expected``."""
        if self.arm is None or (self.missing and not expected):
            return NEVER_NS
        return -NEVER_NS if self.missing else self.arm.complete_until_ns(self.joints)

    def with_joints(self, samples: SampleBatch) -> SampleBatch:
        """Return the samples with the joints, commands and anchor at their stamps, if known."""
        if self.arm is None or self.offered is None or self.missing:
            return samples
        chain, stamps_ns, commands = self.arm.chain, samples.stamps_ns, self.commands
        held = commands.at(chain, stamps_ns, self.settings, hold=True) if commands.logs else None
        q = self.joints.at(chain, stamps_ns, self.settings)
        return replace(samples, joints=q, commands=held, anchor=self.arm.anchor_at(stamps_ns))

    def as_reported(self, watermark: Watermark) -> PoseStream | None:
        """Return the new calculated poses, at `stamps_ns`."""
        if self.arm is None or not len(stamps_ns := self.stamps_ns):
            return None
        waits = watermark.live and not watermark.final and np.ptp(stamps_ns) < _TF_WAIT_NS
        self.stands_in |= not waits or self.settings.judges_calculated
        if not self.stands_in:
            return None
        complete_ns = self.arm.complete_until_ns(self.joints)
        ready_ns = watermark.ready_ns(int(stamps_ns[-1]), complete_ns, self.arm.slow_ends_ns())
        stamps_ns = stamps_ns[(stamps_ns > self._calculated_ns) & (stamps_ns <= ready_ns)]
        self._calculated_ns = int(stamps_ns.max(initial=self._calculated_ns))
        q = self.joints.at(self.arm.chain, stamps_ns, self.settings)
        X_WG, known = calculate(self.arm.chain, q, self.arm.anchor_at(stamps_ns))
        return PoseStream(stamps_ns, X_WG.position_m, X_WG.quaternion_xyzw)[known]
