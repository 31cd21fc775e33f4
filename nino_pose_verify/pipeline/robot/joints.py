"""The gripper's pose as calculated from joint feedback and a robot model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nino_pose_verify.data.recording import JointStream
from nino_pose_verify.data.samples import SampleBatch
from nino_pose_verify.errors import InputError, listing
from nino_pose_verify.geometry.arrays import NEVER_NS, Bools, Floats, Ints, shorter_way, to_ns
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.geometry.row_log import RowLog
from nino_pose_verify.geometry.rows import Rows
from nino_pose_verify.geometry.tf_tree import Chain, TfTree
from nino_pose_verify.geometry.timeline import bracket
from nino_pose_verify.pipeline.slow_edges import slow_ends_ns
from nino_pose_verify.settings import Settings

if TYPE_CHECKING:
    from nino_pose_verify.kinematics.limbs import Limbs
    from nino_pose_verify.kinematics.model import KinematicChain, RobotModel


@dataclass(frozen=True)
class _Positions(Rows):
    stamps_ns: Ints
    values: Floats


def angle_units(
    chain: KinematicChain | Limbs, settings: Settings, stated: Mapping[str, str]
) -> list[str]:
    """Return each joint's unit: the setting, its own, the one that the others share, or none."""
    others = {stated[name] for name in chain.joint_names if name in stated}
    shared = others.pop() if len(others) == 1 else ""
    return [settings.joint_units or stated.get(name, shared) for name in chain.joint_names]


def unit_sizes(
    chain: KinematicChain | Limbs, settings: Settings, stated: Mapping[str, str]
) -> Floats:
    """Return each joint's unit in radians or metres, where the source has ``stated`` its own."""
    units = angle_units(chain, settings, stated)
    return np.array([j.unit_size(unit) for j, unit in zip(chain.joints, units, strict=True)])


class JointHistory:
    """The positions of some joints over time, as they came. Each joint has its own stamps."""

    def __init__(self) -> None:
        self.logs: dict[str, RowLog[_Positions]] = {}
        self.units: Mapping[str, str] = {}

    def add(self, joints: JointStream, names: Iterable[str], *, rewound: bool = False) -> None:
        """Sort in the positions of the joints named."""
        self.logs, self.units = {} if rewound else self.logs, joints.units
        for name in set(names).intersection(joints.names):
            column = joints.positions[:, joints.names.index(name)]
            given = np.isfinite(column)
            if given.any():
                rows = _Positions(joints.stamps_ns[given], column[given])
                self.logs.setdefault(name, RowLog(rows[:0])).insert(rows)

    def newest_ns(self, names: Iterable[str] | None = None) -> list[int]:
        """Return how far each of these joints, or of all, has come, of those that have."""
        names = self.logs if names is None else names
        return [int(self.logs[name].rows.stamps_ns[-1]) for name in names if name in self.logs]

    def busiest_stamps_ns(self, starts_ns: Ints, ends_ns: Ints) -> Ints:
        """Return the stamps within each span, of whichever joint has the most there."""
        each = [log.rows.stamps_ns for log in self.logs.values()]
        busiest = (
            max((s[slice(*np.searchsorted(s, span))] for s in each), key=len, default=ends_ns[:0])
            for span in zip(starts_ns + 1, ends_ns, strict=True)
        )
        return np.concatenate([ends_ns[:0], *busiest])

    def at(
        self, chain: KinematicChain, stamps_ns: Ints, settings: Settings, *, hold: bool = False
    ) -> Floats:
        """Return the chain's (n, joints) positions in radians or metres, NaN where unknown.

        They are interpolated, or with ``hold`` the latest given by each stamp, as for commands.
        """
        q = np.full((len(stamps_ns), len(chain.joint_names)), np.nan)
        sizes = unit_sizes(chain, settings, self.units)
        located, where = stamps_ns[:0], None
        for i, name in enumerate(chain.joint_names):
            if name not in self.logs:
                continue
            known_ns, values = self.logs[name].rows.stamps_ns, self.logs[name].rows.values
            if where is None or not np.array_equal(located, known_ns):
                located, where = known_ns, bracket(known_ns, stamps_ns)
            before = values[where.before] * sizes[i]
            step = shorter_way(values[where.after] * sizes[i] - before, chain.angular[i])
            if hold:
                q[:, i] = np.where(stamps_ns >= known_ns[0], before, np.nan)
            else:
                covered = where.covered(to_ns(settings.max_tf_gap_s))
                q[:, i] = np.where(covered, before + where.fraction * step, np.nan)
        return q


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


