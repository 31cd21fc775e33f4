"""Joint feedback, corrected as it comes: for the pipeline and for the node joint_corrector."""

from __future__ import annotations

import itertools
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from nino_pose_verify.data.recording import JointStream
from nino_pose_verify.errors import InputError
from nino_pose_verify.geometry.arrays import NEVER_NS, Floats, Ints, blocks
from nino_pose_verify.kinematics.chain import KinematicChain
from nino_pose_verify.kinematics.corrected_robot import CorrectedRobot
from nino_pose_verify.kinematics.corrections import Corrections
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.pipeline.robot.joints import unit_sizes
from nino_pose_verify.pipeline.watermark import REWIND_NS
from nino_pose_verify.remarks import remark
from nino_pose_verify.settings import Settings
from nino_pose_verify.wording import DEG, MM, Amount

CORRECTED_TOPIC = "joint_states_corrected"
#: A number beyond this is no position, and would overflow on the way.
_LARGEST = 1e9


class JointCorrector:
    """Takes rows in their order of arrival, and gives the same however they are cut into batches.

    One joint's correction depends on all the others. So a row that leaves a joint out uses its
    latest position, and until each has one, none is corrected.
    """

    def __init__(self, model: RobotModel, robot: CorrectedRobot, settings: Settings) -> None:
        if settings.joint_states_topic.rpartition("/")[2] == CORRECTED_TOPIC:
            raise InputError(
                f"joint_states_topic is {settings.joint_states_topic!r}, whose joints are "
                "corrected already. Set it to the driver's own joint states."
            )
        self.limbs, self._corrected, self._settings = robot.limbs, robot, settings
        self._latest = np.full(len(self.limbs.joint_names), np.nan)
        self._last_ns = -NEVER_NS
        drives = {j.name: (j, model.drive(j.name)) for j in model.joints.values() if j.moves}
        self._followers = {
            name: (joint, self.limbs.joint_names.index(drive.joint), drive.multiplier)
            for name, (joint, drive) in drives.items()
            if drive.joint != name and drive.joint in self.limbs.joint_names
        }
        self._added = np.full(len(self._latest), np.nan)
        """The latest correction of each joint."""
        self.outside: dict[str, Amount] = {}
        """The joints that have left the range in which they are proven, and by how much at most."""

    @classmethod
    def each_of(
        cls, model: RobotModel, corrections: Corrections, settings: Settings
    ) -> list[JointCorrector]:
        """Return one for each group of chains that needs no joint of the others."""
        return [cls(model, each, settings) for each in CorrectedRobot.parts_of(model, corrections)]

    def chain_for(self, joint_names: Collection[str]) -> KinematicChain:
        """Return that of its chains which is the most like some joints."""
        return min(self.limbs.chains, key=lambda each: len({*each.joint_names} ^ {*joint_names}))

    @property
    def names(self) -> list[str]:
        """The joints that it changes: the chain's, and those that mimic them."""
        return [*self.limbs.joint_names, *self._followers]

    @property
    def awaited(self) -> list[str]:
        """The joints of which no position has come in this pass over time."""
        return list(itertools.compress(self.limbs.joint_names, np.isnan(self._latest)))

    def correct(self, joints: JointStream, *, separate_postures: bool = False) -> JointStream:
        """Return the next rows in their own units, with NaN where a joint cannot be corrected.

        A joint that mimics a corrected one follows it, and others stay as they are. Rows that are
        ``separate_postures`` say nothing about each other's blanks.
        """
        names = self.limbs.joint_names
        own = [i for i, name in enumerate(names) if name in joints.names]
        columns = [joints.names.index(names[i]) for i in own]
        sizes = unit_sizes(self.limbs, self._settings, joints.units)
        q = np.full((len(joints), len(names)), np.nan)
        q[:, own] = joints.positions[:, columns]
        q = np.where(np.abs(q) < _LARGEST, q * sizes, np.nan)
        self._note_outside(q)
        passes = np.split(q.copy(), self._rewinds(joints.stamps_ns))
        for number, rows in enumerate(passes):
            if number:
                self._latest = np.full(len(names), np.nan)
                self._corrected.forget_moves()
            for block in blocks(len(rows)):
                rows[block] = self._follow(rows[block], separate_postures)
        positions = joints.positions.copy()
        positions[:, columns] = ((corrected := np.concatenate(passes)) / sizes)[:, own]
        added = _held(self._added, corrected - q)
        self._added = added[-1]
        for name in self._followers.keys() & set(joints.names):
            joint, leader, multiplier = self._followers[name]
            size = joint.unit_size(self._settings.joint_units or joints.units.get(name))
            positions[:, joints.names.index(name)] += multiplier * added[1:, leader] / size
        return replace(joints, positions=positions)

    def _note_outside(self, q: Floats) -> None:
        beyond = np.nan_to_num(self._corrected.unproven(q)).max(axis=0, initial=0)
        for joint, by in zip(self.limbs.joints, beyond.tolist(), strict=True):
            if by > (self.outside[joint.name].value if joint.name in self.outside else 0):
                self.outside[joint.name] = Amount(by, DEG if joint.angular else MM)

    @property
    def warning(self) -> str:
        """Say which joints are `outside`, if any are."""
        each = [remark("joint_by", joint=name, by=by) for name, by in self.outside.items()]
        return remark("outside_ranges", joints=each) if each else ""

    def _rewinds(self, stamps_ns: Ints) -> Ints:
        """Return the rows at which time has run backwards. A stamp of 0 may be unset."""
        rows = np.flatnonzero(stamps_ns)
        set_ns = np.append(self._last_ns, stamps_ns[rows])
        self._last_ns = int(set_ns[-1])
        return rows[np.flatnonzero(set_ns[1:] < set_ns[:-1] - REWIND_NS)]

    def _follow(self, q: Floats, separate_postures: bool) -> Floats:
        given, held = ~np.isnan(q), _held(self._latest, q)
        self._latest, whole = held[-1], q if separate_postures else held[1:]
        usable = given.any(axis=1) & ~np.isnan(whole).any(axis=1)
        corrected = np.full_like(q, np.nan)
        if usable.any():
            corrected[usable] = self._corrected.follow(whole[usable])
        return np.where(given, corrected, np.nan)


def _held(latest: Floats, rows: Floats) -> Floats:
    """Return the latest row and then the rows, with each blank filled by the value before it."""
    rows = np.vstack([latest, rows])
    newest = np.maximum.accumulate(np.arange(len(rows))[:, None] * ~np.isnan(rows))
    return np.asarray(rows[newest, np.arange(rows.shape[1])])
