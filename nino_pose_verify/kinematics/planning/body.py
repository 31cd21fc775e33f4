"""A whole robot as convex shapes, and where they are at any posture of some of its joints."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nino_pose_verify.geometry.arrays import Bools, Floats, Ints, norm
from nino_pose_verify.geometry.pose import Pose
from nino_pose_verify.kinematics.joint import Joint
from nino_pose_verify.kinematics.model import RobotModel
from nino_pose_verify.kinematics.shapes import Cores, Shape

_ORIGIN = np.zeros(3)
#: Of a finite difference, in radians or metres.
_NUDGE = 1e-4


@dataclass(frozen=True)
class Part:
    """A shape that is fixed to a link."""

    link: str
    shape: Shape
    is_line: bool = False
    """Whether it is a centre line, which runs from one frame of the model to the next."""
    slide: Joint | None = None
    """A sliding joint, if this is the line that it draws out along the shape's z."""


def parts_of(model: RobotModel, gripper: str, tool_m: Floats, *, masses: bool) -> list[Part]:
    """Return the model's shapes and centre lines. The last part is the tool centre.

    With ``masses``, a link of unknown outline also gets the box that its inertia or, if it is a
    trunk, the joints on it suggest.
    """
    shapes, limbs = model.shapes(), defaultdict(list)
    known = {link for link, own in shapes.items() if not any(shape.guessed for shape in own)}
    parts = [
        Part(link, shape)
        for link, own in shapes.items()
        for shape in own
        if not shape.guessed or (masses and any(shape.half_m))
    ]
    ends = set(model.ends)
    for joint in model.joints.values():
        parts += _lines(joint, known)
        if joint.child in ends:
            end = Shape(Pose(), guessed=joint.child in shapes.keys() - known)
            parts.append(Part(joint.child, end, is_line=True))
        if joint.moves and joint.parent not in known:
            limbs[joint.parent].append(joint.origin.position_m)
    for link, points_m in limbs.items():
        if masses and len(points_m) > 1:
            low, high = np.min([_ORIGIN, *points_m], 0), np.max([_ORIGIN, *points_m], 0)
            box = Shape(Pose((low + high) / 2), tuple((high - low) / 2), guessed=True)
            parts.append(Part(link, box))
    tool = [Shape.line(_ORIGIN, tool_m, guessed=True)] * bool(tool_m.any()) + [Shape(Pose(tool_m))]
    return [*parts, *(Part(gripper, shape, is_line=True) for shape in tool)]


def _lines(joint: Joint, known: set[str]) -> Iterator[Part]:
    """Yield the lines from a joint's parent to its child. A DH link may go round the corner."""
    X_child_joint = joint.tail.inverse()
    lines = [(joint.parent, joint.origin.position_m), (joint.child, X_child_joint.position_m)]
    if all(end_m.any() for _, end_m in lines) and joint.kind != "prismatic":
        lines.append((joint.child, joint.transform().inverse().position_m))
    for link, end_m in lines:
        if end_m.any():
            yield Part(link, Shape.line(_ORIGIN, end_m, guessed=link not in known), is_line=True)
    if joint.kind == "prismatic":
        along = Shape.line(np.negative(joint.axis), joint.axis, guessed=joint.child not in known)
        drawn = replace(along, origin=X_child_joint @ along.origin)
        yield Part(joint.child, drawn, is_line=True, slide=joint)


class Body:
    """The parts of a robot of which ``joint_names`` move, while the others are at ``still``."""

    def __init__(
        self,
        model: RobotModel,
        parts: Sequence[Part],
        joint_names: Sequence[str],
        still: Mapping[str, float],
    ) -> None:
        self._model, self._names, self._still = model, tuple(joint_names), still
        self._links = [part.link for part in parts]
        self._slides = [(i, part.slide) for i, part in enumerate(parts) if part.slide]
        # What no moving joint parts is one rigid body, which keeps the forward kinematics short.
        self._joints: list[tuple[int, Joint]] = []
        bodies = {model.root: (0, Pose())}
        for joint in model.downwards:
            body, X = bodies[joint.parent]
            if joint.moves and model.drive(joint.name).joint in joint_names:
                self._joints.append((body, replace(joint, origin=X @ joint.origin)))
                bodies[joint.child] = len(self._joints), Pose()
            else:
                bodies[joint.child] = body, X @ joint.transform(model.position(joint, still))
        self._bodies = np.array([bodies[part.link][0] for part in parts])
        self._origins = np.array([(bodies[p.link][1] @ p.shape.origin).as_matrix() for p in parts])
        self._half_m = np.array([part.shape.half_m for part in parts])
        self._cylinder = np.array([part.shape.cylinder for part in parts])

    def at(self, q: Floats) -> Cores:
        """Return the parts' cores (n, parts) in the model's root, at postures (n, joints)."""
        positions = {**self._still, **dict(zip(self._names, q.T, strict=True))}
        bodies = [np.tile(np.eye(4), (len(q), 1, 1))]
        for body, joint in self._joints:
            X = joint.transform(self._model.position(joint, positions))
            bodies.append(bodies[body] @ X.as_matrix())
        placed = np.stack(bodies, axis=1)[:, self._bodies, :3] @ self._origins
        half_m = np.tile(self._half_m, (len(q), 1, 1))
        for i, joint in self._slides:
            half_m[:, i, 2] = self._model.position(joint, positions) / 2
            placed[:, i, :, 3] -= half_m[:, i, 2:] * placed[:, i, :, 2]
        cylinder = np.tile(self._cylinder, (len(q), 1))
        return Cores(placed[..., 3], placed[..., :3], np.abs(half_m), cylinder)

    def speeds(self, q: Floats) -> Floats:
        """Return (joints, parts): the most that a part's points go for a unit of a joint, at q."""
        cores, speeds = self.at(q), []
        for unit in np.eye(q.shape[1]):
            moved = self.at(q + _NUDGE * unit)
            turns_m = norm((moved.axes - cores.axes).swapaxes(2, 3)) * cores.half_m
            shifts_m = norm(moved.centre_m - cores.centre_m) + norm(moved.half_m - cores.half_m)
            speeds.append((shifts_m + turns_m.sum(axis=2)).max(axis=0) / _NUDGE)
        return np.reshape(speeds, (q.shape[1], len(self._links)))

    def rigid(self, moving: Collection[str]) -> Ints:
        """Return a number for each part, the same for those that these joints do not move apart.

        What they do not move at all has 0.
        """
        last = {self._model.root: 0}
        for number, joint in enumerate(self._model.downwards, 1):
            moves = joint.moves and self._model.drive(joint.name).joint in moving
            last[joint.child] = number if moves else last[joint.parent]
        return np.array([last[link] for link in self._links])

    def jointed(self, a: Ints, b: Ints) -> Bools:
        """Return for each pair of parts whether only one joint of the model lies between them."""
        above = [self._model.joints_above(link) for link in self._links]
        return np.array([len(above[i] ^ above[j]) == 1 for i, j in zip(a, b, strict=True)], bool)