class ModelChain:
    """The chain in ``X_WG = X_WA @ FK(q)``.

    The anchor A is the reference frame if the model has such a link. Otherwise it is the model's
    link that is nearest to the reference frame in tf, and tf gives X_WA; or, with no such link,
    the model's root, which is then taken for the reference frame.
    """

    def __init__(self, model: RobotModel, settings: Settings, tree: TfTree) -> None:
        gripper = settings.gripper_frame or model.tip
        if not gripper:
            raise InputError(
                "gripper_frame is not set. Set it to the gripper's link in the robot model, "
                f"whose ends are {listing(model.ends)}."
            )
        self._settings, reference = settings, settings.compared_frame
        in_model = reference in model.links
        on_tf = "" if in_model else _link_on_tf(model, tree, reference, gripper)
        self.anchor = reference if in_model else on_tf or model.root
        self.chain = model.chain(self.anchor, gripper)
        self._tree = tree if on_tf else None
        self.is_settled = in_model or bool(tree.chain(reference, gripper))
        """Whether more of tf would leave the anchor where it is."""

    def complete_until_ns(self, joints: JointHistory) -> int:
        """Return the newest stamp that each joint and the anchor have reached."""
        chain = self._to_anchor
        anchor_ns = self._tree.complete_until_ns(chain) if self._tree and chain else NEVER_NS
        return min([anchor_ns, *joints.newest_ns(self.chain.joint_names)])

    def slow_ends_ns(self) -> Iterator[int]:
        """Yield how far each slow edge of tf above the anchor has come."""
        if self._tree and (chain := self._to_anchor):
            yield from slow_ends_ns(self._tree, chain.children, to_ns(self._settings.max_tf_gap_s))

    @property
    def _to_anchor(self) -> Chain | None:
        return self._tree.chain(self._settings.compared_frame, self.anchor) if self._tree else None

    def anchor_at(self, stamps_ns: Ints) -> Floats | None:
        """Return X_WA as (n, 7) values, NaN where it is unknown, or None if it is the identity."""
        if self._tree is None:
            return None
        max_gap_ns = to_ns(self._settings.max_tf_gap_s)
        X_WA, known = self._tree.lookup(
            self._settings.compared_frame, self.anchor, stamps_ns, max_gap_ns
        )
        return np.where(known[:, None], X_WA.as_values(), np.nan)


def anchor_poses(anchor: Floats | None, count: int) -> tuple[Pose, Bools]:
    """Return the X_WA of `ModelChain.anchor_at` as poses, and where it is known."""
    if anchor is None:
        return Pose(), np.ones(count, dtype=bool)
    known = ~np.isnan(anchor[:, 0])
    return Pose.from_values(np.where(known[:, None], anchor, Pose().as_values())), known


def calculate(chain: KinematicChain, q: Floats, anchor: Floats | None) -> tuple[Pose, Bools]:
    """Return ``X_WG = X_WA @ FK(q)`` for (n, joints) positions, and where it is known."""
    X_WA, known = anchor_poses(anchor, len(q))
    return X_WA @ chain.forward(np.nan_to_num(q)), known & ~np.isnan(q).any(axis=1)


@dataclass(frozen=True)
class JointTrack:
    """A chain, and its joints and anchor at the stamps of the reported poses."""

    chain: KinematicChain
    samples: SampleBatch

    def joints_at(self, stamps_ns: Ints) -> Floats:
        """Return the (n, joints) positions at some of those stamps, NaN where they are unknown."""
        assert self.samples.joints is not None
        return self.samples.joints[np.searchsorted(self.samples.stamps_ns, stamps_ns)]

    def anchor_at(self, stamps_ns: Ints) -> tuple[Pose, Bools]:
        """Return X_WA at some of those stamps, and where it is known."""
        anchor, rows = self.samples.anchor, np.searchsorted(self.samples.stamps_ns, stamps_ns)
        return anchor_poses(None if anchor is None else anchor[rows], len(rows))
