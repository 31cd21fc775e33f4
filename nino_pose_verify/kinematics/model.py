"""A robot as a tree of links and joints."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from nino_pose_verify.errors import InputError, did_you_mean, listing
from nino_pose_verify.geometry.arrays import Floats
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.chain import KinematicChain, Step
from nino_pose_verify.kinematics.joint import Joint, Mimic

if TYPE_CHECKING:
    from nino_pose_verify.kinematics.dh import DhTable
    from nino_pose_verify.kinematics.shapes import Shape

__all__ = ["KinematicChain", "RobotModel"]

MAX_LINKS = 10_000
MAX_DEPTH = 250


class RobotModel:
    """A checked tree. ``joints`` holds every joint by name, fixed and mimic ones too.

    A joint's limits are narrowed to what the joints that mimic it allow.
    """

    def __init__(
        self,
        links: Sequence[str],
        joints: Sequence[Joint],
        tip: str | None = None,
        document: str | DhTable | None = None,
    ) -> None:
        refuse_too_large(len(links), [(joint.parent, joint.child) for joint in joints])
        _refuse_repeats(links, "links are named")
        _refuse_repeats((joint.name for joint in joints), "joints are named")
        _refuse_repeats((joint.child for joint in joints), "joints have the child link")
        self.links = tuple(links)
        self.joints = {joint.name: joint for joint in joints}
        self.tip = tip
        """The last link, if the model is a single chain that has one."""
        self.document = document
        """The URDF text or the DH table that the model was made from."""
        self.notes: tuple[str, ...] = ()
        """What is odd about that document."""
        self.shapes: Callable[[], Mapping[str, Sequence[Shape]]] = dict
        """Reads the shapes of those links that have any. Only a plan needs them."""
        self._above = {joint.child: joint for joint in joints}
        self.root = self._checked_root()
        self._drives = {joint.name: self._resolve(joint) for joint in joints}
        for joint in joints:
            if joint.moves and joint.mimic:
                drive = self._drives[joint.name]
                self.joints[drive.joint] = self.joints[drive.joint].limited_by(joint, drive)

    @property
    def independent_joints(self) -> tuple[Joint, ...]:
        """The joints that move and mimic no other."""
        return tuple(joint for joint in self.joints.values() if joint.moves and not joint.mimic)

    @property
    def ends(self) -> list[str]:
        """The links that carry no other, in alphabetical order."""
        return sorted(set(self.links) - {joint.parent for joint in self.joints.values()})

    @property
    def downwards(self) -> list[Joint]:
        """Every joint, after the one above it."""
        return sorted(self.joints.values(), key=lambda joint: len(self._to_root(joint.child)))

    def way_down(self, link: str) -> list[Joint]:
        """Return the joints from the root to a link, fixed ones too."""
        return self._to_root(link)[::-1]

    def position(self, joint: Joint, posture: Mapping[str, float | Floats]) -> float | Floats:
        """Return any joint's position. One that the posture lacks is as near 0 as it can be."""
        drive = self._drives[joint.name]
        leader = self.joints[drive.joint]
        q = posture.get(drive.joint, min(max(0.0, leader.lower), leader.upper))
        return drive.multiplier * q + drive.offset

    def link_poses(self, posture: Mapping[str, float | Floats]) -> dict[str, Pose]:
        """Return every link's pose in the root. A floating joint is taken to be at its origin."""
        poses = {self.root: Pose()}
        for joint in self.downwards:
            poses[joint.child] = poses[joint.parent] @ joint.transform(
                self.position(joint, posture)
            )
        return poses

    def drive(self, joint_name: str) -> Mimic:
        """Return a joint's position in terms of an independent joint, which may be itself."""
        return self._drives[joint_name]

    def chain(self, target_link: str, source_link: str) -> KinematicChain:
        """Return the chain whose forward kinematics is X_target,source."""
        up, down = self._to_root(target_link), self._to_root(source_link)
        while up and down and up[-1] is down[-1]:
            del up[-1], down[-1]
        for joint in (*up, *down):
            if joint.flaw:
                raise InputError(
                    f"the joint {joint.name!r} lies between {target_link!r} and {source_link!r}, "
                    f"and is unusable: {joint.flaw}. Correct the robot model."
                )
            if not joint.moves and joint.kind != "fixed":
                raise InputError(
                    f"the {joint.kind} joint {joint.name!r} lies between {target_link!r} and "
                    f"{source_link!r}, and joint positions do not give its pose. Choose two links "
                    f"on one side of it, such as {joint.child!r} and a link below."
                )
        steps = [Step(joint, True, self._drives[joint.name]) for joint in up]
        steps += [Step(joint, False, self._drives[joint.name]) for joint in reversed(down)]
        return KinematicChain(target_link, source_link, steps, self.joints)

    def joints_above(self, link: str) -> frozenset[str]:
        """Return the moving joints between the root and a link."""
        return frozenset(joint.name for joint in self._to_root(link) if joint.moves)

    def with_frame(self, name: str, parent: str, X_parent_frame: Pose) -> RobotModel:
        """Return the model with one more link, fixed to ``parent``."""
        if name in self.links:
            raise InputError(f"the model has a link {name!r} already. Leave out the pose for it.")
        self.require_link(parent)
        joint = Joint(f"{parent} to {name}", "fixed", parent, name, X_parent_frame)
        return RobotModel([*self.links, name], [*self.joints.values(), joint], self.tip)

    def require_link(self, link: str) -> None:
        """Raise if the model has no such link."""
        if link != self.root and link not in self._above:
            raise InputError(
                f"no link {link!r} in the robot model{did_you_mean(link, self.links)}. "
                f"Its links are {listing(self.links)}."
            )

    def _to_root(self, link: str) -> list[Joint]:
        self.require_link(link)
        joints = []
        while link != self.root:
            joints.append(self._above[link])
            link = joints[-1].parent
        return joints

    def _checked_root(self) -> str:
        known = set(self.links)
        for joint in self.joints.values():
            for link in (joint.parent, joint.child):
                if link not in known:
                    raise InputError(
                        f"joint {joint.name!r} names the link {link!r}, which the model lacks"
                        f"{did_you_mean(str(link), self.links)}. Add the link or correct the name."
                    )
        roots = [link for link in self.links if link not in self._above]
        if len(roots) != 1:
            raise InputError(
                f"a model needs one root link, and the links without a parent are: "
                f"{listing(roots)}. Join all links into one tree."
            )
        levels = _levels([(joint.parent, joint.child) for joint in self.joints.values()])
        if unreached := known.difference(roots, *levels):
            raise InputError(f"the links {listing(sorted(unreached))} form a loop. Cut one joint.")
        return roots[0]

    def _resolve(self, joint: Joint) -> Mimic:
        name, multiplier, offset = joint.name, 1.0, 0.0
        for _ in range(MAX_DEPTH):
            if not (joint.moves and joint.mimic):
                return Mimic(joint.name, multiplier, offset)
            mimic = joint.mimic
            if mimic.joint not in self.joints or not self.joints[mimic.joint].moves:
                raise InputError(
                    f"joint {joint.name!r} mimics {mimic.joint!r}, which is no moving joint of the "
                    "model. Correct its <mimic> tag."
                )
            multiplier, offset = multiplier * mimic.multiplier, multiplier * mimic.offset + offset
            joint = self.joints[mimic.joint]
        raise InputError(f"joint {name!r} follows a loop of mimic joints. Remove one <mimic> tag.")


def refuse_too_large(links: int, joints: Sequence[tuple[str, str]]) -> None:
    """Raise if so many links, or these pairs of a parent and a child, are past a limit."""
    if max(links, len(joints)) > MAX_LINKS:
        raise InputError(f"the model has more than {MAX_LINKS} links or joints, the limit.")
    if len(_levels(joints)) > MAX_DEPTH + 1:
        raise InputError(f"the model is more than {MAX_DEPTH} joints deep, the limit.")


def _levels(joints: Sequence[tuple[str, str]]) -> list[set[str]]:
    """Return the links by how many joints they are from a root. A loop is never reached."""
    children = defaultdict(set)
    for parent, child in joints:
        children[parent].add(child)
    unreached = {child for _, child in joints}
    levels = [children.keys() - unreached]
    while level := {child for link in levels[-1] for child in children[link] & unreached}:
        unreached -= level
        levels.append(level)
    return levels


def _refuse_repeats(names: Iterable[str], what: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} {what} {name!r}. The model must be a tree of unique names.")
