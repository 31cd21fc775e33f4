"""The gripper's pose as calculated from joint feedback and a robot model."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from nino_pose_verify.data.recording import JointStream, PoseStream
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.tf_tree import TfTree
from nino_pose_verify.geometry.timeline import bracket, needed_from, rising
from nino_pose_verify.pipeline.rewinds import passes
from nino_pose_verify.settings import Settings

if TYPE_CHECKING:
    from nino_pose_verify.kinematics.model import KinematicChain, RobotModel


class JointHistory:
    """The positions of a chain's joints over time. Each joint has its own stamps."""

    def __init__(self, chain: KinematicChain, settings: Settings) -> None:
        self._chain, self._units = chain, settings.joint_units
        self.stamps_ns: list[Ints] = [np.empty(0, np.int64) for _ in chain.joint_names]
        self._values: list[Floats] = [np.empty(0) for _ in chain.joint_names]

    @property
    def missing(self) -> list[str]:
        """The joints of which no position has come."""
        pairs = zip(self._chain.joint_names, self.stamps_ns, strict=True)
        return [name for name, stamps_ns in pairs if not len(stamps_ns)]

    def add(self, joints: JointStream) -> None:
        """Sort positions in. A joint whose time runs backwards starts afresh."""
        radians_per_unit = np.pi / 180 if (self._units or joints.units) == "deg" else 1.0
        for i, name in enumerate(self._chain.joint_names):
            if name not in joints.names:
                continue
            column = joints.positions[:, joints.names.index(name)]
            given = np.isfinite(column)
            scale = radians_per_unit if self._chain.angular[i] else 1.0
            stamps_ns = np.append(self.stamps_ns[i], joints.stamps_ns[given])
            values = np.append(self._values[i], column[given] * scale)
            last = passes(stamps_ns)[-1]
            order = rising(stamps_ns[last])
            self.stamps_ns[i], self._values[i] = stamps_ns[last][order], values[last][order]

    def keep_last(self, span_ns: int) -> None:
        """Drop what is more than ``span_ns`` older than each joint's newest position."""
        for i, stamps_ns in enumerate(self.stamps_ns):
            if len(stamps_ns):
                keep = needed_from(stamps_ns, int(stamps_ns[-1]) - span_ns)
                self.stamps_ns[i], self._values[i] = stamps_ns[keep], self._values[i][keep]

    def at(self, stamps_ns: Ints, max_gap_ns: int) -> Floats:
        """Return the interpolated positions in radians or metres, NaN where they are not known."""
        q = np.full((len(stamps_ns), len(self._values)), np.nan)
        located, where = stamps_ns[:0], None
        for i, (known_ns, values) in enumerate(zip(self.stamps_ns, self._values, strict=True)):
            if not len(known_ns):
                continue
            if where is None or not np.array_equal(located, known_ns):
                located, where = known_ns, bracket(known_ns, stamps_ns)
            step = values[where.after] - values[where.before]
            if self._chain.angular[i]:
                step -= 2 * np.pi * np.round(step / (2 * np.pi))
            q[:, i] = values[where.before] + where.fraction * step
            q[~where.covered(max_gap_ns), i] = np.nan
        return q

    def last_before(self, stamps_ns: Ints) -> Floats:
        """Return the latest positions given by each stamp, as for commands, else NaN."""
        q = np.full((len(stamps_ns), len(self._values)), np.nan)
        for i, (known_ns, values) in enumerate(zip(self.stamps_ns, self._values, strict=True)):
            if len(known_ns):
                q[:, i] = np.append(np.nan, values)[np.searchsorted(known_ns, stamps_ns, "right")]
        return q


def model_ends(model: RobotModel) -> list[str]:
    """Return the links that carry no other."""
    return sorted(set(model.links) - {joint.parent for joint in model.joints.values()})


def _link_on_tf(model: RobotModel, tree: TfTree, reference: str, gripper: str) -> str:
    """Return the link at which tf hands over to the model, or nothing.

    Where tf stops short of the gripper, it may still say where the base is.
    """
    above = [link for link in tree.lineage(gripper)[1:] if link in model.links]
    if above:
        return above[-1]
    chains = {link: tree.chain(reference, link) for link in model.links if link != gripper}
    steps = {link: len(chain.children) for link, chain in chains.items() if chain}
    return min(steps, key=steps.__getitem__, default="")


class Feedback:
    """Calculates ``X_WG = X_WA @ FK(q)``.

    The anchor A is the reference frame if the model has such a link. Otherwise it is the model's
    link that is nearest to the reference frame in tf, and tf gives X_WA; or, with no such link,
    the model's root, which is then taken for the reference frame.
    """

    def __init__(self, model: RobotModel, settings: Settings, tree: TfTree | None = None) -> None:
        gripper = settings.gripper_frame or model.tip
        if not gripper:
            raise InputError(
                "gripper_frame is not set. Set it to the gripper's link in the robot model, "
                f"whose ends are {listing(model_ends(model))}."
            )
        self._reference = settings.compared_frame
        in_model = self._reference in model.links
        on_tf = "" if in_model or not tree else _link_on_tf(model, tree, self._reference, gripper)
        self.anchor = self._reference if in_model else on_tf or model.root
        self._tree = tree if on_tf else None
        self._max_gap_ns = to_ns(settings.max_tf_gap_s)
        self.chain = model.chain(self.anchor, gripper)
        self.joints = JointHistory(self.chain, settings)
        self.commands = JointHistory(self.chain, settings)

    @property
    def complete_until_ns(self) -> float:
        """The newest stamp for which everything has come that will, as far as is known."""
        newest = [int(stamps_ns[-1]) for stamps_ns in self.joints.stamps_ns if len(stamps_ns)]
        chain = self._tree and self._tree.chain(self._reference, self.anchor)
        anchor = self._tree.complete_until_ns(chain) if self._tree and chain else np.inf
        return min([anchor, *newest])

    def joints_at(self, stamps_ns: Ints) -> Floats:
        """Return the chain's joint positions, NaN where they are not known."""
        return self.joints.at(stamps_ns, self._max_gap_ns)

    def anchor_at(self, stamps_ns: Ints) -> tuple[Pose, Bools]:
        """Return X_WA, and where it is known."""
        if self._tree is None:
            return Pose(), np.ones(len(stamps_ns), dtype=bool)
        return self._tree.lookup(self._reference, self.anchor, stamps_ns, self._max_gap_ns)

    def calculate(self, stamps_ns: Ints, q: Floats) -> tuple[Pose, Bools]:
        """Return X_WG for the joint positions ``q`` at each stamp, and where it is known."""
        X_WA, known = self.anchor_at(stamps_ns)
        return X_WA @ self.chain.forward(np.nan_to_num(q)), known & ~np.isnan(q).any(axis=1)

    def as_reported(self, after_ns: int | None = None) -> PoseStream:
        """Return the calculated poses at the stamps of the joint nearest the gripper."""
        stamps_ns = self.joints.stamps_ns[-1] if self.joints.stamps_ns else np.empty(0, np.int64)
        if after_ns is not None:
            stamps_ns = stamps_ns[stamps_ns > after_ns]
        X_WG, known = self.calculate(stamps_ns, self.joints_at(stamps_ns))
        return PoseStream(stamps_ns, X_WG.position_m, X_WG.quaternion_xyzw)[known]
